#!/usr/bin/env python3
"""Times treefall and its peers on the same bodies, and measures each one's force error. Prints CSV.

    compare.py --backend cuda plummer:24 disc:24 --codes treefall,jzfmm
    compare.py --backend cpu --threads 1 plummer:18 --codes treefall,pytreegrav,rebound

A case is MODEL:log2(N). Every model has G = 1, total mass 1 and a Plummer softening of 1e-3. treefall's time is
that of a whole step, from its closing table; a peer's is that of one force evaluation, its tree included. The
error is the 99th percentile, over 4096 bodies, of the relative error against a float64 sum made here.
Needs NumPy, h5py and Numba, and the peers that are asked for.
"""

import argparse
import os
import re
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from importlib import import_module, metadata
from pathlib import Path
from typing import Any

import numpy as np

from direct_sum import Array, accelerations, relative_errors

Trial = tuple[str, float, Array]  # the setting, seconds, and the accelerations

SOFTENING = 1e-3
STEP = 2.0**-20


def isotropic(rng: np.random.Generator, radii: Array) -> Array:
    points = rng.normal(size=(len(radii), 3))
    return np.asarray(points * (radii / np.linalg.norm(points, axis=1))[:, None])


def plummer(rng: np.random.Generator, n: int) -> Array:
    return isotropic(rng, 3 * np.pi / 16 / np.sqrt(rng.uniform(1e-12, 0.999, n) ** (-2 / 3) - 1))


def hernquist(rng: np.random.Generator, n: int, enclosed: float = 0.98) -> Array:
    return isotropic(rng, 1 / (1 / np.sqrt(rng.uniform(1e-12, enclosed, n)) - 1))


def cube(rng: np.random.Generator, n: int) -> Array:
    return rng.uniform(-1, 1, (n, 3))


def disc(rng: np.random.Generator, n: int) -> Array:
    """Exponential, and twenty times thinner than its scale length."""
    plane = rng.gamma(2, size=n) * np.exp(2j * np.pi * rng.random(n))
    return np.column_stack([plane.real, plane.imag, rng.logistic(scale=0.025, size=n)])


def merger(rng: np.random.Generator, n: int) -> Array:
    """Two discs at right angles, each in a halo, about to touch."""
    one, two = (np.vstack([disc(rng, n // 4), 5 * hernquist(rng, n // 4, 0.8)]) for _ in range(2))
    return np.vstack([one, two[:, ::-1] + [6, 2, 1]])


def clumps(rng: np.random.Generator, n: int) -> Array:
    """A thousand small haloes."""
    return 0.005 * hernquist(rng, n, 0.9) + cube(rng, 1000)[np.arange(n) % 1000]


MODELS: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "plummer": plummer,
    "hernquist": hernquist,
    "cube": cube,
    "disc": disc,
    "merger": merger,
    "clumps": clumps,
}


def timed(evaluate: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The shortest time, and the last result."""
    shortest, result = np.inf, None
    for _ in range(repeats):
        start = time.perf_counter()
        result = evaluate()
        shortest = min(shortest, time.perf_counter() - start)
    return shortest, result


def write_at_rest(path: Path, x: Array) -> None:
    with import_module("h5py").File(path, "w") as f:
        f["PartType1/Coordinates"], f["PartType1/Velocities"] = x, np.zeros_like(x)
        f["PartType1/Masses"] = np.full(len(x), 1 / len(x))


def treefall(x: Array, options: argparse.Namespace) -> Iterator[Trial]:
    h5py = import_module("h5py")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_at_rest(folder / "in.hdf5", x)
        for accuracy in options.accuracies.split(","):
            (folder / "p.yaml").write_text(
                f"time: {{end: {options.steps * STEP!r}, step: {STEP!r}}}\n"
                f"stages: [init: {{file: in.hdf5}}, tree, force: {{accuracy: {accuracy}, softening: {SOFTENING}}},\n"
                "         integrate, write: {fields: acceleration}]"
            )
            command = [options.program, "run", "p.yaml", "--output", accuracy, "--backend", options.backend]
            command += ["--threads", str(options.threads)]
            log = subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr
            rows = re.findall(r"^(?:tree|force|force: accuracy checks|integrate) +[\d.]+ +([\d.]+)", log, re.MULTILINE)
            with h5py.File(folder / accuracy / "snapshot_0001.hdf5") as f:
                yield f"accuracy={accuracy}", 1e-3 * sum(map(float, rows)), f["PartType1/Acceleration"][:]


def python(x: Array, options: argparse.Namespace) -> Iterator[Trial]:
    """treefall's package: a single call, with its calibration and its measured error, and a reused solver."""
    package = import_module("treefall")
    on_device = import_module("cupy").asarray if options.backend == "cuda" else np.asarray
    positions, before = on_device(x), on_device(x * (1 + 1e-3 * np.random.default_rng(0).normal(size=x.shape)))
    for accuracy in options.accuracies.split(","):
        keywords = {"softening": SOFTENING, "accuracy": float(accuracy)}
        keywords |= {"backend": options.backend, "threads": options.threads}
        solver = package.Solver(**keywords)
        for name, call in (("gravity", partial(package.gravity, **keywords)), ("Solver", solver)):
            times = []
            for _ in range(3):
                call(before, 1 / len(x))
                seconds, field = timed(partial(call, positions, 1 / len(x)), 1)
                times.append(seconds)
            found = field.acceleration.get() if options.backend == "cuda" else field.acceleration
            yield f"{name} accuracy={accuracy}", min(times), found


def jzfmm(x: Array, options: argparse.Namespace) -> Iterator[Trial]:
    """jzfmm 1.0.1 needs jztree 1.1.0, and fails with 1.2.0."""
    jax, peer = import_module("jax"), import_module("jzfmm")
    mass = jax.numpy.full(len(x), 1 / len(x), dtype="float32")
    bodies = import_module("jztree.data").PosMass(pos=jax.numpy.asarray(x, dtype="float32"), mass=mass)
    for order, leaf, angle in [(5, 32, 0.8), (7, 64, 0.8), (7, 64, 0.7), (7, 64, 0.6)]:  # its defaults, then tuned
        config = peer.FMMConfig(
            kernel=peer.PlummerKernel(SOFTENING), p=order, opening=peer.OpeningByAngle(angle), alloc_fac_ilist=256.0
        )
        config = replace(config, tree=replace(config.tree, max_leaf_size=leaf))

        def evaluate(config: Any = config) -> Any:
            return jax.block_until_ready(peer.fmm.fast_multipole_method.jit(bodies, config))

        seconds, result = timed(evaluate, 4)  # the first call compiles
        yield f"p={order} leaf={leaf} theta={angle}", seconds, np.asarray(result.force())


def pytreegrav(x: Array, options: argparse.Namespace) -> Iterator[Trial]:
    """Its only kernel is the spline, so it runs unsoftened, and is judged against an unsoftened sum."""
    peer, mass = import_module("pytreegrav"), np.full(len(x), 1 / len(x))
    for angle in (0.9, 0.6, 0.5):

        def evaluate(count: int = len(x), angle: float = angle) -> Any:
            return peer.Accel(x[:count], mass[:count], method="tree", theta=angle, quadrupole=True)

        evaluate(100)  # compiles
        yield (f"theta={angle} quadrupole", *timed(evaluate, 1))


def rebound(x: Array, options: argparse.Namespace) -> Iterator[Trial]:
    """The accelerations are the velocities after one short step from rest."""
    for angle in (0.7, 0.5, 0.3):
        run = import_module("rebound").Simulation()
        run.root_size = 2.1 * abs(x).max()
        run.integrator, run.gravity, run.softening, run.dt = "leapfrog", "tree", SOFTENING, STEP
        run.opening_angle2 = angle**2
        for px, py, pz in x:
            run.add(m=1 / len(x), x=px, y=py, z=pz)

        def evaluate(run: Any = run) -> None:
            run.steps(1)

        seconds, velocities = timed(evaluate, 1)[0], np.empty_like(x)
        run.serialize_particle_data(vxvyvz=velocities)
        yield f"theta={angle}", seconds, velocities / STEP


CODES = {code.__name__: code for code in (treefall, python, jzfmm, pytreegrav, rebound)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="+")
    parser.add_argument("--codes", default="treefall")
    parser.add_argument("--program", default="treefall", help="on the path, or absolute")
    parser.add_argument("--backend", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    parser.add_argument("--accuracies", default="1e-2,1e-3,1e-4")
    parser.add_argument("--steps", type=int, default=10)
    options = parser.parse_args()
    print("code,backend,model,log2_bodies,setting,p99,milliseconds")
    for case in options.cases:
        model, power = case.split(":")
        rng = np.random.default_rng(1)
        x = MODELS[model](rng, 1 << int(power)).astype(np.float32).astype(np.float64)  # the same in every precision
        rows = rng.choice(len(x), min(len(x), 4096), replace=False)
        references: dict[float, Array] = {}
        for code in options.codes.split(","):
            softening = 0.0 if code == "pytreegrav" else SOFTENING
            if softening not in references:
                references[softening] = accelerations(x, np.full(len(x), 1 / len(x)), np.full(len(x), softening), rows)
            exact = references[softening]
            label = code if code in ("treefall", "python") else f"{code} {metadata.version(code)}"
            for setting, seconds, found in CODES[code](x, options):
                p99 = np.quantile(relative_errors(found[rows], exact), 0.99)
                print(f"{label},{options.backend},{model},{power},{setting},{p99:.2e},{1e3 * seconds:.4g}", flush=True)


if __name__ == "__main__":
    main()
