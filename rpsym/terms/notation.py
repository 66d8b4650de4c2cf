"""Standard notation that abbreviates other terms: it prints as it was written, and means its body.

To add one, write its meaning here, its public name in `terms/analysis.py` and its spelling in `typeset`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from rpsym.terms import habits
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.layouts import Kron, places
from rpsym.terms.nodes import Abbreviation, Apply, Dim, Node, Shape, Symbol, Term, described, node
from rpsym.terms.traversal import spare_index


@node
class Notation(Abbreviation):
    """One of the `MEANINGS`, or a block matrix, whose arguments come row by row with `width` in each."""

    kind: str
    args: tuple[Term, ...]
    width: int = 0

    def __post_init__(self) -> None:
        vars(self).update(body=_block(self.rows) if self.kind == "block" else MEANINGS[self.kind](*self.args))
        super().__post_init__()

    def _shape(self) -> Shape:
        return self.body.shape

    @n.cached_property
    def children(self) -> tuple[Node, ...]:
        return tuple(dict.fromkeys((*self.args, self.body)))

    @property
    def rows(self) -> list[tuple[Term, ...]]:
        return [self.args[start : start + self.width] for start in range(0, len(self.args), self.width)]


def _block(rows: list[tuple[Term, ...]]) -> Term:
    heights, widths = [row[0].shape[0] for row in rows], [part.shape[1] for part in rows[0]]
    parts = []
    for row, height, down in zip(rows, heights, places(heights), strict=True):
        for part, width, across in zip(row, widths, places(widths), strict=True):
            if part.shape != (height, width):
                raise InputError(
                    f"the block {described(part)} does not fit: the others in its row and column make it "
                    f"{height} x {width}. A vector is a column, so write x.T for a row."
                )
            placed = part if down is None else down @ part
            parts.append(placed if across is None else placed @ across.T)
    return n.Add(tuple(parts)) if parts[1:] else parts[0]


def _scalars(name: str, *terms: Term) -> None:
    for term in terms:
        if not term.is_scalar:
            remedy = "To apply it entry by entry, use entries()." if terms[1:] else habits.of_scalar(name, term)
            raise InputError(f"{name} takes a scalar, not {described(term)}. {remedy}")


def _sigmoid(a: Term) -> Term:
    _scalars("sigmoid", a)
    return 1 / (1 + Apply("exp", -a))


def _tanh(a: Term) -> Term:
    _scalars("tanh", a)
    return 1 - 2 * (1 / (1 + Apply("exp", 2 * a)))


def _maximum(a: Term, b: Term) -> Term:
    _scalars("maximum", a, b)
    return (a + b + abs(a - b)) / 2


def _minimum(a: Term, b: Term) -> Term:
    _scalars("minimum", a, b)
    return (a + b - abs(a - b)) / 2


def _greatest(least: Term) -> Term:
    """Max and argmax, from the minimum of the negated objective."""
    if not (isinstance(least, n.Minimum) and isinstance(least.body, n.Neg)):
        raise InputError(f"{least} is not the minimum of a negated objective.")
    return least if least.arg else -least


def _entrywise(entry: Callable[[tuple[n.Index, ...]], Term], *terms: Term) -> Term:
    rows, columns = terms[0].shape
    i = spare_index(rows, *terms)
    over = (i,) if columns == 1 else (i, spare_index(columns, i, *terms))
    return n.Entries(entry(over), over)


def _hadamard(a: Term, b: Term) -> Term:
    if a.shape != b.shape:
        raise InputError(f"hadamard takes two of one shape, not {described(a)} and {described(b)}.")
    return a * b if a.is_scalar else _entrywise(lambda at: a[at] * b[at], a, b)


def _vec(a: Term) -> Term:
    rows, columns = a.shape
    if 1 in a.shape:
        return a if columns == 1 else a.T
    i = spare_index(rows, a)
    j = spare_index(columns, i, a)
    return n.Sum(n.Sum(a[i, j] * Kron(n.Unit(j, columns), n.Unit(i, rows)), j), i)


def _by_columns(a: Term) -> Term:
    """The greatest sum of the sizes in a column."""
    i = spare_index(a.shape[0], a)
    if a.shape[1] == 1:
        return abs(a) if a.is_scalar else n.Sum(abs(a[i]), i)
    j = spare_index(a.shape[1], i, a)
    return Apply("largest", n.Entries(abs(a[j]) if a.shape[0] == 1 else n.Sum(abs(a[i, j]), i), (j,)))


class Slopes(NamedTuple):
    """What a Jacobian is of. For a Hessian, `of` is the scalar."""

    of: Term
    variable: Symbol
    at: Term
    is_hessian: bool


def slopes_in(table: Term) -> Slopes:
    match table:
        case n.Entries(n.Entry(n.Grad(n.Entry(y, (row,)), x, at), (column,)), over) if over == (row, column):
            if set(over).isdisjoint((*y.indices, *at.indices)):
                twice = isinstance(y, n.Grad) and y.variable == x == y.at
                return Slopes(y.body if twice and isinstance(y, n.Grad) else y, x, at, twice)
    raise InputError(f"{table} is not a table of derivatives.")


def _jacobian(table: Term) -> Term:
    slopes_in(table)
    return table


def check_normal(mean: Term, spread: Term) -> Dim:
    size = mean.shape[0]
    if mean.shape[1] != 1:
        raise InputError(f"the mean of a normal law is a scalar or a column, not {described(mean)}.")
    if spread.shape != (size, size):
        remedy = f" Multiply it by eye({size})." if spread.is_scalar else ""
        raise InputError(f"the mean is {described(mean)}, so the covariance cannot be {described(spread)}.{remedy}")
    return size


def _log_volume(spread: Term) -> Term:
    """It exists just where the law has a density."""
    return Apply("log" if spread.is_scalar else "logdet", spread)


def _distance(a: Term, b: Term, spread: Term) -> Term:
    if a.shape != b.shape:
        raise InputError(f"the normal law has the mean {described(b)}, which does not fit {described(a)}.")
    return (a - b) ** 2 / spread if a.is_scalar else (a - b).T @ Apply("inv", spread) @ (a - b)


def _logpdf(mean: Term, spread: Term, x: Term) -> Term:
    size = check_normal(mean, spread)
    return -(size * Apply("log", 2 * n.Pi()) + _log_volume(spread) + _distance(x, mean, spread)) / 2


def _entropy(mean: Term, spread: Term) -> Term:
    size = check_normal(mean, spread)
    return (size * (1 + Apply("log", 2 * n.Pi())) + _log_volume(spread)) / 2


def _divergence(mean: Term, spread: Term, other_mean: Term, other_spread: Term) -> Term:
    size, _ = check_normal(mean, spread), check_normal(other_mean, other_spread)
    distance = _distance(mean, other_mean, other_spread)
    ratio = spread / other_spread if size == 1 else Apply("tr", Apply("inv", other_spread) @ spread)
    return (ratio + distance - size + _log_volume(other_spread) - _log_volume(spread)) / 2


MEANINGS: dict[str, Callable[..., Term]] = {
    "sigmoid": _sigmoid,
    "tanh": _tanh,
    "maximum": _maximum,
    "minimum": _minimum,
    "Max": _greatest,
    "hadamard": _hadamard,
    "vec": _vec,
    "l1": _by_columns,
    "sup": lambda a: _by_columns(a.T),
    "jacobian": _jacobian,
    "logpdf": _logpdf,
    "entropy": _entropy,
    "KL": _divergence,
}
