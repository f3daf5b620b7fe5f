"""The files of a run, live or finished. Nothing is read until it is asked for, and nothing is kept."""

import base64
import copy
import fcntl
import html
import os
import re
import warnings
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import h5py
import numpy as np
from numpy.typing import NDArray

from ._errors import BadInput

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Table = dict[str, NDArray[np.float64]]

UNITS = {
    "galactic": "kpc, 1e10 Msun, km/s and 0.9778 Gyr",
    "cosmological": "comoving Mpc/h, 1e10 Msun/h, km/s and the scale factor",
}


def open_hdf5(path: Path) -> Any:
    try:
        return h5py.File(path, "r")
    except OSError as error:
        raise BadInput(f"{path}: {error}") from error


class Place:
    """A run's directory. A fresh start moves that aside, and puts another run under its name."""

    def __init__(self, path: Path) -> None:
        self.path, self.inode = path, path.stat().st_ino

    def confirm(self) -> Path:
        if self.path.stat().st_ino != self.inode:
            raise BadInput(f"{self.path} now holds another run. This one was moved aside, as to {self.path}.1")
        return self.path


def is_being_run(place: Place) -> bool:
    """As in src/engine/lock.c. A copy made of links shares the lock, whose second line names the holder's inode."""
    lock = place.confirm() / ".treefall-lock"
    if not lock.exists():
        return False
    with lock.open("rb") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            holder = re.match(rb".*\n(\d+)", file.read())
            is_shared = lock.is_symlink() or lock.stat().st_nlink > 1
            return not (is_shared and holder and int(holder[1]) != place.inode)
    return False


def read_whole(dataset: Any, path: Path) -> NDArray[Any]:
    """HDF5 gives fill values for a part that is missing, or that belongs to another file."""
    for source in dataset.virtual_sources() if dataset.is_virtual else ():
        part = path.resolve().parent / source.file_name
        if not part.exists():
            raise BadInput(f"{path}: {dataset.name} has its values in {source.file_name}, which is missing")
        with open_hdf5(part) as file:
            if file.get(source.dset_name) is None:
                raise BadInput(f"{path}: {source.file_name} is a part of another file or run")
    return np.asarray(dataset[()])


class Output(Mapping[str, NDArray[Any]]):
    """An HDF5 file of a run, as its datasets by name."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()
        self._place = Place(self.path.parent)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def _open(self) -> Any:
        self._place.confirm()
        return open_hdf5(self.path)

    @property
    def time(self) -> float:
        with self._open() as file:
            return float(file.get("Header", file).attrs["Time"])

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in list(iter(self))

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.path}>"


class Snapshot(Output):
    """A snapshot's datasets, with the bodies of all types in order of type and ID, and their ParticleTypes. For the
    vegetation model, the fields of a map."""

    _types = frozenset(range(6))
    _ids: tuple[int, int] | None = None

    @property
    def box(self) -> float | None:
        """The side of a cosmological box, in Mpc/h. The time is then a scale factor."""
        with self._open() as file:
            header = file.get("Header", file).attrs
            return float(header["BoxSize"]) if header.get("Omega0", 0) > 0 else None

    def of_type(self, *types: int) -> "Snapshot":
        """Only the bodies of these particle types."""
        chosen = copy.copy(self)
        chosen._types = self._types & frozenset(types)
        return chosen

    def component(self, name: str) -> "Snapshot":
        """Only the bodies whose IDs lie in the range of a named init."""
        chosen = copy.copy(self)
        with self._open() as file:
            ranges = dict(file["Run/Components"].attrs) if "Run/Components" in file else {}
        if name not in ranges:
            raise KeyError(f"{self.path} has no component {name!r}, only {list(ranges)}")
        chosen._ids = low, high = ranges.pop(name)
        if any(low <= other[1] and other[0] <= high for other in ranges.values()):
            raise BadInput(f"{self.path}: the IDs of {name} are mixed with those of another component")
        return chosen

    def _groups(self, file: Any) -> dict[int, Any]:
        if "Header" not in file:
            return {0: file}
        present = [kind for kind in range(6) if f"PartType{kind}" in file]
        if not (kinds := [kind for kind in present if kind in self._types]):
            raise BadInput(f"{self.path} has no bodies of the types {sorted(self._types)}, only of {present}")
        return {kind: file[f"PartType{kind}"] for kind in kinds}

    def _names(self, file: Any) -> list[str]:
        first, *others = self._groups(file).values()
        names = [name for name in first if isinstance(first[name], h5py.Dataset) and all(name in g for g in others)]
        return [*names, "ParticleTypes"] if "Header" in file else names

    def __iter__(self) -> Iterator[str]:
        with self._open() as file:
            return iter(self._names(file))

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._open() as file:
            if name not in self._names(file):
                raise KeyError(f"{self.path} has no {name} for all of these bodies, only {self._names(file)}")
            parts = []
            for kind, group in self._groups(file).items():
                is_type = name == "ParticleTypes"
                values = np.full(len(group["ParticleIDs"]), kind) if is_type else read_whole(group[name], self.path)
                if self._ids is not None:
                    ids = read_whole(group["ParticleIDs"], self.path)
                    values = values[(ids >= self._ids[0]) & (ids <= self._ids[1])]
                parts.append(values)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


class Catalogue(Output):
    """The datasets of a halo catalogue's /Group, with the largest halo first."""

    def members(self, halo: int) -> NDArray[Any]:
        """Their IDs."""
        with self._open() as file:
            first = int(file["Group/GroupOffsetType"][halo].sum())
            return np.asarray(file["IDs/ID"][first : first + file["Group/GroupLen"][halo]])

    def __iter__(self) -> Iterator[str]:
        with self._open() as file:
            return iter(list(file["Group"]))

    def __getitem__(self, name: str) -> NDArray[Any]:
        with self._open() as file:
            if name not in file["Group"]:
                raise KeyError(f"{self.path} has no {name}, only {list(file['Group'])}")
            return np.asarray(file["Group"][name][()])


class Run:
    """A run's directory."""

    def __init__(self, directory: str | os.PathLike[str]) -> None:
        path = Path(directory).expanduser().absolute()
        if not (path / "pipeline.yaml").is_file():
            raise BadInput(f"{directory} is not a run directory")
        self._place = Place(path)

    @property
    def directory(self) -> Path:
        return self._place.confirm()

    @property
    def pipeline(self) -> dict[str, Any]:
        """With every option stated, in the run's units."""
        import yaml

        class Loader(yaml.SafeLoader):
            """PyYAML takes 1e-05 for text."""

        Loader.add_implicit_resolver("tag:yaml.org,2002:float", re.compile(r"-?\d+e[-+]?\d+$"), list("-0123456789"))
        return dict(yaml.load((self.directory / "pipeline.yaml").read_bytes(), Loader))

    def _numbered(self, prefix: str, suffix: str) -> dict[int, Path]:
        pattern = re.compile(rf"{re.escape(prefix)}_(\d{{4,}}){re.escape(suffix)}")
        found = ((pattern.fullmatch(path.name), path) for path in self.directory.iterdir())
        return dict(sorted((int(match[1]), path) for match, path in found if match))

    def _prefixes(self, kind: str, usual: str) -> dict[str | None, str]:
        """Of the files of each stage of a kind, by its name. A name goes into them only beside another such stage."""
        names = [(stage[kind] or {}).get("name") for stage in self.pipeline["stages"] if kind in stage]
        return {name: name if name and len(names) > 1 else usual for name in names}

    def _first_prefix(self, kind: str, usual: str) -> str:
        prefixes = self._prefixes(kind, usual)
        return prefixes.get(None) or next(iter(prefixes.values()), usual)

    def series(self, name: str) -> list[Snapshot]:
        """The snapshots of a named write stage."""
        prefixes = self._prefixes("write", self._usual_prefix)
        if name not in prefixes:
            raise KeyError(f"{self.directory} has no write stage named {name!r}")
        return self._series(prefixes[name])

    @property
    def _usual_prefix(self) -> str:
        return "map" if self.pipeline.get("model") == "vegetation" else "snapshot"

    def _series(self, name: str) -> list[Snapshot]:
        paths = self._numbered(name, ".hdf5")
        if missing := sorted(set(range(max(paths, default=0))) - paths.keys()):
            warnings.warn(
                f"{self.directory} lacks {len(missing)} of its files, from {name}_{missing[0]:04}.hdf5 on", stacklevel=3
            )
        return [Snapshot(path) for path in paths.values()]

    @property
    def snapshots(self) -> list[Snapshot]:
        """Of the write stage without a name, or else of the first."""
        return self._series(self._first_prefix("write", self._usual_prefix))

    @property
    def frames(self) -> list[Path]:
        """Likewise, of a render stage."""
        return list(self._numbered(self._first_prefix("render", "frame"), ".png").values())

    def table(self, name: str) -> Table:
        """The columns of NAME.csv."""
        path = self.directory / f"{name}.csv"
        try:
            header, *rows = path.read_text(encoding="utf-8").split("\n")[:-1]  # a live run may be within a row
            names = header.split(",")
            values = np.array([row.split(",") for row in rows], float).reshape(len(rows), len(names))
        except (OSError, ValueError) as error:
            raise BadInput(f"{path}: {error}") from error
        return dict(zip(names, values.T, strict=True))

    @property
    def diagnostics(self) -> Table:
        return self.table("diagnostics")

    def _tables(self, prefix: str) -> dict[str, Table]:
        paths = sorted(self.directory.glob(f"{prefix}_*.csv"))
        return {path.stem.removeprefix(f"{prefix}_"): self.table(path.stem) for path in paths}

    @property
    def components(self) -> dict[str, Table]:
        return self._tables("component")

    @property
    def orbits(self) -> dict[str, Table]:
        """Of the free fields."""
        return self._tables("orbit")

    @property
    def modes(self) -> dict[str, Table]:
        return self._tables("modes")

    @property
    def profiles(self) -> dict[str, Table]:
        """Each column has a row for each time, and a value for each bin."""
        tables = self._tables("profile")
        bins = next((s["analyse"]["profiles"]["bins"] for s in self.pipeline["stages"] if tables and "analyse" in s), 1)
        return {
            name: {key: column[: len(column) // bins * bins].reshape(-1, bins) for key, column in table.items()}
            for name, table in tables.items()
        }

    @property
    def power(self) -> list[Table]:
        """The spectra of a cosmological run."""
        return [self.table(path.stem) for path in self._numbered("power", ".csv").values()]

    @property
    def haloes(self) -> list[Catalogue]:
        return [Catalogue(path) for path in self._numbered("haloes", ".hdf5").values()]

    @property
    def tracks(self) -> dict[str, NDArray[Any]]:
        """Time and ParticleIDs, and the Coordinates and the Velocities by time and then by body."""
        if not (self.directory / "tracks.hdf5").exists():
            raise BadInput(f"{self.directory} has no tracks.hdf5: a track stage writes it when the run ends or stops")
        with open_hdf5(self.directory / "tracks.hdf5") as file:
            return {name: file[name][()] for name in ("Time", "ParticleIDs", "Coordinates", "Velocities")}

    @property
    def state(self) -> str:
        """running, complete, or stopped, which is also the word for one that has failed or was killed."""
        if is_being_run(self._place):
            return "running"
        checkpoints = list(self._numbered("checkpoint", ".hdf5").values())
        if not checkpoints:
            return "stopped"
        with open_hdf5(checkpoints[-1]) as file:
            return "complete" if file["State/time/step"][0] == file["State/time/steps"][0] else "stopped"

    def plot(self) -> "Figure":
        """The last snapshot, the energy error and each component's history."""
        return plot(self)

    def _summary(self) -> dict[str, str]:
        pipeline = self.pipeline
        rows = {"run": str(self.directory), "model": pipeline["model"], "state": self.state}
        table = self.diagnostics if (self.directory / "diagnostics.csv").exists() else {}
        snapshots = self.snapshots
        times = [*table.get("time", [])[-1:], *(snapshot.time for snapshot in snapshots[-1:])]
        if times:
            rows["time"] = f"{max(times):.6g} of {pipeline['time']['end']:.6g}"
        if pipeline.get("units", "nbody") != "nbody":
            rows["units"] = UNITS.get(str(pipeline["units"]), str(pipeline["units"]))
        rows["snapshots"] = str(len(snapshots))
        if len(table.get("energy_error", [])) > 0:
            rows["largest energy error"] = f"{abs(table['energy_error']).max():.2g}"
        return rows

    def __repr__(self) -> str:
        return "\n".join(f"{key + ':':22}{value}" for key, value in self._summary().items())

    def _repr_html_(self) -> str:
        rows = "".join(
            f"<tr><th>{key}</th><td>{html.escape(value)}</td></tr>" for key, value in self._summary().items()
        )
        pictures = (base64.b64encode(path.read_bytes()).decode() for path in self.frames[-1:])
        return f"<table>{rows}</table>" + "".join(
            f'<img alt="the last frame" style="max-width: 400px" src="data:image/png;base64,{data}">'
            for data in pictures
        )


def open(directory: str | os.PathLike[str]) -> Run:
    """A run of either model, live or finished."""
    return Run(directory)


def plot(*runs: Run | str | os.PathLike[str]) -> "Figure":
    """As Run.plot, for several runs side by side."""
    from ._plots import plot_runs

    return plot_runs([run if isinstance(run, Run) else Run(run) for run in runs])
