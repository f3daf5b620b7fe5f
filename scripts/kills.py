#!/usr/bin/env python3
"""Kills a galaxy run and a cosmological one at seeded moments, and checks that they end in the bits of unbroken runs.

    kills.py build/treefall DIRECTORY

Each is run again and again, until it has had half of the kills. Needs h5py.
"""

import argparse
import hashlib
import random
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import h5py

PIPELINES = Path(__file__).resolve().parents[1] / "pipelines"
RUNS = {
    "merger": ["all.bodies=15000", "time.end=100 Myr", "stars.every=25 Myr", "render.pixels=200"],
    "web": ["init.bodies=32768", "box=50", "time.step=0.1", "render.pixels=200"],
}


def command_for(options: argparse.Namespace, name: str, directory: Path) -> list[str]:
    flags = ["--quiet", "--backend", options.backend, "--threads", "1", "--output", str(directory)]
    return [options.program, "run", str(PIPELINES / f"{name}.yaml"), *flags, *(f"--set={s}" for s in RUNS[name])]


def results(directory: Path) -> dict[str, bytes]:
    """A hash of each table, frame and dataset. The pipeline in /Run names the directory, so it is left out."""
    found = {path.name: path.read_bytes() for path in directory.iterdir() if path.suffix in {".csv", ".png", ".xmf2"}}
    for path in (path for path in directory.glob("*.hdf5") if not path.name.startswith("checkpoint")):
        with h5py.File(path) as file:
            names: list[str] = []
            file.visit(names.append)
            for name in (name for name in names if isinstance(file[name], h5py.Dataset) and name != "Run/pipeline"):
                found[f"{path.name}/{name}"] = file[name][...].tobytes()
    return {name: hashlib.sha256(values).digest() for name, values in found.items()}


def kill_once(command: list[str], directory: Path, rng: random.Random) -> bool:
    """Returns False if the run ends first. Most kills come soon after a new checkpoint, and the rest at any time."""
    known, waits = set(directory.glob("checkpoint_*.hdf5")), rng.random() < 0.75
    with subprocess.Popen([*command, "--set=checkpoint.every=0.02 s"], stderr=subprocess.PIPE, text=True) as process:
        while waits and process.poll() is None and set(directory.glob("checkpoint_*.hdf5")) <= known:
            time.sleep(0.002)
        time.sleep(rng.uniform(0, 0.1 if waits else 1))
        process.kill()
        log = process.communicate()[1]
    if process.returncode > 0:
        sys.exit(f"{directory}: the exit status is {process.returncode}\n{log}")
    return process.returncode != 0


def run_with_kills(options: argparse.Namespace, name: str, job: int) -> list[dict[str, bytes]]:
    """The results of as many runs as it takes to place this job's share of the kills."""
    rng, directory = random.Random(f"{options.seed} {name} {job}"), options.directory / f"{name}-{job}"
    command, left, found = command_for(options, name, directory), options.kills // len(RUNS) // options.jobs, []
    while left > 0:
        while left > 0 and kill_once(command, directory, rng):
            left -= 1
        subprocess.run(command, check=True)
        found.append(results(directory))
        shutil.rmtree(directory)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--kills", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=10, help="runs at a time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--backend", default="cuda")
    options = parser.parse_args()
    if options.kills <= 0 or options.kills % (len(RUNS) * options.jobs) != 0:
        parser.error("--kills must be a multiple of twice --jobs")

    for name in RUNS:
        subprocess.run([*command_for(options, name, options.directory / name), "--fresh"], check=True)
        unbroken = results(options.directory / name)
        with ThreadPoolExecutor(options.jobs) as pool:
            jobs = [pool.submit(run_with_kills, options, name, job) for job in range(options.jobs)]
        runs = [run for job in jobs for run in job.result()]
        if differing := {key for run in runs for key, _ in run.items() ^ unbroken.items()}:
            sys.exit(f"{name}: these differ: {', '.join(sorted(differing))}")
        print(f"{name}: {options.kills // len(RUNS)} kills in {len(runs)} runs; {len(unbroken)} results are the same")


if __name__ == "__main__":
    main()
