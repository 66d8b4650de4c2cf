"""From written terms to normal forms.

Sums, products, entries, traces and polynomial expectations are worked out. Any other function becomes a letter,
keyed by the form of its argument, unless a rule has shown it equal to something simpler. No term is normalised
before the theory knows that it exists.
"""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from typing import Any

from rpsym.kernel.budget import Budget, Unsupported
from rpsym.kernel.conditions import inner, own_conditions, variance_as_expectation
from rpsym.kernel.normal import diagrams, layouts
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.forms import COLUMN, INNER, ROW, Form, Letter, Memo
from rpsym.kernel.normal.moments import expectation
from rpsym.kernel.normal.pointwise import flatten, unflatten
from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.terms import nodes as n
from rpsym.terms.build import inv, sqrt
from rpsym.terms.functions import Value
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.nodes import Index, Symbol, Term
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.sizes import is_size
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant

Arguments = tuple[Form, ...] | None
MAX_POWER = 200
_SWAP = {ROW: COLUMN, COLUMN: ROW}


def radicand(root: n.Apply) -> Term:
    """What sqrt, abs or norm is the square root of."""
    return root.arg if root.function == "sqrt" else inner(root.arg, root.arg)


class Normaliser(ABC):
    def __init__(self, budget: Budget) -> None:
        self.algebra = Algebra(budget)
        self.unfolded: dict[Term, Term] = {}
        self.forms: Memo[Term, Form] = Memo()
        self._letters: dict[Any, int] = {}

    @abstractmethod
    def require(self, relation: n.Relation) -> bool:
        """Whether the relation is a fact."""

    @abstractmethod
    def introduce(self, symbol: Symbol) -> None:
        """Raises `Unsupported` unless such a symbol is known to exist."""

    def name(self, part: Term | Index) -> None:
        """Give it the number that it would get when first met."""
        if isinstance(part, Index):
            self.algebra.label(part)
        elif is_size(part):
            self.algebra.dim(part)
        elif isinstance(part, Symbol):
            self.letter_of(part)
        else:
            self._normalised(part)

    def forget(self, letter: int) -> None:
        """Drop the forms that were computed since this letter was made. They are true, but may not be reduced."""
        self.algebra.forget_since(letter)
        self.forms.forget_since(letter)

    def form(self, term: Term) -> Form:
        if (known := self.forms.get(term)) is not None:
            return known
        return self.forms.put(term, self._normalised(term), len(self.algebra.letters))

    def _normalised(self, term: Term) -> Form:
        self.algebra.budget.spend(2)
        for condition in own_conditions(term):
            if not self.require(condition):
                raise Unsupported(f"{condition} has not been shown")
        return self._compute(term)

    def _compute(self, term: Term) -> Form:
        algebra, form = self.algebra, self.form
        if term in self.unfolded:
            return form(self.unfolded[term])
        match term:
            case n.Number(value):
                return Form.of(Scalar.number(value))
            case n.Symbol():
                return self._symbol(term)
            case n.Abbreviation(body=body):
                return form(body)
            case n.Zeros():
                return Form((), {})
            case n.Ones():
                return Form.of(ONE)
            case n.Eye(dim):
                return algebra.delta([ROW, COLUMN], algebra.dim(dim))
            case n.Ordinal(index):
                return self._opaque(term, (form(n.Unit(index, index.dim)),), "ordinal")
            case n.Unit(Term() as position, dim):
                return self._unit(term, position, dim)
            case n.Unit(position, dim):
                return self._entry(form(n.Eye(dim)), COLUMN, dim, position)
            case n.Add(terms):
                return algebra.add([form(part) for part in terms])
            case n.Neg(arg):
                return -form(arg)
            case n.Mul(left, right):
                return algebra.multiply(form(left), form(right))
            case n.MatMul(left, right):
                return self._product(form(left), form(right), left.shape[1])
            case Selector(whole, 0, part) if whole == part:
                return form(n.Eye(whole))
            case Selector(whole, int(offset), int(part)) if part <= layouts.LARGEST_WRITTEN_OUT:
                rows, columns = algebra.dim(whole), range(1, part + 1)
                pins = [(algebra.pin(ROW, rows, offset + a), algebra.pin(COLUMN, part, a)) for a in columns]
                return algebra.add([algebra.multiply(*pair) for pair in pins])
            case Kron(left, right) if (spelled := layouts.kronecker(left, right)) is not None:
                return form(spelled)
            case Kron(left, right):
                return self._opaque(term, (form(left), form(right)), "pair")
            case n.Div(top, bottom):
                return algebra.multiply(form(top), self._reciprocal(form(bottom)))
            case n.Pow():
                return self._power(term)
            case n.Transpose(arg):
                return algebra.relabel(form(arg), _SWAP)
            case n.Entry(arg):
                row, column = term.row_and_column
                return self._entry(self._entry(form(arg), ROW, arg.shape[0], row), COLUMN, arg.shape[1], column)
            case n.Sum(body, index):
                return algebra.multiply(form(body), summed=[(algebra.label(index), algebra.dim(index.dim))])
            case n.Entries(body, over):
                return algebra.relabel(form(body), dict(zip(map(algebra.label, over), (ROW, COLUMN), strict=False)))
            case n.Apply():
                return self._function(term)
            case n.Variance():
                return form(variance_as_expectation(term))
            case n.Expect():
                return self._expectation(term)
            case Value(f, args, part):
                return self._opaque(term, tuple(map(form, args)), (f, part))
            case Conditional(body, given):
                shapes = tuple(each.shape for each in given)
                return self._opaque(term, tuple(map(form, (body, *given))), ("given", shapes), term.shape)
            case Covariance():
                return form(term.meaning)
        return self._opaque(term, None)

    def letter_of(self, symbol: Symbol) -> int:
        if symbol not in self._letters:
            dims = [self.algebra.dim(dim) for dim in symbol.shape if dim != 1]
            dims = dims[:1] if "diagonal" in symbol.flags else dims
            letter = Letter(tuple(dims), frozenset(symbol.randoms), symbol)
            self._register(symbol, self.algebra.new_letter(letter, "symmetric" in symbol.flags and len(dims) == 2))
        return self._letters[symbol]

    def _register(self, key: Any, letter: int) -> None:
        self._letters[key] = letter

    def _symbol(self, symbol: Symbol) -> Form:
        algebra = self.algebra
        if "dimension" in symbol.flags:
            self.introduce(symbol)
            return Form.of(algebra.size(algebra.dim(symbol)))
        letter = self.letter_of(symbol)
        self.introduce(symbol)
        if "diagonal" in symbol.flags and not symbol.is_scalar:
            return algebra.multiply(self._place(letter, [ROW]), self.form(n.Eye(symbol.shape[0])))
        return self._place(letter, _axes(symbol))

    def _place(self, letter: int, labels: list[int]) -> Form:
        return self.algebra.place(diagrams.single(letter, self.algebra.letters[letter].dims), labels)

    def _entry(self, form: Form, axis: int, dim: n.Dim, position: n.Position) -> Form:
        if isinstance(position, Index):
            return self.algebra.relabel(form, {axis: self.algebra.label(position)})
        if isinstance(position, int):
            return self.algebra.at(form, (axis, self.algebra.dim(dim)), position)
        both = (
            self.algebra.relabel(x, {own: INNER}) for x, own in ((form, axis), (self.form(n.Unit(position, dim)), ROW))
        )
        return self.algebra.multiply(*both, summed=[(INNER, self.algebra.dim(dim))])

    def _unit(self, unit: Term, position: Term, dim: n.Dim) -> Form:
        """The basis vector at an integer term, which is known to lie within the size."""
        place = self.form(position)
        if not place.ports and (number := place.scalar.constant) is not None and number >= 1:
            return self._entry(self.form(n.Eye(dim)), COLUMN, dim, int(number))
        for index in position.indices:
            if index.dim == dim and self.form(n.Ordinal(index)).key == place.key:
                return self.form(n.Unit(index, dim))
        return Form.of(ONE) if dim == 1 else self._opaque(unit, (place,), ("unit", dim))

    def _product(self, left: Form, right: Form, dim: n.Dim) -> Form:
        algebra = self.algebra
        if COLUMN in left.labels and ROW in right.labels:
            return algebra.contract(left, right)
        left, right = algebra.relabel(left, {COLUMN: INNER}), algebra.relabel(right, {ROW: INNER})
        return algebra.multiply(left, right, summed=[(INNER, algebra.dim(dim))])

    def _power(self, power: n.Pow) -> Form:
        base, value = power.base, constant(power.exponent)
        if value is None or value.denominator > 2:
            if not base.is_scalar:
                return self._opaque(power, None)
            # One scalar form holds both arguments, as a polynomial in a port that nothing else uses.
            pair = self.algebra.add([self._tagged(base, 1), self._tagged(power.exponent, 2)])
            return self._opaque(power, (pair,), "power")
        if abs(value) > MAX_POWER:
            raise Unsupported(f"it has a power above {MAX_POWER}")
        count = abs(value.numerator)
        if value.denominator == 2:
            base = sqrt(base)
        if value < 0:
            base = inv(base)
        elif isinstance(base, n.Apply) and base.function in ("sqrt", "abs", "norm") and count % 2 == 0:
            base, count = radicand(base), count // 2
        factor, result = self.form(base), self.form(n.Eye(base.shape[0]))
        for _ in range(count):
            result = self._product(result, factor, base.shape[0])
        return result

    def _tagged(self, scalar: Term, position: int) -> Form:
        return self.algebra.multiply(self.form(scalar), self.algebra.pin(ROW, 2, position))

    def _function(self, call: n.Apply) -> Form:
        algebra, arg = self.algebra, call.arg
        form, rows = self.form(arg), algebra.dim(arg.shape[0])
        match call.function:
            case "tr":
                return algebra.multiply(algebra.relabel(form, {COLUMN: ROW}), summed=[(ROW, rows)])
            case "diagonal":
                return algebra.relabel(form, {COLUMN: ROW})
            case "diag":
                return algebra.multiply(form, algebra.delta([ROW, COLUMN], rows))
            case "inv" if arg.is_scalar:
                return self._reciprocal(form)
            case "det" | "eigmax" | "eigmin" | "spectrum" | "largest" if arg.is_scalar:
                return form
            case "spectral" | "nuclear" if 1 in arg.shape:
                return self.form(n.Apply("norm", arg))
            case "sqrt" | "abs" | "norm":
                return self._opaque(call, (self.form(radicand(call)),), "sqrt")
        if call.operator.transposes and call.operator.takes != "scalar":
            return self._opaque(call, (form,), call.function, arg.shape)
        return self._opaque(call, (form,), (call.function, arg.shape))

    def _expectation(self, mean: n.Expect) -> Form:
        body = self.form(mean.body)
        # The body is integrable, so by Fubini's theorem the symbols can be taken one at a time.
        result: Form | None = body
        for symbol in mean.over:
            result = None if result is None else expectation(self, result, symbol)
        return self._opaque(mean, (body,), ("E", frozenset(mean.over)), mean.shape) if result is None else result

    def _reciprocal(self, form: Form) -> Form:
        """1 / form, entry by entry. Each factor of a nonzero product is nonzero, and gets its own letter."""
        algebra = self.algebra
        if not form.ports:
            return Form.of(algebra.inverse(form.scalar))
        flat = flatten(algebra, form)
        unit, factors = flat.factors()
        result = algebra.multiply(unflatten(algebra, flat.denominator), Form.of(Scalar.number(unit).inverse()))
        for factor, exponent in factors:
            divisor = unflatten(algebra, Scalar.polynomial(factor))
            part = self._weight(divisor) if divisor.ports else self._reciprocal(divisor)
            result = algebra.multiply(result, *[part] * exponent)
        return result

    def _weight(self, divisor: Form) -> Form:
        algebra = self.algebra
        ((standard,), labels), ((negated,), other) = self.standardised(divisor), self.standardised(-divisor)
        if ("1/", negated.key) in self._letters:
            return -self._place(self._letters["1/", negated.key], other)
        key = "1/", standard.key
        if key not in self._letters:
            randoms = frozenset().union(*map(algebra.randoms, algebra.diagrams_in(standard)))
            dims = tuple(dim for _, dim in standard.ports)
            self._register(key, algebra.new_letter(Letter(dims, randoms, reciprocal=standard)))
        return self._place(self._letters[key], labels)

    def standardised(self, *forms: Form) -> tuple[list[Form], list[int]]:
        """The forms with their indices renamed 2, 3, ... in a way that ignores their names, and the old labels."""
        labels = sorted({label for form in forms for label in form.labels if label >= 2})
        if not labels:
            return list(forms), labels
        renamed = [
            ([self.algebra.relabel(form, {old: 2 + k for k, old in enumerate(order)}) for form in forms], list(order))
            for order in (itertools.permutations(labels) if len(labels) <= 3 else [tuple(labels)])
        ]
        return min(renamed, key=lambda choice: [form.key for form in choice[0]]) if renamed[1:] else renamed[0]

    def unknown(self, term: Term) -> Form:
        """A letter for a scalar that exists and has no free index."""
        if ("unknown", term) not in self._letters:
            self._register(("unknown", term), self.algebra.new_letter(Letter((), frozenset(term.randoms), term)))
        return self._place(self._letters["unknown", term], [])

    def _opaque(self, term: Term, args: Arguments, function: Any = None, shape: n.Shape | None = None) -> Form:
        """The letter for a function of `args`, or for `term` as written if they are None.

        A `shape`, that of the first argument, is given for the functions that commute with transposition.
        """
        key, labels = self._key_of_call(term, args, function, shape)
        mirrored, mirrored_labels = None, labels
        if args and shape is not None:
            turned = self.algebra.relabel(args[0], _SWAP), *args[1:]
            mirrored, mirrored_labels = self._key_of_call(term, turned, function, (shape[1], shape[0]))
        if key not in self._letters and mirrored in self._letters:
            return self._place(self._letters[mirrored], mirrored_labels + _axes(term)[::-1])
        if key not in self._letters:
            self._register(key, self._letter_for(term, labels, symmetric=key == mirrored))
        return self._place(self._letters[key], labels + _axes(term))

    def _key_of_call(self, term: Term, args: Arguments, function: Any, shape: n.Shape | None) -> tuple[Any, list[int]]:
        """What tells the letter of a term from others, and the labels of its indices."""
        labels = [self.algebra.label(index) for index in term.indices if index.dim != 1]
        if args is None:
            return (term, "as written"), labels
        standard, labels = self.standardised(*args)
        return (function, shape, *(form.key for form in standard)), labels

    def _letter_for(self, term: Term, labels: list[int], symmetric: bool) -> int:
        algebra = self.algebra
        indices = tuple(algebra.indices[label - 2] for label in labels)
        # New equations change the form of an argument, but not the letter of a term that has one.
        if (term, indices) not in self._letters:
            plain = substitute(term, {index: 1 for index in term.indices if index not in indices})
            dims = [algebra.dim(dim) for dim in (*(index.dim for index in indices), *term.shape) if dim != 1]
            letter = Letter(tuple(dims), frozenset(term.randoms), plain, indices)
            self._letters[term, indices] = algebra.new_letter(letter, symmetric and not indices and len(dims) == 2)
        return self._letters[term, indices]


def _axes(term: Term) -> list[int]:
    return [axis for axis, dim in zip((ROW, COLUMN), term.shape, strict=True) if dim != 1]
