"""The gravity of some bodies."""

import dataclasses
import importlib
import threading
import weakref
from ctypes import c_void_p
from typing import Any

from . import _library as c
from ._arrays import View, as_kind_of, gpu_of, make_like, view
from ._context import Context, choice
from ._errors import BadInput
from ._units import in_unit, is_quantity


@dataclasses.dataclass(frozen=True)
class Field:
    """Per unit mass, with a row for each body or point."""

    acceleration: Any
    potential: Any
    error: float | None
    """The measured 99th percentile of the accelerations' relative error; None if it was not asked for."""


class Solver:
    """Computes gravity again and again. For the same bodies, a little moved, it is several times quicker than
    `gravity`, whose keywords it takes. `at` goes to each call, and `softening` may too."""

    def __init__(
        self,
        *,
        softening: Any = None,
        G: Any = None,
        accuracy: float = 1e-3,
        kernel: str | None = None,
        box: Any = None,
        method: str = "tree",
        backend: str = "auto",
        threads: int | None = None,
    ) -> None:
        if accuracy == 0 or (G is not None and G == 0):  # which C takes for the defaults
            raise BadInput("accuracy and G must be positive")
        if box is not None and (getattr(box, "shape", ()) != () or isinstance(box, list | tuple) or box == 0):
            raise BadInput("box must be one positive number: the side of a cube")
        self._box = box
        self._gravity = c.Gravity(
            accuracy=accuracy,
            kernel=0 if kernel is None else 1 + choice("kernel", kernel, c.KERNELS),
            method=choice("method", method, c.METHODS),
        )
        choice("backend", backend, c.BACKENDS)
        self._softening, self._G, self._backend, self._threads = softening, G, backend, threads
        self._lock = threading.Lock()
        self._handle = c_void_p()
        self._opened_for: tuple[int | None, float, float] | None = None
        self._length: Any = None  # the unit of the sources' positions

    def __call__(
        self, positions: Any, masses: Any, *, softening: Any = None, at: Any = None, measure: bool = False
    ) -> Field:
        """The field of new sources. To measure its error takes about as long again."""
        with self._lock:
            self._set_sources(positions, masses, self._softening if softening is None else softening, gpu_of(at))
            return self._evaluate(positions if at is None else at, at is not None, measure)

    def at(self, points: Any, *, measure: bool = False) -> Field:
        """The field of the last sources at other points."""
        with self._lock:
            if self._opened_for is None:
                raise BadInput("the solver has no sources")
            return self._evaluate(points, True, measure)

    def close(self) -> None:
        """Frees its memory now. A later call starts afresh."""
        with self._lock:
            self._release()

    def _release(self) -> None:
        if self._opened_for is not None:
            self._close_solver()
            self._context.close()
        self._opened_for = None

    def _open(self, gpu: int | None, G: float, box: float) -> None:
        """The arrays choose the GPU, and their units G and the box."""
        if self._opened_for in ((gpu, G, box), (gpu or None, G, box)):
            return
        self._release()
        backend = "cuda" if gpu is not None and self._backend == "auto" else self._backend
        self._context = Context(backend, gpu or 0, self._threads)
        self._gravity.G, self._gravity.box = G, box
        self._handle = c_void_p()
        self._context.check(c.library().treefall_solver_open(self._context.handle, self._gravity, self._handle))
        self._close_solver = weakref.finalize(self, c.library().treefall_solver_close, self._handle)
        self._opened_for = (gpu, G, box)

    def _set_sources(self, positions: Any, masses: Any, softening: Any, gpu_of_points: int | None) -> None:
        G, box, length = self._G, self._box, None
        if any(is_quantity(value) for value in (positions, masses, softening, G, box)):
            in_unit(positions[:0], "kpc", "positions")
            length = positions.unit
            G = importlib.import_module("astropy.constants").G if G is None else G
            G = in_unit(G, f"({length}) km2 / (s2 Msun)", "G")
            positions, masses = in_unit(positions, length, "positions"), in_unit(masses, "Msun", "masses")
            box = None if box is None else in_unit(box, length, "box")
            is_none = softening is None or (isinstance(softening, int | float) and softening == 0)
            softening = None if is_none else in_unit(softening, length, "softening")
        x = view(positions, "positions", None, 3)
        mass = view(masses, "masses", x.array.rows, 1, may_be_number=True)
        lengths = view(0.0 if softening is None else softening, "softening", x.array.rows, 1, may_be_number=True)
        gpus = [gpu for gpu in (*map(gpu_of, (positions, masses, softening)), gpu_of_points) if gpu is not None]
        self._open(gpus[0] if gpus else None, 1.0 if G is None else float(G), 0.0 if box is None else float(box))
        self._length, self._count = length, x.array.rows
        bodies = c.Bodies(x.array, mass.array, lengths.array)
        self._context.check(c.library().treefall_solver_set_sources(self._handle, bodies))

    def _evaluate(self, targets: Any, are_points: bool, measure: bool) -> Field:
        if self._length is not None:
            targets = in_unit(targets, self._length, "at")
        points: View | None = view(targets, "at", None, 3) if are_points else None
        count = points.array.rows if points else self._count
        acceleration, for_acceleration = make_like(targets, (count, 3))
        potential, for_potential = make_like(targets, (count,))
        report = c.Report() if measure else None
        bodies = c.Bodies(points.array) if points else None
        self._context.check(
            c.library().treefall_solver_evaluate(
                self._handle, bodies, for_acceleration.array, for_potential.array, report
            )
        )
        error = report.p99 if report else None
        if self._length is None:
            return Field(as_kind_of(targets, acceleration), as_kind_of(targets, potential), error)
        energy = importlib.import_module("astropy.units").Unit("km2 / s2")
        return Field(acceleration << energy / self._length, potential << energy, error)


def gravity(
    positions: Any,
    masses: Any,
    *,
    softening: Any = None,
    at: Any = None,
    G: Any = None,
    accuracy: float = 1e-3,
    kernel: str | None = None,
    box: Any = None,
    method: str = "tree",
    backend: str = "auto",
    threads: int | None = None,
) -> Field:
    """The acceleration and the potential of each body from all the others, or those at the points `at`.

    `positions` has the shape (n, 3). `masses` and `softening` are one number, or one for each body; the default
    softening is 0. 99% of the accelerations have a relative error below `accuracy`. G is 1, or with astropy's
    quantities the physical constant. The results are the same kind of array as the positions, on the same device.

    `box` is the side of a periodic cube, whose mean density exerts no force. The kernel is then spline, and otherwise
    plummer unless it is given.
    """
    solver = Solver(G=G, accuracy=accuracy, kernel=kernel, box=box, method=method, backend=backend, threads=threads)
    try:
        return solver(positions, masses, softening=softening, at=at, measure=True)
    finally:
        solver.close()
