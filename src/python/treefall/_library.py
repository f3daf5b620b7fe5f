"""treefall.h, for ctypes, which releases the GIL during every call."""

import functools
import os
from collections.abc import Sequence
from ctypes import CDLL, CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int, c_int64, c_size_t, c_void_p, sizeof
from pathlib import Path
from typing import Any, ClassVar

BACKENDS = ("auto", "cuda", "cpu")
TYPES = ("float64", "float32", "int64")
KERNELS = ("plummer", "spline")  # from 1, since 0 stands for the default
METHODS = ("tree", "direct")
OPTION_KINDS = ("number", "length", "mass", "time", "velocity", "text")
OBSERVER, STAGE, POTENTIAL = range(3)


class Sized(Structure):
    _fields_: ClassVar[Sequence[tuple[str, Any]]] = (("size", c_size_t),)

    def __init__(self, **values: Any) -> None:
        super().__init__(size=sizeof(self), **values)


Log = CFUNCTYPE(None, c_void_p, c_int, c_char_p)
Progress = CFUNCTYPE(None, c_void_p, c_double, c_double)


class Setup(Sized):
    _fields_ = (
        ("backend", c_int),
        ("gpu", c_int),
        ("threads", c_int),
        ("log", Log),
        ("progress", Progress),
        ("user", c_void_p),
    )


class Array(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("rows", c_int64),
        ("width", c_int),
        ("type", c_int),
        ("on_gpu", c_int),
        ("row_stride", c_int64),
        ("value_stride", c_int64),
    )


class Gravity(Sized):
    _fields_ = (("G", c_double), ("accuracy", c_double), ("kernel", c_int), ("method", c_int), ("box", c_double))


class Bodies(Structure):
    _fields_ = (("position", Array), ("mass", Array), ("softening", Array))


class Report(Sized):
    _fields_ = (("median", c_double), ("p99", c_double), ("sample", c_int64))


class Pipeline(Sized):
    _fields_ = (
        ("path", c_char_p),
        ("text", c_char_p),
        ("output", c_char_p),
        ("set", POINTER(c_char_p)),
        ("fresh", c_int),
        ("max_walltime", c_double),
    )


class Option(Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int),
        ("is_vector", c_int),
        ("default_text", c_char_p),
        ("minimum", c_double),
        ("maximum", c_double),
    )


class Value(Structure):
    _fields_ = (("number", c_double), ("vector", c_double * 3), ("text", c_char_p))


class Call(Structure):
    _fields_ = (
        ("run", c_void_p),
        ("bodies", c_int64),
        ("time", c_double),
        ("G", c_double),
        ("options", POINTER(Value)),
        ("elapsed", c_double),
        ("state", POINTER(c_double)),
        ("body_state", POINTER(c_double)),
        ("row", POINTER(c_double)),
    )


Callback = CFUNCTYPE(c_void_p, c_void_p, POINTER(Call))


class Stage(Sized):
    _fields_ = (
        ("name", c_char_p),
        ("role", c_int),
        ("call", Callback),
        ("user", c_void_p),
        ("options", POINTER(Option)),
        ("version", c_char_p),
        ("state_values", c_int),
        ("values_per_body", c_int),
        ("columns", POINTER(c_char_p)),
    )


# The type of each function's result, and those of its arguments.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    "open": (c_int, POINTER(Setup), POINTER(c_void_p)),
    "error": (c_char_p, c_void_p),
    "stop": (None, c_void_p),
    "close": (None, c_void_p),
    "solver_open": (c_int, c_void_p, POINTER(Gravity), POINTER(c_void_p)),
    "solver_set_sources": (c_int, c_void_p, POINTER(Bodies)),
    "solver_evaluate": (c_int, c_void_p, POINTER(Bodies), POINTER(Array), POINTER(Array), POINTER(Report)),
    "solver_close": (None, c_void_p),
    "run_open": (c_int, c_void_p, POINTER(Pipeline), POINTER(c_void_p)),
    "run_advance": (c_int, c_void_p, c_double),
    "run_checkpoint": (c_int, c_void_p),
    "run_quantity": (c_int, c_void_p, c_char_p, c_int, POINTER(c_double)),
    "run_time": (c_double, c_void_p),
    "run_is_complete": (c_int, c_void_p),
    "run_directory": (c_char_p, c_void_p),
    "run_shape": (c_int, c_void_p, c_char_p, POINTER(Array)),
    "run_get": (c_int, c_void_p, c_char_p, POINTER(Array)),
    "run_set": (c_int, c_void_p, c_char_p, POINTER(Array)),
    "run_close": (c_int, c_void_p),
    "fields_open": (c_int, c_void_p, POINTER(Pipeline), POINTER(c_void_p)),
    "fields_evaluate": (c_int, c_void_p, c_char_p, c_double, POINTER(Array), POINTER(Array), POINTER(Array)),
    "fields_quantity": (c_int, c_void_p, c_char_p, c_int, POINTER(c_double)),
    "fields_close": (None, c_void_p),
    "add_stage": (c_int, c_void_p, POINTER(Stage)),
}


@functools.cache
def library() -> CDLL:
    """A wheel has it beside this file. Reading runs needs none, so it is loaded at first use."""
    loaded = CDLL(os.environ.get("TREEFALL_LIBRARY") or str(Path(__file__).with_name("libtreefall.so.1")))
    for name, (result, *arguments) in FUNCTIONS.items():
        function = getattr(loaded, f"treefall_{name}")
        function.restype, function.argtypes = result, arguments
    # A child of multiprocessing would wait for ever for OpenMP's threads, which it does not inherit.
    omp_pause_soft = 1
    os.register_at_fork(before=lambda: loaded.omp_pause_resource_all(omp_pause_soft))
    return loaded


def texts(values: list[bytes]) -> Any:
    """A list that ends with NULL."""
    return (c_char_p * (len(values) + 1))(*values)
