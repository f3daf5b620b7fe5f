#!/usr/bin/env python3
"""Times a Plummer sphere on several numbers of one-thread ranks, and prints a Markdown table.

    scaling.py build/treefall --power 22 --ranks 1,2,4,8,16

Each run is made twice, for few and for more steps. The difference in their timers leaves the start and the output out.
The control is as many separate runs at once, each with a rank's share of the bodies: what the machine can give.
"""

import argparse
import os
import re
import shlex
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

STEP, FEW_STEPS = 2.0**-8, 3
PIPELINE = "stages: [init: {{bodies: {bodies}}}, tree, force: {{softening: 0.001}}, integrate, write]"
STEP_TIMERS = "migration|tree|force|force: accuracy checks|integrate"


def run(options: argparse.Namespace, ranks: int, steps: int, bodies: int) -> tuple[str, int]:
    """What the run printed, and the most bytes that any of its processes held."""
    with tempfile.TemporaryDirectory() as folder:
        pipeline = Path(folder, "scaling.yaml")
        pipeline.write_text(PIPELINE.format(bodies=bodies), encoding="utf-8")
        launcher = [*shlex.split(options.launcher), "-n", str(ranks)] if ranks > 1 else []
        flags = ["--backend", options.backend, "--threads", "1", "--output", f"{folder}/run"]
        time = ["--set", f"time={{end: {steps * STEP}, step: {STEP}}}"]
        command = [*launcher, options.program, "run", str(pipeline), *flags, *time]
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
            printed = process.stderr.read() if process.stderr else ""
            _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        sys.exit(printed)
    return printed, 1024 * usage.ru_maxrss


def stepping_seconds(printed: str) -> float:
    return sum(map(float, re.findall(rf"^(?:{STEP_TIMERS}) +([\d.]+)", printed, re.MULTILINE)))


def measure(options: argparse.Namespace, ranks: int, bodies: int, copies: int = 1) -> tuple[float, str, int]:
    """The seconds of a step in the mean copy, and what run gives for one."""
    with ThreadPoolExecutor(copies) as pool:
        few, many = (
            list(pool.map(lambda steps: run(options, ranks, steps, bodies), [count] * copies))
            for count in (FEW_STEPS, FEW_STEPS + options.steps)
        )
    extra = sum(stepping_seconds(long[0]) - stepping_seconds(short[0]) for short, long in zip(few, many, strict=True))
    return extra / copies / options.steps, *many[0]


def find(pattern: str, printed: str) -> str:
    match = re.search(pattern, printed)
    return match[1] if match else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--power", type=int, default=22, help="of two, for the number of bodies")
    parser.add_argument("--ranks", default="1,2,4,8,16")
    parser.add_argument("--steps", type=int, default=10, help="that the longer run adds")
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--launcher", default="mpirun")
    parser.add_argument("--control", action="store_true", help="for the last number of ranks")
    options = parser.parse_args()
    print(
        "| Ranks | ms a step | Speed-up | Busiest over mean | Host memory | Received: mean | migration | most | Error |"
    )
    print("|---" * 9 + "|")
    first, bodies = 0.0, 1 << options.power
    for ranks in map(int, options.ranks.split(",")):
        seconds, many, memory = measure(options, ranks, bodies)
        first = first or seconds
        cells = [str(ranks), f"{1e3 * seconds:.1f}", f"{first / seconds:.1f}", find(r"had (\S+) more work", many)]
        cells += [f"{memory / 2**20:.0f} MiB"]
        cells += [find(rf"(\S+ \S+) {words}", many) for words in ("by the mean", "of it in", "by the one")]
        print("|", " | ".join([*cells, find(r"percentile (\S+)", many)]), "|", flush=True)
    if options.control:
        alone, together = (measure(options, 1, bodies // ranks, copies)[0] for copies in (1, ranks))
        print(f"\nControl: {ranks} separate runs do {ranks * alone / together:.1f} times the work of one.")


if __name__ == "__main__":
    main()
