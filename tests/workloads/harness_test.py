"""Unit tests of the Python harness's timeline. They need torch."""

import os
import sys
import tempfile
import threading
import unittest

import torch
from torch.utils.data import DataLoader

sys.path.insert(0, os.path.join(os.path.dirname(__file__), "../../common/harness/python"))
from perfrepro_worker.timeline import loops  # noqa: E402
from perfrepro_worker.timeline.watcher import Watcher  # noqa: E402

folder = tempfile.TemporaryDirectory()
with open(os.path.join(folder.name, "requests.json"), "w") as file:
    file.write("{}")
recorder = Watcher(folder.name, {}, lambda: None).recorder
recorder.next_write = float("inf")


class Sources(unittest.TestCase):
    def setUp(self):
        recorder.spans.clear()
        recorder.requests = {}

    def recorded(self, kind):
        return [span[3:] for span in recorder.spans if span[0] == kind]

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


class Loops(unittest.TestCase):
    def test_a_range_tells_its_length(self):
        options = {"epochs": 7}
        for _epoch in range(1, options["epochs"] + 1):
            for _ in range(2):
                found = loops.find_progress()
        self.assertEqual(found[:2], (6, 7))

    def test_a_count_tells_its_bound(self):
        step, found = 0, []
        while True:
            found.append(loops.find_progress()[:2])
            step += 1
            if step > 2:
                break
        self.assertEqual(found, [(0, 3), (1, 3), (2, 3)])

    def test_a_call_with_effects_is_not_made_again(self):
        counts = [2, 1]
        for _step in range(counts.pop()):
            self.assertIsNone(loops.find_progress())
        self.assertEqual(counts, [2])

    def test_no_tensor_is_kept(self):
        import weakref

        for _step in range(1):
            tensor = torch.ones(1)
            reference = weakref.ref(tensor)
            loops.find_progress()
            del tensor
            self.assertIsNone(reference())


unittest.main()
