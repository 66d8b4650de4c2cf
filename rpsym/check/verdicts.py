"""Prove and try each step. Verdicts are assigned here, and for the links of a paper in `links.judge`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import lru_cache, partial
from typing import Any, Literal

from rpsym.certificates.proofs import flattened
from rpsym.check.explanation.explainer import explained
from rpsym.check.other_steps import Outcomes
from rpsym.check.proving import Attempt, attempt
from rpsym.check.repairs import Adviser
from rpsym.check.trials import run_trials
from rpsym.kernel.conditions import size_constraints
from rpsym.kernel.replay import Theorem
from rpsym.numeric.evaluate.problem import FALSEHOOD
from rpsym.records.document import Document, Step, Use
from rpsym.records.evidence import Counterexample, Evidence
from rpsym.records.reasons import Reason
from rpsym.records.results import DerivationResult, StepResult, Verdict
from rpsym.search.closed_form import is_closed, worked_lines
from rpsym.search.prove import Lemma, find_proof
from rpsym.terms.build import Eq
from rpsym.terms.declare import restricting
from rpsym.terms.functions import Function
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.ranges import ForAll
from rpsym.terms.traversal import walk
from rpsym.terms.vocabulary import has_unknowns

MIN_VALID_TRIALS = 8
_SECOND_OPINION = 4_000  # work spent on trying to prove what the trials have refuted
_ADVICE = 25_000


class Checker:
    """`budget` multiplies the work allowed. With `advise`, a false step also gets its difference and a repair.

    One that is meant to be false gets them only with `errata`, since not every output has a place for them.
    With `certify`, a result carries its proof. With `explain`, that of a script's step says what its proof rests on.
    `begin` is called before that work, whose time is not to count against the step.
    """

    def __init__(
        self,
        seed: int = 0,
        budget: float = 1.0,
        advise: bool = True,
        certify: bool = False,
        explain: bool = False,
        begin: Callable[[], None] = lambda: None,
        errata: bool = True,
    ) -> None:
        self._seed = seed
        self._certify = certify
        self._advise, self._errata = advise, errata
        self._explain, self._begin = explain, begin
        self._outcomes = Outcomes(budget, self._seems_false)
        self._adviser = Adviser(self._outcomes, partial(self._trials, effort="light"), seed)
        self._results: dict[Step, StepResult] = {}
        self._evidence: dict[tuple[object, ...], Evidence] = {}

    def check(self, step: Step, later: Sequence[Step] = ()) -> StepResult:
        """A paper states a theorem before its proof, so a step that has no proof may use the `later` ones."""
        if step not in self._results:
            try:
                unread = _unknown(step, "derive-stopped" if step.kind == "derive" else "not-read", step.unread)
                self._results[step] = (
                    unread if step.relation is None or step.unread else self._judge(step, step.relation, later)
                )
            except Exception as error:  # One step's trouble must not cost the verdicts on the others.
                self.give_up(step, Reason("internal-error", step.span, f"{type(error).__name__}: {error}"))
        return self._results[step]

    def give_up(self, step: Step, reason: Reason) -> None:
        self._results[step] = StepResult(step, "unknown", (reason,))
        self._outcomes.abandon(step)

    def looked_around(self, step: Step) -> bool:
        """Whether its result may depend on steps that it does not name."""
        return step in self._outcomes.looked_around

    def lemmas(self, uses: Sequence[Use]) -> list[Lemma]:
        return self._outcomes.lemmas(uses)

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

    def _judge(self, step: Step, relation: Relation, later: Sequence[Step]) -> StepResult:
        evidence = self._first_trials(step, relation)
        if _fails(evidence):
            return self._failed(step, relation, evidence)
        if _never_defined(evidence):
            return _unknown(step, "never-defined", evidence.undefined_at, evidence=evidence, satisfiable=True)
        outcome = self._outcomes.final_outcome(step, later)
        if outcome.attempt.theorem is not None:
            if not _is_of(step, outcome.attempt.theorem):
                return _unknown(step, "internal-error", "the theorem is about another statement")
            result = self._proved(step, outcome.attempt.theorem, evidence)
            result = replace(result, uses=tuple(dict.fromkeys(use.step for use in outcome.uses)))
            if self._explain and step.origin is None and result.verdict in ("proved", "conditional", "cited"):
                trials = partial(self._trials, effort="light")
                self._begin()
                return replace(result, explanation=explained(step, outcome, result.uses, self._outcomes, trials))
            return result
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
        value = worked_lines(side, step.hypotheses, (), budget=self._outcomes.budget(2 * _ADVICE))[-1]
        if not is_closed(value):
            return side
        theorem = attempt(Eq(side, value), step.hypotheses, self._outcomes.budget(2 * _ADVICE)).theorem
        return value if theorem is not None and not theorem.statement.conditions else side

    def _proved(self, step: Step, theorem: Theorem, evidence: Evidence) -> StepResult:
        relation, conditions = theorem.statement.claim, theorem.statement.conditions
        if conditions:
            evidence = self._trials(step, relation, "light", conditions)
        if not evidence.valid:
            evidence = self._trials(step, relation, "full", conditions)
        if evidence.suspect or (evidence.counterexample and theorem.statement.sources):
            return self._failed(step, relation, evidence)
        if evidence.counterexample or (evidence.undefined_at and not conditions and not theorem.statement.sources):
            return _unknown(step, "conflict", evidence=evidence)
        if not self._has_instance(step, relation, evidence):
            if self._is_contradictory(step, relation):
                return self._contradictory(step, evidence)
            return _unknown(step, "no-instance", evidence=evidence)
        if conditions and not evidence.valid:
            return _unknown(step, "conditions-never-met", " and ".join(map(str, conditions)), evidence=evidence)
        verdict: Verdict = "conditional" if conditions else "cited" if theorem.statement.sources else "proved"
        proofs = flattened(theorem, "step") if self._certify else ()
        return StepResult(
            step, verdict, (), conditions, evidence, sources=theorem.statement.sources, satisfiable=True, proofs=proofs
        )

    def _has_instance(self, step: Step, relation: Relation, evidence: Evidence) -> bool:
        """Whether some values are known to meet the hypotheses. An estimate of a mean or a minimum does not show it."""
        plain = tuple(filter(_is_plain, step.hypotheses))
        if evidence.satisfying and plain == step.hypotheses:
            return True
        mentioned = (x for x in walk(relation) if isinstance(x, Symbol))
        whole = replace(
            step, hypotheses=(*step.hypotheses, *_constraints(relation)), declared=(*step.declared, *mentioned)
        )
        found = self._trials(whole, FALSEHOOD, "light")
        if not _fails(found) and any(map(has_unknowns, step.hypotheses)):
            found = self._trials(whole, FALSEHOOD, "full")
        if not found.suspect or not found.satisfying:
            return found.counterexample is not None
        given = (*plain, *_pins(found.suspect))
        theorems = (
            attempt(h, given, self._outcomes.budget(_ADVICE)).theorem for h in step.hypotheses if h not in plain
        )
        return all(theorem is not None and not theorem.statement.conditions for theorem in theorems)

    def _is_contradictory(self, step: Step, relation: Relation) -> bool:
        budget = self._outcomes.budget(_ADVICE)
        return find_proof(relation, step.hypotheses, budget, doubt_hypotheses=True).contradictory

    def _contradictory(self, step: Step, evidence: Evidence) -> StepResult:
        return _unknown(step, "contradictory", evidence=evidence, satisfiable=False)

    def _undecided(self, step: Step, relation: Relation, failure: Attempt, evidence: Evidence) -> StepResult:
        if not evidence.satisfying and self._is_contradictory(step, relation):
            return self._contradictory(step, evidence)
        if failure.rejection:
            reasons = [("rejected", failure.rejection)]
        elif failure.finding.reason:
            reasons = [("unsupported", failure.finding.reason)]
        else:
            reasons = [("budget" if failure.finding.exhausted else "no-proof", "")]
        supported = evidence.valid - evidence.close >= max(MIN_VALID_TRIALS, evidence.close)
        if not supported:
            causes = ("only-close", evidence.closeness), ("trials-failed", evidence.reason)
            reasons.append(next((cause for cause in causes if cause[1]), ("few-trials", str(evidence.valid))))
        if evidence.undefined_at not in ("", reasons[-1][1]):
            reasons.append(("sometimes-undefined", evidence.undefined_at))
        difference = None
        if self._advise and not failure.finding.exhausted:
            difference = self._adviser.difference(step, relation)
        return StepResult(
            step,
            "supported" if supported else "unknown",
            tuple(Reason(code, step.span, detail) for code, detail in reasons),
            evidence=evidence,
            satisfiable=bool(evidence.satisfying) or None,
            difference=difference,
        )

    def _refuted(self, step: Step, relation: Relation, evidence: Evidence) -> StepResult:
        stated = replace(step, hypotheses=(*step.hypotheses, *step.unassumed))
        for rival in step.rivals:
            other = self._trials(stated, rival.relation, "full")
            if other.valid and not _fails(other):
                return _unknown(step, "other-reading", rival.meaning, evidence=evidence, satisfiable=True)
        if step.unassumed:
            narrowed = self._trials(stated, relation, "full")
            if not _fails(narrowed):
                return _unknown(
                    step, "unassumed", " and ".join(map(str, step.unassumed)), evidence=evidence, satisfiable=True
                )
            evidence = narrowed
        if not evidence.counterexample:
            return _unknown(step, "weak-failure", evidence=evidence, suspicion=evidence.suspicion)
        if attempt(relation, step.hypotheses, self._outcomes.budget(_SECOND_OPINION)).theorem:
            return _unknown(step, "conflict", evidence=evidence)
        result = StepResult(step, "refuted", evidence=evidence, satisfiable=True)
        is_wanted = self._advise and (self._errata or step.kind != "refute")
        return self._adviser.advised(result, relation) if is_wanted else result


def _unknown(step: Step, code: str, detail: str = "", **found: Any) -> StepResult:
    return StepResult(step, "unknown", (Reason(code, step.span, detail),), **found)


def _fails(evidence: Evidence) -> bool:
    return bool(evidence.counterexample or evidence.suspect)


def _is_of(step: Step, theorem: Theorem) -> bool:
    """Whether the theorem states the step's claim, under no hypotheses but its own and those of its declarations."""
    claim, hypotheses = theorem.statement.claim, theorem.statement.hypotheses
    more = set(hypotheses).difference(step.hypotheses, size_constraints(claim))
    return claim == step.relation and (not more or more.issubset(size_constraints(*step.hypotheses)))


@lru_cache(maxsize=20_000)
def _is_plain(hypothesis: Relation) -> bool:
    return is_closed(hypothesis) and not isinstance(hypothesis, ForAll)


def _constraints(relation: Relation) -> list[Relation]:
    return [each for f in walk(relation) if isinstance(f, Function) for each in f.constraints]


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


def check_document(document: Document, seed: int = 0) -> DerivationResult:
    checker = Checker(seed, explain=True)
    return DerivationResult(document, tuple(map(checker.check, document.steps)))
