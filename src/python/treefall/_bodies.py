"""The bodies of an open run."""

from ctypes import c_void_p
from typing import Any

import numpy as np

from . import _library as c
from ._arrays import as_kind_of, make_like, view, view_as_is
from ._context import Context, encode
from ._errors import BadInput


class Bodies:
    """Columns by the names of a snapshot's datasets, in order of type and ID. Each is a copy."""

    def __init__(self, context: Context, run: c_void_p) -> None:
        self._context, self._run = context, run

    def _open_run(self) -> c_void_p:
        if not self._run:
            raise BadInput("these bodies are gone: their run is closed, or their stage has returned")
        return self._run

    def _shape(self, name: str) -> c.Array:
        shape = c.Array()
        self._context.check(c.library().treefall_run_shape(self._open_run(), encode(name), shape))
        return shape

    def get(self, name: str, *, like: Any = None) -> Any:
        """With `like`, as that kind of array, with its precision and on its device."""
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
        return self.get(name)

    def __setitem__(self, name: str, values: Any) -> None:
        with self._context.lock:
            column = self._shape(name)
            given = view(values, name, column.rows, column.width, may_be_number=name == "Masses")
            self._context.check(c.library().treefall_run_set(self._run, encode(name), given.array))
