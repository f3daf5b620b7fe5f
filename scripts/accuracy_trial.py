#!/usr/bin/env python3
"""Tries the promise of force.accuracy on a seeded family of evolving runs, against an independent direct sum.

    accuracy_trial.py build/treefall --backend cpu --runs 60
    accuracy_trial.py build/treefall --backend cuda --scale 10
    accuracy_trial.py build/treefall --backend cpu --launcher "mpirun -n 3"

Every type and every named component of 100 bodies or more is judged in every snapshot. The trial fails if 2% of those
are above the target, if one is above 1.5 times it, or if a snapshot records less than half of a true error.
Needs NumPy, h5py, PyYAML and Numba.
"""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from direct_sum import Snapshot

Options = dict[str, Any]
Random = np.random.Generator

G = 43009.17  # in kpc, 1e10 Msun and km/s, as are all values here
FEWEST_BODIES, MOST_JUDGED = 100, 4096


class Scene(NamedTuple):
    inits: list[Options]
    softening: dict[int, float]
    step: float


def decades(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def host(rng: Random) -> Options:
    profile = str(rng.choice(["hernquist", "plummer", "nfw"]))
    return {"name": "host", "profile": profile, "bodies": decades(rng, 4000, 30000), "mass": 100, "radius": 20}


def orbit(rng: Random, nearest: float, farthest: float) -> Options:
    """From radial to circular, and tilted at random."""
    radius = decades(rng, nearest, farthest)
    outwards, forwards = np.linalg.qr(rng.normal(size=(3, 2)))[0].T
    speed = np.sqrt(G * 100 * radius) / (radius + 20)
    velocity = speed * (rng.uniform(0, 1) ** 2 * forwards - rng.uniform(0, 0.7) * outwards)
    return {"position": (radius * outwards).tolist(), "velocity": velocity.tolist()}


def tracer_clump(rng: Random) -> Scene:
    clump = {"name": "clump", "bodies": decades(rng, 100, 16000), "mass": 1e-4, "radius": decades(rng, 0.02, 1)}
    clump |= {"tracers": True, "type": int(rng.integers(1, 3)), **orbit(rng, 10, 200)}
    return Scene([host(rng), clump], {1: 1, 2: 1}, 0.002)


def satellites(rng: Random) -> Scene:
    inits = [host(rng)]
    for k in range(rng.integers(1, 4)):
        size = {"bodies": decades(rng, 100, 5000), "mass": decades(rng, 0.01, 3), "radius": decades(rng, 0.5, 3)}
        inits.append({"name": f"satellite{k}", "type": int(rng.integers(1, 3)), **size, **orbit(rng, 20, 150)})
    return Scene(inits, {1: 0.5, 2: 0.2}, 0.002)


def small_cluster(rng: Random) -> Scene:
    cluster = {"name": "cluster", "profile": "king", "bodies": decades(rng, 100, 1000), "type": 2}
    cluster |= {"mass": decades(rng, 1e-6, 1e-4), "radius": decades(rng, 0.005, 0.05)}
    cluster |= orbit(rng, 0.5, 30) if rng.random() < 0.7 else {}
    return Scene([host(rng), cluster], {1: 0.3, 2: 0.002}, 0.0001)


def discs(rng: Random) -> Scene:
    galaxy = {"profile": "galaxy", "mass": 100, "disc_mass": 4, "radius": 3.5, "star_share": 0.4}
    inits = [{"name": "first", "bodies": decades(rng, 5000, 20000), **galaxy}]
    if rng.random() < 0.6:
        tilt = rng.uniform(0, 180, 3).tolist()
        inits.append(
            {"name": "second", "bodies": decades(rng, 2000, 10000), "rotation": tilt, **galaxy, **orbit(rng, 30, 90)}
        )
    return Scene(inits, {1: 0.5, 2: 0.15, 3: 0.15}, 0.001)


def collapse(rng: Random) -> Scene:
    cloud = {"name": "cloud", "profile": str(rng.choice(["sphere", "cube"])), "bodies": decades(rng, 500, 20000)}
    clump = {"name": "clump", "bodies": decades(rng, 100, 1000), "mass": 0.01, "radius": 0.3, **orbit(rng, 5, 60)}
    return Scene([{**cloud, "mass": 100, "radius": 50}, clump], {1: 0.5}, 0.001)


KINDS: list[Callable[[Random], Scene]] = [tracer_clump, satellites, small_cluster, discs, collapse]


def pipeline(seed: int, scale: float, steps: int) -> tuple[Options, float]:
    """With its accuracy. Each kind comes with and without block steps in turn."""
    rng = np.random.default_rng(seed)
    scene = KINDS[seed % len(KINDS)](rng)
    for number, init in enumerate(scene.inits):
        init |= {"bodies": round(init["bodies"] * (scale if number == 0 else 1)), "seed": 10 * seed + number}
    stride = 4 if seed // len(KINDS) % 2 else 1
    accuracy = float(rng.choice([1e-2, 1e-3, 1e-3, 1e-3, 1e-4]))
    force = {"accuracy": accuracy, "softening": scene.softening, "kernel": str(rng.choice(["plummer", "spline"]))}
    stages = [
        *({"init": init} for init in scene.inits),
        "tree",
        {"force": force},
        {"integrate": {"levels": stride}},
        {"write": {"every": steps // 20 * scene.step, "fields": ["acceleration"]}},
    ]
    time = {"end": steps * scene.step, "step": stride * scene.step}
    return {"units": "galactic", "time": time, "stages": stages}, accuracy


def judge(path: Path) -> Iterator[tuple[str, float, float]]:
    """The true and the recorded 99th percentile of each set of bodies."""
    snapshot = Snapshot(path)
    with h5py.File(path) as f:
        sets = {"all": (np.arange(len(snapshot.x)), f["Run"].attrs["force_error_p99"])}
        for kind in np.unique(snapshot.types):
            recorded = f[f"PartType{kind}"].attrs["force_error_p99"]
            sets[f"type {kind}"] = (np.flatnonzero(snapshot.types == kind), recorded)
        for name, (low, high) in f["Run/Components"].attrs.items():
            recorded = f["Run/ComponentForceErrors"].attrs[name]
            sets[name] = (np.flatnonzero((snapshot.ids >= low) & (snapshot.ids <= high)), recorded)
    order = np.random.default_rng(0).random(len(snapshot.x))
    chosen = {name: rows[np.argsort(order[rows])[:MOST_JUDGED]] for name, (rows, _) in sets.items()}
    errors, wanted = np.empty(len(order)), np.unique(np.concatenate(list(chosen.values())))
    errors[wanted] = snapshot.force_errors(wanted)
    for name, rows in chosen.items():
        if len(rows) >= FEWEST_BODIES:
            yield name, float(np.quantile(errors[rows], 0.99)), float(sets[name][1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--first", type=int, default=0, help="the seed of the first run")
    parser.add_argument("--runs", type=int, default=60)
    parser.add_argument("--steps", type=int, default=400, help="a multiple of 80")
    parser.add_argument("--scale", type=float, default=1, help="times as many bodies in each run's first component")
    parser.add_argument("--launcher", default="")
    options = parser.parse_args()

    over_target, over_recorded = [], []
    print("seed kind           asked  worst/asked  of")
    for seed in range(options.first, options.first + options.runs):
        description, accuracy = pipeline(seed, options.scale, options.steps)
        with tempfile.TemporaryDirectory() as name:
            Path(name, "p.yaml").write_text(json.dumps(description))
            flags = ["--quiet", "--backend", options.backend, "--output", f"{name}/out"]
            command = [*shlex.split(options.launcher), options.program, "run", f"{name}/p.yaml", *flags]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                sys.exit(result.stderr)
            found = [row for path in sorted(Path(name, "out").glob("snapshot_*.hdf5")) for row in judge(path)]
        over_target += [true / accuracy for _, true, _ in found]
        # The accelerations in a file are float32, which hides any smaller error.
        over_recorded += [true / max(recorded, 1e-7) for _, true, recorded in found]
        worst, true, _ = max(found, key=lambda row: row[1])
        print(f"{seed:4} {KINDS[seed % len(KINDS)].__name__:14} {accuracy:.0e}  {true / accuracy:<11.2f}  {worst}")
        print(
            *(line for line in result.stderr.splitlines(True) if "force.accuracy" in line), sep="", end="", flush=True
        )

    above = np.mean(np.array(over_target) > 1)
    print(f"{len(over_target)} sets in snapshots: {100 * above:.2f}% are above the target")
    print(f"error over target: median {np.median(over_target):.2f}, largest {max(over_target):.2f}")
    print(f"true over recorded error: median {np.median(over_recorded):.2f}, largest {max(over_recorded):.2f}")
    if above >= 0.02 or max(over_target) > 1.5 or max(over_recorded) > 2:
        sys.exit("failed")
    print("passed")


if __name__ == "__main__":
    main()
