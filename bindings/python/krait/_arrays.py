"""Dense arrays of NumPy, CuPy and PyTorch. Those of other libraries go through DLPack."""

import sys
from typing import Any, TypeAlias

import numpy as np

from krait._context import Context
from krait._errors import InputError

Array: TypeAlias = Any

_ON_HOST = (1, 3)  # DLPack's numbers for plain and for pinned memory.
_NO_WAIT = -1  # DLPack's stream for an array that is ready.
_SCALARS = {"float16": "float32", "bfloat16": "float32", "float32": "float32", "complex64": "complex64"}
_NUMPY_NAMES = {np.dtype(name): name for name in ("float32", "float64", "complex64", "complex128", "int32", "int64")}


def is_tensor(array: Array) -> bool:
    return "torch" in sys.modules and isinstance(array, sys.modules["torch"].Tensor)


def library_of(array: Array) -> Any:
    """The module of an array that `native` has returned."""
    return np if isinstance(array, np.ndarray) else sys.modules["torch" if is_tensor(array) else "cupy"]


def native(array: Array) -> Array:
    """The same memory as an array of one of the three libraries."""
    if is_tensor(array):
        return array.detach().resolve_conj().resolve_neg()
    if isinstance(array, np.ndarray) or not hasattr(array, "__dlpack__"):
        return np.asarray(array)
    if array.__dlpack_device__()[0] in _ON_HOST:
        return np.from_dlpack(array)
    import cupy

    return array if isinstance(array, cupy.ndarray) else cupy.from_dlpack(array)


def of_same_kind(array: Array, model: Array) -> Array:
    """Undoes `native`."""
    if isinstance(model, type(array)) or not hasattr(model, "__array_namespace__"):
        return array
    return model.__array_namespace__().from_dlpack(array)


def device_of(array: Array) -> int | None:
    if isinstance(array, np.ndarray):
        return None
    kind, number = array.__dlpack_device__()
    return None if kind in _ON_HOST else int(number)


def type_name(dtype: Any) -> str:
    return _NUMPY_NAMES.get(dtype) or str(dtype).removeprefix("torch.")


def scalar_for(dtype: Any) -> str:
    """The type that Krait computes such numbers in."""
    name = _NUMPY_NAMES.get(dtype) or getattr(dtype, "name", None) or type_name(dtype)  # Without the byte order.
    if not name.startswith(("float", "bfloat", "complex", "int", "uint", "bool")):
        raise InputError(f"an array holds {name}, and not numbers")
    return _SCALARS.get(name, "complex128" if name.startswith("complex") else "float64")


def is_complex(array: Array) -> bool:
    return scalar_for(array.dtype).startswith("complex")


def contiguous(array: Array, dtype: str) -> Array:
    """It copies only if it must."""
    if _NUMPY_NAMES.get(array.dtype) == dtype and array.flags.c_contiguous:
        return array
    if is_complex(array) and not dtype.startswith("complex"):
        raise InputError("complex numbers were given to a real matrix")
    if is_tensor(array):
        return array.to(getattr(sys.modules["torch"], dtype)).contiguous()
    return library_of(array).ascontiguousarray(array, dtype)


def flat(array: Array, dtype: str) -> Array:
    array = native(array)
    return contiguous(array if array.ndim == 1 else array.reshape(-1), dtype)


def as_indices(array: Array) -> Array:
    name = type_name(array.dtype)
    if "int" not in name and len(array) > 0:
        raise InputError(f"indices must be integers, not {name}")
    return contiguous(array, "int32" if name == "int32" else "int64")


def on_host(array: Array) -> Array:
    array = native(array)
    return array if isinstance(array, np.ndarray) else array.cpu().numpy() if is_tensor(array) else array.get()


def zeros(shape: tuple[int, ...], model: Array) -> Array:
    """Of the model's library, type and device."""
    if isinstance(model, np.ndarray):
        return np.zeros(shape, model.dtype)
    if is_tensor(model):
        return model.new_zeros(shape)
    with model.device:
        return library_of(model).zeros(shape, model.dtype)


def moved_like(array: Array, model: Array) -> Array:
    """In the model's library, and on its device."""
    if is_tensor(model):
        return sys.modules["torch"].as_tensor(
            array.copy() if isinstance(array, np.ndarray) else array, device=model.device
        )
    return on_host(array) if isinstance(model, np.ndarray) else library_of(model).asarray(array)


def lend(context: Context, *arrays: Array) -> list[Array]:
    """For the library. DLPack has Krait's stream wait for the work that is queued on device arrays."""
    lent, awaited = [], set()  # Arrays of one library share its current stream, so one wait serves them all.
    for array in arrays:
        if device_of(array) is None:
            lent.append(array if isinstance(array, np.ndarray) else array.numpy())
        elif context.device is None:
            raise InputError("an array is on a GPU, but Krait computes on the CPU")
        else:
            lent.append(array.__dlpack__(stream=_NO_WAIT if type(array) in awaited else context.core.stream))
            awaited.add(type(array))
    return lent


def columns_of(array: Array, dtype: str) -> Array:
    """A vector, or the columns of a matrix, as contiguous rows."""
    if array.ndim not in (1, 2):
        raise InputError(f"expected a vector or a matrix, and got an array of shape {tuple(array.shape)}")
    return contiguous(array[None] if array.ndim == 1 else array.T, dtype)
