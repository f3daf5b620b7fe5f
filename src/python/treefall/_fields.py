"""The external fields of a pipeline."""

import importlib
import math
import os
import re
import tempfile
import weakref
from collections.abc import Mapping
from ctypes import c_double, c_void_p
from pathlib import Path
from typing import Any

from . import _library as c
from ._arrays import as_kind_of, make_like, view
from ._context import Context, encode
from ._errors import BadInput
from ._pipelines import overrides, to_yaml, with_files
from ._solver import Field
from ._stages import REGISTERED
from ._units import in_unit, is_quantity, spell


class Fields:
    """The external stages of a pipeline, as its run would have them. Nothing is run, so it needs no other stages."""

    def __init__(
        self,
        pipeline: str | os.PathLike[str] | Mapping[str, Any],
        *,
        set: Mapping[str, Any] | None = None,
        backend: str = "auto",
        gpu: int = 0,
        threads: int | None = None,
    ) -> None:
        self._context, self._handle = Context(backend, gpu, threads), c_void_p()
        for name, kind in REGISTERED.items():
            kind.add_to(self._context, name)
        described = c.Pipeline(set=c.texts([encode(override) for override in overrides(set)]))
        with tempfile.TemporaryDirectory(prefix="treefall-") as directory:
            if isinstance(pipeline, Mapping):
                described.text = encode(to_yaml(with_files(pipeline, Path(directory), is_resuming=False)))
            else:
                described.path = encode(pipeline)
            try:
                self._context.check(c.library().treefall_fields_open(self._context.handle, described, self._handle))
            except BadInput as error:  # the user has never seen the text of a dict
                raise BadInput(re.sub(r"^pipeline:\d+:\d+: ", "", str(error))) from None
        weakref.finalize(self, c.library().treefall_fields_close, self._handle)

    def _in_run_units(self, quantity: Any, kind: str) -> float:
        value, text = c_double(), encode(str(spell(quantity) if is_quantity(quantity) else quantity))
        self._context.check(c.library().treefall_fields_quantity(self._handle, text, c.OPTION_KINDS.index(kind), value))
        return value.value

    def __call__(self, points: Any, time: Any = None, *, name: str | None = None) -> Field:
        """The field of all stages, or of the one with a name, at the start or at a time such as "1 Gyr". Plain numbers
        are in the run's units. Points that are astropy's quantities give quantities."""
        with self._context.lock:
            if not is_quantity(points):
                return self._evaluate(points, time, name)
            kpc, speed = self._in_run_units("1 kpc", "length"), self._in_run_units("1 km/s", "velocity")
            field = self._evaluate(in_unit(points, "kpc", "points") * kpc, time, name)
        unit = importlib.import_module("astropy.units").Unit
        return Field(
            field.acceleration * (kpc / speed**2) << unit("km2 / (s2 kpc)"),
            field.potential / speed**2 << unit("km2 / s2"),
            None,
        )

    def _evaluate(self, points: Any, time: Any, name: str | None) -> Field:
        given = view(points, "points", None, 3)
        acceleration, for_acceleration = make_like(points, (given.array.rows, 3))
        potential, for_potential = make_like(points, (given.array.rows,))
        moment = math.nan if time is None else self._in_run_units(time, "time")
        chosen = None if name is None else encode(name)
        self._context.check(
            c.library().treefall_fields_evaluate(
                self._handle, chosen, moment, given.array, for_acceleration.array, for_potential.array
            )
        )
        return Field(as_kind_of(points, acceleration), as_kind_of(points, potential), None)
