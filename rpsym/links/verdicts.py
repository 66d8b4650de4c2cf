"""The verdict on a link: from its own terms, then from the facts around it, and then from what would mend it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial

from rpsym.certificates.proofs import flattened
from rpsym.check.verdicts import Checker
from rpsym.links import caveats, clashes, effort, meanings, needs, wording
from rpsym.links.case import Case, Found
from rpsym.links.diagnosis import Suspicion, diagnosis, repaired
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.claims.steps import Paper, Read
from rpsym.paper.facts.regularity import APPEAL
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Setting, Statement
from rpsym.records.document import Step
from rpsym.records.reasons import Reason
from rpsym.records.results import Premise, StepResult, Verdict
from rpsym.terms.errors import InputError

DECIDED = ("proved", "conditional", "cited")
_BLANK = Step("", None)
_MOST_OF_PROOF = 40


@dataclass(frozen=True)
class _Outcome:
    """A result, and all the claims that it rests on, however indirectly. `formulas` are those that a proof read."""

    result: StepResult
    rests: frozenset[Statement] = field(default_factory=frozenset)
    formulas: frozenset[Setting] = field(default_factory=frozenset)
    borrows: bool = False
    clashes: bool = False

    @property
    def stands(self) -> bool:
        return self.result.verdict != "refuted" and not self.result.suspicion


class LinkChecker:
    """Checks any step. One from a paper may use what the paper states.

    A link may have to wait for many earlier ones. `begin` is called as the work on each starts or resumes.
    """

    def __init__(
        self,
        seed: int = 0,
        budget: float = 1.0,
        advise: bool = True,
        begin: Callable[[], None] = lambda: None,
        certify: bool = False,
    ) -> None:
        self._begin = begin
        self._seed = seed
        self._budget = budget
        self._plain = Checker(seed, budget, advise, certify)
        self._certify = certify
        self._outcomes: dict[Statement, _Outcome] = {}

    def check(self, step: Step) -> StepResult:
        if step.origin is None:
            return self._plain.check(step)
        paper: Paper = step.origin.paper
        link = paper.facts.statements[step.origin.number]
        if link.role not in CHECKED:
            return StepResult(step, "unknown", (Reason("not-read", step.span, step.unread),))
        outcome = self._outcome(paper, link)
        if outcome.result.verdict not in DECIDED and outcome.stands and link.setting.block.kind == "theorem":
            outcome = self._by_its_proof(paper, link) or outcome
        return replace(outcome.result, step=step)

    def give_up(self, step: Step, reason: Reason) -> None:
        self._plain.give_up(step, reason)
        if step.origin:
            self._outcomes[step.origin.paper.facts.statements[step.origin.number]] = _Outcome(
                StepResult(step, "unknown", (reason,))
            )

    def _outcome(self, paper: Paper, link: Statement) -> _Outcome:
        if link not in self._outcomes:
            self._begin()
            try:
                self._outcomes[link] = self._under_each_meaning(paper, link, (), self._judge)
            except effort.Spent:
                self._outcomes[link] = _Outcome(
                    StepResult(_BLANK, "unknown", (Reason("budget", link.span, remedy=needs.remedy(link)),))
                )
            except Exception as error:  # One link's trouble must not cost the verdicts on the others.
                reason = Reason("internal-error", link.span, f"{type(error).__name__}: {error}")
                self._outcomes[link] = _Outcome(StepResult(_BLANK, "unknown", (reason,)))
            self._begin()
        return self._outcomes[link]

    def _by_its_proof(self, paper: Paper, link: Statement) -> _Outcome | None:
        """A theorem comes before its proof, whose links never use it. Other links never see this outcome."""
        later = paper.facts.proofs.get(link.setting.block, [])[-_MOST_OF_PROOF:]

        def judge(paper: Paper, scope: Scope) -> _Outcome:
            case = self._case(paper, scope)
            return (
                self._decided(paper, case, found)
                if (found := case.proof())
                else _Outcome(StepResult(_BLANK, "unknown"))
            )

        with suppress(InputError, effort.Spent):
            if later and (outcome := self._under_each_meaning(paper, link, later, judge)).result.verdict in DECIDED:
                return outcome
        return None

    def _under_each_meaning(
        self, paper: Paper, link: Statement, later: Sequence[Statement], judge: Callable[[Paper, Scope], _Outcome]
    ) -> _Outcome:
        def judged(scope: Scope) -> _Outcome:
            self._begin()
            with effort.allowed(effort.WORK * self._budget):
                return judge(paper, scope)

        outcome = judged(scope := Scope(paper.facts, link, later))
        formulas, decided = outcome.formulas | {link.setting}, outcome.result.verdict in DECIDED
        symbols = (*outcome.result.symbols, *meanings.readings(scope, formulas))
        others = meanings.others(scope, formulas if decided else None) if decided or not outcome.stands else []
        for each in others:
            other = judged(again := Scope(paper.facts, link, later, each))
            if other.clashes and outcome.result.suspicion and not outcome.clashes:
                continue
            # A second proof may use further notation, whose other meanings have not been tried.
            untried = any(more.keys() - each.keys() for more in meanings.others(again, other.formulas))
            agrees = other.result.verdict in DECIDED and not untried if decided else not other.stands
            if not agrees or len(others) > meanings.MOST:
                reason = Reason("opaque", link.span, wording.depends(meanings.worded(each), decided))
                return _Outcome(StepResult(_BLANK, "unknown", (reason,), symbols=symbols))
            outcome = _both(outcome, other)
        return replace(outcome, result=replace(outcome.result, symbols=symbols))

    def _case(self, paper: Paper, scope: Scope) -> Case:
        return Case(paper, scope, self._seed, self._budget, lambda statements: self._unusable(paper, scope, statements))

    def _judge(self, paper: Paper, scope: Scope) -> _Outcome:
        link, plain = scope.link, None
        if step := paper.declared_step(scope):
            plain = self._plain.check(step, paper.lemmas_after(step))
            if plain.verdict in DECIDED and (outcome := self._as_declared(paper, scope, plain)):
                return outcome
        try:
            case = self._case(paper, scope)
        except InputError as error:
            result = StepResult(_BLANK, "unknown", (needs.unread(link, error.message),))
            clash = clashes.mended(paper, scope, error) if isinstance(error, Clash) else None
            return _Outcome(_suspect(result, clash) if clash else result, clashes=isinstance(error, Clash))
        if found := case.proof():
            return self._decided(paper, case, found)
        result = StepResult(_BLANK, "unknown", (needs.reason(case),), symbols=case.symbols())
        with suppress(effort.Spent):
            result = replace(self._undecided(paper, case, step, plain), symbols=result.symbols)
        # What looks like a slip is not explained away by a statement that may not be in force.
        is_open = result.verdict == "unknown" and not result.suspicion
        return (self._by_borrowing(paper, case, result) if is_open else None) or _Outcome(result)

    def _by_borrowing(self, paper: Paper, first: Case, unknown: StepResult) -> _Outcome | None:
        scope = first.scope
        with suppress(InputError, effort.Spent), effort.allowed(effort.WORK * self._budget * 0.8):
            unsound = partial(self._unsound, paper, scope)
            case = Case(paper, scope.widened(), self._seed, self._budget, unsound, first)
            if found := case.proof():
                doubtful = [each for each in found.sources if each.quality and not scope.holds(each)]
                doubtful += [each for each in found.sources if not self._is_in_force(paper, scope, each)]
                return self._decided(paper, case, replace(found, borrowed=(*found.borrowed, *doubtful)))
            if suspicion := None if first.holds else diagnosis(case):
                return _Outcome(_suspect(unknown, suspicion))
        return None

    def _undecided(self, paper: Paper, case: Case, step: Step | None, plain: StepResult | None) -> StepResult:
        """A link without a proof may be refuted, or suspect."""
        link = case.scope.link
        unknown, unheard = StepResult(_BLANK, "unknown", (needs.reason(case),)), ""
        if plain is not None and plain.verdict not in (*DECIDED, "refuted") and not plain.suspicion:
            result = plain
        elif case.exact is not None and (plain is not None or case.fails()):
            result, unheard = self._refutation(paper, case.exact, step, unknown)
        else:
            result = unknown
        refuted = result.verdict == "refuted"
        if result.verdict == "supported" or result.suspicion or (refuted and not (unheard or link.otherwise)):
            return result
        suspicion = diagnosis(case)
        # No hypothesis explains a near miss of an identity.
        if refuted and suspicion and (not unheard or (suspicion.is_firm and plain is not None)):
            return replace(result, proposals=(*suspicion.proposals, *result.proposals))
        if suspicion:
            return _suspect(unknown if refuted else result, suspicion)
        if refuted and plain is not None and not link.otherwise:
            unless = Suspicion(wording.unless(unheard, result), proposals=result.proposals)
            return _suspect(replace(unknown, reasons=(Reason("unheard-words", link.span),)), unless)
        return unknown if refuted else result

    def _refutation(self, paper: Paper, read: Read, step: Step | None, unknown: StepResult) -> tuple[StepResult, str]:
        """The result under all that the paper states, and the words that may say more."""
        try:
            stated = caveats.stated(
                read,
                lambda claim: self._outcome(paper, claim).stands,
                lambda claim: self._outcome(paper, claim).result.verdict == "proved",
            )
        except caveats.Unclear as doubt:
            return replace(
                unknown, reasons=(Reason("unclear-context", step.span, str(doubt)),)
            ) if step else unknown, ""
        step = step or Step("", read.reading.shapes.settled(read.relation), **read.reading.scope.link.span._asdict())
        more = tuple(each for each in (*step.unassumed, *stated.relations) if each not in step.hypotheses)
        result = self._plain.check(replace(step, unassumed=more, rivals=paper.rivals(read), earlier=(), position=0))
        result = replace(result, proposals=repaired(result))
        return result if result.verdict in ("refuted", "unknown") else unknown, stated.unheard

    def _as_declared(self, paper: Paper, scope: Scope, plain: StepResult) -> _Outcome | None:
        read = paper.best(scope)
        sources = [*read.reading.unfolded, *paper.hypotheses(read)]
        if self._unusable(paper, scope, read.reading.unfolded):
            return None
        lemmas = [paper.facts.statements[each.origin.number] for each in plain.uses if each.origin]
        about = [each for each in sources if each.letters & scope.link.letters or each.role == "definition"]
        premises = _premises([*about, *lemmas])
        unproved = [
            each for each in sources if each.role in CHECKED and self._outcome(paper, each).result.verdict != "proved"
        ]
        verdict: Verdict = "cited" if unproved else plain.verdict
        result = replace(
            plain, verdict=verdict, premises=premises, symbols=read.reading.symbols.readings(read.relation)
        )
        return _Outcome(result, formulas=frozenset(each.setting for each in sources))

    def _decided(self, paper: Paper, case: Case, found: Found) -> _Outcome:
        found = replace(found, borrowed=(*found.borrowed, *(each for each in found.sources if each.cue == APPEAL)))
        claims = {each: self._outcome(paper, each) for each in found.sources if case.awaits(each)}
        conditions = [*found.conditions, *(each for outcome in claims.values() for each in outcome.result.conditions)]
        elsewhere = [
            each for each, outcome in claims.items() if outcome.result.verdict not in ("proved", "conditional")
        ]
        verdict: Verdict = "cited" if elsewhere or found.borrowed else "conditional" if conditions else "proved"
        sources = {each: wording.source(each) for each in elsewhere} | {x: wording.borrowed(x) for x in found.borrowed}
        result = StepResult(
            _BLANK,
            verdict,
            conditions=tuple(dict.fromkeys(conditions)),
            evidence=found.evidence,
            sources=tuple(dict.fromkeys(sources.values())),
            satisfiable=bool(found.evidence.satisfying) or None,
            premises=_premises(found.sources),
            symbols=case.symbols(),
            proofs=flattened(found.theorem, "core of a link") if self._certify else (),
        )
        rests = frozenset(claims).union(*(outcome.rests for outcome in claims.values()))
        borrows = bool(found.borrowed) or any(outcome.borrows for outcome in claims.values())
        return _Outcome(result, rests, frozenset(each.setting for each in found.sources), borrows)

    def _unusable(self, paper: Paper, scope: Scope, statements: Iterable[Statement]) -> Statement | None:
        """The first statement that the link may not rest on."""
        for statement in statements:
            if not self._is_in_force(paper, scope, statement) or self._unsound(paper, scope, [statement]):
                return statement
        return None

    def _is_in_force(self, paper: Paper, scope: Scope, statement: Statement) -> bool:
        restated = (self._outcome(paper, each) for each in scope.restatements(statement))
        return scope.allows(statement) and all(x.result.verdict in DECIDED and not x.borrows for x in restated)

    def _unsound(self, paper: Paper, scope: Scope, statements: Iterable[Statement]) -> Statement | None:
        """The first claim that is refuted or suspect, or that rests on the link or on its theorem."""
        for claim in (each for each in statements if each.role in CHECKED and scope.precedes(each)):
            outcome = self._outcome(paper, claim)
            rests = (claim, *outcome.rests)
            if not outcome.stands or any(each.setting.block in scope.theorems or each is scope.link for each in rests):
                return claim
        return None


def _suspect(result: StepResult, suspicion: Suspicion) -> StepResult:
    premises = _premises(suspicion.sources)
    return replace(result, suspicion=suspicion.text, proposals=suspicion.proposals, premises=premises)


def _both(a: _Outcome, b: _Outcome) -> _Outcome:
    """The weaker of two outcomes that agree, with all that either proof needs."""
    one, other = a.result, b.result
    if one.verdict not in DECIDED:
        return b if one.verdict == "refuted" != other.verdict else a
    result = replace(
        one,
        verdict=max(one.verdict, other.verdict, key=DECIDED.index),
        conditions=tuple({str(each): each for each in (*one.conditions, *other.conditions)}.values()),
        sources=tuple(dict.fromkeys((*one.sources, *other.sources))),
        premises=tuple(dict.fromkeys((*one.premises, *other.premises))),
        proofs=(*one.proofs, *other.proofs),
    )
    return _Outcome(result, a.rests | b.rests, a.formulas | b.formulas, a.borrows or b.borrows)


def _premises(statements: Sequence[Statement]) -> tuple[Premise, ...]:
    ordered = sorted(set(statements), key=lambda each: each.number)
    return tuple(Premise(each.typed, each.place.file, each.place.line) for each in ordered)
