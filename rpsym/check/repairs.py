"""Choose the repair of a refuted step. Whatever is offered has been proved."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from rpsym.check.other_steps import Outcomes
from rpsym.check.proving import attempt
from rpsym.check.slips import slips
from rpsym.records.document import Step, Use
from rpsym.records.evidence import Evidence
from rpsym.records.results import Repair, StepResult
from rpsym.search.closed_form import is_closed
from rpsym.search.notation.polynomials import length
from rpsym.search.prove import Lemma
from rpsym.search.repair import Edit, diagnose, missing_hypotheses
from rpsym.terms.nodes import Compare, Relation, Term

_WORK = 25_000
_MOST_EDITS_TRIED = 30
_MOST_EDITS_PROVED = 4
_SMALL_EDIT = 4  # signs added


class Adviser:
    """`trials` tries a relation lightly under the hypotheses of a step."""

    def __init__(self, outcomes: Outcomes, trials: Callable[[Step, Relation], Evidence], seed: int) -> None:
        self._outcomes = outcomes
        self._trials = trials
        self._seed = seed

    def difference(self, step: Step, relation: Relation) -> Term | None:
        return diagnose(relation, step.hypotheses, self._named(step), self._outcomes.budget(_WORK)).difference

    def advised(self, refuted: StepResult, relation: Relation) -> StepResult:
        """The result with the difference of its sides, and with a repair if one is found."""
        step = refuted.step
        found = diagnose(relation, step.hypotheses, self._named(step), self._outcomes.budget(_WORK))
        tried = slips(relation)[: _MOST_EDITS_TRIED if is_closed(relation) else _MOST_EDITS_TRIED // 3]
        small = [*found.edits, *(Edit(slip.description, slip.relation) for slip in tried)]
        # A chain goes wrong in its new line. A missing hypothesis is likelier than a slip that needs a long formula.
        small.sort(key=lambda edit: (not _keeps_left(relation, edit.relation), length(edit.relation)))
        short = [edit for edit in small if length(edit.relation) <= length(relation) + _SMALL_EDIT]
        long = [edit for edit in small if edit not in short]
        edits = [*short, *missing_hypotheses(relation), *long, *found.replacements]
        return replace(refuted, difference=found.difference, repairs=tuple(islice(self._repairs(step, edits), 1)))

    def _named(self, step: Step) -> list[Lemma]:
        return self._outcomes.lemmas([hint for hint in step.by if isinstance(hint, Use)])

    def _repairs(self, step: Step, edits: Sequence[Edit]) -> Iterator[Repair]:
        """The edits that survive the trials and are then proved."""
        tried = 0
        for description, relation, hypothesis in edits:
            edited = replace(step, hypotheses=(*step.hypotheses, *([] if hypothesis is None else [hypothesis])))
            if hypothesis == relation or _is_empty(relation):
                continue
            evidence = self._trials(edited, relation)
            if evidence.counterexample or evidence.suspect or not evidence.valid:
                continue
            theorem = attempt(relation, edited.hypotheses, self._outcomes.budget(2 * _WORK), self._named(step)).theorem
            if theorem is not None and not theorem.statement.sources:
                yield Repair(
                    description + (", where its terms exist" if theorem.statement.conditions else ""),
                    relation,
                    hypothesis,
                )
            if (tried := tried + 1) == _MOST_EDITS_PROVED:
                return


def _keeps_left(old: Relation, new: Relation) -> bool:
    return isinstance(old, Compare) and isinstance(new, Compare) and old.lhs == new.lhs


def _is_empty(relation: Relation) -> bool:
    """Whether an edit has left nothing to say, as in x = x or 1 = 2 / 2."""
    return not relation.free or (isinstance(relation, Compare) and relation.lhs == relation.rhs)
