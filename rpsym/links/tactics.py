"""The ways to prove a link, in the order in which they are tried."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice

from rpsym.links import (
    binaries,
    events,
    extrema,
    premises,
    sets,
    subsets,
    totals,
)
from rpsym.links.case import SHORT, Case, Found, is_kinked, leaves
from rpsym.links.entropies import Entropies
from rpsym.links.laws import Laws
from rpsym.links.means import has_one_mean, is_mean, outside_means
from rpsym.links.moves import Move, Rule, Search, State
from rpsym.links.premises import Fact
from rpsym.links.proofs import Proof, fails
from rpsym.links.proportions import rescalings
from rpsym.paper.claims.shapes import ZERO
from rpsym.paper.facts.statement import CHECKED, SUPPOSED
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import LINEAR, Fixed, Over, is_chance, is_plain
from rpsym.terms.traversal import constant, walk
from rpsym.terms.vocabulary import has_unknowns

_MOST_IDENTITIES = 4
_MOST_EQUATIONS = 8
_MOST_HIDDEN = 6
_RETRIES = 4
_FORMULAS = ("definition", *CHECKED, *SUPPOSED)


def proof(case: Case) -> Found | None:
    has_news = case.knows_more or _has_operator(case.link) or not case.is_repeat(case.link, case.facts)
    # If the usual reading of a bracket makes the sides the same, the other one is meant.
    is_empty = bool(case.reading.conventions) and len(set(case.link.children)) == 1
    if case.unusable(case.own) or is_empty or not has_news:
        return None
    for _ in range(_RETRIES):
        found = next(_proofs(case), None)
        if found is None or (banned := case.unusable(found.sources) or case.misused(found.sources)) is None:
            found = found and case.discharged(found)
            case.is_denied = found is not None and case.denies(found.conditions)
            return None if case.is_denied else found
        if not case.ban(banned):
            break
    return None


def _proofs(case: Case) -> Iterator[Found]:
    link = case.link
    if not isinstance(link, n.Compare):
        yield from case.proved(link, case.hypotheses(link, case.facts), ())
        return
    identity = case.is_identity(link)
    case.holds = bool(identity)
    if identity is None or (link.op != "=" and not identity):
        yield from case.proved(link, (), ())
    laws = Laws(case.reading, link, case.facts, case.assume, case.models)
    case.search = Search(case.facts, case.models, case.is_identity, case.assume.may_divide, laws)
    for state in islice(case.search.identities(link), _MOST_IDENTITIES) if link.op not in ("<", ">", "!=") else ():
        case.holds = True
        if _collapses(case, link, state):
            continue
        case.agreeing.append(state)
        yield from case.along(link, state, [])
        # A bound keeps its direction only if its coefficient has a sign.
        has_signs = is_kinked(state.relation) or not all(move.rule.is_equation for move in state.moves)
        if has_signs and state.moves and (ranges := _ranges(case, state.relation)):
            yield from case.along(link, state, ranges)
    yield from () if case.borrows else chain(_exactly(case), _pointwise(case))
    yield from _among_events(case, link)
    yield from _by_indicators(case, link)
    if link.op == "=":
        yield from _from_equations(case, link)
        yield from _same_optimum(case, link)
        yield from _under_bounds(case, link)
        yield from case.among_unknowns(link, case.facts)
        return
    if link.op in ("<", ">"):
        list(islice(case.search.identities(link), 1))
    for state in case.nearest(link, 2):
        yield from case.along(link, state, case.hypotheses(state.relation, case.facts))
    yield from _with_equations(case, link)
    yield from _over_all_values(case, link)
    yield from _by_weights(case, link)
    yield from _by_entropies(case, link)
    yield from case.among_unknowns(link, case.facts)
    # The prover's own sums know bounds that show only once the summand is written out.
    for state in case.nearest(link, 1)[1:] if _has_operator(link) and not case.borrows else ():
        yield from case.along(link, state, case.hypotheses(state.relation, case.facts), among_unknowns=True)


def _collapses(case: Case, link: n.Compare, state: State) -> bool:
    """Whether the paper's claims make both sides 0, though neither is typed so. They may be of another case."""
    is_claimed = any(each.role in CHECKED for move in state.moves for each in move.rule.fact.sources)
    if not (is_claimed and link.lhs.is_scalar and all(side.free for side in link.children)):
        return False
    return all(case.is_identity(n.Compare("=", side, ZERO)) for side in (state.relation.lhs, state.relation.rhs))


def _ranges(case: Case, relation: n.Relation) -> list[Fact]:
    facts = [x for x in case.facts if is_plain(x.relation) and all(y.is_scalar for y in leaves(x.relation))]  # type: ignore[attr-defined]
    return case.hypotheses(relation, [x for x in facts if x.relation.node_count < SHORT])


def _from_equations(case: Case, link: n.Compare) -> Iterator[Found]:
    """Equations that cannot be put in: one that the link rescales or solves, or several as hypotheses."""
    stated = [x for x in case.facts if isinstance(x.relation, n.Compare) and x.relation.op == "=" and not x.instance]
    for fact in stated[:_MOST_EQUATIONS]:
        assert isinstance(fact.relation, n.Compare)
        for identity, divisor in rescalings(link, fact.relation, case.models):
            signed = not any(isinstance(x, n.Div) and x.denominator == divisor for x in walk(link))
            needs = () if constant(divisor) else (divisor > 0 if signed else n.Compare("!=", divisor, ZERO),)
            if (not signed or case.assume.may_divide(divisor)) and case.is_identity(identity):
                case.holds = True
                for found in case.proved(identity, (), [Move(Rule(link.lhs, link.rhs, fact), ())]):
                    yield replace(found, conditions=(*found.conditions, *needs))
    for fact in _equations(case):
        yield from case.proved(link, [fact], ())
    # What stands under an operator or in a product of matrices may show only once it is multiplied out.
    hidden = [x for x in case.facts if getattr(x.relation, "op", "") == "=" and _may_hide(x.relation, link)]
    hidden = [
        x for x in hidden if not x.instance or (x.borrowed and all(y.role not in _FORMULAS for y in x.sources[:1]))
    ]
    states = [*case.nearest(link, 1), *case.search.unfolded(State(link))[-1:]] if hidden else []
    for state in {each.relation: each for each in states}.values():
        own = leaves(state.relation)
        near = (x for x in hidden if leaves(x.relation) <= own and x.relation.node_count < link.node_count + 10)
        if facts := [x for x in near if not case.is_identity(x.relation)][:_MOST_HIDDEN]:  # type: ignore[arg-type]
            yield from case.along(link, state, facts)


def _with_equations(case: Case, link: n.Compare) -> Iterator[Found]:
    """A bound may hold by an equation between matrices that shows nowhere in it, as one by Q'Q = I does."""
    stated = (x for x in case.facts if getattr(x.relation, "op", "") == "=" and x.sources and not x.instance)
    own = [x for x in stated if _is_product(x.relation) and leaves(x.relation) <= leaves(link)][:_MOST_HIDDEN]
    if own and not case.borrows:
        yield from case.proved(link, [*own, *case.hypotheses(link, case.facts)], ())


def _under_bounds(case: Case, link: n.Compare) -> Iterator[Found]:
    """An equation such as |a| = a, which holds only where the paper's inequalities do."""
    for state in case.nearest(link, 1):
        if is_kinked(state.relation) and (bounds := case.hypotheses(state.relation, case.facts)):
            yield from case.along(link, state, bounds)


def _among_events(case: Case, link: n.Compare) -> Iterator[Found]:
    def prove(relation: n.Compare, given: Sequence[n.Compare]) -> Proof | None:
        case.prover.refill()
        stated = [x for x in case.hypotheses(relation, case.facts) if not any(map(is_chance, walk(x.relation)))]
        return case.prover.prove(relation, [*(Fact(each, ()) for each in given), *stated[:_MOST_IDENTITIES]])

    states = (*case.nearest(link, 1), *case.search.unfolded(State(link))[:1]) if not case.borrows else ()
    for state in {each.relation: each for each in states}.values():
        if bounds := list(events.bounds(state.relation, prove)):
            case.prover.refill()
            yield from case.along(link, state, [*bounds, *case.hypotheses(state.relation, case.facts)])


def _by_indicators(case: Case, link: n.Compare) -> Iterator[Found]:
    """A link among events with names is one among their indicators, which lie between 0 and 1."""
    events = sets.Sets(link, case.scope)
    if (relation := events.written(link)) != link:
        stated = [replace(x, relation=events.written(x.relation)) for x in case.hypotheses(link, case.facts)]
        case.prover.refill()
        yield from case.proved(relation, [*binaries.bounds(relation, {}), *stated], ())


def _by_entropies(case: Case, link: n.Compare) -> Iterator[Found]:
    for relation, bounds in Entropies(link, case.scope).written(link):
        case.prover.refill()
        yield from case.proved(relation, bounds, ())


def _by_weights(case: Case, link: n.Compare) -> Iterator[Found]:
    for relation, unit in islice(totals.weighted(case.reading, link, case.facts), 1):
        case.prover.refill()
        yield from case.proved(relation, case.hypotheses(link, case.facts), [Move(Rule(ZERO, ZERO, unit), ())])


def _over_all_values(case: Case, link: n.Compare) -> Iterator[Found]:
    relation, needs, bounds = subsets.widened(case.reading, link)
    if relation != link:
        bounds += binaries.bounds(relation, {})
        case.prover.refill()
        for found in case.proved(relation, [*bounds, *case.hypotheses(link, case.facts)], ()):
            yield replace(found, conditions=(*found.conditions, *needs))


def _same_optimum(case: Case, link: n.Compare) -> Iterator[Found]:
    for equation, factor in extrema.same_optimum(link, case.models):
        signs = [each for each in factor.free if isinstance(each, n.Symbol) and "positive" not in each.flags]
        if all(map(case.assume.may_be_positive, signs)) and case.is_identity(equation):
            for found in case.proved(equation, (), ()):
                yield replace(found, conditions=(*found.conditions, *(each > 0 for each in signs)))


def _exactly(case: Case) -> Iterator[Found]:
    """The exact reading knows entries, minima and declared laws, which the other one treats as opaque."""
    if (read := case.exact) is None or (read.relation == case.typed and not read.is_declared):
        return
    if has_unknowns(read.relation) or (not read.is_declared and case.fails()):
        return
    reading = case.paper.read(case.scope, exact=True).reading
    try:
        link = reading.relation(case.scope.link)
    except InputError:
        return  # A definition may clash with the sizes that the first reading settled.
    own = tuple(reading.unfolded)
    gathered = premises.gather(reading, link) if read.is_declared else []
    link, facts = reading.shapes.settled(link), premises.settled(reading, gathered)
    facts = [fact for fact in case.hypotheses(link, facts, equations=True) if not fact.relation.randoms]
    facts = [
        fact
        for fact in facts
        if not (fact.relation.indices and fact.sources[0].role == "condition") and not case.unusable(fact.sources)
    ]
    # A symbol is taken to be fixed only if the link shows it outside every mean.
    if not set(map(reading.shapes.settled, reading.fixed)) <= _outside_means(link):
        return
    case.prover.refill()
    if (facts or not read.is_declared) and (proof := case.prover.prove(link, facts)):
        flagged = [each for x in link.free for each in reading.symbols.backing.get(x.name, ())]
        conditions = (*proof.conditions, *map(Fixed, reading.fixed))
        yield Found(
            (*own, *flagged, *(each for fact in proof.facts for each in fact.sources)),
            conditions,
            proof.evidence,
            proof.theorem,
        )


def _pointwise(case: Case) -> Iterator[Found]:
    """If each summand has just one mean, the link follows from the same link without them, read exactly.

    That is not so for `!=`, since unequal values can have equal means.
    """
    outside = [x for x in dict.fromkeys(outside_means(case.link)) if "integer" not in x.flags]
    if case.exact or not all(map(has_one_mean, case.link.children)) or not case.assume.fixed(case.link) >= set(outside):
        return
    with suppress(InputError):
        read = case.paper.pointwise(case.scope)
        link, reading = read.relation, read.reading
        is_averaged = isinstance(link, n.Compare) and link.op != "!="
        if is_averaged and not (link.randoms or has_unknowns(link)) and not fails(link, []):
            case.prover.refill()
            if proof := case.prover.prove(link, []):
                flagged = (each for x in link.free for each in reading.symbols.backing.get(x.name, ()))
                means = (n.Property("exists", x) for x in walk(case.link) if isinstance(x, Over) and is_mean(x))
                conditions = (*proof.conditions, *map(Fixed, outside), *means)
                yield Found((*reading.unfolded, *flagged), conditions, proof.evidence, proof.theorem)


def _equations(case: Case) -> Iterator[Fact]:
    """The equations that the link solves, or that stand before its arrow."""
    assert isinstance(case.link, n.Compare)
    for fact, view in case.solved():
        with suppress(InputError):
            if case.is_identity(view.seen(case.link)):
                case.holds = True
                yield fact
    yield from (
        fact for fact in case.facts if any(each.cue == "arrow" and each.role in SUPPOSED for each in fact.sources)
    )


def _has_operator(relation: n.Relation) -> bool:
    return any(isinstance(part, Over) and part.kind in LINEAR for part in walk(relation))


def _may_hide(equation: n.Relation, link: n.Relation) -> bool:
    return (_has_operator(equation) and _has_operator(link)) or _is_product(equation)


def _is_product(equation: n.Relation) -> bool:
    return any(isinstance(side, n.MatMul) for side in equation.children) and equation.node_count < SHORT


def _outside_means(node: n.Node) -> set[n.Node]:
    inner = () if isinstance(node, n.Expect | n.Variance) else node.children
    return {node}.union(*map(_outside_means, inner))
