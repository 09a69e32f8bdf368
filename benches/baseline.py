#!/usr/bin/env python3
"""week.yaml as a minimal SimPy model: what a user would write without dryscale.

It has the HPA's tolerance, window and default scale-up limit, pod start-up and a fluid queue, and nothing else.
Prints the CPU time of one simulated week, start-up excluded. Needs `pip install simpy`.
"""
import collections
import math
import time
from collections.abc import Generator

import simpy

WEEK, DAY, SYNC, STARTUP = 604_800, 86_400, 15, 20
TARGET, PER_POD, TOLERANCE, WINDOW = 60, 100, 0.1, 300


class Deployment:
    def __init__(self, env: simpy.Environment) -> None:
        self.env, self.desired, self.ready, self.backlog, self.scalings = env, 5, 5, 0.0, 0

    def start(self, pods: int) -> Generator[simpy.Event, None, None]:
        yield self.env.timeout(STARTUP)
        self.ready = min(self.desired, self.ready + pods)

    def autoscale(self) -> Generator[simpy.Event, None, None]:
        window: collections.deque[int] = collections.deque(maxlen=WINDOW // SYNC)
        while True:
            load = 1650 - 1350 * math.cos(math.tau * self.env.now / DAY)
            self.backlog = max(0.0, self.backlog + (load - PER_POD * self.ready) * SYNC)
            current = self.desired
            wanted = current if abs(load / (TARGET * current) - 1) <= TOLERANCE else math.ceil(load / TARGET)
            window.append(wanted)
            goal = min(wanted, max(2 * current, current + 4)) if wanted > current else min(max(window), current)
            goal = max(1, min(100, goal))
            if goal > current:
                self.env.process(self.start(goal - current))
            if goal != current:
                self.desired, self.ready, self.scalings = goal, min(self.ready, goal), self.scalings + 1
            yield self.env.timeout(SYNC)


def simulate_week() -> tuple[float, int]:
    """Returns (CPU seconds, scalings)."""
    began = time.process_time()
    env = simpy.Environment()
    web = Deployment(env)
    env.process(web.autoscale())
    env.run(WEEK)
    return time.process_time() - began, web.scalings


if __name__ == "__main__":
    seconds, scalings = sorted(simulate_week() for _ in range(7))[3]
    print(f"{seconds * 1e3:.1f} ms per week, {scalings} scalings")
