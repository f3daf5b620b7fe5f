#!/usr/bin/env python3
"""Measures treefall's GPU figures for docs/performance.md, and prints a line for each.

    figures.py build/treefall /dev/shm/figures [SECTION...]

The directory should be on a RAM disk with 40 GB free. --shrink 3 --backend cpu tries the script on a laptop.
Needs what compare.py and accuracy_trial.py need, and for the section python the installed package and CuPy.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCRIPTS = Path(__file__).resolve().parent
PIPELINES = SCRIPTS.parent / "pipelines"
STAGES_OF_A_STEP = "tree|force|force: accuracy checks|external|integrate|grow"


@dataclass
class Outcome:
    seconds: float
    log: str

    @property
    def step(self) -> float:
        """In milliseconds, from the closing table."""
        return sum(map(float, re.findall(rf"^(?:{STAGES_OF_A_STEP})  +[\d.]+ +([\d.]+)", self.log, re.MULTILINE)))

    @property
    def errors(self) -> str:
        return "; ".join(re.findall(r"99th percentile \S+|^largest .*|\d+ passes, \S+", self.log, re.MULTILINE))


@dataclass
class Bench:
    program: str
    directory: Path
    backend: str
    shrink: int

    def bodies(self, count: float) -> int:
        return max(int(count) >> 3 * self.shrink, 64)

    def run(self, pipeline: str | dict[str, Any], *settings: str) -> Outcome:
        """Of a shipped pipeline, or of one that is given whole."""
        output, path = self.directory / "run", PIPELINES / f"{pipeline}.yaml"
        if isinstance(pipeline, dict):
            (path := self.directory / "p.yaml").write_text(json.dumps(pipeline))
        command = [self.program, "run", str(path), "--backend", self.backend, "--output", str(output), "--fresh"]
        start = time.monotonic()
        result = subprocess.run([*command, *(f"--set={s}" for s in settings)], capture_output=True, text=True)
        seconds = time.monotonic() - start
        if result.returncode != 0:
            sys.exit(result.stderr)
        shutil.rmtree(output)
        return Outcome(seconds, result.stderr)

    def compare(self, cases: list[tuple[str, int]], *flags: str) -> None:
        sizes = (f"{name}:{power - 3 * self.shrink}" for name, power in cases)
        command = [sys.executable, str(SCRIPTS / "compare.py"), "--program", self.program, "--backend", self.backend]
        subprocess.run([*command, *sizes, *flags], check=True)


def sphere(bench: Bench, count: float, **force: Any) -> dict[str, Any]:
    stages = [{"init": {"bodies": bench.bodies(count)}}, "tree", {"force": {"softening": 1e-4, **force}}, "integrate"]
    return {"time": {"end": 0.02, "step": 0.0005}, "stages": stages}


def steps(bench: Bench) -> None:
    for power, force in (20, {}), (24, {}), (24, {"accuracy": 1e-4}), (24, {"kernel": "spline"}), (26, {}):
        outcome = bench.run(sphere(bench, 2**power, **force))
        print(f"Plummer 2^{power} {force}: {outcome.step:.3g} ms a step; {outcome.errors}")
    field = {"profile": "nfw", "axes": [1, 0.9, 0.8], "flattened": "density"}
    stages = [{"init": {"bodies": bench.bodies(2**24), "tracers": True}}, {"external": field}, "integrate"]
    print(f"2^24 tracers: {bench.run({'time': {'end': 0.04, 'step': 0.001}, 'stages': stages}).step:.3g} ms a step")
    cases = [("hernquist", 24), ("cube", 24), ("disc", 22), ("disc", 24), ("clumps", 22), ("clumps", 24)]
    bench.compare(cases, "--accuracies", "1e-3", "--steps", "100")


def accuracy(bench: Bench) -> None:
    command = [sys.executable, str(SCRIPTS / "accuracy_trial.py"), bench.program, "--backend", bench.backend]
    command += ["--runs", "1" if bench.shrink else "10"]
    subprocess.run(["env", "TREEFALL_FEW_BODIES=0", *command], check=True)


def pipelines(bench: Bench) -> None:
    for name in "black_hole", "merger", "stream", "collapse", "pal5", "bar", "dwarf":
        outcome = bench.run(name, f"all.bodies={bench.bodies(2**22 if name == 'black_hole' else 1e6)}")
        print(f"{name}.yaml: {outcome.seconds:.3g} s; {outcome.errors}")


def sparse(bench: Bench) -> None:
    """The clump's tiny softening keeps it on the deepest level. Two depths differ by 512 passes and by nothing else."""
    clump = {"name": "clump", "bodies": 1000, "type": 2, "mass": 1e-5, "radius": 0.05, "seed": 5}
    for power in 20, 24:
        stages = [{"init": {"bodies": bench.bodies(2**power)}}, {"init": clump}, "tree"]
        stages += [{"force": {"softening": {1: 0.05, 2: 1e-8}}}, "integrate"]
        pipeline = {"time": {"end": 0.04, "step": 0.04}, "stages": stages}
        fewer, more = (bench.run(pipeline, f"integrate.levels={levels}").step for levels in (10, 11))
        print(f"1000 active among 2^{power}: {2 * (more - fewer) / 512:.3g} ms a pass")  # the start counts as a step


def boxes(bench: Bench) -> None:
    for side, box in (256, 500), (512, 1000):
        size = [f"init.bodies={bench.bodies(side**3)}", f"box={box / 2**bench.shrink}"]
        outcome = bench.run("web", *size, "time.start=z=127", f"force.softening={box / side / 40}", "render.at=[z=0]")
        print(f"{side}^3 in {box} Mpc/h: {outcome.seconds:.3g} s; {outcome.errors}")


def python(bench: Bench) -> None:
    bench.compare([("plummer", 24)], "--codes", "python", "--accuracies", "1e-3")


def vegetation(bench: Bench) -> None:
    for side, bits in (8192, 32), (8192, 64), (8191, 32), (2048, 32), (96, 64):
        cells = max(side >> 2 * bench.shrink, 16)
        stages = [{"init": {"cells": [cells, cells]}}, {"grow": {"precision": f"float{bits}"}}]
        outcome = bench.run({"model": "vegetation", "time": {"end": 4}, "stages": stages})
        print(f"{side}^2 in float{bits}: {outcome.step:.3g} ms a step")


SECTIONS = {section.__name__: section for section in (steps, accuracy, pipelines, sparse, boxes, python, vegetation)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; the default is all")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--shrink", type=int, default=0, help="divides the bodies by 8 so many times")
    options = parser.parse_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {unknown.pop()}")
    options.directory.mkdir(parents=True, exist_ok=True)
    bench = Bench(str(options.program.resolve()), options.directory, options.backend, options.shrink)
    for name in options.sections or SECTIONS:
        start = time.monotonic()
        print(f"== {name}", flush=True)
        SECTIONS[name](bench)
        print(f"({time.monotonic() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
