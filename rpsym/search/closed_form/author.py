"""Rewrite a reading of the normal form as an author would: the shortest of the ways that a small search finds.

It works from the inside out. At each level it puts back what `proposals` offers, for as long as that shortens the term,
and then brackets what is left. It proves nothing.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from rpsym.kernel.budget import Budget, Exhausted
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import Scalar
from rpsym.search.closed_form import folding, products, proposals
from rpsym.search.closed_form.factoring import Factoring, joined, size
from rpsym.search.closed_form.folding import Fold, NoPivot, Summand
from rpsym.search.closed_form.products import Product, negated
from rpsym.search.closed_form.skeleton import (
    OPERATORS,
    Skeleton,
    atoms,
    is_atom,
    is_closed,
    standard,
    with_arguments_read,
)
from rpsym.search.notation.polynomials import length, powers_of, times
from rpsym.search.notation.words import is_plainly_symmetric, total, written_factors
from rpsym.search.state import DEAD_END, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import log, sqrt
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Defined, Node, Term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import map_children, walk

_WORK, _SECONDS = 60_000, 10.0
_ONE_TRY = 6_000
_LONGEST = 400  # of a term that is rewritten unasked
_FINISHED = (n.Symbol, Defined, n.Number, n.Eye, n.Zeros, n.Ones, n.Unit, *OPERATORS)


class _Way(NamedTuple):
    term: Term
    folds: tuple[Fold, ...]
    monomials: int


def names_in(term: Node) -> set[Defined]:
    """Those that show when it is printed."""
    if isinstance(term, Defined):
        return {term}
    return set().union(*map(names_in, term.args if isinstance(term, Notation) else term.children))


@lru_cache(maxsize=20_000)
def cost(term: Node) -> int:
    """About how many signs it takes to write. An identity that only fills a bracket is worse than its one sign."""
    match term:
        case n.Pow(n.Apply("norm", arg), n.Number(2)):
            return 1 + cost(arg)
        case n.Add(terms):
            signs = len(terms) - 1 + isinstance(terms[0], n.Neg)
            return signs + sum(cost(part.arg if isinstance(part, n.Neg) else part) for part in terms)
        case n.MatMul(left, right):
            return cost(left) + cost(right) + 2 * sum(map(_has_identity, (left, right)))
        case n.Symbol() | Defined() | n.Index() | n.Eye() | n.Number() | Notation():
            return length(term)
    return (not isinstance(term, n.Mul | n.Transpose)) + sum(map(cost, term.children))


def _has_identity(term: Term) -> bool:
    return isinstance(term, n.Add) and any(isinstance(written_factors(part)[1][-1], n.Eye) for part in term.terms)


def _symbols(term: Node) -> set[Node]:
    return {x for x in term.free if not isinstance(x, n.Index)}


class Author:
    """The `wanted` names go in wherever they can, and the reader's other names wherever they shorten the term."""

    def __init__(self, search: Search, wanted: Sequence[Defined] = ()) -> None:
        self._search = search
        self._wanted = tuple(wanted)
        self._budget = Budget(_WORK, _SECONDS)
        self._written = proposals.written_in(search.subjects, self.skeleton().tidied)
        self._polished: dict[Term, Term] = {}
        self._inner: dict[Term, Term] = {}
        self._merged: dict[Term, Term] = {}
        self._meanings: dict[Term, Term | None] = {}
        self._factorings: dict[tuple[Fold, ...], Factoring] = {}  # by the vectors and matrices that are put back
        self._likings: dict[Term, int] = {}

    def skeleton(self, opens: Callable[[Term], bool] = lambda _: False) -> Skeleton:
        return Skeleton(self._budget, self._is_symmetric, opens)

    def _is_symmetric(self, matrix: Term) -> bool:
        with suppress(*DEAD_END):
            return is_plainly_symmetric(matrix) or self._search.same(matrix, matrix.T)
        return False

    def awkwardness(self, term: Term) -> tuple[bool, int, int]:
        missing = len(set(self._wanted) - names_in(term)) if self._wanted else 0
        return not is_closed(term), missing, self._cost(term)

    def _cost(self, term: Term) -> int:
        return cost(self.merged(term))

    # Sums and products

    def polished(self, term: Term) -> Term:
        if isinstance(term, _FINISHED):
            return term
        if term not in self._polished:
            self._polished[term] = term
            self._polished[term] = inner = self._with_polished_atoms(term)
            if self._wanted or length(term) <= _LONGEST:
                with suppress(Exhausted, RecursionError, *DEAD_END):
                    self._polished[term] = self._rearranged(term, inner)
        return self._polished[term]

    def _rearranged(self, term: Term, inner: Term) -> Term:
        folds = list(self._folds(term, inner))
        if not folds and (is_atom(term) or (inner == term and not any(isinstance(x, n.Add) for x in walk(term)))):
            return inner
        best = self._way(inner, ())
        assert best is not None
        plain = best._replace(term=min((inner, best.term)[:: 1 if inner == term else -1], key=self.awkwardness))
        if term.is_scalar and plain.monomials > 2:
            skeleton, sums = self._factorings[()].skeleton, [(x.held.shape, _symbols(x.held)) for x in folds]
            vectors = folding.completed_squares(skeleton, skeleton.value(inner))
            folds += [Fold(vector, vector) for vector in vectors if (vector.shape, _symbols(vector)) not in sums]
        # Each is tried alone. Those that add no monomial are then put in one after the other, the best first.
        alone = [min(ways, key=self._rank) for fold in folds if (ways := list(self._ways(inner, plain, fold)))]
        first, *others = sorted(alone, key=self._rank) or [plain]
        for other in others:
            first = min((first, *self._ways(inner, first, other.folds[0])), key=self._rank)
        best = min((plain, first), key=self._rank)
        return best.term

    def _rank(self, way: _Way) -> tuple[object, ...]:
        """A minus in front is not held against a difference that the problem has that way round."""
        return self.awkwardness(way.term.arg if isinstance(way.term, n.Neg) else way.term), way.monomials

    def _ways(self, term: Term, so_far: _Way, fold: Fold) -> Iterator[_Way]:
        is_wanted = bool(names_in(fold.held).intersection(self._wanted)) and not isinstance(fold.held, n.Add)
        for pivot in range(folding.MOST_PIVOTS):
            folds, way = (*so_far.folds, fold._replace(pivot=pivot)), None
            with self._budget.at_most(_WORK if is_wanted else _ONE_TRY), suppress(RecursionError, *DEAD_END):
                try:
                    way = self._way(term, folds, None if is_wanted else so_far.monomials)
                except NoPivot:
                    return
            if way and fold.held in walk(way.term):
                yield way

    def _way(self, term: Term, folds: tuple[Fold, ...], most: int | None = None) -> _Way | None:
        """The term with these put back, unless that gives more monomials than `most`."""
        matrices = tuple(fold for fold in folds if not fold.held.is_scalar)
        if matrices not in self._factorings:
            skeleton = self.skeleton()
            for fold in matrices:
                folding.adopt(skeleton, fold)
            self._factorings[matrices] = Factoring(skeleton, self._cost)
        factoring = self._factorings[matrices]
        parts = folding.folded(factoring.skeleton, term, [fold for fold in folds if fold.held.is_scalar])
        if most is not None and size(parts) > most:
            return None
        return _Way(factoring.written(parts, term.shape), folds, size(parts))

    def _folds(self, term: Term, polished: Term) -> Iterator[Fold]:
        """Those that have the atoms of the term, and no symbol that it lacks unless they are wanted."""
        own, symbols = list(dict.fromkeys(atoms(term))), _symbols(term)
        known = set(map(standard, (*own, *atoms(polished))))
        for root in calls(own, "sqrt") if any(isinstance(part, n.Div) for part in walk(term)) else ():
            if isinstance(inner := self._with_polished_atoms(root), n.Apply) and isinstance(root.arg, n.Symbol):
                yield Fold(inner, root.arg, power=2)
        for proposal in dict.fromkeys((*self._wanted, *self._search.reader.definitions, *self._written)):
            wanted = proposal in self._wanted
            for held in proposals.instances(proposal, term):
                fits = _symbols(held) & symbols if wanted else _symbols(held) <= symbols
                if not fits or (isinstance(held, n.Add) and length(held) > length(term)):
                    continue
                for each, meaning in self._equations(held, wanted):
                    if all(standard(x) in known or self._inner.get(x) in known for x in _fixed(meaning, wanted)):
                        each = self._with_polished_atoms(each) if not names_in(each) or not wanted else each
                        yield Fold(each, self._with_polished_atoms(meaning))

    def _equations(self, held: Term, wanted: bool) -> Iterator[tuple[Term, Term]]:
        """A wanted name is also looked for as it was defined, and a scalar one under a root or a logarithm."""
        if (meaning := self._meaning(held)) is not None:
            yield held, meaning
        if wanted and isinstance(held, Defined) and is_closed(held):
            yield from [(held, held.body)] if held.body != meaning else ()
            found = Product.of(held.body)
            if held.is_scalar and found.number == 1 and len(found.powers) > 1:
                yield sqrt(held), Product(Fraction(1), [(sqrt(x), k) for x, k in found.powers]).term()
                yield log(held), total([k * log(x) for x, k in found.powers])

    def _meaning(self, held: Term) -> Term | None:
        """As the prover would read it back, unless that leaves nothing to put back."""
        if held not in self._meanings:
            self._meanings[held], search = None, self._search
            with search.algebra.budget.at_most(_ONE_TRY), search.trying(SOLVER), suppress(*DEAD_END):
                meaning = search.reader.scalar(search.value(held)) if held.is_scalar else search.tidied(held)
                meaning = with_arguments_read(search, meaning)
                is_sum = any(isinstance(part, n.Add) for part in walk(meaning))
                if meaning.free and (is_sum if isinstance(held, n.Add) else meaning != held):
                    self._meanings[held] = meaning
        return self._meanings[held]

    # Atoms

    def _with_polished_atoms(self, term: Term) -> Term:
        if isinstance(term, _FINISHED) or (isinstance(term, Value) and term.function.kind != "function"):
            return term
        if term not in self._inner:
            self._inner[term] = term
            with suppress(*DEAD_END):
                is_square = isinstance(term, n.Pow) and term not in atoms(term) and term.base not in atoms(term)
                if is_square and isinstance(term, n.Pow) and isinstance(term.base, n.Apply):
                    self._inner[term] = _mapped(term.base, self._with_polished_atoms) ** term.exponent
                elif is_atom(term):
                    self._inner[term] = self._atom(term)
                else:
                    self._inner[term] = _mapped(term, self._with_polished_atoms)
        return self._inner[term]

    def _atom(self, atom: Term) -> Term:
        if isinstance(atom, Range):
            body = self.polished(atom.body)
            outside, inside = products.split(body, atom.variable) if atom.kind == "sum" else (n.as_term(1), body)
            return times(outside, [replace(atom, body=inside)])
        match atom := _mapped(atom, self.polished):
            case n.Apply("inv", n.Mul(scale, matrix)) if scale.is_scalar and not matrix.is_scalar:
                return 1 / scale * n.Apply("inv", matrix)
            case n.Sum(body) | n.Entries(body) if body.is_scalar:
                outside, inside = products.split(self.merged(body), *atom.bound)
                atom = type(atom)(inside, *atom.fields[1:])
                whole = self.skeleton(lambda part: part == atom).tidied(atom)
                is_split = isinstance(atom, n.Entries) and bool(calls(list(walk(whole)), "diag", "diagonal"))
                return times(outside, [atom if is_split else min((atom, whole), key=self._cost)])
        return atom

    # Last touches

    def merged(self, term: Term) -> Term:
        """With the roots, the exponentials and the logarithms of each scalar brought together."""
        if isinstance(term, _FINISHED):
            return term
        if term not in self._merged:
            self._merged[term] = term
            with suppress(*DEAD_END):
                self._merged[term] = _each_scalar(term, self.merged, lambda x: products.merged(x, self._simplified))
        return self._merged[term]

    def _simplified(self, scalar: Term) -> Term:
        with suppress(Exhausted):
            return self.merged(self.polished(self.skeleton().tidied(scalar)))
        return scalar

    def oriented(self, term: Term) -> Term:
        if isinstance(term, _FINISHED):
            return term
        return _each_scalar(
            term, self.oriented, lambda x: x if isinstance(x, n.Add) else products.oriented(x, self._liking)
        )

    def _liking(self, difference: Term) -> int:
        if difference not in self._likings:
            self._likings[difference] = 0
            with self._search.algebra.budget.at_most(_ONE_TRY), suppress(*DEAD_END):
                self._likings[difference] = 2 * self._sign(difference) or self._custom(difference)
        return self._likings[difference]

    def _sign(self, difference: Term) -> int:
        search = self._search
        bounds = (fact for fact in search.theory.assumed if isinstance(fact, n.Compare) and fact.op[0] in "<>")
        if not any(len(_symbols(fact) & _symbols(difference)) for fact in bounds):
            return 0
        return next((sign for sign in (1, -1) if search.shows(sign * difference >= 0, SOLVER)), 0)

    def _custom(self, difference: Term) -> int:
        """As the problem has it, or else 1 - a but n - 1."""
        for written in self._written:
            if isinstance(written, n.Add) and written.is_scalar and _symbols(written) == _symbols(difference):
                ratio = self._search.ratio(difference, written)
                if ratio is not None and ratio.constant:
                    return 1 if ratio.constant > 0 else -1
        counts = all("integer" in x.flags for x in difference.free if isinstance(x, n.Symbol))
        return 0 if counts else (n.as_term(1) in difference.children) - (n.as_term(-1) in difference.children)

    # Collecting

    def collected(self, term: Term, scalar: Term) -> Term:
        """In rising powers of the scalar. A divisor that is no power of it is collected too."""
        skeleton = self.skeleton()
        known = None if isinstance(scalar, Defined) else self._meaning(scalar)
        meaning = scalar if known is None else self._with_polished_atoms(known)
        if len((value := skeleton.value(meaning)).generators) == 1 and len(value) == len(value.denominator) == 1:
            parts = folding.folded(skeleton, term, ())
        else:
            parts = folding.folded(skeleton, term, [Fold(scalar, meaning)])
            value = flatten(skeleton.algebra, skeleton.held(scalar))
        (g,) = value.generators
        divisors = [(f, k) for c, _ in parts for f, k in c.bottom.items() if g in Scalar.polynomial(f).generators]
        below = Scalar.number(1)
        for factor, k in dict(sorted(divisors, key=lambda pair: pair[1])).items():
            below *= Scalar.polynomial(factor) ** k
        lowest = next(iter(powers_of(below, g))) if len(below) == 1 else 0
        above = self._in_powers(skeleton, [(c * below, word) for c, word in parts], g, lowest, term.shape)
        return above if len(below) == 1 else above / self._in_powers(skeleton, [(below, ())], g, 0, n.SCALAR)

    def _in_powers(self, skeleton: Skeleton, parts: list[Summand], g: int, lowest: int, shape: n.Shape) -> Term:
        by_power: dict[int, list[Summand]] = {}
        for coefficient, word in parts:
            for k, part in powers_of(coefficient, g).items():
                by_power.setdefault(k - lowest, []).append((part, word))
        terms = []
        for k in sorted(by_power, key=lambda k: (abs(k), -k)):
            rest = self.polished(Factoring(skeleton, self._cost).written(by_power[k], shape))
            terms.append(_scaled(rest, skeleton.reader.generator(g), k) if k else rest)
        flat = [x for term in terms for x in (term.terms if isinstance(term, n.Add) else (term,))]
        return n.Add(tuple(flat)) if flat[1:] else joined(flat, shape)


def _scaled(term: Term, base: Term, exponent: int) -> Term:
    """term * base**exponent, with its sign and its number in front."""
    if isinstance(term, n.Neg) or (isinstance(term, n.Add) and all(isinstance(x, n.Neg) for x in term.terms)):
        return n.Neg(_scaled(negated(term), base, exponent))
    scale, rest = (term.left, [term.right]) if isinstance(term, n.Mul) else (n.as_term(1), [term])
    found = Product.of(term if term.is_scalar else scale)
    return times(Product(found.number, [(base, Fraction(exponent)), *found.powers]).term(), rest[term.is_scalar :])


def _fixed(meaning: Term, wanted: bool) -> list[Term]:
    """The atoms that a term must share with a meaning. Solving for a wanted name may bring in other names."""
    return [atom for atom in atoms(meaning) if not (wanted and isinstance(atom, Defined))]


def _mapped(term: Term, change: Callable[[Term], Term]) -> Term:
    return map_children(term, lambda part: change(part) if isinstance(part, Term) else part)


def _each_scalar(term: Term, inside: Callable[[Term], Term], change: Callable[[Term], Term]) -> Term:
    """Change the parts of a term, and then a scalar as a whole. The links of one product are not parts of their own."""

    def factors(part: Term) -> Term:
        is_link = isinstance(part, n.Mul | n.Div | n.Neg) or (isinstance(part, n.Pow) and not is_atom(part))
        if is_link or calls([part], "exp", "sqrt"):
            return _mapped(part, factors if is_link else inside)
        return inside(part)

    if not term.is_scalar:
        term = _mapped(term, inside)
        if isinstance(term, n.Mul) and isinstance(term.left, n.Neg):
            return times(term.left, [term.right])
    elif isinstance(term, n.Mul | n.Div | n.Neg) or (isinstance(term, n.Pow) and not is_atom(term)):
        term = change(factors(term))
    else:
        term = change(_mapped(term, inside))
    if isinstance(term, n.Neg) and isinstance(term.arg, n.Neg):
        return term.arg.arg
    return term
