"""Put terms together as their shapes dictate.

A size that the paper does not state is open. Two sizes become one only where a formula needs them to, so what is proved
holds for the most general shapes.
"""

from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any

from rpsym.paper.claims.sizes import layout, solved
from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Dim, Term, described
from rpsym.terms.sizes import as_dim, is_size
from rpsym.terms.traversal import N, map_children

ZERO = n.Number(Fraction(0))
_ORDERS = {"<": "<", ">": ">", r"\le": "<=", r"\ge": ">="}
_ENTRYWISE = {r"\prec": "<", r"\succ": ">", r"\preceq": r"\le", r"\succeq": r"\ge"}


class Clash(InputError):
    """The shapes in a formula cannot agree."""


class NotSquare(Clash):
    """Sizes that the paper calls by two names may still be equal."""


class Shapes:
    def __init__(self) -> None:
        # Each open size, and what it has been found equal to.
        self.equal: dict[Dim, Dim] = {}

    def open_size(self) -> n.Symbol:
        name = f"m_{{{len(self.equal) + 1}}}"
        size = symbol(name, n.SCALAR, ["dimension"], latex=name)
        self.equal[size] = size
        return size

    def size(self, size: Dim) -> Dim:
        while self.equal.get(size, size) != size:
            size = self.equal[size]
        if isinstance(size, n.Add | n.Mul):
            return as_dim(map_children(size, lambda part: n.as_term(self.size(part))))
        return size

    def unify(self, pairs: Iterable[tuple[Dim, Dim]]) -> bool:
        """Make each pair of sizes equal, or change nothing. An open size is never 1."""
        before = dict(self.equal)
        for pair in pairs:
            a, b = map(self.size, pair)
            if a == b:
                continue
            if (found := solved(a, b, self.equal)) is None:
                self.equal = before
                return False
            self.equal[found[0]] = found[1]
        return True

    def fit(self, a: Term, axis: int, b: Term, other: int) -> bool:
        """Make one size of each term equal. Blocks and Kronecker factors are matched one by one, if they can be."""
        pair = a.shape[axis], b.shape[other]
        if any(isinstance(size, n.Add | n.Mul) for size in pair) and self.size(pair[0]) != self.size(pair[1]):
            (sign, own), (their_sign, theirs) = layout(a, axis), layout(b, other)
            if sign == their_sign and len(own) == len(theirs):
                self.unify(zip(own, theirs, strict=True))
        return self.unify([pair])

    def settled(self, formula: N) -> N:
        """The formula with the sizes that are known by now."""
        done: dict[n.Node, Any] = {}

        def visit(part: Any) -> Any:
            if part in self.equal:
                return self.size(part)
            if all(self.equal.get(x, x) is x for x in part.free if isinstance(x, n.Symbol)):
                return part
            if isinstance(part, n.Add | n.Mul) and is_size(part):
                return self.size(part)
            if part not in done:
                done[part] = map_children(part, visit)
            return done[part]

        result: N = visit(formula)
        return result

    def square(self, term: Term) -> Term:
        if not self.fit(term, 0, term, 1):
            raise NotSquare(f"{described(self.settled(term))} is not square.")
        return self.settled(term)

    def alike(self, terms: Sequence[Term], verb: str) -> list[Term]:
        """Terms that have to have one shape. A literal 0, alone or after a matrix, takes that of the others."""
        model = min(terms, key=lambda term: (_is_zero(term), _times_zero(term)))
        terms = [_zero_like(term, model) for term in terms]
        for term in terms:
            before = dict(self.equal)
            if not (self.fit(model, 0, term, 0) and self.fit(model, 1, term, 1)):
                self.equal = before
                raise Clash(f"cannot {verb} {described(self.settled(model))} and {described(self.settled(term))}.")
        return [self.settled(term) for term in terms]

    def add(self, terms: Sequence[Term]) -> Term:
        first, *others = self.alike(terms, "add")
        return n.Add((first, *others)) if others else first

    def multiply(self, factors: Sequence[Term]) -> Term:
        """A product by juxtaposition. A row that does not fit what precedes it starts a scalar, as in A x'y."""
        stack: list[Term] = []
        for factor in factors:
            while stack:
                scaled = stack[-1].is_scalar or factor.is_scalar
                if not (scaled or self.fit(stack[-1], 1, factor, 0)):
                    break
                factor = (n.Mul if scaled else n.MatMul)(self.settled(stack.pop()), self.settled(factor))
            stack.append(factor)
            if len(stack) > 1 and factor.shape[0] != 1:
                break
        if len(stack) > 1:
            left, right = map(self.settled, stack[-2:])
            raise Clash(f"cannot multiply {described(left)} by {described(right)}.")
        return stack[0]

    def inner(self, a: Term, b: Term) -> Term:
        a, b = self.alike((a, b), "take the inner product of")
        if a.is_scalar:
            return n.Mul(a, b)
        product = n.MatMul(n.Transpose(a), b)
        return product if product.is_scalar else n.Apply("tr", product)

    def relate(self, sign: str, a: Term, b: Term) -> n.Relation:
        """The relation that a sign states. A vector is compared with 0 entry by entry."""
        vector = self.settled(b if a == ZERO else a)
        if sign in (*_ORDERS, *_ENTRYWISE) and ZERO in (a, b) and vector.shape[1] == 1 != vector.shape[0]:
            sign = _ENTRYWISE.get(sign, sign)
            entry = n.Entry(vector, (n.Index("i", vector.shape[0]),))
            a, b = (a, entry) if a == ZERO else (entry, b)
        a, b = self.alike((a, b), "compare")
        if sign in _ORDERS:
            if not a.is_scalar:
                raise InputError(f"{sign} compares scalars. For the semidefinite order, write \\preceq or \\succeq.")
            return n.Compare(_ORDERS[sign], a, b)
        if sign not in _ENTRYWISE:
            return n.Compare("!=" if sign == r"\ne" else "=", a, b)
        low, high = map(self.square, (a, b) if sign.startswith(r"\prec") else (b, a))
        if sign.endswith("eq"):
            return n.Compare("loewner", low, high)
        return n.Property("pd", high if low == ZERO or isinstance(low, n.Zeros) else n.Add((high, n.Neg(low))))


def _is_zero(term: Term) -> bool:
    return (term.arg if isinstance(term, n.Neg) else term) == ZERO


def _times_zero(term: Term) -> bool:
    return isinstance(term, n.Mul) and term.right == ZERO and not term.is_scalar


def _zero_like(term: Term, model: Term) -> Term:
    if isinstance(term, n.Mul) and _times_zero(term) and term.shape != model.shape:
        return n.MatMul(term.left, n.Zeros(term.shape[1], model.shape[1])) if term.shape[1] != 1 else term
    return n.Zeros(*model.shape) if _is_zero(term) and not model.is_scalar else term


def is_dimension(meaning: object) -> bool:
    return isinstance(meaning, n.Symbol) and "dimension" in meaning.flags


def size_of(term: object) -> Dim | None:
    """The size that a term names, if it is a dimension, a whole number, or a sum or a product of those."""
    return as_dim(term) if isinstance(term, Term) and is_size(term) else None
