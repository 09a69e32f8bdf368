#!/usr/bin/env python3
"""Measures the figures of docs/performance.md: dryscale beside the SimPy baselines, or an older build.

A shared machine speeds up and slows down, so the two sides of a ratio are run in turn, and the
median of the turns is printed. Run it from the top of the repository. Needs `pip install simpy`.
"""
import argparse
import re
import resource
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import baseline
import baseline_requests

CANDIDATES, REQUESTS, SERVICES = 500, 4_320_000, 500
LUNCH_RUSH = "tune scenarios/lunch-rush.yaml --exhaustive --jobs 1"
LUNCH_RUSH_CANDIDATES = 4_550

SERVICE = """---
apiVersion: apps/v1
kind: Deployment
metadata: {{name: {name}}}
spec: {{template: {{spec: {{containers: [{{name: app, resources: {{requests: {{cpu: 1}}}}}}]}}}}}}
---
apiVersion: keda.sh/v1alpha1
kind: ScaledObject
metadata: {{name: {name}}}
spec:
  scaleTargetRef: {{name: {name}}}
  minReplicaCount: {least}
  maxReplicaCount: {most}
  fallback: {{failureThreshold: 3, replicas: {fallback}}}
  triggers:
    - type: prometheus
      metadata: {{serverAddress: "http://prometheus", query: load, threshold: "{threshold}"}}
"""


class Seconds(NamedTuple):
    cpu: float
    elapsed: float


def command(binary: str, arguments: str, folder: str) -> list[str]:
    out = ["--out", folder] if arguments.startswith("tune") else []
    return [binary, *arguments.split(), *out]


def execute(words: list[str]) -> str:
    """Returns its standard error. Status 1 is a verdict, as when a drill finds harm."""
    done = subprocess.run(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    if done.returncode not in (0, 1):
        raise SystemExit(f"{' '.join(words)}: {done.stderr}")
    return done.stderr


def timed(binary: str, arguments: str) -> Seconds:
    def used() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    with tempfile.TemporaryDirectory() as folder:
        cpu, began = used(), time.perf_counter()
        execute(command(binary, arguments, folder))
        return Seconds(used() - cpu, time.perf_counter() - began)


def instructions(binary: str, arguments: str) -> int:
    with tempfile.TemporaryDirectory() as folder:
        valgrind = ["valgrind", "--tool=cachegrind", "--cache-sim=no", "--cachegrind-out-file=/dev/null"]
        log = execute(valgrind + command(binary, arguments, folder))
    return int(re.findall(r"I\s+refs:\s+([\d,]+)", log)[0].replace(",", ""))


def compare(name: str, turns: int, reference: Callable[[], float], own: Callable[[], float]) -> None:
    pairs = [(reference(), own()) for _ in range(turns)]
    ratios = sorted(theirs / ours for theirs, ours in pairs)
    theirs, ours = (statistics.median(side) for side in zip(*pairs))
    spread = f"{ratios[0]:.3g} to {ratios[-1]:.3g}"
    print(f"{name}: {ours:.3g} s against {theirs:.3g} s, {statistics.median(ratios):.3g} times ({spread})")


def write_services(path: Path) -> None:
    """Services that all differ, and that each have harm to cure."""
    def service(number: int) -> str:
        sizes = {"least": 1 + number % 3, "most": 10 + number % 41, "fallback": 3 + number % 5}
        return SERVICE.format(name=f"web-{number}", threshold=20 + number, **sizes)

    path.write_text("".join(map(service, range(SERVICES))))


def print_ratios(binary: str, turns: int) -> None:
    def simpy_week() -> float:
        return statistics.median(baseline.simulate_week()[0] for _ in range(5))

    for name in ["week", "keda-week"]:
        tune = f"tune benches/{name}.yaml --exhaustive --jobs 1"
        compare(f"{name}, a candidate", turns, simpy_week, lambda: timed(binary, tune).cpu / CANDIDATES)
    test = "test benches/requests.yaml --jobs 1"
    simpy_request = baseline_requests.seconds_per_request
    compare("requests, a request", turns, simpy_request, lambda: timed(binary, test).cpu / REQUESTS)
    for scenario in ["benches/week.yaml --exhaustive", "scenarios/lunch-rush.yaml"]:
        def elapsed(jobs: int) -> float:
            return timed(binary, f"tune {scenario} --jobs {jobs}").elapsed

        compare(f"{scenario}, two jobs", turns, lambda: elapsed(1), lambda: elapsed(2))
    print(f"tune requests: {timed(binary, 'tune benches/requests.yaml --jobs 2')}")


def print_against(binary: str, older: str, turns: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        services = Path(folder, "services.yaml")
        write_services(services)
        for arguments in [LUNCH_RUSH, f"drill {services} --jobs 2"]:
            compare(arguments, turns, lambda: timed(older, arguments).cpu, lambda: timed(binary, arguments).cpu)


def print_instructions(binary: str) -> None:
    for arguments, count in [
        ("tune benches/week.yaml --exhaustive --jobs 1", CANDIDATES),
        ("tune benches/keda-week.yaml --exhaustive --jobs 1", CANDIDATES),
        (f"{LUNCH_RUSH} --shard 1/50", LUNCH_RUSH_CANDIDATES // 50),
        ("test benches/requests.yaml --jobs 1", REQUESTS),
    ]:
        print(f"{arguments}: {instructions(binary, arguments) / count:,.0f} instructions each")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", default="target/release/dryscale")
    parser.add_argument("--turns", type=int, default=7)
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--against", metavar="BINARY", help="compare with another build of dryscale")
    mode.add_argument("--instructions", action="store_true", help="count instructions, with valgrind")
    options = parser.parse_args()
    if options.instructions:
        print_instructions(options.binary)
    elif options.against:
        print_against(options.binary, options.against, options.turns)
    else:
        print_ratios(options.binary, options.turns)
