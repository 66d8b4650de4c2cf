"""Which expectations are of polynomials, as they are written."""

from collections.abc import Iterator
from functools import lru_cache

from rpsym.terms import nodes as n
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import constant, unfolded, walk


@lru_cache(maxsize=1024)
def not_polynomial(body: n.Node) -> frozenset[n.Symbol]:
    """The random symbols in which `body`, as written, is not a polynomial."""
    found: set[n.Symbol] = set()
    seen: set[n.Node] = set()

    def visit(node: n.Node) -> None:
        if not node.randoms or node in seen:
            return
        seen.add(node)
        match node:
            case n.Pow(base, exponent):
                inner, times = unfolded(base), constant(exponent)
                whole = times.denominator == 1 and times >= 0 if times is not None else _is_natural(exponent)
                if not whole:
                    found.update(node.randoms)
                elif isinstance(inner, n.Apply) and inner.function in ("norm", "abs") and _is_even(exponent):
                    return visit(inner.arg)
            case n.Div(denominator=denominator):
                found.update(denominator.randoms)
            case n.Apply() if node.operator.kind not in ("linear", "polynomial"):
                found.update(node.randoms)
            case n.Minimum() | Range(high=None):
                found.update(node.randoms)
            case n.Expect(inner, over) | n.Variance(inner, over):
                return found.update(not_polynomial(inner).difference(over))
        for child in node.children:
            visit(child)

    visit(body)
    return frozenset(found)


def _is_natural(term: n.Term) -> bool:
    parts = list(walk(term))
    signed = any(isinstance(x, n.Neg) or (isinstance(x, n.Symbol) and "nonnegative" not in x.flags) for x in parts)
    return n.is_integer(term) and not signed and not term.randoms


def _is_even(term: n.Term) -> bool:
    if isinstance(term, n.Mul) and n.is_integer(term.left) and n.is_integer(term.right):
        return _is_even(term.left) or _is_even(term.right)
    return (value := constant(term)) is not None and value % 2 == 0


def sampled_parts(*roots: n.Node) -> Iterator[n.Expect | n.Variance]:
    """The expectations that expansion cannot give."""
    for part in walk(*roots):
        if isinstance(part, n.Expect | n.Variance) and not_polynomial(part.body).intersection(part.over):
            yield part
