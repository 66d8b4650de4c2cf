"""Whether a link without a proof looks like a slip: an edit mends it, its opposite holds, or nothing could save it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

from rpsym.links import caveats, closed, excuses, solutions, suspicion, wording
from rpsym.links.case import Case, Found, leaves
from rpsym.links.edits import Place
from rpsym.links.guesses import guess
from rpsym.links.means import is_mean
from rpsym.links.model import Models, under_roots
from rpsym.links.moves import State
from rpsym.links.premises import Fact
from rpsym.links.suspicion import Mend, View
from rpsym.paper.facts import lending
from rpsym.paper.facts.statement import CHECKED, Statement
from rpsym.paper.facts.words import NEUTRAL, word_set
from rpsym.records.proposals import Proposal
from rpsym.records.results import StepResult
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import is_plain
from rpsym.terms.traversal import walk
from rpsym.terms.vocabulary import has_unknowns

_MOST_VIEWS = 5
_MOST_MENDS = 20
_OF_BOUNDS = word_set("young cauchy schwarz jensen triangle s using convexity")
_CAUSAL = word_set("since because as by due from using recall recalling noting")
_NEAR = 8  # statements
_REVERSED = {"<": ">=", "<=": ">=", ">": "<=", ">=": "<="}


@dataclass(frozen=True)
class Suspicion:
    """It `is_firm` if it is an edit, and no property of a matrix could have the same effect."""

    text: str
    sources: tuple[Statement, ...] = ()
    is_firm: bool = True
    proposals: tuple[Proposal, ...] = ()


def repaired(refuted: StepResult) -> tuple[Proposal, ...]:
    """The repairs that change the exact reading of a link, and not its hypotheses."""
    edits = (each.relation for each in refuted.repairs if each.hypothesis is None)
    return tuple(Proposal(relation, exact=True, is_proved=True) for relation in edits)


def _proposed(mend: Mend, exact: bool = False) -> tuple[Proposal, ...]:
    return (Proposal(mend.link, exact, mend.edit.place.term, mend.edit.new),)


def diagnosis(case: Case) -> Suspicion | None:
    found = _diagnosis(case)
    return None if found is None or any(lending.has_rival(case.scope, x) for x in found.sources) else found


def _diagnosis(case: Case) -> Suspicion | None:
    link, statement = case.link, case.scope.link
    if not isinstance(link, n.Compare) or link.op in ("!=", "loewner"):
        return None
    is_free = case.reading.is_loose and (case.reading.is_recast or not case.reading.keeps_signs)
    if is_free or excuses.is_excused(case, link):
        return None
    if case.reading.is_loose:
        return None if case.holds else _mended(case, link)
    if case.reading.conventions and _rival_holds(case):
        return None
    if found := None if case.holds else _mended(case, link) or _mended_exactly(case):
        return found
    if statement.otherwise or statement.caveat or statement.doubt:
        return None
    is_open = not (case.holds or case.borrows or caveats.hedge(case.scope))
    is_attained = link.op != "=" and excuses.may_be_attained(case, link)
    if found := _badly_solved(case, link) if is_open and link.op != "=" and not is_attained else None:
        return found
    if suspicion.size(link) <= 3 and not case.regularities():
        return None
    if link.op == "=":
        return _apart(case, link) if is_open and not (excuses.may_equate(case) or excuses.may_be_square(link)) else None
    if suspicion.drops_a_modulus(link) or is_attained:
        return None
    return _reversed(case, link) or (_too_tight(case, link) if is_open else None)


def _rival_holds(case: Case) -> bool:
    with suppress(InputError):
        others = (case.reading.again(number) for number in range(len(case.reading.conventions[:4])))
        return any(isinstance(each, n.Compare) and case.is_identity(each) for each in others)
    return False


def _sources(facts: Iterable[Fact]) -> tuple[Statement, ...]:
    return tuple(each for fact in facts for each in fact.sources)


def _mended(case: Case, link: n.Compare) -> Suspicion | None:
    views = [view for view in _views(case, link) if not case.is_repeat(view.seen(link), view.facts)]
    for mend in islice(suspicion.mends(link, views, case.models), _MOST_MENDS):
        sources, edit = _sources(mend.view.facts), mend.edit
        evident = suspicion.is_evidence(mend, link, case.models, bool(case.scope.link.otherwise))
        is_of_size = any(getattr(x, "function", "") in ("norm", "abs") for x in walk(edit.place.term, edit.new))
        is_bare = edit.kind in ("sign", "number") or (edit.kind == "power" and edit.place.role != "exponent")
        evident = evident and ((is_bare and not (is_of_size and edit.kind == "power")) or not excuses.may_equate(case))
        # Such a link is read at two values of its variable, and no one typed the second.
        evident = evident and not (edit.kind == "letter" and case.scope.link.sign.text == r"\propto")
        evident = evident and (edit.kind == "sign" or not case.reading.is_loose)
        evident = evident and (link.op == "=" or edit.kind in ("sign", "number") or _fails_in_bounds(case, link))
        if evident and _follows(case, mend) and not case.unusable((*case.own, *sources)):
            firm = edit.kind in ("sign", "number") or edit.place.term.is_scalar or edit.factor is not None
            return Suspicion(wording.mend(mend), sources, firm and not case.borrows, _proposed(mend))
    return None


def _fails_in_bounds(case: Case, link: n.Compare) -> bool:
    """Whether it fails where the stated bounds on its own quantities hold, if there are any."""
    stated = (x.relation for x in case.hypotheses(link, case.facts) if x.sources and not x.sources[0].setting.displayed)
    bounds = [x for x in stated if getattr(x, "op", "=") != "=" and leaves(x) <= leaves(link)]
    return not bounds or suspicion.fails_under(link, bounds, case.models)


def _mended_exactly(case: Case) -> Suspicion | None:
    """The exact reading knows entries and Jacobians, which the other one leaves opaque."""
    read = case.exact if case.obstacles and not case.borrows else None
    if read is None or not isinstance(link := read.relation, n.Compare) or has_unknowns(link) or read.reading.is_loose:
        return None
    models, sources = Models(under_roots(link)), tuple(read.reading.unfolded)
    views = [] if models.is_identity(link) else [View(lambda each: each, (), frozenset())]
    for mend in islice(suspicion.mends(link, views, models), _MOST_MENDS):
        if suspicion.is_evidence(mend, link, models, strict=True) and not case.unusable(sources):
            return Suspicion(wording.mend(mend), sources, is_firm=False, proposals=_proposed(mend, exact=True))
    return None


def _views(case: Case, link: n.Compare) -> Iterator[View]:
    start, *others = case.search.states or [State(link)]
    nearer = [
        each
        for each in others
        if each.mismatch < start.mismatch + all(move.rule.fact.instance for move in each.moves)
        or not each.mismatch
        or all(move.rule.fact.moving for move in each.moves)
    ]
    nearer = [each for each in nearer if not any(_is_mirror(case, move.rule.fact) for move in each.moves)]
    nearer = [each for each in nearer if not case.is_repeat(each.relation, [move.rule.fact for move in each.moves])]
    nearer.sort(key=lambda each: (each.mismatch, len(each.moves)))
    for state in (start, *nearer[:_MOST_VIEWS]):
        seen = partial(case.search.replayed, state.moves)
        facts = tuple(move.rule.fact for move in state.moves)
        stated = (fact for fact in facts if fact.sources)
        meant = all(not fact.borrowed and any(_is_pointed_to(case, x) for x in fact.sources) for fact in stated)
        yield View(seen, facts, case.assume.fixed(state.relation), is_meant=meant, state=state)
    yield from (view for _, view in case.solved() if link.op == "=")


def _is_mirror(case: Case, fact: Fact) -> bool:
    """The other bound of a chain is a mirror of the link."""
    return any(each in fact.sources for each in case.scope.link.before if each.sign.text != "=")


def _is_pointed_to(case: Case, statement: Statement) -> bool:
    beside = statement.links is not None or statement.setting.sentence is case.scope.link.setting.sentence
    return statement.role == "definition" or beside or case.scope.is_cited(statement)


def _follows(case: Case, mend: Mend) -> bool:
    """Whether the bounds that were put into a mended link run the right way."""
    state = mend.view.state
    if state is None or all(move.rule.is_equation for move in state.moves):
        return True
    case.prover.refill()
    return any(case.along(mend.link, state, []))


def _reversed(case: Case, link: n.Compare) -> Suspicion | None:
    opposite = replace(link, op=_REVERSED[link.op])
    # The rate in a mean of an exponential often has either sign.
    tilted = (x.body.arg for x in walk(link) if is_mean(x) and getattr(x.body, "function", "") == "exp")  # type: ignore[attr-defined]
    guessed = {x > 0 for each in tilted for x in each.free if isinstance(x, n.Symbol) and x.is_scalar}
    for found in _proofs_of_opposite(case, opposite):
        if guessed.isdisjoint(found.conditions) and not case.unusable(found.sources):
            text = wording.opposite(found.conditions, bool(found.sources))
            return Suspicion(text, found.sources, proposals=(Proposal(opposite),))
    return None


def _proofs_of_opposite(case: Case, opposite: n.Compare) -> Iterator[Found]:
    """A claim counts only as a bound on a part of a side, since a paper may show both directions in turn."""
    for state in case.agreeing:
        bounds = [move.rule for move in state.moves if not move.rule.is_equation]
        claims = (rule for rule in bounds if any(each.role in CHECKED for each in rule.fact.sources))
        whole = any(suspicion.size(rule.old) >= min(map(suspicion.size, opposite.children)) for rule in claims)
        if bounds and not whole and not any(_is_mirror(case, rule.fact) for rule in bounds):
            case.prover.refill()
            yield from case.along(opposite, state, [])
    if case.borrows or _holds_by_equations(case):
        return
    supposed = [fact for fact in case.facts if all(each.role not in CHECKED for each in fact.sources)]
    is_strict = False
    for state in case.nearest(opposite, 1):
        seen, facts = replace(state.relation, op=opposite.op), case.hypotheses(state.relation, supposed)
        for some in ([], facts)[: 1 + bool(facts)]:
            if suspicion.is_strict(seen, [fact.relation for fact in some], case.assume.fixed(seen), case.models):
                case.prover.refill()
                yield from case.along(opposite, state, facts)
                is_strict |= not state.moves
                break
    if is_strict or case.regularities():
        yield from case.among_unknowns(opposite, [fact for fact in supposed if fact.instance])


def _holds_by_equations(case: Case) -> bool:
    """Bounds that make the sides agree show nothing, since they may run the wrong way."""
    by_bounds = [any(not move.rule.is_equation for move in state.moves) for state in case.agreeing]
    return case.holds and not (by_bounds and all(by_bounds))


def _too_tight(case: Case, link: n.Compare) -> Suspicion | None:
    """The bound fails, and with another coefficient or sign it would follow from what the paper supposes."""
    supposed = [fact for fact in case.facts if all(each.role not in CHECKED for each in fact.sources)]
    bounds = [x for x in case.hypotheses(link, supposed) if leaves(x.relation) <= leaves(link) and x.sources]
    tried = suspicion.loosenings(link, [x.relation for x in bounds], case.assume.fixed(link), case.models)
    # A bound that only a new factor would mend may drop a cross term, for a reason that was not read.
    tried = (
        x for x in tried if x.edit.kind == "sign" or isinstance(x.edit.place.term, n.Number) or _gives_no_reason(case)
    )

    # A quantity that only the lesser side has may be small, for a reason that was not read.
    lesser, greater = link.children[:: 1 if link.op[0] == "<" else -1]
    is_bounded = leaves(lesser) <= leaves(greater).union(*(leaves(x.relation) for x in bounds))
    tried = (x for x in tried if is_bounded or x.edit.kind != "sign")
    # Running text seldom says that a count is large enough for a number to be taken from it.
    tried = (x for x in tried if case.scope.link.setting.displayed or not _is_offset(x.edit.place))

    def proof(relation: n.Compare) -> Found | None:
        case.prover.refill()
        return next((each for each in case.proved(relation, bounds, ()) if not case.unusable(each.sources)), None)

    for mend in islice(tried, 3):
        # To turn a term that the bound could do without only loosens it, and so shows nothing.
        without = mend.edit.place.put(n.Mul(n.as_term(0), mend.edit.new))
        if (found := proof(mend.link)) and not (mend.edit.kind == "sign" and proof(without)):
            return Suspicion(wording.mend(mend), found.sources, proposals=_proposed(mend))
    for mend in islice(suspicion.turned_slopes(link), 2) if case.regularities() and not _is_at_best(case) else ():
        for found in case.among_unknowns(mend.link, [fact for fact in supposed if fact.instance]):
            if not case.unusable(found.sources):
                return Suspicion(wording.mend(mend), found.sources, proposals=_proposed(mend))
    return None


def _is_offset(place: Place) -> bool:
    return isinstance(place.term, n.Number) and isinstance(place.parent, n.Add | n.Neg)


def _badly_solved(case: Case, link: n.Compare) -> Suspicion | None:
    """A bound on a name does not follow from the bound before it, and with one edit it would be its solution.

    Without an arrow, the link may be meant to give that bound instead.
    """
    for fact in solutions.solved(case.scope, link, case.facts):
        before, fixed = fact.relation, case.assume.fixed(link)
        assert isinstance(before, n.Compare)
        if leaves(before) != leaves(link):
            continue
        known = [x.relation for x in case.hypotheses(link, case.facts) if x is not fact and is_plain(x.relation)]
        known = [x for x in known if leaves(x) <= leaves(link)]
        ways = [(before, link), *[(link, before)] * all(each.cue != "arrow" for each in fact.sources)]
        if not all(suspicion.fails_under(b, [a, *known], case.models) for a, b in ways):
            continue
        view = View(partial(solutions.put_in, replace(before, op="=")), (fact,), fixed, solves=True)
        for mend in islice(suspicion.mends(link, [view], case.models), 3):
            case.prover.refill()
            found = next(case.proved(mend.link, case.hypotheses(mend.link, case.facts), ()), None)
            if found and not case.unusable(found.sources):
                return Suspicion(wording.mend(mend), found.sources, is_firm=False, proposals=_proposed(mend))
    return None


def _gives_no_reason(case: Case) -> bool:
    link = case.scope.link
    beside = case.scope.facts.beside(link, _NEAR, link.setting.sentence)
    is_alone = all(x.setting is link.setting or x.role in ("declaration", "mention") for x in beside)
    is_opaque = any(isinstance(x, n.Grad) or is_mean(x) for x in walk(case.link))
    words = set(link.setting.prose)
    return is_alone and not is_opaque and (words.isdisjoint(_CAUSAL) or words <= NEUTRAL | _OF_BOUNDS)


def _is_at_best(case: Case) -> bool:
    """At a minimiser, a term that is linear in the gradient has a sign."""
    is_starred = any(re.search(r"\*|star", str(x.at)) for x in walk(case.link) if isinstance(x, n.Grad))
    return is_starred or any(word.startswith("minimi") for each in case.scope.sentences[:2] for word in each.words)


def _apart(case: Case, link: n.Compare) -> Suspicion | None:
    """The sides differ once all definitions are written out, and no other equation ties their quantities."""
    written = (case.search.unfolded(State(link)) or [State(link)])[-1]
    exact = case.exact if case.exact and not (has_unknowns(case.exact.relation) or case.exact.reading.doubts) else None
    if exact and isinstance(relation := exact.relation, n.Compare) and not exact.reading.is_loose:
        sources, is_apart = (
            tuple(exact.reading.unfolded),
            closed.is_apart(relation, frozenset(), Models(under_roots(relation))),
        )
    elif not any(rule.fact.instance for rule in case.search.matching(written.relation)):
        sources, relation = _sources(move.rule.fact for move in written.moves), link
        forms = (link, written.relation)
        is_apart = any(closed.is_apart(each, case.assume.fixed(each), case.models) for each in forms)
    else:
        return None
    if not is_apart or caveats.is_constraint(relation, case.scope.link) or case.unusable((*case.own, *sources)):
        return None
    own = leaves(link) | leaves(written.relation)
    ties = (
        x for x in case.facts if not x.instance and getattr(x.relation, "op", "") == "=" and leaves(x.relation) <= own
    )
    ties = (x for x in ties if set(x.sources).isdisjoint((*case.scope.link.before, *sources)))
    if any(not (_is_idle(case, x.relation) or case.unusable(x.sources)) for x in ties):
        return None
    if relation is link:
        edit = guess(
            link, partial(case.search.replayed, written.moves), case.assume.fixed(written.relation), case.models
        )
    else:
        edit = guess(relation, lambda each: each, frozenset(), Models(under_roots(relation)))
    proposals = (Proposal(edit.relation, relation is not link, edit.place.term, edit.new),) if edit else ()
    return Suspicion(wording.apart(edit), sources, is_firm=False, proposals=proposals)


def _is_idle(case: Case, equation: n.Relation) -> bool:
    """Whether it says no more than the definitions do."""
    states = [State(equation), *case.search.unfolded(State(equation))[-1:]] if isinstance(equation, n.Compare) else []
    return any(case.is_identity(each.relation) for each in states)
