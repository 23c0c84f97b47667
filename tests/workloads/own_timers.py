"""Times sleeps in the ways that people do. Tests name its lines."""

import pickle
import time
import timeit


class Stopwatch:
    clock = time.perf_counter

    def __enter__(self):
        self.began = self.clock()

    def __exit__(self, *_):
        self.seconds = self.clock() - self.began


def now():
    return time.monotonic_ns()


born = time.time()
assert type(born) is float and pickle.loads(pickle.dumps(time.time)) is time.time
for milliseconds in [2, 20]:
    for _ in range(3):
        start = now()
        time.sleep(milliseconds / 1e3)
        end = now()
        print(end - start, time.time() - born)
for private in ["sec" + "ret"]:
    with Stopwatch():
        time.sleep(len(private) / 1e3)
with Stopwatch():
    time.sleep(0.03)
timeit.repeat("time.time(); time.sleep(0.004)", "import time", number=5, repeat=2)
