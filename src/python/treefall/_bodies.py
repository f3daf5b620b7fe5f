"""The bodies of an open run."""

from ctypes import c_double, c_void_p
from typing import Any

import numpy as np

from . import _library as c
from ._arrays import as_kind_of, make_like, view, view_as_is
from ._context import Context, choice, encode
from ._errors import BadInput
from ._units import is_quantity, spell


class Bodies:
    """Columns by the names of a snapshot's datasets, in order of type and ID. Each is a copy, and read-only, since
    an edit would not reach the run."""

    def __init__(self, context: Context, run: c_void_p) -> None:
        self._context, self._run = context, run

    def _open_run(self) -> c_void_p:
        if not self._run:
            raise BadInput(
                "these bodies are gone: their run is closed, stopped or has failed, or their stage has returned"
            )
        return self._run

    def _shape(self, name: str) -> c.Array:
        shape = c.Array()
        self._context.check(c.library().treefall_run_shape(self._open_run(), encode(name), shape))
        return shape

    def get(self, name: str, *, like: Any = None) -> Any:
        """A copy to write to. With `like`, as that kind of array, with its precision and on its device."""
        with self._context.lock:
            column = self._shape(name)
            shape = (column.rows, column.width) if column.width > 1 else (column.rows,)
            if like is None:
                values = np.empty(shape, c.TYPES[column.type])
                into = view_as_is(values)
            else:
                values, into = make_like(like, shape)
            self._context.check(c.library().treefall_run_get(self._run, encode(name), into.array))
        return as_kind_of(like, values)

    def __getitem__(self, name: str) -> Any:
        values = self.get(name)
        values.flags.writeable = False
        return values

    def __contains__(self, name: str) -> bool:
        with self._context.lock:
            return bool(c.library().treefall_run_shape(self._open_run(), encode(name), c.Array()) == 0)

    def in_run_units(self, quantity: Any, kind: str) -> float:
        """A "length", "mass", "time" or "velocity", given as a pipeline would take it: "5 Myr"."""
        value, text = c_double(), str(spell(quantity) if is_quantity(quantity) else quantity)
        with self._context.lock:
            number = choice("kind", kind, c.OPTION_KINDS[:-1])
            self._context.check(c.library().treefall_run_quantity(self._open_run(), encode(text), number, value))
        return value.value

    def __setitem__(self, name: str, values: Any) -> None:
        with self._context.lock:
            column = self._shape(name)
            given = view(values, name, column.rows, column.width, may_be_number=name == "Masses")
            self._context.check(c.library().treefall_run_set(self._run, encode(name), given.array))
