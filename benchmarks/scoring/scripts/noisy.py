"""Sums squares and ends. How many it sums differs by 15% from one process to the next."""

import random

from slowdown import Slowdown

count = round(40_000 * random.lognormvariate(0, 0.15))
slowdown = Slowdown()
for _ in range(101):
    sum(number * number for number in range(count))
    slowdown.after_step()
