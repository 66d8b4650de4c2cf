"""Least squares on random projections, and its exact risk, on plain arrays.

This package imports nothing else of rpsym, so it can serve as an independent check of what rpsym proves.
"""

from typing import TYPE_CHECKING

from rpsym.regression.exact_risk import best_n_components, risk
from rpsym.regression.factors import shrinkage

if TYPE_CHECKING:
    from rpsym.regression.estimator import CompressedLeastSquares

__all__ = ["CompressedLeastSquares", "best_n_components", "risk", "shrinkage"]


def __getattr__(name: str) -> object:
    # Only the estimator needs scikit-learn, which is slow to import.
    if name != "CompressedLeastSquares":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        from rpsym.regression.estimator import CompressedLeastSquares
    except ModuleNotFoundError as error:
        package = str(error.name).partition(".")[0]
        raise ModuleNotFoundError(
            f"rpsym.regression needs {package}, which is not installed. "
            'Install the extra: pip install "rpsym[regression]"',
            name=error.name,
        ) from None
    return CompressedLeastSquares
