"""Prove and try each step. Verdicts are assigned here, and for the links of a paper in `links.verdicts`."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Literal

from rpsym.document import Document, Step, Use
from rpsym.evidence import Counterexample, Evidence
from rpsym.kernel.meaning import size_constraints
from rpsym.kernel.proof import Theorem
from rpsym.lemmas import Library
from rpsym.mutate import slips
from rpsym.numeric.trial import FALSEHOOD, run_trials
from rpsym.results import DerivationResult, Repair, StepResult, Verdict
from rpsym.search.closed_form import is_closed, worked_lines
from rpsym.search.polynomials import length
from rpsym.search.prove import Attempt, Lemma, attempt
from rpsym.search.repair import Edit, diagnose, missing_hypotheses
from rpsym.terms.build import Eq
from rpsym.terms.declare import restricting
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.traversal import walk

MIN_VALID_TRIALS = 8
_SECOND_OPINION = 4_000  # work spent on trying to prove what the trials have refuted
_ADVICE = 25_000
_MOST_EDITS_TRIED = 30
_MOST_EDITS_PROVED = 4
_SMALL_EDIT = 4  # signs added
_CONFLICT = "internal error: the proof and the numeric trials disagree, so rpsym has a bug. Please report this step."
_UNMET = "it has a proof, but no instance was found that meets its hypotheses, so they may contradict each other"
_UNDERIVED = {False: "no closed form was found", True: "no simpler form was found, so the step says nothing"}
_UNASSUMED = "it fails in general, but the paper also states {}. To use that, add it with `% rpsym assume`."


class Checker:
    """`budget` multiplies the work allowed. With `advise`, a false step also gets its difference and a repair."""

    def __init__(self, seed: int = 0, budget: float = 1.0, advise: bool = True) -> None:
        self._seed = seed
        self._advise = advise
        self._library = Library(budget, self._seems_false)
        self._results: dict[Step, StepResult] = {}
        self._evidence: dict[tuple[object, ...], Evidence] = {}

    def check(self, step: Step) -> StepResult:
        if step not in self._results:
            try:
                unread = StepResult(step, "unknown", step.unread)
                self._results[step] = (
                    unread if step.relation is None or step.unread else self._judge(step, step.relation)
                )
            except Exception as error:  # One step's trouble must not cost the verdicts on the others.
                self.give_up(step, f"internal error: {type(error).__name__}: {error}. Please report this step.")
        return self._results[step]

    def give_up(self, step: Step, reason: str) -> None:
        self._results[step] = StepResult(step, "unknown", reason)
        self._library.abandon(step)

    def lemmas(self, uses: Sequence[Use]) -> list[Lemma]:
        return self._library.lemmas(uses)

    def _trials(
        self, step: Step, relation: Relation, effort: Literal["light", "full"], conditions: tuple[Relation, ...] = ()
    ) -> Evidence:
        declared = (*step.declared, *restricting((relation, *step.hypotheses, *step.declared), step.file))
        key = relation, step.hypotheses, declared, effort, conditions
        if key not in self._evidence:
            self._evidence[key] = run_trials(
                relation, step.hypotheses, declared=declared, conditions=conditions, seed=self._seed, effort=effort
            )
        return self._evidence[key]

    def _first_trials(self, step: Step, relation: Relation) -> Evidence:
        """Nothing else will test a step that is cited or meant to be false, so it gets the full search at once."""
        evidence = self._trials(step, relation, "full" if step.kind in ("cite", "refute") else "light")
        return self._trials(step, relation, "full") if _never_defined(evidence) else evidence

    def _seems_false(self, step: Step) -> bool:
        return step.relation is not None and _fails(self._first_trials(step, step.relation))

    def _judge(self, step: Step, relation: Relation) -> StepResult:
        evidence = self._first_trials(step, relation)
        if _fails(evidence):
            return self._failed(step, relation, evidence)
        if step.kind == "derive" and step.lhs == step.rhs:
            return StepResult(step, "unknown", _UNDERIVED[is_closed(relation)], evidence=evidence)
        if _never_defined(evidence):
            reason = f"it was never found defined: {evidence.undefined_at}"
            return StepResult(step, "unknown", reason, evidence=evidence, satisfiable=True)
        outcome = self._library.final_outcome(step)
        if outcome.attempt.theorem is not None:
            result = self._proved(step, outcome.attempt.theorem, evidence)
            return replace(result, uses=tuple(dict.fromkeys(use.step for use in outcome.uses)))
        evidence = self._trials(step, relation, "full")
        if _fails(evidence):
            return self._failed(step, relation, evidence)
        if found := self._through_closed_forms(step, relation):
            return self._refuted(step, relation, replace(evidence, counterexample=found))
        return self._undecided(step, relation, outcome.attempt, evidence)

    def _failed(self, step: Step, relation: Relation, evidence: Evidence) -> StepResult:
        """A suspect becomes a counterexample if closed forms confirm it, in general or at the suspect's numbers."""
        if not evidence.satisfying and self._is_contradictory(step, relation):
            return self._contradictory(step, Evidence())
        if evidence.suspect:
            pinned = replace(step, hypotheses=(*step.hypotheses, *_pins(evidence.suspect)))
            if found := self._through_closed_forms(step, relation) or self._through_closed_forms(pinned, relation):
                evidence = replace(evidence, counterexample=found, suspect=None, doubt="")
        return self._refuted(step, relation, evidence)

    def _through_closed_forms(self, step: Step, relation: Relation) -> Counterexample | None:
        """A mean or a minimum that the trials cannot pin down may be proved equal to a formula that they can."""
        if not isinstance(relation, Compare) or is_closed(relation) or relation.randoms:
            return None
        sides = [self._closed_form(step, side) for side in (relation.lhs, relation.rhs)]
        closed = Compare(relation.op, *sides)
        if not is_closed(closed):
            return None
        # The counterexample must also give values to the symbols that the closed forms have lost.
        kept = [Eq(x, x) for x in relation.free if isinstance(x, Symbol) and x not in closed.free]
        wider = replace(step, hypotheses=(*step.hypotheses, *size_constraints(relation), *kept))
        found = self._trials(wider, closed, "full").counterexample
        return found and replace(
            found, notes=(*found.notes, f"the step was evaluated as {closed}, by proved equations")
        )

    def _closed_form(self, step: Step, side: Term) -> Term:
        if is_closed(side):
            return side
        value = worked_lines(side, step.hypotheses, (), budget=self._library.budget(2 * _ADVICE))[-1]
        if not is_closed(value):
            return side
        theorem = attempt(Eq(side, value), step.hypotheses, self._library.budget(2 * _ADVICE)).theorem
        return value if theorem is not None and not theorem.conditions else side

    def _proved(self, step: Step, theorem: Theorem, evidence: Evidence) -> StepResult:
        relation, conditions = theorem.claim, theorem.conditions
        if conditions:
            evidence = self._trials(step, relation, "light", conditions)
        if not evidence.valid:
            evidence = self._trials(step, relation, "full", conditions)
        if evidence.suspect or (evidence.counterexample and theorem.sources):
            return self._failed(step, relation, evidence)
        if evidence.counterexample or (evidence.undefined_at and not conditions and not theorem.sources):
            return StepResult(step, "unknown", _CONFLICT, evidence=evidence)
        if not self._has_instance(step, relation, evidence):
            if self._is_contradictory(step, relation):
                return self._contradictory(step, evidence)
            return StepResult(step, "unknown", _UNMET, evidence=evidence)
        if conditions and not evidence.valid:
            needs = " and ".join(map(str, conditions))
            reason = f"it was never found defined: no trial met the hypotheses and also {needs}"
            return StepResult(step, "unknown", reason, evidence=evidence)
        verdict: Verdict = "conditional" if conditions else "cited" if theorem.sources else "proved"
        return StepResult(step, verdict, "", conditions, evidence, sources=theorem.sources, satisfiable=True)

    def _has_instance(self, step: Step, relation: Relation, evidence: Evidence) -> bool:
        """Whether some values are known to meet the hypotheses. An estimate of a mean or a minimum does not show it."""
        plain = tuple(filter(is_closed, step.hypotheses))
        if evidence.satisfying and plain == step.hypotheses:
            return True
        mentioned = (x for x in walk(relation) if isinstance(x, Symbol))
        found = self._trials(replace(step, declared=(*step.declared, *mentioned)), FALSEHOOD, "light")
        if not found.suspect or not found.satisfying:
            return found.counterexample is not None
        given = (*plain, *_pins(found.suspect))
        theorems = (attempt(h, given, self._library.budget(_ADVICE)).theorem for h in step.hypotheses if h not in plain)
        return all(theorem is not None and not theorem.conditions for theorem in theorems)

    def _is_contradictory(self, step: Step, relation: Relation) -> bool:
        budget = self._library.budget(_ADVICE)
        return attempt(relation, step.hypotheses, budget, doubt_hypotheses=True).contradictory

    def _contradictory(self, step: Step, evidence: Evidence) -> StepResult:
        reason = "its hypotheses and declarations contradict each other, so it says nothing"
        return StepResult(step, "unknown", reason, evidence=evidence, satisfiable=False)

    def _undecided(self, step: Step, relation: Relation, failure: Attempt, evidence: Evidence) -> StepResult:
        if not evidence.satisfying and self._is_contradictory(step, relation):
            return self._contradictory(step, evidence)
        if failure.exhausted:
            reasons = ["the search for a proof ran past its budget, which --budget raises"]
        else:
            reasons = [f"no proof was found: {failure.reason}" if failure.reason else "no proof was found"]
        clear = evidence.valid - evidence.close
        supported = clear >= max(MIN_VALID_TRIALS, evidence.close)
        if not supported:
            reasons.append(evidence.closeness or evidence.reason or f"only {evidence.valid} numeric trials were valid")
        if evidence.undefined_at and evidence.undefined_at not in reasons[-1]:
            reasons.append(evidence.undefined_at)
        difference = None
        if self._advise and not failure.exhausted:
            difference = diagnose(
                relation, step.hypotheses, self._named(step), self._library.budget(_ADVICE)
            ).difference
        return StepResult(
            step,
            "supported" if supported else "unknown",
            "; ".join(reasons),
            evidence=evidence,
            satisfiable=bool(evidence.satisfying) or None,
            difference=difference,
        )

    def _named(self, step: Step) -> list[Lemma]:
        return self.lemmas([hint for hint in step.by if isinstance(hint, Use)])

    def _refuted(self, step: Step, relation: Relation, evidence: Evidence) -> StepResult:
        stated = replace(step, hypotheses=(*step.hypotheses, *step.unassumed))
        for rival in step.rivals:
            other = self._trials(stated, rival.relation, "full")
            if other.valid and not _fails(other):
                reason = f"it fails as read, but not if {rival.meaning}."
                return StepResult(step, "unknown", reason, evidence=evidence, satisfiable=True)
        if step.unassumed:
            narrowed = self._trials(stated, relation, "full")
            if not _fails(narrowed):
                reason = _UNASSUMED.format(" and ".join(map(str, step.unassumed)))
                return StepResult(step, "unknown", reason, evidence=evidence, satisfiable=True)
            evidence = narrowed
        if not evidence.counterexample:
            reason = "a numeric trial failed, but on grounds too weak to refute it"
            return StepResult(step, "unknown", reason, evidence=evidence, suspicion=evidence.suspicion)
        if attempt(relation, step.hypotheses, self._library.budget(_SECOND_OPINION)).theorem:
            return StepResult(step, "unknown", _CONFLICT, evidence=evidence)
        result = StepResult(step, "refuted", evidence=evidence, satisfiable=True)
        if not self._advise:
            return result
        found = diagnose(relation, step.hypotheses, self._named(step), self._library.budget(_ADVICE))
        tried = slips(relation)[: _MOST_EDITS_TRIED if is_closed(relation) else _MOST_EDITS_TRIED // 3]
        small = [*found.edits, *(Edit(slip.description, slip.relation) for slip in tried)]
        # A chain goes wrong in its new line. A missing hypothesis is likelier than a slip that needs a long formula.
        small.sort(key=lambda edit: (not _keeps_left(relation, edit.relation), length(edit.relation)))
        short = [edit for edit in small if length(edit.relation) <= length(relation) + _SMALL_EDIT]
        long = [edit for edit in small if edit not in short]
        edits = [*short, *missing_hypotheses(relation), *long, *found.replacements]
        repairs = tuple(itertools.islice(self._repairs(step, edits), 1))
        return replace(result, difference=found.difference, repairs=repairs)

    def _repairs(self, step: Step, edits: Sequence[Edit]) -> Iterator[Repair]:
        """The edits that survive the trials and are then proved."""
        tried = 0
        for description, relation, hypothesis in edits:
            edited = replace(step, hypotheses=(*step.hypotheses, *([] if hypothesis is None else [hypothesis])))
            if hypothesis == relation or _is_empty(relation):
                continue
            evidence = self._trials(edited, relation, "light")
            if _fails(evidence) or not evidence.valid:
                continue
            theorem = attempt(relation, edited.hypotheses, self._library.budget(2 * _ADVICE), self._named(step)).theorem
            if theorem is not None and not theorem.sources:
                yield Repair(
                    description + (", where its terms exist" if theorem.conditions else ""), relation, hypothesis
                )
            if (tried := tried + 1) == _MOST_EDITS_PROVED:
                return


def _fails(evidence: Evidence) -> bool:
    return bool(evidence.counterexample or evidence.suspect)


def _pins(point: Counterexample) -> list[Relation]:
    """Hypotheses that hold the sizes and scalars at their values, where those are exact."""
    pins: list[Relation] = []
    for x, ((value, *_), *_) in point.values:
        if isinstance(x, Symbol) and x.is_scalar and not x.law and isinstance(value, Fraction):
            # An equation would replace a size in the formulas but not in the shapes, and rules would no longer match.
            pins += [x <= value, x >= value] if "dimension" in x.flags else [Eq(x, value)]
    return pins


def _never_defined(evidence: Evidence) -> bool:
    return bool(evidence.undefined_at) and evidence.undefined == evidence.satisfying


def _keeps_left(old: Relation, new: Relation) -> bool:
    return isinstance(old, Compare) and isinstance(new, Compare) and old.lhs == new.lhs


def _is_empty(relation: Relation) -> bool:
    """Whether an edit has left nothing to say, as in x = x or 1 = 2 / 2."""
    return not relation.free or (isinstance(relation, Compare) and relation.lhs == relation.rhs)


def check_document(document: Document, seed: int = 0) -> DerivationResult:
    checker = Checker(seed)
    return DerivationResult(document, tuple(map(checker.check, document.steps)))
