"""Checks on what callers pass. Bad arguments raise ValueError, as they do in scikit-learn."""

from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

Floats = NDArray[np.float64]


def positive_integer(value: object, name: str) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise ValueError(f"{name} must be an integer of at least 1, not {value!r}.")
    return int(value)


def real_array(value: Any, name: str, axes: int) -> Floats:
    """A non-empty array of finite floats. A single column serves as a vector."""
    kind = ("a number", "a vector", "a matrix")[axes]
    try:
        array = np.asarray(value.toarray() if sparse.issparse(value) else value)
        if np.iscomplexobj(array):
            raise TypeError("it is complex")
        floats = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise ValueError(f"{name} must be real, and {kind}: {error}.") from None
    if axes == 1 and floats.shape[1:] == (1,):
        floats = floats[:, 0]
    if floats.ndim != axes or not floats.size:
        raise ValueError(f"{name} must be {kind}, but it has shape {floats.shape}.")
    if not np.isfinite(floats).all():
        raise ValueError(f"{name} contains NaN or infinity.")
    return floats
