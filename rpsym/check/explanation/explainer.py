"""Explain a step that has a proof: name its grounds and, if it asks for that, write out and check its working."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from rpsym.check.explanation.grounds import Argument
from rpsym.check.explanation.working import Draft, Link, general
from rpsym.check.other_steps import Outcome, Outcomes
from rpsym.check.proving import attempt
from rpsym.kernel.budget import Budget
from rpsym.kernel.conditions import conditions
from rpsym.kernel.replay import Theorem
from rpsym.records.document import Step, Use
from rpsym.records.evidence import Evidence
from rpsym.records.explanation import Explanation, Grounds, WorkedClaim, WorkedLine
from rpsym.search.prove import WORK, Lemma
from rpsym.terms.build import Eq
from rpsym.terms.nodes import Compare, Defined, Grad, Minimum, Node, Relation, Term
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk
from rpsym.typeset.printer import latex

Trials = Callable[[Step, Relation], Evidence]

_NAMES_FROM = 20  # earlier steps
_MOST_LINES = 7
_MOST_STATEMENTS = 3
_WEAK = {"<": "<=", ">": ">="}


def explained(
    step: Step, outcome: Outcome, uses: Sequence[Step], outcomes: Outcomes, trials: Trials
) -> Explanation | None:
    """`uses` are the steps of the outcome, as its result lists them. None if the work allowed does not suffice."""
    if (theorem := outcome.attempt.theorem) is None or theorem.certificate.source:
        return None
    found = None
    # The verdict stands, whatever happens here.
    with suppress(Exception):
        explainer = _Explainer(step, theorem, outcome.uses, uses, outcomes, trials)
        found = Explanation(explainer.argument.grounds)
        if isinstance(step, WorkedClaim):
            found = explainer.worked(found)
    return found


class _Explainer:
    def __init__(
        self,
        step: Step,
        theorem: Theorem,
        hints: Sequence[Use],
        uses: Sequence[Step],
        outcomes: Outcomes,
        trials: Trials,
    ) -> None:
        self._step, self._claim, self._trials = step, theorem.statement.claim, trials
        self._outcomes, self._lemmas = outcomes, outcomes.lemmas(hints)
        self._places = {x.theorem.statement: uses.index(use.step) for use, x in zip(hints, self._lemmas, strict=True)}
        self._hinted = [uses.index(use.step) for use in hints if use in step.by]
        self._hypotheses = (*step.hypotheses, *theorem.statement.conditions)
        # One allowance for all of it, with half the usual time, since a worker that takes too long loses the verdict.
        allowed = outcomes.budget(2 * WORK)
        self._budget = Budget(allowed.left, allowed.seconds_left / 2)
        self.argument = Argument(theorem, step.hypotheses, self._places, self._budget)
        self._sources = set(theorem.statement.sources)
        self._changes: dict[frozenset[Node], Sequence[Relation]] = {}

    def worked(self, found: Explanation) -> Explanation:
        claim, grounds = self._claim, found.grounds
        # The prover may have done without a step that the author has named, but a reader would rather use it.
        places = {*grounds.uses, *self._hinted}
        self._lemmas = [x for x in self._lemmas if self._places[x.theorem.statement] in places]
        given = [
            *(substitute(lemma.statement.claim, values) for lemma, values in self._lemmas),
            *(self._step.hypotheses[place] for place in grounds.hypotheses),
        ]
        earlier = self._outcomes.earlier(self._step)[-_NAMES_FROM:]
        formulas = (claim, *self._hypotheses, *(x for step in earlier for x in step.formulas))
        names = [part for part in walk(*formulas) if isinstance(part, Defined)]
        draft = Draft(claim, self._hypotheses, given, names, self._budget)
        self._changes = draft.changes
        if isinstance(claim, Compare) and claim.op != "!=" and len(chain := self._chain(claim, draft.chain(claim))) > 1:
            return replace(found, working=tuple(chain), is_chain=True)
        statements = dict.fromkeys(map(draft.statement, self.argument.statements()[-2 * _MOST_STATEMENTS :]))
        news = [x for x in statements if _look(x) != _look(claim) and draft.is_presentable(x)]
        return replace(found, working=tuple(filter(None, map(self._checked, news[-_MOST_STATEMENTS:]))))

    def _chain(self, claim: Compare, links: Sequence[Link]) -> list[WorkedLine]:
        """The links that hold, or none unless they add up to the claim. A line without a proof is passed over."""
        links = _without_loops(claim.lhs, links)
        if len(links) < 2:
            return []
        lines: list[WorkedLine] = []
        last: Term = claim.lhs
        moves = False
        for link in links:
            moves, is_last = moves or link.sign != "=", link is links[-1]
            if len(lines) < _MOST_LINES - 1 or is_last:
                signs = [*["="] * (not moves), *[claim.op, _WEAK.get(claim.op, claim.op)] * (moves or is_last)]
                tried = (self._checked(Compare(x, last, link.term), link.is_general) for x in dict.fromkeys(signs))
                if line := next(filter(None, tried), None):
                    lines, last, moves = [*lines, line], link.term, False
        is_strict_enough = claim.op not in _WEAK or any(line.relation.fields[0] == claim.op for line in lines)
        return lines if last == claim.rhs and is_strict_enough else []

    def _checked(self, relation: Relation, is_general: bool = False) -> WorkedLine | None:
        """The line with its grounds, if it has a proof and passes the trials."""
        if self._budget.seconds_left < 0:
            return None
        grounds = self._proved(relation, general(self._hypotheses), ()) if is_general else None
        if (grounds := grounds or self._proved(relation, self._hypotheses, self._lemmas)) is None:
            return None
        evidence = self._trials(self._step, relation)
        if evidence.counterexample or evidence.suspect:
            return None
        # The prover shows two minima equal by finding both. A reader compares their objectives.
        for variable, objectives in _changed_objective(relation):
            grounds = (
                self._proved(objectives, [x for x in general(self._hypotheses) if variable not in x.free], ())
                or grounds
            )
        return WorkedLine(relation, self._by_parts(relation, grounds))

    def _by_parts(self, line: Relation, grounds: Grounds) -> Grounds:
        """The prover works out every mean of a line. A reader looks only at the parts that have changed."""
        changes = self._changes.get(frozenset(line.children))
        if changes is None or changes == [line] or all(fact.is_minor for fact in grounds.facts):
            return grounds
        parts = [self._proved(each, general(self._hypotheses), ()) for each in changes]
        facts = {fact for part in parts if part for fact in part.facts}
        major = tuple(fact for fact in grounds.facts if fact in facts and not fact.is_minor)
        if None in parts or any(not fact.is_minor and fact not in major for fact in facts):
            return grounds
        minor = tuple(dict.fromkeys(fact for part in parts if part for fact in part.facts))
        return Grounds(major or minor, tuple(sorted({k for part in parts if part for k in part.hypotheses})))

    def _proved(self, relation: Relation, hypotheses: Sequence[Relation], lemmas: Sequence[Lemma]) -> Grounds | None:
        """That the terms of the claim exist has been shown."""
        existing = [each for each in conditions(relation) if each in conditions(self._claim)]
        advice = [hint for hint in self._step.by if not isinstance(hint, Use)]
        with self._budget.at_most(WORK // 2):
            theorem = attempt(relation, (*hypotheses, *existing), self._budget, lemmas, advice).theorem
            if theorem and not theorem.statement.conditions and self._sources.issuperset(theorem.statement.sources):
                return Argument(theorem, self._step.hypotheses, self._places, self._budget).grounds
        return None


def _changed_objective(relation: Relation) -> Iterator[tuple[Node, Relation]]:
    """The equation between two bodies, if the sides differ only in the body of one minimum or gradient."""
    if not (isinstance(relation, Compare) and relation.op == "="):
        return
    pairs: list[tuple[Node, Node]] = [(relation.lhs, relation.rhs)]
    while len(pairs) == 1:
        old, new = pairs[0]
        if isinstance(old, Minimum | Grad) and isinstance(new, Minimum | Grad) and replace(old, body=new.body) == new:
            yield old.variable, Eq(old.body, new.body)
        if type(old) is not type(new) or isinstance(old, Minimum | Grad):
            return
        pairs = [pair for pair in zip(old.children, new.children, strict=False) if pair[0] != pair[1]]


def _look(formula: Node) -> list[str]:
    """What is left of a formula if order, brackets, transposes and the way of writing a quotient do not count."""
    return sorted(
        re.findall(r"\\[A-Za-z]+|[\w+=<>-]", re.sub(r"\\[bB]igg?[lr]|\\top|\\frac(\{1\})?", "", latex(formula)))
    )


def _without_loops(start: Term, links: Sequence[Link]) -> list[Link]:
    """Where a line looks like an earlier one, it takes that one's place, and what lies between them goes."""
    kept, looks = list[Link](), [_look(start)]
    for link in links:
        if (look := _look(link.term)) not in looks:
            kept.append(link)
            looks.append(look)
            continue
        place = looks.index(look)
        gone = [*kept[max(place - 1, 0) :], link]
        sign = next((each.sign for each in gone if each.sign != "="), "=")
        kept[max(place - 1, 0) :] = [Link(sign, link.term, gone[0].is_general)] * bool(place)
        del looks[place + 1 :]
    return kept
