#!/usr/bin/env python3
"""Measures treefall's GPU figures for docs/performance.md, and prints a line for each.

    figures.py build/treefall /dev/shm/figures [SECTION...]

It needs 80 GB on the GPU, 128 GB on the host, and 40 GB of those free in the directory, on a RAM disk.
--shrink 3 --backend cpu tries the script on a laptop.
Needs CuPy, and what compare.py, accuracy_trial.py and kernel_times.py need.
"""

import argparse
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import compare
from direct_sum import Snapshot

SCRIPTS = Path(__file__).resolve().parent
PIPELINES = SCRIPTS.parent / "pipelines"
STAGES_OF_A_STEP = "tree|force|force: accuracy checks|external|integrate|grow"
SPHERE_STEP = 0.0005  # in N-body units
SPACING = 500 / 256  # of a box's bodies, in Mpc/h

Pipeline = str | dict[str, Any]  # the name of a shipped one, or one that is given whole


@dataclass
class Outcome:
    seconds: float
    log: str

    def rows(self, stages: str) -> list[tuple[str, str, str]]:
        """Of the closing table: the stage, its seconds, and its milliseconds a step."""
        return re.findall(rf"^({stages})  +([\d.]+) +([\d.]+)", self.log, re.MULTILINE)

    def seconds_in(self, stages: str) -> float:
        return sum(float(seconds) for _, seconds, _ in self.rows(stages))

    @property
    def step(self) -> float:
        return sum(float(milliseconds) for _, _, milliseconds in self.rows(STAGES_OF_A_STEP))

    @property
    def report(self) -> str:
        wanted = r"99th percentile \S+|\d+ pairs|\d+ passes, \S+|^largest .*"
        return "; ".join(re.findall(wanted, self.log, re.MULTILINE))


@dataclass
class Bench:
    program: str
    directory: Path
    backend: str
    shrink: int

    @property
    def output(self) -> Path:
        """Holds the latest run."""
        return self.directory / "run"

    def bodies(self, count: float) -> int:
        return max(int(count) >> 3 * self.shrink, 64)

    def arguments(self, pipeline: Pipeline, *settings: str) -> list[str]:
        path = PIPELINES / f"{pipeline}.yaml"
        if isinstance(pipeline, dict):
            (path := self.directory / "p.yaml").write_text(json.dumps(pipeline))
        return [str(path), *(f"--set={setting}" for setting in settings)]

    def fresh_command(self, pipeline: Pipeline, *settings: str) -> list[str]:
        shutil.rmtree(self.output, ignore_errors=True)
        flags = ["--backend", self.backend, "--output", str(self.output)]
        return [self.program, "run", *self.arguments(pipeline, *settings), *flags]

    def run(self, pipeline: Pipeline, *settings: str) -> Outcome:
        command, start = self.fresh_command(pipeline, *settings), time.monotonic()
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            sys.exit(result.stderr)
        return Outcome(time.monotonic() - start, result.stderr)

    def script(self, name: str, *arguments: str, **environment: str) -> None:
        sys.stdout.flush()
        command = [sys.executable, str(SCRIPTS / name), *arguments]
        subprocess.run(command, check=True, env={**os.environ, "TMPDIR": str(self.directory), **environment})

    @contextmanager
    def watching_memory(self) -> Iterator[None]:
        """Prints the most that the first GPU held, with the driver's own share."""
        watch = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits", "--loop=2"]
        with subprocess.Popen(watch if self.backend == "cuda" else ["echo", "0"], stdout=subprocess.PIPE) as watcher:
            try:
                yield
            finally:
                watcher.terminate()
            print(f"  in {max(map(int, watcher.communicate()[0].split())) * 2**20 / 1e9:.1f} GB")

    def profile(self, title: str, pipeline: Pipeline, *settings: str) -> None:
        if self.backend == "cuda":
            print(f"where the time of {title} goes:")
            self.script("kernel_times.py", *self.arguments(pipeline, *settings))


def sphere_pipeline(bench: Bench, power: int, steps: int, *observers: Any) -> Pipeline:
    stages = [{"init": {"bodies": bench.bodies(2**power)}}, "tree", {"force": {"softening": 1e-4}}, "integrate"]
    return {"time": {"end": steps * SPHERE_STEP, "step": SPHERE_STEP}, "stages": [*stages, *observers]}


def spheres(bench: Bench) -> None:
    for power, kernel in (20, "plummer"), (24, "plummer"), (24, "spline"), (26, "plummer"):
        outcome = bench.run(sphere_pipeline(bench, power, 40), f"force.kernel={kernel}")
        shares = ", ".join(f"{stage} {milliseconds}" for stage, _, milliseconds in outcome.rows(STAGES_OF_A_STEP))
        print(f"2^{power} with the kernel {kernel}: {outcome.step:.3g} ms a step ({shares}); {outcome.report}")
        print(f"  {outcome.seconds_in('start-up|force: first calibration'):.2f} s to start")
    bench.profile("2^24", sphere_pipeline(bench, 24, 60))


def large_sphere(bench: Bench) -> None:
    """Timed between two lines of progress and then killed, so that it writes no checkpoint, which would take 50 GB."""
    command = bench.fresh_command(sphere_pipeline(bench, 29, 10**5))
    with bench.watching_memory(), subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        lines = (re.search(r"step (\d+)/", line) for line in process.stderr or ())
        marks = ((int(line[1]), time.monotonic()) for line in lines if line)
        (first, start), (last, end) = next(marks), next(marks)
        process.kill()
        print(f"2^29: {1e3 * (end - start) / (last - first):.3g} ms a step")


def output(bench: Bench) -> None:
    """The snapshots are so far apart that none waits for the one before it."""
    pipeline = sphere_pipeline(bench, 24, 400, {"write": {"every": 200 * SPHERE_STEP}})
    print(f"a snapshot of 2^24 holds up the steps for {1e3 * bench.run(pipeline).seconds_in('write') / 3:.0f} ms")
    with subprocess.Popen([*bench.fresh_command(pipeline), "--quiet"], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not any(bench.output.glob("*snapshot_0000*")):
            time.sleep(0.01)
        process.send_signal(signal.SIGUSR1)
        start = time.monotonic()
    print(f"SIGUSR1 during a snapshot: exit status {process.returncode} after {time.monotonic() - start:.1f} s")


def tracers(bench: Bench) -> None:
    field = {"profile": "nfw", "axes": [1, 0.9, 0.8], "flattened": "density"}
    stages = [{"init": {"bodies": bench.bodies(2**24), "tracers": True}}, {"external": field}, "integrate"]
    print(f"2^24 tracers: {bench.run({'time': {'end': 0.04, 'step': 0.001}, 'stages': stages}).step:.3g} ms a step")


def models(bench: Bench) -> None:
    plummer, *others = (
        f"{name}:{power - 3 * bench.shrink}"
        for name, power in (("plummer", 24), ("hernquist", 24), ("cube", 24), ("disc", 22), ("clumps", 22))
    )
    flags = ["--program", bench.program, "--backend", bench.backend, "--steps", "60"]
    bench.script("compare.py", plummer, *flags, "--codes", "treefall,python")
    bench.script("compare.py", *others, *flags, "--accuracies", "1e-3")


def accuracy(bench: Bench) -> None:
    flags = ["--backend", bench.backend, "--runs", "1" if bench.shrink else "10"]
    bench.script("accuracy_trial.py", bench.program, *flags, TREEFALL_FEW_BODIES="0")


def tail(bench: Bench) -> None:
    cases = [(name, softening, 0.0) for name in ("plummer", "clumps") for softening in (1e-3, 0)]
    for name, softening, offset in [*cases, ("plummer", 1e-3, 1e4)]:
        rng = np.random.default_rng(1)
        x = compare.MODELS[name](rng, bench.bodies(2**20)) + offset
        compare.write_at_rest(bench.directory / "in.hdf5", x)
        stages = [{"init": {"file": "in.hdf5"}}, "tree", {"force": {"softening": softening}}, "integrate"]
        bench.run({"time": {"end": 4e-7, "step": 1e-7}, "stages": [*stages, {"write": {"fields": "acceleration"}}]})
        errors = Snapshot(bench.output / "snapshot_0001.hdf5").force_errors(rng.permutation(len(x))[:16384])
        print(f"{name} at {offset:g}, softened by {softening}: the worst of {len(errors)} has {errors.max():.1e}")


def pipelines(bench: Bench) -> None:
    million = f"all.bodies={bench.bodies(1e6)}"
    special = {"black_hole": [f"all.bodies={bench.bodies(2**22)}", "time.end=2"]}
    for name in "black_hole", "merger", "stream", "collapse", "pal5", "bar", "dwarf":
        outcome = bench.run(name, *special.get(name, [million]))
        print(f"{name}.yaml: {outcome.seconds:.3g} s; {outcome.report}")
    stars = np.genfromtxt(bench.output / "component_stars.csv", delimiter=",", names=True)
    radii = [stars[f"radius_{percent}"] for percent in (10, 50, 90)]
    print("the dwarf's radii change by at most", *(f"{abs(radius / radius[0] - 1).max():.1%}" for radius in radii))
    bench.profile("the merger's first 250 Myr", "merger", million, "time.end=250 Myr")


def sparse(bench: Bench) -> None:
    """The clump's tiny softening keeps it on the deepest level. Two depths differ by 512 passes and by nothing else."""
    clump = {"name": "clump", "bodies": 1000, "type": 2, "mass": 1e-5, "radius": 0.05, "seed": 5}
    for power in 20, 24:
        stages = [{"init": {"bodies": bench.bodies(2**power)}}, {"init": clump}, "tree"]
        stages += [{"force": {"softening": {1: 0.05, 2: 1e-8}}}, "integrate"]
        pipeline = {"time": {"end": 0.04, "step": 0.04}, "stages": stages}
        fewer, more = (bench.run(pipeline, f"integrate.levels={levels}").step for levels in (10, 11))
        print(f"1000 active among 2^{power}: {2 * (more - fewer) / 512:.3g} ms a pass")  # the start counts as a step


def run_box(bench: Bench, side: int, *settings: str) -> Outcome:
    """The spacing is always the same, and 40 softening lengths."""
    size = [f"init.bodies={bench.bodies(side**3)}", f"box={side * SPACING / 2**bench.shrink}"]
    return bench.run("web", *size, "time.start=z=127", f"force.softening={SPACING / 40}", "render.at=[z=0]", *settings)


def box(bench: Bench) -> None:
    early = run_box(bench, 256, "time.end=z=85", "integrate.levels=1")
    whole = run_box(bench, 256)
    (bench.output / "snapshot_0000.hdf5").replace(bench.directory / "in.hdf5")
    stages = [
        {"init": {"file": "in.hdf5"}},
        "tree",
        {"force": {"softening": SPACING / 40}},
        {"integrate": {"levels": 1}},
    ]
    today = {"units": "cosmological", "time": {"end": 1.02, "step": 0.001}, "stages": stages}
    late = bench.run(today)
    print(f"256^3: {whole.seconds:.3g} s; {whole.report}")
    print(f"  a step takes {early.step:.3g} ms at first ({early.report}), and {late.step:.3g} at z = 0 ({late.report})")
    bench.profile("a step at z = 0", today)


def large_box(bench: Bench) -> None:
    with bench.watching_memory():
        whole = run_box(bench, 512)
        print(f"512^3: {whole.seconds:.3g} s; {whole.report}")


def vegetation(bench: Bench) -> None:
    for side, bits in (8192, 32), (8192, 64), (8191, 32), (2048, 32), (96, 64):
        cells = max(side >> 2 * bench.shrink, 16)
        stages = [{"init": {"cells": [cells, cells]}}, {"grow": {"precision": f"float{bits}"}}]
        outcome = bench.run({"model": "vegetation", "time": {"end": 4}, "stages": stages})
        print(f"{side}^2 in float{bits}: {outcome.step:.3g} ms a step")


SECTIONS = {
    section.__name__: section
    for section in (
        *(spheres, large_sphere, models, tracers, output),
        *(accuracy, tail, pipelines, sparse, box, large_box, vegetation),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; the default is all")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--shrink", type=int, default=0, help="divides the bodies by 8 so many times")
    options = parser.parse_intermixed_args()
    if unknown := set(options.sections) - SECTIONS.keys():
        parser.error(f"there is no section {unknown.pop()}")
    options.directory.mkdir(parents=True, exist_ok=True)
    bench = Bench(str(options.program.resolve()), options.directory.resolve(), options.backend, options.shrink)
    for name in options.sections or SECTIONS:
        start = time.monotonic()
        print(f"== {name}", flush=True)
        SECTIONS[name](bench)
        print(f"({time.monotonic() - start:.0f} s)", flush=True)
    shutil.rmtree(bench.output, ignore_errors=True)


if __name__ == "__main__":
    main()
