"""Float64 and mpmath behind one set of array functions, so that the quadrature is written once."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import sici

Array = NDArray[Any]


@dataclass(frozen=True)
class Arithmetic:
    """Functions of arrays, the relative error to reach, and the multiplications that one quadrature may take."""

    digits: int
    budget: float
    pi: Any
    number: Callable[[Any], Array]
    exp: Callable[[Array], Array]
    log: Callable[[Array], Array]
    real: Callable[[Array], Array]
    sine_integral: Callable[[Array], Array]
    matmul: Callable[[Array, Array], Array]


FLOAT64 = Arithmetic(
    digits=10,
    budget=math.inf,
    pi=math.pi,
    number=lambda x: np.asarray(x, dtype=np.float64),
    exp=np.exp,
    log=np.log,
    real=np.real,
    sine_integral=lambda x: sici(x)[0],
    matmul=np.matmul,
)


def multiple_precision(context: Any, digits: int) -> Arithmetic:
    """Object arrays of the numbers of an mpmath context, whose precision must exceed `digits`."""

    def entrywise(function: Callable[[Any], Any]) -> Any:
        return np.frompyfunc(function, 1, 1)

    def matmul(a: Array, b: Array) -> Array:
        columns = b.T.tolist()
        return np.array([[context.fdot(row, column) for column in columns] for row in a.tolist()], dtype=object)

    return Arithmetic(
        digits=digits,
        budget=1e8 / (1 + digits / 100) ** 2,
        pi=+context.pi,
        number=entrywise(context.mpf),
        exp=entrywise(context.exp),
        log=entrywise(context.log),
        real=entrywise(context.re),
        sine_integral=entrywise(context.si),
        matmul=matmul,
    )
