"""The verdict on a link: from its own terms, then from the facts around it, and then from what would mend it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from rpsym.certificates.proofs import flattened
from rpsym.check.verdicts import Checker
from rpsym.links import caveats, clashes, effort, meanings, needs, tactics, wording
from rpsym.links.case import Case, Found
from rpsym.links.diagnosis import Suspicion, diagnosis, repaired
from rpsym.links.outcome import BLANK, DECIDED, Others, Outcome, Terms
from rpsym.paper.claims.reader import Read, Reader
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.facts import lending
from rpsym.paper.facts.regularity import APPEAL
from rpsym.paper.facts.scope import Scope, scope_of
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.records.document import Step
from rpsym.records.reasons import Reason
from rpsym.records.results import Premise, StepResult, Verdict
from rpsym.terms.errors import InputError


class Judge:
    """It knows the paper only through the reader and `others`, so that the cache sees all that it asks."""

    def __init__(self, reader: Reader, others: Others, plain: Checker, terms: Terms) -> None:
        self._reader = reader
        self._others = others
        self._plain = plain
        self._terms = terms

    def outcome(self, link: Statement) -> Outcome:
        try:
            return self._under_each_meaning(link, (), self._judge)
        except effort.Spent:
            return Outcome(StepResult(BLANK, "unknown", (Reason("budget", link.span, remedy=needs.remedy(link)),)))

    def by_its_proof(self, link: Statement) -> Outcome:
        """A theorem comes before its proof, whose links never use it."""
        unknown = Outcome(StepResult(BLANK, "unknown"))

        def judge(scope: Scope) -> Outcome:
            case = self._case(scope)
            return self._decided(case, found) if (found := tactics.proof(case)) else unknown

        with suppress(InputError, effort.Spent):
            return self._under_each_meaning(link, self._reader.facts.proof_of(link), judge)
        return unknown

    def _under_each_meaning(
        self, link: Statement, later: Sequence[Statement], judge: Callable[[Scope], Outcome]
    ) -> Outcome:
        def judged(scope: Scope) -> Outcome:
            self._terms.begin()
            with effort.allowed(effort.WORK * self._terms.budget):
                return judge(scope)

        outcome = judged(scope := scope_of(self._reader.facts, link, later))
        formulas, decided = outcome.formulas | {link.setting}, outcome.result.verdict in DECIDED
        symbols = (*outcome.result.symbols, *meanings.readings(scope, formulas))
        others = meanings.others(scope, formulas if decided else None) if decided or not outcome.stands else []
        for each in others:
            other = judged(again := scope_of(self._reader.facts, link, later, each))
            is_apart = other.clashes or (other.result.verdict == "unknown" and other.stands and self._clashes(again))
            if is_apart and not (decided or outcome.clashes):
                outcome = self._unless_meant(link, outcome, meanings.worded(each))
                continue
            # A second proof may use further notation, whose other meanings have not been tried.
            untried = any(more.keys() - each.keys() for more in meanings.others(again, other.formulas))
            agrees = other.result.verdict in DECIDED and not untried if decided else not other.stands
            if not agrees or len(others) > meanings.MOST:
                reason = Reason("opaque", link.span, wording.depends(meanings.worded(each), decided))
                return Outcome(StepResult(BLANK, "unknown", (reason,), symbols=symbols))
            outcome = _both(outcome, other)
        return replace(outcome, result=replace(outcome.result, step=BLANK, symbols=symbols))

    def _clashes(self, scope: Scope) -> bool:
        """Whether the shapes cannot agree once all is written out."""
        try:
            self._reader.read(scope, exact=True)
        except InputError as error:
            return isinstance(error, Clash)
        return False

    def _unless_meant(self, link: Statement, outcome: Outcome, other: str) -> Outcome:
        """Two sizes may be equal, so a meaning under which they clash leaves a refutation in doubt."""
        if outcome.result.suspicion:
            return outcome
        unknown = StepResult(BLANK, "unknown", (Reason("opaque", link.span, wording.depends(other, decided=False)),))
        suspicion = Suspicion(wording.unless_meant(other), proposals=outcome.result.proposals)
        return replace(outcome, result=self._suspect(unknown, suspicion))

    def _case(self, scope: Scope) -> Case:
        return Case(
            self._reader,
            scope,
            self._terms.seed,
            self._terms.budget,
            partial(self._unusable, scope),
        )

    def _judge(self, scope: Scope) -> Outcome:
        link, (plain, lemmas) = scope.link, self._others.as_declared(scope)
        if plain and plain.verdict in DECIDED and (outcome := self._as_declared(scope, plain, lemmas)):
            return outcome
        try:
            case = self._case(scope)
        except InputError as error:
            result = StepResult(BLANK, "unknown", (needs.unread(link, error.message),))
            clash = clashes.mended(self._reader, scope, error) if isinstance(error, Clash) else None
            return Outcome(self._suspect(result, clash) if clash else result, clashes=isinstance(error, Clash))
        if found := tactics.proof(case):
            return self._decided(case, found)
        result = StepResult(BLANK, "unknown", (needs.reason(case),), symbols=case.symbols())
        with suppress(effort.Spent):
            result = replace(self._undecided(case, plain), symbols=result.symbols)
        # What looks like a slip is not explained away by a statement that may not be in force.
        is_open = result.verdict == "unknown" and not result.suspicion
        return (self._by_borrowing(case, result) if is_open else None) or Outcome(result)

    def _by_borrowing(self, first: Case, unknown: StepResult) -> Outcome | None:
        scope = first.scope
        with suppress(InputError, effort.Spent), effort.allowed(effort.WORK * self._terms.budget * 0.8):
            unsound = partial(self._unlent, scope)
            case = Case(self._reader, scope.widened(), self._terms.seed, self._terms.budget, unsound, first)
            if found := tactics.proof(case):
                doubtful = [each for each in found.sources if each.quality and not scope.holds(each)]
                doubtful += [each for each in found.sources if not self._is_in_force(scope, each)]
                return self._decided(case, replace(found, borrowed=(*found.borrowed, *doubtful)))
            if suspicion := None if first.holds else diagnosis(case):
                return Outcome(self._suspect(unknown, suspicion))
        return None

    def _undecided(self, case: Case, plain: StepResult | None) -> StepResult:
        """A link without a proof may be refuted, or suspect."""
        link = case.scope.link
        unknown, unheard = StepResult(BLANK, "unknown", (needs.reason(case),)), ""
        if plain is not None and plain.verdict not in (*DECIDED, "refuted") and not plain.suspicion:
            result = plain
        elif case.exact is not None and (plain is not None or case.fails()):
            result, unheard = self._refutation(case.exact, plain.step if plain else None, unknown)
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
            return self._suspect(unknown if refuted else result, suspicion)
        if refuted and plain is not None and not link.otherwise:
            unless = Suspicion(wording.unless(unheard, result), proposals=result.proposals)
            return self._suspect(replace(unknown, reasons=(Reason("unheard-words", link.span),)), unless)
        return unknown if refuted else result

    def _refutation(self, read: Read, step: Step | None, unknown: StepResult) -> tuple[StepResult, str]:
        """The result under all that the paper states, and the words that may say more."""
        try:
            stated = caveats.stated(
                read,
                lambda claim: self._others.standing(claim).stands,
                lambda claim: self._others.standing(claim).verdict == "proved",
            )
        except caveats.Unclear as doubt:
            return replace(
                unknown, reasons=(Reason("unclear-context", step.span, str(doubt)),)
            ) if step else unknown, ""
        step = step or Step("", read.reading.shapes.settled(read.relation), **read.reading.scope.link.span._asdict())
        more = tuple(each for each in (*step.unassumed, *stated.relations) if each not in step.hypotheses)
        result = self._plain.check(
            replace(step, unassumed=more, rivals=self._reader.rivals(read), earlier=(), position=0)
        )
        result = replace(result, proposals=repaired(result))
        return result if result.verdict in ("refuted", "unknown") else unknown, stated.unheard

    def _as_declared(self, scope: Scope, plain: StepResult, lemmas: Sequence[Statement]) -> Outcome | None:
        read = self._reader.best(scope)
        sources = [*read.reading.unfolded, *self._reader.hypotheses(read)]
        if self._unusable(scope, read.reading.unfolded):
            return None
        about = [each for each in sources if each.letters & scope.link.letters or each.role == "definition"]
        premises = self._premises([*about, *lemmas])
        unproved = [
            each for each in sources if each.role in CHECKED and self._others.standing(each).verdict != "proved"
        ]
        verdict: Verdict = "cited" if unproved else plain.verdict
        result = replace(
            plain, verdict=verdict, premises=premises, symbols=read.reading.symbols.readings(read.relation)
        )
        return Outcome(result, formulas=frozenset(each.setting for each in sources))

    def _decided(self, case: Case, found: Found) -> Outcome:
        found = replace(found, borrowed=(*found.borrowed, *(each for each in found.sources if each.cue == APPEAL)))
        claims = {each: self._others.standing(each) for each in found.sources if case.awaits(each)}
        conditions = [*found.conditions, *(each for outcome in claims.values() for each in outcome.conditions)]
        elsewhere = [each for each, outcome in claims.items() if outcome.verdict not in ("proved", "conditional")]
        verdict: Verdict = "cited" if elsewhere or found.borrowed else "conditional" if conditions else "proved"
        sources = {each: wording.source(each) for each in elsewhere} | {x: wording.borrowed(x) for x in found.borrowed}
        result = StepResult(
            BLANK,
            verdict,
            conditions=tuple({str(each): each for each in conditions}.values()),
            evidence=found.evidence,
            sources=tuple(dict.fromkeys(sources.values())),
            satisfiable=bool(found.evidence.satisfying) or None,
            premises=self._premises(found.sources),
            symbols=(*case.symbols(), *dict.fromkeys(found.reads)),
            proofs=flattened(found.theorem, "core of a link") if self._terms.certify else (),
        )
        rests = frozenset(claims).union(*(outcome.rests for outcome in claims.values()))
        borrows = bool(found.borrowed) or any(outcome.borrows for outcome in claims.values())
        return Outcome(result, rests, frozenset(each.setting for each in found.sources), borrows)

    def _unusable(self, scope: Scope, statements: Iterable[Statement]) -> Statement | None:
        """The first statement that the link may not rest on."""
        for statement in statements:
            if not self._is_in_force(scope, statement) or self._unsound(scope, [statement]):
                return statement
        return None

    def _unlent(self, scope: Scope, statements: Iterable[Statement]) -> Statement | None:
        """The first statement that the link may not even borrow."""
        found = (x for x in statements if lending.is_of_special_case(scope, x) or self._unsound(scope, [x]))
        return next(found, None)

    def _is_in_force(self, scope: Scope, statement: Statement) -> bool:
        restated = (self._others.standing(each) for each in scope.restatements(statement))
        return scope.allows(statement) and all(x.verdict in DECIDED and not x.borrows for x in restated)

    def _unsound(self, scope: Scope, statements: Iterable[Statement]) -> Statement | None:
        """The first claim that is refuted or suspect, or that rests on the link or on its theorem."""
        for claim in (each for each in statements if each.role in CHECKED and scope.precedes(each)):
            outcome = self._others.standing(claim)
            rests = (claim, *outcome.rests)
            if not outcome.stands or any(each.setting.block in scope.theorems or each is scope.link for each in rests):
                return claim
        return None

    def _suspect(self, result: StepResult, suspicion: Suspicion) -> StepResult:
        premises = self._premises(suspicion.sources)
        return replace(result, suspicion=suspicion.text, proposals=suspicion.proposals, premises=premises)

    def _premises(self, statements: Sequence[Statement]) -> tuple[Premise, ...]:
        ordered = self._reader.facts.in_order(statements)
        return tuple(Premise(each.typed, each.place.file, each.place.line) for each in ordered)


def _both(a: Outcome, b: Outcome) -> Outcome:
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
    return Outcome(result, a.rests | b.rests, a.formulas | b.formulas, a.borrows or b.borrows)
