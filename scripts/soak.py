#!/usr/bin/env python3
"""Runs pipelines/merger.yaml in several starts, each ended in another way, and checks its memory, energy and forces.

    soak.py build/treefall DIRECTORY

The defaults, 2^22 bodies for five minutes, are for a GPU and write some 10 GB. Needs NumPy, h5py, PyYAML and Numba.
"""

import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from direct_sum import Array, Snapshot

PIPELINE = Path(__file__).resolve().parents[1] / "pipelines/merger.yaml"
SETTINGS = ["time.end=100 Gyr", "write.fields=acceleration", "stars.every=500 Myr", "checkpoint.every=10 s"]
ENDINGS = ["SIGUSR1", "SIGKILL", "STOP", "SIGTERM", "SIGKILL", "SIGINT"]

ACCURACY, ENERGY_DRIFT_A_GYR, MEMORY_GROWTH = 1e-3, 1e-3, 0.02
GYR = 1 / 0.9778  # in the run's unit


def mebibytes_held(pid: int, backend: str) -> tuple[float, float]:
    """On the host, and by all processes on the first GPU."""
    host = int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * 4096 / 2**20
    query = ["nvidia-smi", "--id=0", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
    return host, float(subprocess.check_output(query)) if backend == "cuda" else 0


def start_and_end(options: argparse.Namespace, ending: str) -> Array:
    """The median memory in each of the second, third and last quarters of this start."""
    settings = [f"--set={setting}" for setting in (*SETTINGS, f"all.bodies={2 ** (options.power - 1)}")]
    flags = ["--quiet", "--backend", options.backend, "--output", options.directory, *settings]
    with subprocess.Popen([options.program, "run", str(PIPELINE), *flags]) as process:
        samples, end = [], time.monotonic() + options.seconds / len(ENDINGS)
        while time.monotonic() < end and process.poll() is None:
            samples.append(mebibytes_held(process.pid, options.backend))
            time.sleep(0.25)
        if ending == "STOP":
            Path(options.directory, "STOP").touch()
        else:
            process.send_signal(getattr(signal, ending))
    if process.returncode != (-signal.SIGKILL if ending == "SIGKILL" else 75):
        sys.exit(f"after {ending} the exit status is {process.returncode}")
    return np.array([np.median(quarter, axis=0) for quarter in np.array_split(samples, 4)[1:]])


def force_error(path: Path) -> float:
    snapshot = Snapshot(path)
    rows = np.random.default_rng(0).permutation(len(snapshot.x))[:2048]
    return float(np.quantile(snapshot.force_errors(rows), 0.99))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("program")
    parser.add_argument("directory")
    parser.add_argument("--power", type=int, default=22, help="of two, for the number of bodies")
    parser.add_argument("--seconds", type=float, default=300)
    parser.add_argument("--backend", default="cuda")
    options = parser.parse_args()

    memory = np.array([start_and_end(options, ending) for ending in ENDINGS])
    for ending, held in zip(ENDINGS, memory, strict=True):
        print(f"until {ending}: host {held[:, 0].round()} MiB, GPU {held[:, 1].round()} MiB")
    rows = np.genfromtxt(Path(options.directory, "diagnostics.csv"), delimiter=",", names=True)
    gyr, energy = rows["time"] / GYR, np.maximum.accumulate(abs(rows["energy_error"]))
    print(f"largest |dE/E|: {np.interp(2.5, gyr, energy):.1e} by 2.5 Gyr, {energy[-1]:.1e} by {gyr[-1]:.2f} Gyr")
    snapshots = sorted(Path(options.directory).glob("snapshot_*.hdf5"))
    errors = [force_error(path) for path in snapshots[:: -(len(snapshots) // 6 + 1)][::-1]]
    print("99th percentiles of the force error:", *(f"{error:.1e}" for error in errors))

    last = memory[:, -1]
    checks = {
        "a row for each step": np.allclose(np.diff(gyr), 0.0125, rtol=1e-3),
        "flat memory": max(np.max(last - (1 + MEMORY_GROWTH) * then) for then in (memory[:, 0], last[0])) <= 0,
        "energy": energy[-1] < ENERGY_DRIFT_A_GYR * max(gyr[-1], 1),
        "forces": max(errors) < ACCURACY,
    }
    if failed := [name for name, holds in checks.items() if not holds]:
        sys.exit(f"failed: {', '.join(failed)}")
    print("passed")


if __name__ == "__main__":
    main()
