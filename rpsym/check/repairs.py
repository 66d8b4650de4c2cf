"""Choose the repair of a refuted step: the likeliest edit that can be proved.

Edits wait in one queue, by their cost. Each must pass the sieve, and then the prover. Those that are many, or slow to
find, enter the queue only when all cheaper ones have failed.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from functools import cached_property, partial
from itertools import count
from typing import TypeVar

from rpsym.check import corrections, recollections
from rpsym.check.changes import added, divided, multiple, opposite, scaled
from rpsym.check.corrections import Correction, corrected, fits, is_in_operator, is_whole_product
from rpsym.check.omissions import as_factor, as_summand, carried, has_like_term, omissions
from rpsym.check.other_steps import Outcomes
from rpsym.check.places import Place, places
from rpsym.check.plausibility import Plausibility
from rpsym.check.proving import attempt
from rpsym.check.slips import REVERSED
from rpsym.check.small_edits import small_corrections
from rpsym.kernel.replay import Theorem
from rpsym.numeric.evaluate.means.written import sampled_parts
from rpsym.numeric.sieve import Sieve
from rpsym.records.document import Step, Use
from rpsym.records.evidence import Counterexample, Evidence
from rpsym.records.results import Repair, StepResult
from rpsym.search.closed_form import is_closed
from rpsym.search.notation.polynomials import length
from rpsym.search.prove import WORK, Lemma
from rpsym.search.repair import Diagnosis, missing_hypotheses
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import Function
from rpsym.terms.likeness import likeness, summands
from rpsym.terms.nodes import Compare, Relation, Term
from rpsym.terms.traversal import walk
from rpsym.terms.vocabulary import has_unknowns

T = TypeVar("T")
Trials = Callable[[Step, Relation], Evidence]
# A cost, with an edit, a repair that is still to be proved, or a way to make more of both.
_Entry = tuple[float, "Correction | Repair | Callable[[], Iterable[_Entry]]"]

_RECALL = "replace {old}{side} by {new}, as it is written elsewhere"
_WORK = 25_000
_LONGEST_DIFFERENCE = 250
_LONGEST_EDITED = 400
# The work of the sieve, for edits inside a mean, a gradient or a minimum and for the others.
_SIFTING = {True: 400_000, False: 400_000}
_ONE_EDIT = 200
_ENOUGH_POINTS = 3
_MOST_RESCALED = 12
_MOST_EXCHANGED = 5
_MOST_EARLIER = 30
_LEEWAY = 1.25
_MOST = {"trials": 6, "proofs": 4, "proofs with lemmas": 1, "untested": 2}
# Costs, on the scale of `corrections`.
_REVERSAL = 0.9
_OMISSION = 1.4
_SOLVED = 1.7
_WRONG_TERM = 2.4
_ASSUMPTION = (2.1, 2.8, 3.8)
_CLOSED_FORM = 4.5
_TRUSTED = 1.3  # the most for a recalled term that the sieve cannot evaluate
# What is added for a bound that is as loose as can be, and for a recalled term that no point has tested.
_LOOSE = 1.5
_UNTESTED = 0.3


class Adviser:
    """`trials` tries a relation lightly under the hypotheses of a step."""

    def __init__(self, outcomes: Outcomes, trials: Trials, seed: int) -> None:
        self._search = partial(_Search, outcomes=outcomes, trials=trials, seed=seed)

    def difference(self, step: Step, relation: Relation) -> Term | None:
        return self._search(step, relation).difference

    def advised(self, refuted: StepResult, relation: Relation) -> StepResult:
        """The result with the difference of its sides, and with a repair if one is found."""
        search = self._search(refuted.step, relation)
        repair = None
        # Edits make stranger formulas than people write, and trouble with one of them must not cost the verdict.
        with suppress(Exception):
            repair = search.repair(refuted.counterexample)
        return replace(refuted, difference=search.difference, repairs=(repair,) if repair else ())


class _Search:
    def __init__(self, step: Step, relation: Relation, outcomes: Outcomes, trials: Trials, seed: int) -> None:
        self._step = step
        self._relation = relation
        self._outcomes = outcomes
        self._trials = trials
        self._seed = seed
        self._is_equation = isinstance(relation, Compare) and relation.op == "="
        self._known = corrections.symbols(relation, step.hypotheses)
        self._left = Counter(_MOST)
        self._sifted = Counter[bool]()
        self._seen: set[tuple[str, Relation | None]] = set()
        self._trusted: set[Relation] = set()

    @cached_property
    def sieve(self) -> Sieve:
        sides = [x for x in self._relation.children if isinstance(x, Term) and _is_slow(x)]
        known = {x: value for x in sides if (value := self._diagnosis.closed_form(x)) is not None}
        return Sieve(self._relation, self._step.hypotheses, self._step.declared, known, self._seed)

    @cached_property
    def _lemmas(self) -> list[Lemma]:
        return self._outcomes.lemmas([hint for hint in self._step.by if isinstance(hint, Use)])

    @cached_property
    def _diagnosis(self) -> Diagnosis:
        budget = self._outcomes.budget(2 * _WORK)
        return Diagnosis(self._relation, self._step.hypotheses, self._lemmas, budget, budget.left // 2)

    @cached_property
    def _places(self) -> list[Place]:
        return list(places(self._relation))

    @cached_property
    def _names(self) -> list[Term]:
        earlier = (x for x in self._recollections.names if self._known.issuperset(x.free) and is_closed(x))
        return list(dict.fromkeys((*corrections.letters(self._relation, self._step.hypotheses), *earlier)))

    @cached_property
    def _plausibility(self) -> Plausibility:
        return Plausibility(self._step, self._relation, self._outcomes)

    @property
    def _recollections(self) -> recollections.Recollections:
        return self._plausibility.recollections

    @property
    def difference(self) -> Term | None:
        found = self._diagnosis.difference
        return found if found is not None and length(found) <= _LONGEST_DIFFERENCE else None

    def repair(self, example: Counterexample | None) -> Repair | None:
        if example:
            self.sieve.learn(example)
        order = count()
        queue = sorted((cost, next(order), entry) for cost, entry in self._first_entries())
        # Work is counted. The clock only keeps a repair from costing a step its verdict.
        clock = self._outcomes.budget(WORK)
        while queue and self._left["trials"] and self._left["proofs"] and clock.seconds_left > 0:
            entry = heapq.heappop(queue)[-1]
            if isinstance(entry, Repair):
                if proved := self._proved(entry):
                    return proved
                continue
            with suppress(InputError):
                for cost, each in self._sift(entry) if isinstance(entry, Correction) else entry():
                    heapq.heappush(queue, (cost, next(order), each))
        # Edits that only the sieve liked may have used up the tries, and the closed form needs no luck.
        last = self._closed_form() if queue and clock.seconds_left > 0 else ()
        return next(filter(None, (self._proved(each) for _, each in last if isinstance(each, Repair))), None)

    # Where edits come from

    def _first_entries(self) -> Iterator[_Entry]:
        relation = self._relation
        if length(relation) <= _LONGEST_EDITED:
            yield from ((each.cost, each) for each in small_corrections(relation, self._names, self._known))
            yield from ((recollections.LEAST, self._recalled), (_OMISSION, self._omissions))
            if self._is_equation:
                yield _SOLVED, self._solved
                yield from ((each.cost, each) for each in carried(relation))
        yield from ((_REVERSAL, self._turned), (_CLOSED_FORM, self._closed_form))
        for description, hypothesis, strength in missing_hypotheses(relation):
            yield _ASSUMPTION[strength], Repair(description, relation, hypothesis)

    def _turned(self) -> Iterator[_Entry]:
        match relation := self._relation:
            case Compare("loewner", lhs, rhs):
                ways = {"reverse the inequality": Compare("loewner", rhs, lhs)}
            case Compare(op) if op in REVERSED:
                ways = {"allow equality": replace(relation, op=f"{op}=")} if op in ("<", ">") else {}
                ways["reverse the inequality"] = replace(relation, op=REVERSED[op])
            case _:
                return
        for description, turned in ways.items():
            if survival := self.sieve.survival(turned):
                yield _REVERSAL + _LOOSE * survival.looseness, Repair(description, turned)

    def _recalled(self) -> Iterator[_Entry]:
        """Of the edits with one effect, the longest match says how likely it is, and the smallest says what it is."""
        costs: dict[str, float] = {}
        edits: dict[str, Correction] = {}
        for place in (place for place in self._places if not corrections.is_label(place)):
            for cost, term in self._recollections.near(place):
                is_whole = is_whole_product(place) or isinstance(place.parent, n.Neg)
                # Many terms can mend a bound.
                cost += 0.2 * (not is_whole) + 0.4 * (not self._is_equation and place.side == "right")
                edit = Correction(cost, place, term, _RECALL)
                with suppress(InputError):
                    if fits(term, place, self._recallable):
                        key = likeness(edit.relation)
                        costs[key], edits[key] = min(cost, costs.get(key, cost)), edit
        return ((costs[key], replace(edit, cost=costs[key])) for key, edit in edits.items())

    @cached_property
    def _recallable(self) -> frozenset[n.Declared]:
        """A term that was dropped may have taken the step's only mention of a sequence with it."""
        return self._known.union(x for each in self._step.hypotheses for x in each.free if isinstance(x, Function))

    def _omissions(self) -> Iterator[_Entry]:
        letters = self._known.union(x for part in walk(self._relation) for x in part.bound)
        earlier = [x for x in self._recollections.summands if letters.issuperset(x.free)][:_MOST_EARLIER]
        for cost, term in omissions(self._relation, self._step.hypotheses, self._names, earlier):
            yield (
                _OMISSION + cost + corrections.PER_SIGN * length(term),
                partial(self._supplied, _OMISSION + cost, term),
            )

    def _supplied(self, cost: float, term: Term) -> Iterator[_Entry]:
        """The term as a further summand or factor, wherever it can stand."""
        for place in (place for place in self._places if self._may_sift(place) and fits(term, place, self._known)):
            yield from ((edit.cost, edit) for edit in as_factor(cost, place, term))
            if edit := as_summand(cost, place, term):
                yield edit.cost, partial(self._weighted, edit, term)

    def _weighted(self, edit: Correction, term: Term) -> Iterator[_Entry]:
        """A summand with either sign, and in an equation with the number that closes the gap."""
        weights = [Fraction(1), Fraction(-1)]
        if self._is_equation and corrections.is_linear(edit.place):
            weight = self._sifting(edit.place, lambda: self.sieve.weight(edit.relation))
            weights = [weight] if weight else []
        for weight in weights:
            cost = edit.cost + 0.2 * (abs(weight) != 1)
            yield cost, Correction(cost, edit.place, *added(edit.place.term, multiple(weight, term)))

    def _solved(self) -> Iterator[_Entry]:
        """What the normal form says that a side lacks, or that a coefficient should have been."""
        if (gap := self._diagnosis.difference) is not None:
            for place in (sides := [place for place in self._places if place.parent is self._relation]):
                more = gap if place.role == "rhs" else opposite(gap)
                cost = _SOLVED + 0.6 * any(has_like_term(x.term, more) for x in sides)
                # People leave out a term or two. If more is missing, the whole side is wrong.
                cost += len(summands(more)[2:]) + length(more) / 20
                yield from self._offered(corrected(cost, place, *added(place.term, more)))
            terms = [x for x in self._places if x.side == "right" and _is_summand_of_side(x)]
            if any(isinstance(x, n.Add) for x in walk(gap)):
                yield from ((_WRONG_TERM, partial(self._exchanged, x, gap)) for x in terms[:_MOST_EXCHANGED])
        wholes = (x for x in self._places if is_whole_product(x) or isinstance(x.term, n.Add | n.Number))
        wholes = (x for x in wholes if not corrections.is_label(x))
        for place in sorted(wholes, key=lambda x: (is_in_operator(x), len(list(x.outward()))))[:_MOST_RESCALED]:
            yield corrected(_SOLVED + 0.4, place, place.term).cost, partial(self._rescaled, place)

    def _exchanged(self, place: Place, gap: Term) -> Iterator[_Entry]:
        """One summand is wrong, if the gap has its opposite and one other term."""
        value = self._diagnosis.closed_form(place.term + gap) if is_closed(place.term) else None
        if value is not None and not summands(value)[1:] and length(value) < length(gap):
            yield from self._offered(Correction(_WRONG_TERM + length(value) / 20, place, value))

    def _rescaled(self, place: Place) -> Iterator[_Entry]:
        term = place.term
        divides = sum(each.role == "denominator" for each in place.outward()) % 2 == 1
        if found := self._diagnosis.rescaling(term, place.put(term / 2 if divides else 2 * term), divides):
            if found.factor is not None:
                divisor = found.factor.denominator if isinstance(found.factor, n.Div) else None
                if divisor is None or divided(place, divisor):
                    yield from self._offered(corrected(_SOLVED, place, *scaled(term, found.factor)))
            for at, factor in found.shares:
                part = Place(term.terms[at], term, "terms", at, place)
                yield from self._offered(corrected(_SOLVED, part, *scaled(part.term, factor)))
            if not isinstance(place.parent, n.Add):
                cost = _SOLVED + 0.6 * has_like_term(term, found.more)
                yield from self._offered(corrected(cost, place, *added(term, found.more)))
            if found.value is not None and is_closed(term) and place.role != "lhs":
                cost = _SOLVED + min(length(term), length(found.value)) / 5
                yield from self._offered(corrected(cost, place, found.value))

    def _closed_form(self) -> Iterator[_Entry]:
        if isinstance(claim := self._relation, Compare) and self._is_equation:
            is_mirrored = is_closed(claim.lhs) and not is_closed(claim.rhs)
            if (value := self._diagnosis.closed_form(claim.rhs if is_mirrored else claim.lhs)) is not None:
                sides = ("left", "right") if is_mirrored else ("right", "left")
                repaired = replace(claim, lhs=value) if is_mirrored else replace(claim, rhs=value)
                yield from [] if is_mirrored else self._completed(claim, value)
                yield _CLOSED_FORM, Repair("replace the {} side by the closed form of the {}".format(*sides), repaired)

    def _completed(self, claim: Compare, value: Term) -> Iterator[_Entry]:
        """One more term says more than a new side, however long it is, unless it undoes some of what is there."""
        gap = self._diagnosis.difference
        if gap is not None and not summands(gap)[1:] and length(claim.rhs) + length(gap) <= _LEEWAY * length(value):
            side = Place(claim.rhs, claim, "rhs")
            yield from self._offered(Correction(_CLOSED_FORM - 0.1, side, *added(claim.rhs, gap)))

    # How they are tested

    def _may_sift(self, place: Place) -> bool:
        return self._sifted[is_in_operator(place)] < _SIFTING[is_in_operator(place)]

    def _sifting(self, place: Place, question: Callable[[], T]) -> T | None:
        """The answer of the sieve about an edit at this place, if there is work left for it."""
        if not self._may_sift(place):
            return None
        before, answer = self.sieve.spent, question()
        self._sifted[is_in_operator(place)] += int(self.sieve.spent - before) + _ONE_EDIT
        return answer

    def _sift(self, edit: Correction) -> Iterator[_Entry]:
        is_recalled = edit.action == _RECALL
        trusts = edit.cost <= _TRUSTED if is_recalled else self._plausibility.evens_out(edit)
        if survival := self._sifting(edit.place, lambda: self.sieve.survival(edit.relation, trusts)):
            # That a bound is loose says less against it than the author's own words say for it.
            cost = edit.cost + _LOOSE * survival.looseness / (1 + 3 * is_recalled)
            if trusts and self.sieve.survival(edit.relation) is None:
                self._trusted.add(edit.relation)
                cost += _UNTESTED * is_recalled
            yield from self._offered(replace(edit, cost=cost))

    def _offered(self, edit: Correction) -> Iterator[_Entry]:
        known = self._recallable if edit.action == _RECALL else self._known
        is_allowed = edit.new is None or (fits(edit.new, edit.place, known) and not self._annihilates(edit, edit.new))
        if is_allowed and (surcharge := self._plausibility.surcharge(edit)) is not None:
            yield edit.cost + surcharge, Repair(edit.described(), edit.relation)

    def _annihilates(self, edit: Correction, new: Term) -> bool:
        """Definitions and hypotheses may hide that a new sum is 0."""
        is_new_sum = isinstance(new, n.Add) and is_closed(new) and not self._recollections.familiarity(new)
        if edit.annihilates or not is_new_sum or edit.place.parent is self._relation:
            return edit.annihilates
        survival = self.sieve.survival(Compare("=", new, n.as_term(0, new.shape)))
        return survival is not None and survival.points >= _ENOUGH_POINTS

    def _proved(self, repair: Repair) -> Repair | None:
        relation, hypothesis = repair.relation, repair.hypothesis
        if hypothesis == relation or _is_empty(relation) or (key := (likeness(relation), hypothesis)) in self._seen:
            return None
        self._seen.add(key)
        if is_untested := relation in self._trusted:
            self._left["untested"] -= 1
        on_trust = is_untested and self._left["untested"] >= 0
        survival = self.sieve.survival(relation, on_trust) if hypothesis is None else None
        if not (survival or (hypothesis is not None and self.sieve.may_mend(hypothesis))):
            return None
        hypotheses = (*self._step.hypotheses, *([] if hypothesis is None else [hypothesis]))
        edited = replace(self._step, relation=relation, hypotheses=hypotheses, kind="claim")
        # Like any proof, that of a repair counts only if the statement has been seen to hold.
        is_tried = self._is_equation and survival is not None and survival.points >= _ENOUGH_POINTS
        theorem = self._theorem(edited, relation) if is_tried or self._passes_trials(edited, relation) else None
        if theorem is None or theorem.statement.sources:
            return None
        caveat = ", where its terms exist" if theorem.statement.conditions else ""
        return replace(repair, description=repair.description + caveat)

    def _passes_trials(self, edited: Step, relation: Relation) -> bool:
        self._left["trials"] -= 1
        evidence = self._trials(edited, relation)
        if evidence.counterexample and edited.hypotheses == self._step.hypotheses:
            self.sieve.learn(evidence.counterexample)
        return bool(evidence.valid) and not (evidence.counterexample or evidence.suspect)

    def _theorem(self, edited: Step, relation: Relation) -> Theorem | None:
        self._left["proofs"] -= 1
        hints = [hint for hint in edited.by if not isinstance(hint, Use)]
        # Proofs about functions and sequences are long, so there is time for one search only.
        is_long = any(map(has_unknowns, edited.formulas))
        budget = self._outcomes.budget(WORK if is_long else 2 * _WORK)
        theorem = attempt(relation, edited.hypotheses, budget, self._lemmas, hints).theorem
        # No one waits for the repair of a step that is meant to be false.
        if theorem is None and self._left["proofs with lemmas"] and not is_long and self._step.kind != "refute":
            self._left["proofs with lemmas"] -= 1
            return self._outcomes.outcome(edited).attempt.theorem
        return theorem


def _is_summand_of_side(place: Place) -> bool:
    *sums, _ = place.outward()
    return bool(sums) and not isinstance(place.term, n.Add) and all(isinstance(x.parent, n.Add) for x in sums)


def _is_slow(side: Term) -> bool:
    return bool(list(sampled_parts(side))) or any(isinstance(part, n.Minimum) for part in walk(side))


def _is_empty(relation: Relation) -> bool:
    """Whether an edit has left nothing to say, as in x = x or 1 = 2 / 2."""
    return not relation.free or (isinstance(relation, Compare) and str(relation.lhs) == str(relation.rhs))
