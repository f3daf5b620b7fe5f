"""Float64 direct sums that owe nothing to treefall's code, for the scripts that judge its forces. Needs Numba."""

import functools
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Rows = NDArray[np.int64]


@functools.cache
def compiled_sum() -> Any:
    numba = import_module("numba")
    prange = numba.prange

    def total(x: Array, mass: Array, softening: Array, rows: Rows, is_spline: bool) -> Array:
        result = np.zeros((len(rows), 3))
        for k in prange(len(rows)):
            i = rows[k]
            ax = ay = az = 0.0
            for j in range(len(mass)):
                dx, dy, dz = x[0, j] - x[0, i], x[1, j] - x[1, i], x[2, j] - x[2, i]
                square, length = dx * dx + dy * dy + dz * dz, max(softening[i], softening[j])
                softened = square if is_spline else square + length * length
                pull = 1 / (softened * np.sqrt(softened)) if square > 0 else 0.0
                h = 2.8 * length
                if is_spline and square < h * h:
                    u = np.sqrt(square) / h
                    if u < 0.5:
                        pull = (32 / 3 + u * u * (32 * u - 192 / 5)) / h**3
                    else:
                        pull = (64 / 3 - 48 * u + 192 / 5 * u * u - 32 / 3 * u**3 - 1 / (15 * u**3)) / h**3
                ax, ay, az = ax + mass[j] * pull * dx, ay + mass[j] * pull * dy, az + mass[j] * pull * dz
            result[k, 0], result[k, 1], result[k, 2] = ax, ay, az
        return result

    return numba.njit(total, parallel=True, fastmath={"reassoc", "contract"}, error_model="numpy")


def accelerations(x: Array, mass: Array, softening: Array, rows: Rows, kernel: str = "plummer") -> Array:
    """Of some rows, with G = 1. A pair uses the larger of its two softening lengths."""
    return np.asarray(compiled_sum()(np.ascontiguousarray(x.T), mass, softening, rows, kernel == "spline"))


def relative_errors(found: Array, exact: Array) -> Array:
    return np.asarray(np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1))


class Snapshot:
    """One that holds Acceleration, from a run with no external field."""

    def __init__(self, path: Path) -> None:
        with import_module("h5py").File(path) as f:
            groups = [f[name] for name in sorted(f) if name.startswith("PartType")]
            self.x, self.mass, self.ids, self.found = (
                np.concatenate([group[name][:] for group in groups])
                for name in ("Coordinates", "Masses", "ParticleIDs", "Acceleration")
            )
            self.types = np.repeat(np.arange(6), f["Header"].attrs["NumPart_ThisFile"].astype(np.int64))
            self.G = f["Run"].attrs["G"]
            stages = import_module("yaml").safe_load(f["Run/pipeline"][()])["stages"]
        force = next(stage["force"] for stage in stages if "force" in stage)
        given, self.kernel = force["softening"], force["kernel"]
        lengths = [float(given.get(kind, 0) if isinstance(given, dict) else given) for kind in range(6)]
        self.softening = np.array(lengths)[self.types]

    def force_errors(self, rows: Rows) -> Array:
        exact = self.G * accelerations(self.x, self.mass, self.softening, rows, self.kernel)
        return relative_errors(self.found[rows], exact)
