"""A first look at some runs."""

import io
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure

from ._results import Run, Snapshot, Table

# For the axes, by the run's units: those of length and of time.
LABELS = {"galactic": (" (kpc)", "time (0.9778 Gyr)"), "cosmological": (" (Mpc/h)", "scale factor")}


class ShownFigure(Figure):
    """A notebook shows it without pyplot, and so without a display's back end."""

    def _repr_png_(self) -> bytes:
        picture = io.BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def plot_bodies(axes: Axes, snapshot: Snapshot, length: str, time: str) -> None:
    x, mass = snapshot["Coordinates"], snapshot["Masses"]
    if snapshot.box:
        across, up, edges, when = 0, 1, np.linspace(0, snapshot.box, 201), f"z = {1 / snapshot.time - 1:.4g}"
    else:
        spread = np.quantile(abs(x), 0.8, axis=0)
        across, up = sorted(np.argsort(spread * [1.2, 1.2, 1])[1:])  # x and y, unless the bodies clearly spread in z
        edges, when = np.linspace(-1, 1, 201) * (1.5 * spread.max() or 1), f"{time} = {snapshot.time:.4g}"
    if len(x) < 5000:
        axes.scatter(x[:, across], x[:, up], s=min(2000 / len(x), 20), color="wheat", linewidths=0)
        axes.set(xlim=edges[[0, -1]], ylim=edges[[0, -1]])
    else:
        weights = mass if mass.any() else np.ones(len(x))
        faintest = LogNorm(np.median(weights[weights > 0]) / 4)  # so that a single body is not black
        axes.hist2d(x[:, across], x[:, up], edges, weights=weights, norm=faintest, cmap="magma")
    axes.set(aspect="equal", facecolor="black", xlabel=f"{'xyz'[across]}{length} at {when}", ylabel="xyz"[up] + length)


def plot_components(run: Run, radii: Axes, bound: Axes, length: str) -> None:
    for k, (name, table) in enumerate(run.components.items()):
        for column in (column for column in table if column.startswith("radius_")):
            radii.semilogy(table["time"], table[column], color=f"C{k}")
        bound.plot(table["time"], table["bound_fraction"], color=f"C{k}", label=name)
        bound.legend()
    radii.set_ylabel(f"Lagrangian radii{length}")
    bound.set_ylabel("bound fraction")


def plot_power(axes: Axes, spectra: list[Table]) -> None:
    for table in spectra:
        axes.loglog(table["k"], table["power"], label=f"z = {table['redshift'][0]:.3g}")
    axes.set(visible=True, xlabel="k (h/Mpc)", ylabel="P ((Mpc/h)³)")
    axes.legend(fontsize="small")


def plot_run(run: Run, picture: Axes, *histories: Axes) -> None:
    picture.set_title(run.directory.resolve().name.replace("+", "\n"), fontsize="small", parse_math=False)
    length, time = LABELS.get(str(run.pipeline.get("units")), ("", "time"))
    for snapshot in run.snapshots[-1:]:
        if "biomass" in snapshot:
            picture.imshow(snapshot["biomass"], origin="lower", cmap="YlGn")
            picture.set_xlabel(f"biomass at time {snapshot.time:.4g}")
        else:
            plot_bodies(picture, snapshot, length, time)
    table = run.diagnostics if (run.directory / "diagnostics.csv").exists() else {}
    is_nbody = not table or "energy_error" in table
    for axes, column in zip(histories, ["energy_error"] if is_nbody and table else list(table)[1:], strict=False):
        axes.plot(table["time"], table[column])
        axes.set_ylabel(column.replace("_", " "))
    if is_nbody:
        plot_components(run, histories[1], histories[2], length)
    used = [axes for axes in histories if axes.lines]
    for axes in histories:
        axes.set_visible(axes in used)
    for axes in used[-1:]:
        axes.set_xlabel(time)
    if spectra := run.power:
        plot_power(histories[1], spectra)


def plot_runs(runs: Sequence[Run]) -> Figure:
    figure = ShownFigure((4 * len(runs), 11), layout="constrained")
    axes = figure.subplots(4, len(runs), squeeze=False, height_ratios=[2, 1, 1, 1])
    for first, *others in axes[1:]:
        for other in others:
            other.sharey(first)
    for run, column in zip(runs, axes.T, strict=True):
        plot_run(run, *column)
    return figure
