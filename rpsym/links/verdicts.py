"""The verdict on any step: the one that an earlier run gave, if nothing that it rested on has changed, or a new one.

The prover is loaded only when a new verdict is needed, since that takes longer than to recall a paper's old ones. Nor
does a script load the reader of papers.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from rpsym.cache.memory import Memory
from rpsym.cache.notes import kept_in
from rpsym.cache.questions import Watched
from rpsym.cache.store import Store
from rpsym.links.outcome import BLANK, DECIDED, Others, Outcome, Standing, Terms
from rpsym.records.document import LOOK_AHEAD, Step, Use
from rpsym.records.reasons import Reason
from rpsym.records.results import StepResult

if TYPE_CHECKING:
    from rpsym.check.verdicts import Checker
    from rpsym.paper.claims.steps import Paper
    from rpsym.paper.facts.gather import Facts
    from rpsym.paper.facts.scope import Scope
    from rpsym.paper.facts.statement import Statement
    from rpsym.paper.infer.labelling import Evidence


class LinkChecker:
    """Checks any step. One from a paper may use what the paper states."""

    def __init__(
        self,
        seed: int = 0,
        budget: float = 1.0,
        advise: bool = True,
        begin: Callable[[], None] = lambda: None,
        certify: bool = False,
        store: Store | None = None,
        explain: bool = False,
        errata: bool = True,
    ) -> None:
        self.terms = Terms(seed, budget, certify, begin)
        self.memory = Memory(store)
        self._advise, self._explain, self._errata = advise, explain, errata
        self._store = store
        self._has_given_up = False
        self._papers: dict[Paper, _Links] = {}

    @cached_property
    def plain(self) -> Checker:
        from rpsym.check.verdicts import Checker

        seed, budget, certify, begin = self.terms
        return Checker(seed, budget, self._advise, certify, self._explain, begin, self._errata)

    def check(self, step: Step) -> StepResult:
        with kept_in(self._store):
            return self._check(step)

    def _check(self, step: Step) -> StepResult:
        if step.origin is None:
            return self.check_plain(step, ())
        if step.origin.is_draft:
            read = step.origin.paper.finished(step, step.origin.number)
            return StepResult(read, "unknown") if read.is_aside and read.relation is None else self._check(read)
        link = step.origin.paper.facts.statements[step.origin.number]
        if link not in step.origin.paper.links:
            return StepResult(step, "unknown", (Reason("not-read", step.span, step.unread),))
        result = self._links(step.origin.paper).final_outcome(link).result.of(step)
        if result.suspicion and link.number in step.origin.paper.dismissed:
            return StepResult(step, "unknown", (Reason("dismissed", step.span),), symbols=result.symbols)
        return result

    def is_new(self, step: Step) -> bool:
        """Whether it is a link of which the cache has nothing, under any facts."""
        if step.origin is None:
            return False
        return not self._links(step.origin.paper).was_seen(step.origin.paper.facts.statements[step.origin.number])

    def check_plain(self, step: Step, later: Sequence[Step]) -> StepResult:
        """A step whose hypotheses are given. The steps around it count only if the prover turned to them."""
        if self._has_given_up or self._store is None:
            return self.plain.check(step, later)

        def compute(around: _Around) -> StepResult:
            result = self.plain.check(around.named()[0], later)
            if self.plain.looked_around(step):
                around.unnamed()
            return result

        key = f"{step.own[0]} {self._errata and step.kind == 'refute'}"
        return self.memory.recalled(key, [_Around(step, later)], compute, _lasts)

    def give_up(self, step: Step, reason: Reason) -> None:
        self._has_given_up = True
        self.plain.give_up(step, reason)
        if step.origin:
            link = step.origin.paper.facts.statements[step.origin.number]
            self._links(step.origin.paper).outcomes[link] = Outcome(StepResult(step, "unknown", (reason,)))

    def _links(self, paper: Paper) -> _Links:
        if paper not in self._papers:
            self._papers[paper] = _Links(paper, self)
        return self._papers[paper]


@dataclass
class _Around(Watched):
    step: Step
    later: Sequence[Step]

    def named(self) -> list[Step]:
        return [self.step, *(hint.step for hint in self.step.by if isinstance(hint, Use))]

    def unnamed(self) -> tuple[object, ...]:
        """With what they may use in turn, and with their distances, by which they are chosen."""
        steps = (self.step, *self.step.earlier, *self.later[:LOOK_AHEAD])
        return tuple((each, each.digest, each.position - self.step.position) for each in steps)


class _Links(Watched):
    """The outcomes of one paper's links, each found when it is first asked for."""

    def __init__(self, paper: Paper, checker: LinkChecker) -> None:
        self.outcomes: dict[Statement, Outcome] = {}
        self._paper = paper
        self._checker = checker
        # A key only says where to look. Whether what is there still holds is decided by its questions.
        self._keys: dict[Statement, str] = {}
        seen = Counter[str]()
        for link in paper.links:
            seen[typed := link.typed] += 1
            self._keys[link] = f"{seen[typed]} {typed}"

    def was_seen(self, link: Statement) -> bool:
        return self._checker.memory.has(self._key(link, by_its_proof=False))

    def _key(self, link: Statement, by_its_proof: bool) -> str:
        return f"{by_its_proof} {self._keys.get(link)}"

    def standing(self, claim: Statement) -> Standing:
        found = self._outcome(claim)
        rests = self._paper.facts.in_order(found.rests)
        return Standing(found.result.verdict, found.stands, found.result.conditions, rests, found.borrows)

    def as_declared(self, scope: Scope) -> tuple[StepResult | None, list[Statement]]:
        if (step := self._paper.declared_step(scope)) is None:
            return None, []
        result = self._checker.check_plain(step, self._paper.lemmas_after(step))
        return result, [self._paper.facts.statements[each.origin.number] for each in result.uses if each.origin]

    def final_outcome(self, link: Statement) -> Outcome:
        """With the help of the proof of its theorem. Other links never see this outcome."""
        found = self._outcome(link)
        is_open = found.result.verdict not in DECIDED and found.stands
        if is_open and link.setting.block.kind == "theorem" and self._paper.facts.proof_of(link):
            second = self._judged(link, by_its_proof=True)
            return second if second.result.verdict in DECIDED else found
        return found

    def _outcome(self, link: Statement) -> Outcome:
        if link not in self.outcomes:
            self.outcomes[link] = self._judged(link, by_its_proof=False)
        return self.outcomes[link]

    def _judged(self, link: Statement, by_its_proof: bool) -> Outcome:
        checker = self._checker

        def compute(link: Statement, facts: Facts, evidence: Evidence, others: Others) -> Outcome:
            from rpsym.links.judge import Judge
            from rpsym.paper.claims.reader import Reader

            judge = Judge(Reader(facts, evidence), others, checker.plain, checker.terms)
            return judge.by_its_proof(link) if by_its_proof else judge.outcome(link)

        key, roots = self._key(link, by_its_proof), (link, self._paper.facts, self._paper.evidence, self)
        checker.terms.begin()
        try:
            return checker.memory.recalled(key, roots, compute, lambda found: _lasts(found.result))
        except Exception as error:  # One link's trouble must not cost the verdicts on the others.
            reason = Reason("internal-error", link.span, f"{type(error).__name__}: {error}")
            return Outcome(StepResult(BLANK, "unknown", (reason,)))
        finally:
            checker.terms.begin()


def _lasts(result: StepResult) -> bool:
    """An error may come of a lack of memory, and a step that was stopped of a busy machine."""
    return all(each.code not in ("internal-error", "stopped") for each in result.reasons)
