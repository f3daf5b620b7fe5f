"""The caller's arrays, as the library takes them. Those on a GPU pass by DLPack, and stay there."""

import ctypes
import sys
from ctypes import POINTER, Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint64, c_void_p
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _library as c
from ._errors import BadInput

ON_CUDA = (2, 13)  # DLPack's codes for device memory and managed memory
DLPACK_FLOAT = 2
DEFAULT_STREAM = 1


class DLTensor(Structure):
    _fields_ = (
        ("data", c_void_p),
        ("device_type", c_int32),
        ("device_id", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),
        ("byte_offset", c_uint64),
    )


open_capsule = ctypes.PYFUNCTYPE(POINTER(DLTensor), ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class View(NamedTuple):
    array: c.Array
    owner: object  # of the memory


def gpu_of(values: Any) -> int | None:
    kind, number = values.__dlpack_device__() if hasattr(values, "__dlpack_device__") else (None, None)
    return number if kind in ON_CUDA else None


def has_units(values: Any) -> bool:
    """astropy's, or those of pynbody, unyt or pint."""
    if isinstance(values, list | tuple):
        return any(has_units(item) for item in values if not isinstance(item, float | int))
    unit = getattr(values, "unit", None)
    unit = getattr(values, "units", None) if unit is None else unit
    return unit is not None and type(unit).__name__ != "NoUnit"


def on_host(values: Any, name: str) -> NDArray[Any]:
    """A NumPy array of real numbers, which may share the memory."""
    if has_units(values):
        raise BadInput(f"{name}: these values have units, which would be lost. Convert them to plain numbers")
    if np.ma.is_masked(values):
        raise BadInput(f"{name}: some values are masked")
    if gpu_of(values) is not None:
        values = values.get() if hasattr(values, "get") else values.cpu() if hasattr(values, "cpu") else values
    try:
        array = np.asarray(values)
    except (ValueError, TypeError, RuntimeError) as error:
        raise BadInput(f"{name}: {error}") from error
    if array.dtype.kind not in "fiub":
        raise BadInput(f"{name}: expected real numbers, and found {array.dtype}")
    return array


def describe(data: int, shape: tuple[int, ...], strides: tuple[int, ...], kind: str, on_gpu: bool) -> c.Array:
    rows, width = (*shape, 1, 1)[:2]
    row_stride, value_stride = (*strides, 0, 0)[:2]
    return c.Array(data, rows, width, c.TYPES.index(kind), on_gpu, row_stride, value_stride)


def repeats_memory(shape: tuple[int, ...], strides: tuple[int, ...]) -> bool:
    """The library takes a stride of 0 for a packed array's."""
    return any(stride == 0 and length > 1 for length, stride in zip(shape, strides, strict=False))


def view_as_is(array: NDArray[Any]) -> View:
    return View(describe(array.ctypes.data, array.shape, array.strides, array.dtype.name, False), array)


def view_on_gpu(values: Any, name: str) -> View:
    """The capsule is only borrowed: it keeps the memory alive, and releases it when it is dropped."""
    try:
        capsule = values.__dlpack__(stream=DEFAULT_STREAM)
    except (BufferError, RuntimeError) as error:
        raise BadInput(f"{name}: {error}") from error
    tensor = open_capsule(capsule, b"dltensor").contents
    if tensor.code != DLPACK_FLOAT or tensor.bits not in (32, 64):
        raise BadInput(f"{name}: on a GPU the values must be float32 or float64, and these are {values.dtype}")
    shape = tuple(tensor.shape[: tensor.ndim])
    strides = tuple(stride * tensor.bits // 8 for stride in tensor.strides[: tensor.ndim]) if tensor.strides else ()
    if 0 not in shape and repeats_memory(shape, strides):
        raise BadInput(f"{name}: this array on a GPU is a broadcast view. Pass a copy, or one number")
    return View(describe((tensor.data or 0) + tensor.byte_offset, shape, strides, f"float{tensor.bits}", True), capsule)


def view(values: Any, name: str, rows: int | None, width: int, *, may_be_number: bool = False) -> View:
    """For the library to read. The shape must be (rows, 3), or (rows,) for a width of 1."""
    if gpu_of(values) is None:
        values = on_host(values, name)
    shape = tuple(values.shape)
    wanted = (shape[0] if rows is None and shape else rows, *([width] if width > 1 else []))
    if shape != wanted and not (may_be_number and shape == ()):
        spelt = f"({'n' if rows is None else rows},{f' {width}' if width > 1 else ''})"
        raise BadInput(f"{name}: expected {'one number or ' * may_be_number}the shape {spelt}, and found {shape}")
    if not isinstance(values, np.ndarray):
        return view_on_gpu(values, name)
    if (
        values.dtype not in (np.float64, np.float32)
        or not values.flags.aligned
        or repeats_memory(shape, values.strides)
    ):
        values = values.astype(np.float64)
    return view_as_is(values)


def make_like(example: Any, shape: tuple[int, ...]) -> tuple[Any, View]:
    """A new array on the example's device, and a view for the library to fill. On the host it is NumPy's."""
    if gpu_of(example) is None:
        is_single = str(getattr(example, "dtype", "")).endswith(("float32", "f4"))
        array = np.empty(shape, np.float32 if is_single else np.float64)
        return array, view_as_is(array)
    package = package_of(example)
    if package == "torch":
        made = example.new_empty(shape)
    elif package == "cupy":
        with example.device:
            made = sys.modules["cupy"].empty(shape, example.dtype)
    else:  # JAX's arrays are immutable, but nothing else has seen this one yet
        made = example.__array_namespace__().zeros(shape, dtype=example.dtype, device=example.device)
    return made, view_on_gpu(made, "the result")


def package_of(values: Any) -> str:
    packages = [kind.__module__.partition(".")[0] for kind in type(values).__mro__]
    return next((name for name in packages if name in ("torch", "cupy", "jax", "jaxlib")), "numpy")


def as_kind_of(example: Any, made: Any) -> Any:
    """Completes make_like for PyTorch's and JAX's arrays on the host."""
    package = package_of(example)
    if not isinstance(made, np.ndarray) or package == "numpy":
        return made
    return (
        sys.modules["torch"].from_numpy(made)
        if package == "torch"
        else sys.modules["jax"].device_put(made, example.device)
    )
