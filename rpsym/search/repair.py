"""What is wrong with a false step: the difference of its sides, and small edits that might make it true."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from rpsym.kernel.budget import Budget, Exhausted
from rpsym.kernel.normal.scalars import ONE, Scalar
from rpsym.search.closed_form import adopt_names, is_closed, shortest
from rpsym.search.notation.polynomials import length, signed_sum, times
from rpsym.search.notation.words import total
from rpsym.search.prove import Lemma, begin, settle_existence
from rpsym.search.state import DEAD_END, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, diag, psd
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.traversal import walk

_LONGEST_FACTOR = 9
_LONGEST_TERM = 16
_LONGEST_DIFFERENCE = 250


class Edit(NamedTuple):
    description: str
    relation: Relation
    hypothesis: Relation | None = None


class Diagnosis(NamedTuple):
    difference: Term | None = None
    edits: tuple[Edit, ...] = ()
    replacements: tuple[Edit, ...] = ()  # of a whole side, as a last resort


def diagnose(claim: Relation, hypotheses: Sequence[Relation], lemmas: Sequence[Lemma], budget: Budget) -> Diagnosis:
    if isinstance(claim, Compare):
        with suppress(Exhausted, RecursionError, *DEAD_END):
            proof, search = begin(claim, hypotheses, (), budget)
            with search.trying(SOLVER):
                for lemma in lemmas:
                    proof.use(*lemma)
                settle_existence(proof, search)
                search.reader.polished = True
                adopt_names(search, [part for part in walk(claim) if isinstance(part, n.Defined)])
                if search.theory.difference(claim):
                    difference = shortest(search, claim.lhs - claim.rhs)
                    edits = (
                        (*_rescalings(search, claim), *_additions(claim, difference)),
                        tuple(_replacements(search, claim)),
                    )
                    return Diagnosis(difference if length(difference) <= _LONGEST_DIFFERENCE else None, *edits)
    return Diagnosis()


def _rescalings(search: Search, claim: Compare) -> Iterator[Edit]:
    """A side, or one of its summands, may be off by a factor."""
    for side, sign in ((claim.rhs, 1), (claim.lhs, -1)) if claim.op == "=" else ():
        parts = side.terms if isinstance(side, n.Add) else ()
        where = "the right side" if sign > 0 else "the left side"
        for k, part in [*enumerate(parts), (-1, side)]:
            ratio = _ratio(search, sign * (claim.lhs - claim.rhs), part)
            if ratio is None or length(factor := search.reader.scalar(ratio + ONE)) > _LONGEST_FACTOR:
                continue
            plain, negated = (part.arg, True) if isinstance(part, n.Neg) else (part, False)
            scaled = times(search.reader.scalar(-(ratio + ONE)) if negated else factor, [plain])
            scaled = min((scaled, shortest(search, scaled)), key=length) if is_closed(scaled) else scaled
            what = where if k < 0 else f"{plain} on {where}"
            if not ratio + ONE:
                description, changed = (
                    f"drop {what}",
                    total([*parts[:k], *parts[k + 1 :]] if k >= 0 else [], side.shape),
                )
            else:
                description = (
                    f"flip the sign of {what}" if (ratio + ONE).constant == -1 else f"multiply {what} by {factor}"
                )
                changed = scaled if k < 0 else n.Add((*parts[:k], scaled, *parts[k + 1 :]))
            yield Edit(description, replace(claim, rhs=changed) if sign > 0 else replace(claim, lhs=changed))


def _ratio(search: Search, a: Term, b: Term) -> Scalar | None:
    """c, if a = c b and c is made of dimensions and scalar symbols."""
    ratio = search.ratio(a, b)
    return ratio if ratio is not None and all(map(search.reader.is_parameter, ratio.generators)) else None


def _additions(claim: Compare, difference: Term) -> Iterator[Edit]:
    if claim.op == "=" and not isinstance(difference, n.Add) and length(difference) <= _LONGEST_TERM:
        start = claim.rhs.terms if isinstance(claim.rhs, n.Add) else (claim.rhs,)
        verb = f"subtract {difference.arg} from" if isinstance(difference, n.Neg) else f"add {difference} to"
        yield Edit(f"{verb} the right side", replace(claim, rhs=signed_sum([*start, difference])))


def _replacements(search: Search, claim: Compare) -> Iterator[Edit]:
    if claim.op == "=" and not is_closed(claim.lhs) and is_closed(value := shortest(search, claim.lhs)):
        yield Edit("replace the right side by the closed form of the left", replace(claim, rhs=value))


def missing_hypotheses(claim: Relation) -> Iterator[Edit]:
    """Weak ones first."""
    symbols = [x for x in claim.free if isinstance(x, Symbol) and not x.law and "dimension" not in x.flags]
    square = [x for x in symbols if x.is_square and not x.is_scalar]
    for flag, chosen, hypothesis in (
        ("symmetric", square, lambda x: Eq(x, x.T)),
        ("nonnegative", [x for x in symbols if x.is_scalar], lambda x: x >= 0),
        ("psd", square, psd),
    ):
        yield from (Edit(f"assume that {x} is {flag}", claim, hypothesis(x)) for x in chosen if flag not in x.flags)
    for a, b in itertools.combinations(square, 2):
        if a.shape == b.shape:
            yield Edit(f"assume that {a} and {b} commute", claim, Eq(a @ b, b @ a))
    full = [x for x in square if "diagonal" not in x.flags]
    for x in walk(claim):
        if isinstance(x, Term) and (x in full or (isinstance(x, n.Defined) and _is_plain_square(x))):
            yield Edit(f"assume that {x} is diagonal", claim, Eq(x, diag(diag(x))))


def _is_plain_square(term: Term) -> bool:
    return term.is_square and not term.is_scalar and not term.randoms and is_closed(term)
