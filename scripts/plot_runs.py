#!/usr/bin/env python3
"""Plots one run, or several side by side: the last snapshot, the energy error, and each component's history."""

import argparse
from pathlib import Path

import h5py
import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from numpy.typing import NDArray


def read_table(path: Path) -> dict[str, NDArray[np.float64]]:
    header, *rows = path.read_text(encoding="utf-8").split("\n")[:-1]  # a live run may be in the middle of a row
    names = header.split(",")
    return dict(zip(names, np.array([row.split(",") for row in rows], float).reshape(-1, len(names)).T, strict=True))


def plot_snapshot(axes: Axes, path: Path) -> None:
    with h5py.File(path) as f:
        groups = [group for name, group in f.items() if name.startswith("PartType")]
        x, mass = (np.concatenate([group[name][:] for group in groups]) for name in ("Coordinates", "Masses"))
        time = f["Header"].attrs["Time"]
    spread = np.quantile(abs(x), 0.8, axis=0)
    across, up = sorted(np.argsort(spread * [1.2, 1.2, 1])[1:])  # x and y, unless the bodies clearly spread in z
    edges = np.linspace(-1, 1, 201) * (1.5 * spread.max() or 1)
    axes.hist2d(x[:, across], x[:, up], edges, weights=mass if mass.any() else None, norm=LogNorm(), cmap="magma")
    axes.set(aspect="equal", facecolor="black", xlabel=f"{'xyz'[across]} at time {time:.4g}", ylabel="xyz"[up])


def plot_run(run: Path, picture: Axes, energy: Axes, radii: Axes, bound: Axes) -> None:
    picture.set_title(run.resolve().name.replace("+", "\n"), fontsize="small", parse_math=False)
    if snapshots := list(run.glob("snapshot_*.hdf5")):
        plot_snapshot(picture, max(snapshots, key=lambda path: (len(path.name), path.name)))
    if (run / "diagnostics.csv").exists():
        table = read_table(run / "diagnostics.csv")
        energy.plot(table["time"], table["energy_error"])
    for k, path in enumerate(sorted(run.glob("component_*.csv"))):
        table = read_table(path)
        for column in (name for name in table if name.startswith("radius_")):
            radii.semilogy(table["time"], table[column], color=f"C{k}")
        bound.plot(table["time"], table["bound_fraction"], color=f"C{k}", label=path.stem.removeprefix("component_"))
        bound.legend()
    energy.set_ylabel("energy error")
    radii.set_ylabel("Lagrangian radii")
    bound.set(ylabel="bound fraction", xlabel="time")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="+", type=Path, metavar="RUN_DIRECTORY")
    parser.add_argument("--output", default="runs.png", help="the default is runs.png")
    arguments = parser.parse_args()
    for run in arguments.runs:
        if not (run / "pipeline.yaml").exists():
            parser.error(f"{run} is not a run directory")
    figure = Figure((4 * len(arguments.runs), 11), layout="constrained")
    axes = figure.subplots(4, len(arguments.runs), squeeze=False, height_ratios=[2, 1, 1, 1])
    for first, *others in axes[1:]:
        for other in others:
            other.sharey(first)
    for run, column in zip(arguments.runs, axes.T, strict=True):
        plot_run(run, *column)
    figure.savefig(arguments.output)
    print(arguments.output)


if __name__ == "__main__":
    main()
