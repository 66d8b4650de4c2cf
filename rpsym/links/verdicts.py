"""The verdict on a link: from its own terms, then from the facts around it, and then from what would mend it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from rpsym.certificates.proofs import flattened
from rpsym.check.verdicts import Checker
from rpsym.links import caveats, clashes, effort, wording
from rpsym.links.case import Case, Found
from rpsym.paper.claims.shapes import Clash
from rpsym.paper.claims.steps import Paper, Read
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.records.document import Step
from rpsym.records.reasons import Reason
from rpsym.records.results import Premise, StepResult, Verdict
from rpsym.terms.errors import InputError

DECIDED = ("proved", "conditional", "cited")
_BLANK = Step("", None)
_MOST_OF_PROOF = 40


@dataclass(frozen=True)
class _Outcome:
    """A result, and all the claims that it rests on, however indirectly."""

    result: StepResult
    rests: frozenset[Statement] = field(default_factory=frozenset)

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
                with effort.allowed(effort.WORK * self._budget):
                    self._outcomes[link] = self._judge(paper, Scope(paper.facts, link))
            except effort.Spent:
                self._outcomes[link] = _Outcome(StepResult(_BLANK, "unknown", (Reason("budget", link.span),)))
            except Exception as error:  # One link's trouble must not cost the verdicts on the others.
                reason = Reason("internal-error", link.span, f"{type(error).__name__}: {error}")
                self._outcomes[link] = _Outcome(StepResult(_BLANK, "unknown", (reason,)))
            self._begin()
        return self._outcomes[link]

    def _by_its_proof(self, paper: Paper, link: Statement) -> _Outcome | None:
        """A theorem comes before its proof, whose links never use it. Other links never see this outcome."""
        later = paper.facts.proofs.get(link.setting.block, [])[-_MOST_OF_PROOF:]
        with suppress(InputError, effort.Spent), effort.allowed(effort.WORK * self._budget):
            case = self._case(paper, Scope(paper.facts, link, later))
            return self._decided(paper, case, found) if later and (found := case.proof()) else None
        return None

    def _case(self, paper: Paper, scope: Scope) -> Case:
        return Case(paper, scope, self._seed, self._budget, lambda statements: self._unusable(paper, scope, statements))

    def _judge(self, paper: Paper, scope: Scope) -> _Outcome:
        link, plain = scope.link, None
        if step := paper.declared.get(link.number):
            plain = self._plain.check(step, paper.lemmas_after(step))
            if plain.verdict in DECIDED and (outcome := self._as_declared(paper, scope, plain)):
                return outcome
        try:
            case = self._case(paper, scope)
        except InputError as error:
            clash = clashes.mended(paper, scope, error) if isinstance(error, Clash) else ""
            return _Outcome(
                StepResult(_BLANK, "unknown", (Reason("not-read", link.span, error.message),), suspicion=clash)
            )
        if found := case.proof():
            return self._decided(paper, case, found)
        return _Outcome(replace(self._undecided(paper, case, link, plain), symbols=case.symbols()))

    def _undecided(self, paper: Paper, case: Case, link: Statement, plain: StepResult | None) -> StepResult:
        """A link without a proof may be refuted, or suspect."""
        unknown, unheard = StepResult(_BLANK, "unknown", (case.obstacle(),)), ""
        if plain is not None and plain.verdict not in (*DECIDED, "refuted") and not plain.suspicion:
            result = plain
        elif case.exact is not None and (plain is not None or case.fails()):
            result, unheard = self._refutation(paper, case.exact, paper.declared.get(link.number), unknown)
        else:
            result = unknown
        refuted = result.verdict == "refuted"
        if result.verdict == "supported" or result.suspicion or (refuted and not (unheard or link.otherwise)):
            return result
        suspicion = case.suspicion()
        # No hypothesis explains a near miss of an identity.
        if refuted and suspicion and (not unheard or (suspicion.is_firm and plain is not None)):
            return result
        if suspicion:
            return replace(
                unknown if refuted else result, suspicion=suspicion.text, premises=_premises(suspicion.sources)
            )
        if refuted and plain is not None and not link.otherwise:
            return replace(
                unknown, suspicion=wording.unless(unheard, result), reasons=(Reason("unheard-words", link.span),)
            )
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
        more = tuple(each for each in stated.relations if each not in step.hypotheses)
        result = self._plain.check(replace(step, unassumed=more, rivals=paper.rivals(read), earlier=(), position=0))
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
        return _Outcome(
            replace(plain, verdict=verdict, premises=premises, symbols=read.reading.symbols.readings(read.relation))
        )

    def _decided(self, paper: Paper, case: Case, found: Found) -> _Outcome:
        claims = {each: self._outcome(paper, each) for each in found.sources if each.role in CHECKED}
        conditions = [*found.conditions, *(each for outcome in claims.values() for each in outcome.result.conditions)]
        elsewhere = [
            each for each, outcome in claims.items() if outcome.result.verdict not in ("proved", "conditional")
        ]
        verdict: Verdict = "cited" if elsewhere else "conditional" if conditions else "proved"
        result = StepResult(
            _BLANK,
            verdict,
            conditions=tuple(dict.fromkeys(conditions)),
            evidence=found.evidence,
            sources=tuple(wording.source(each) for each in elsewhere),
            satisfiable=bool(found.evidence.satisfying) or None,
            premises=_premises(found.sources),
            symbols=case.symbols(),
            proofs=flattened(found.theorem, "core of a link") if self._certify else (),
        )
        return _Outcome(result, frozenset(claims).union(*(outcome.rests for outcome in claims.values())))

    def _unusable(self, paper: Paper, scope: Scope, statements: Iterable[Statement]) -> Statement | None:
        """The first statement that the link may not rest on."""
        for statement in statements:
            if not scope.allows(statement) or any(
                self._outcome(paper, each).result.verdict not in DECIDED for each in scope.restatements(statement)
            ):
                return statement
            if statement.role in CHECKED:
                outcome = self._outcome(paper, statement)
                circular = any(
                    each.setting.block in scope.theorems or each is scope.link for each in (statement, *outcome.rests)
                )
                if circular or not outcome.stands:
                    return statement
        return None


def _premises(statements: Sequence[Statement]) -> tuple[Premise, ...]:
    ordered = sorted(set(statements), key=lambda each: each.number)
    return tuple(Premise(each.typed, each.place.file, each.place.line) for each in ordered)
