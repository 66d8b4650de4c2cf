"""Put an expression back that the normal form has multiplied out.

A fold is an equation, such as r = y - X w, kappa = L / mu or sigmoid(z) = exp(z) / (exp(z) + 1). It is solved for one
part of its right side, the pivot, which is then replaced everywhere. What cancels shows whether that was worth it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from rpsym.kernel.budget import Unsupported
from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.kernel.normal.forms import Form, Rewrite
from rpsym.kernel.normal.pointwise import flatten
from rpsym.kernel.normal.scalars import ZERO, Scalar
from rpsym.search.closed_form.skeleton import Skeleton
from rpsym.search.notation.polynomials import collected, powers_of
from rpsym.search.notation.words import Factors, product, total, transposed
from rpsym.search.state import calls
from rpsym.terms.nodes import Term

MOST_PIVOTS = 4
Summand = tuple[Scalar, Factors]


class Fold(NamedTuple):
    """held ** power = meaning. `pivot` says which of the ways to solve it is meant."""

    held: Term
    meaning: Term
    power: int = 1
    pivot: int = 0


class NoPivot(Unsupported):
    """The equation cannot be solved in that many ways."""


def folded(skeleton: Skeleton, term: Term, scalars: Sequence[Fold]) -> list[Summand]:
    """The term as a sum of multiples of words, with some scalars put back. A scalar has one empty word."""
    if term.is_scalar:
        parts: list[Summand] = [(skeleton.value(term), ())]
    else:
        monomials = skeleton.reader.monomials(skeleton.form(term), term.shape)
        parts = [(m.coefficient * skeleton.value(product(m.entries)), m.factors) for m in monomials]
    meanings = [skeleton.value(fold.meaning) for fold in scalars]
    for k, fold in enumerate(scalars):
        held = flatten(skeleton.algebra, skeleton.held(fold.held)) ** fold.power
        present = {g for value, _ in parts for g in value.generators}
        solution = next(islice(_solutions(meanings[k], held, present), fold.pivot, None), None)
        if solution is None:
            raise NoPivot
        parts = [(_substituted(value, *solution), word) for value, word in parts]
        meanings[k + 1 :] = [_substituted(value, *solution) for value in meanings[k + 1 :]]
    return parts


def adopt(skeleton: Skeleton, fold: Fold) -> None:
    """Put a vector or a matrix back in every form from now on."""
    algebra, meaning = skeleton.algebra, skeleton.form(fold.meaning)
    equation = algebra.add([meaning, -skeleton.held(fold.held)])
    pivots = [
        each for each in sorted(meaning.terms, key=lambda d: (len(d.edges), d)) if _is_pivot(skeleton, each, meaning)
    ]
    if fold.pivot >= len(pivots) or (pattern := pivots[fold.pivot]) not in equation.terms:
        raise NoPivot
    scale = -equation.terms[pattern].inverse()
    rest = {diagram: scalar * scale for diagram, scalar in equation.terms.items() if diagram != pattern}
    algebra.rewrites.append(Rewrite(pattern, Form(equation.ports, rest)))
    skeleton.forget(-1)


def _is_pivot(skeleton: Skeleton, pattern: Diagram, meaning: Form) -> bool:
    """Replacing x by u + S x would never end."""
    letters = Counter(letter for letter, _ in pattern.edges)
    others = (each for each in skeleton.algebra.diagrams_in(meaning) if each != pattern)
    placed = bool(pattern.edges) and set(pattern.ports) <= set(diagrams.vertices_of(pattern.edges))
    return placed and not any(letters <= Counter(letter for letter, _ in each.edges) for each in others)


def _solutions(meaning: Scalar, held: Scalar, among: set[int]) -> Iterator[tuple[int, int, Scalar]]:
    """Each g, k and value of g^k, for which the meaning is (a g^k + b) / (c g^k + d)."""
    for g in sorted(among.intersection(meaning.generators), reverse=True):
        top, bottom = powers_of(meaning.numerator, g), powers_of(meaning.denominator, g)
        step = max(*top, *bottom)
        if {*top, *bottom} <= {0, step} and g not in held.generators:
            (b, a), (d, c) = ([part.get(k, ZERO) for k in (0, step)] for part in (top, bottom))
            yield g, step, (d * held - b) * (a - c * held).inverse()


def _substituted(value: Scalar, generator: int, step: int, solved: Scalar) -> Scalar:
    def power(g: int, k: int) -> Scalar:
        return solved ** (k // step) * Scalar.generator(g) ** (k % step) if g == generator else Scalar.generator(g) ** k

    if generator not in value.generators:
        return value
    return value.numerator.compose(power) * value.denominator.compose(power).inverse()


def linear_words(skeleton: Skeleton, value: Scalar) -> tuple[list[Summand], Scalar]:
    """The inner products in which a scalar is linear, with their coefficients, and the rest of it."""
    below = value.denominator.generators
    words = {g: word for g in value.generators if g not in below and (word := skeleton.reader.word(g))}
    words = {g: word for g, word in words.items() if not word.cyclic and not skeleton.algebra.atoms[g].ports}
    # One with weights in it reads as a sum over an index.
    words = {g: word for g, word in words.items() if not calls(word.factors, "diag")}
    parts = collected(value, words.__contains__)
    found = [(part, words[key[0][0]].factors) for key, part in parts.items() if [k for _, k in key] == [1]]
    rest = (Scalar.polynomial([(key, 1)]) * part for key, part in parts.items() if [k for _, k in key] != [1])
    return found, Scalar.total(rest)


def completed_squares(skeleton: Skeleton, value: Scalar) -> Iterator[Term]:
    """For a u'Mu + 2 b u'Mv + ..., the vector u + b v / a."""
    words = linear_words(skeleton, value)[0]
    for own, square in words:
        if square == transposed(square):
            start, parts = square[:-1], []
            for coefficient, word in words:
                ways = [way for way in (word, transposed(word)) if way[: len(start)] == start and way[len(start) :]]
                if ways and word != square:
                    share = coefficient * own.inverse() * Scalar.number(2).inverse()
                    parts.append(skeleton.reader.scalar(share) * product(ways[0][len(start) :]))
            if parts:
                yield skeleton.tidied(total([square[-1], *parts]))
