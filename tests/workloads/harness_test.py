"""Unit tests of the Python harness's timeline. They need torch."""

import gc
import os
import sys
import tempfile
import threading
import unittest
import weakref

import torch
from torch.utils.data import DataLoader

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../../common/harness/python"))
from perfrepro_worker.timeline import loops  # noqa: E402
from perfrepro_worker.timeline.recorder import Recorder, now  # noqa: E402
from perfrepro_worker.timeline.turns import PAUSED, Turns  # noqa: E402
from perfrepro_worker.timeline.watcher import Watcher  # noqa: E402

folder = tempfile.TemporaryDirectory()
with open(os.path.join(folder.name, "requests.json"), "w") as file:
    file.write("{}")
recorder = Watcher(Recorder(folder.name), {}, lambda: None).recorder
recorder.next_write = float("inf")


class TakingTurns(unittest.TestCase):
    def test_it_pauses_only_at_the_end_of_a_step_once_its_turn_is_over(self):
        pipes = []
        for name in ("paused", "resumed"):
            os.mkfifo(os.path.join(folder.name, name))
            pipes.append(os.open(os.path.join(folder.name, name), os.O_RDWR | os.O_NONBLOCK))
        os.write(pipes[1], b"." * 99)
        for seconds, pauses in ((0, 3), (1000, 1)):
            own = Recorder(folder.name)
            Turns(own, {"marker": ["optimizer", "SGD#0"], "seconds": seconds})
            for _ in range(3):
                own.next_tick = 0
                for kind, place in (("call", "Net#0"), ("optimizer", "SGD#0")):
                    own.add_work((kind, now(), now(), 0, 0, place), None)
            self.assertEqual(os.read(pipes[0], 99), PAUSED.pack(0, -1) * pauses)


class Sources(unittest.TestCase):
    def setUp(self):
        recorder.fields.clear()
        recorder.requests = {}

    def recorded(self, kind):
        fields = recorder.fields
        return [tuple(fields[i + 3 : i + 6]) for i in range(0, len(fields), 6) if fields[i] == kind]

    def test_only_a_threads_outermost_call_is_recorded(self):
        model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.ReLU())
        threads = [threading.Thread(target=model, args=(torch.ones(2, 3),)) for _ in range(8)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        self.assertEqual([span[:2] for span in self.recorded("call")], [(2, 3)] * 8)

    def test_an_optimizer_inside_another_counts_once(self):
        class Outer(torch.optim.Optimizer):
            def __init__(self, inner):
                super().__init__(inner.param_groups, {})
                self.inner = inner

            def step(self):
                self.inner.step()

        Outer(torch.optim.SGD([torch.ones(1, requires_grad=True)], lr=1)).step()
        self.assertEqual([span[2][:6] for span in self.recorded("optimizer")], ["Outer#"])

    def test_dynamo_sees_nothing_of_it(self):
        graphs = []

        def backend(graph, _):
            graphs.append(graph)
            return graph.forward

        model = torch.nn.Sequential(torch.nn.Linear(3, 3), torch.nn.ReLU())
        for compiled in (model, lambda x: model(x).sum()):
            compiled = torch.compile(compiled, backend=backend, fullgraph=True)
            for _ in range(3):
                compiled(torch.ones(2, 3))
        self.assertEqual((len(graphs), len(self.recorded("call"))), (2, 6))
        self.assertEqual(len(self.recorded("compile")), 2)

    def test_a_pass_ends_when_it_is_cut(self):
        for _ in DataLoader(torch.ones(100, 2), batch_size=4):
            (length, number, _), *_ = self.recorded("pass")
            if len(self.recorded("batch")) == 3:
                recorder.requests = {"cut": [number]}
        self.assertEqual((length, [span[0] for span in self.recorded("batch")]), (25, [4] * 3))
        self.assertEqual(len(self.recorded("cut")), 1)


def counts():
    return [count[:3] for count in loops.find_counts()]


class Loops(unittest.TestCase):
    def test_a_range_tells_its_length(self):
        options = {"epochs": 7}
        for _epoch in range(1, options["epochs"] + 1):
            for _ in range(2):
                found = counts()
        self.assertEqual(found, [("loop", 6, 7), ("limit", 1, 2)])

    def test_a_list_tells_its_length(self):
        prompts = ["one", "two", "three"]
        for _prompt in prompts:
            for _index, _twin in enumerate(prompts + prompts):
                found = counts()
        self.assertEqual(found, [("loop", 2, 3), ("limit", 5, 6)])

    def test_a_count_tells_its_bound(self):
        step, found = 0, []
        while True:
            found += counts()
            step += 1
            if step > 2:
                break
        self.assertEqual(found, [("loop", 0, 3), ("loop", 1, 3), ("loop", 2, 3)])

    def test_a_break_ends_the_job_or_only_a_pass(self):
        step, most_steps, most_batches = 7, 50, 5
        for _epoch in iter([0]):
            for index, _batch in enumerate("ab"):
                found = counts()
                if most_steps and step >= most_steps:
                    break
                if index == most_batches:
                    break
        self.assertEqual(found, [("loop", 7, 50), ("limit", 1, 5)])

    def test_a_call_with_effects_is_not_made_again(self):
        lengths = [2, 1]
        for _step in range(lengths.pop()):
            self.assertEqual(counts(), [])
        self.assertEqual(lengths, [2])

    def test_no_tensor_is_kept(self):
        for _step in range(1):
            tensor = torch.ones(1)
            reference = weakref.ref(tensor)
            loops.find_counts()
            del tensor
            self.assertIsNone(reference())

    def test_no_frame_is_kept(self):
        def step(tensor):
            loops.find_counts()
            return weakref.ref(tensor)

        gc.disable()
        self.addCleanup(gc.enable)
        self.assertIsNone(step(torch.ones(1))())


unittest.main()
