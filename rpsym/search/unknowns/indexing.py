"""Turn sums over ranges into sums over an index, on which the normal form is linear, and let them telescope.

An index has at least one value, so the case of an empty range is proved apart.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from rpsym.kernel.inference import Supposing
from rpsym.kernel.rules import quantifiers, structure
from rpsym.kernel.rules import ranges as rules
from rpsym.search.matrices import rewriting
from rpsym.search.notation.from_forms import new_index
from rpsym.search.state import DEAD_END, SOLVER, Search, calls
from rpsym.search.unknowns import instances, ranges
from rpsym.search.unknowns.parts import distinct, of_kind, offset, parts, stated
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, norm
from rpsym.terms.functions import VALUE, Function, Value
from rpsym.terms.nodes import Index, Relation, Symbol, Term
from rpsym.terms.probability import mean_given
from rpsym.terms.ranges import Range, counter
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import constant, map_children, walk

_MOST_POTENTIALS = 14
_MOST_SPLITS = 5


def attempts(search: Search, goal: Relation) -> Iterator[object]:
    wholes = _sums(search, goal)
    if not wholes:
        return
    gaps = {whole: offset(search, ranges.count(whole), ranges.count(wholes[0])) for whole in wholes}
    shortest = min((whole for whole in wholes if gaps[whole] is not None), key=lambda whole: gaps[whole] or 0)
    yield from over(search, goal, search.tidied(ranges.count(shortest)), None)


def _sums(search: Search, goal: Relation) -> list[Range]:
    """Those that can be given an index."""
    return [
        whole
        for whole in ranges.open_ranges(search, goal)
        if whole.kind == "sum" and whole.high is not None and not any(x.indices or x.randoms for x in whole.limits)
    ]


def over(search: Search, goal: Relation, count: Term, start: Term | None) -> Iterator[object]:
    """Prove the goal with an index over so many steps. With a `start`, they are those of the recurrences from there."""
    if ("indexed", key := search.theory.form(count).key) in search.met and start is None:
        return
    if search.shows(count >= 1, SOLVER):
        sized = isinstance(count, Symbol) and "dimension" in count.flags

        def entry(side: Search, premise: Supposing) -> None:
            if premise.goal == goal:
                side.met.add(("indexed", key))
                _convert(side, goal, count if sized else premise.hypotheses[0].fields[1], start)  # type: ignore[arg-type]

        with search.entering(entry):
            done = search.apply(structure.aside, goal) if sized else search.apply(quantifiers.named_size, goal, count)
        yield done
    elif search.splits < _MOST_SPLITS:
        lowest = next((k for k in (0, -1, -2) if search.shows(count >= k, SOLVER)), None)

        def deeper(side: Search, premise: Supposing) -> None:
            side.splits += premise.goal == goal

        with search.entering(deeper):
            done = search.apply(structure.cases, goal, count <= 0 if lowest is None else Eq(count, lowest))
        yield done


def _convert(search: Search, goal: Relation, size: Symbol, start: Term | None) -> None:
    index = new_index(size, [i for fact in (goal, *stated(search)) for i in fact.indices])
    lows, summands = [] if start is None else [start], []
    for _ in range(ranges.LONGEST_WRITTEN_OUT):
        gaps = {whole: offset(search, ranges.count(whole), size) for whole in _sums(search, goal)}
        left = [
            (whole, gap) for whole, gap in gaps.items() if gap is not None and 0 <= gap <= ranges.LONGEST_WRITTEN_OUT
        ]
        for whole, gap in left:
            if gap:
                ranges.rewrite(search, rules.last, whole)
            elif ranges.rewrite(search, rules.by_index, whole, _unused(index, whole)):
                lows.append(whole.low)
                summands.append(whole)
        if not left:
            break
    t = counter(index)
    place = partial(_place, search, index)
    for low in distinct(search, lows):
        potentials = list(_potentials(search, goal, low + t - 1, t, index))
        potentials += [(t - 1) * each for each in potentials if start is not None and each.is_scalar]
        if len(distinct(search, lows)) > 1:
            potentials += [rules.term_at(whole, low + t - 1) for whole in summands if not whole.indices]
        for potential in list(dict.fromkeys(potentials))[: 2 * _MOST_POTENTIALS]:
            with suppress(*DEAD_END):
                _telescope(search, potential, t, index, place(low))
    rewriting.refresh(search)


def _unused(index: Index, whole: Range) -> Index:
    return new_index(index.dim, whole.indices) if index in whole.indices else index


def _place(search: Search, index: Index, low: Term) -> Term:
    return search.tidied(low + index - 1)


def _telescope(search: Search, potential: Term, t: Symbol, index: Index, place: Term) -> None:
    step = [substitute(potential, {t: index + k}) for k in (0, 1)]
    with search.trying(SOLVER):
        instances.for_goal(search, Eq(*step))
    for equation in search.conclude(rules.telescopes, potential, t, index, effort=SOLVER):
        if potential.is_scalar and any(isinstance(x, Function) for x in potential.free):
            search.scalar_facts.append(equation)
        else:
            search.learn(equation)


def _potentials(search: Search, goal: Relation, place: Term, t: Symbol, index: Index) -> Iterator[Term]:
    """What may change by a summable amount from one step to the next: members, their values and their distances."""
    written = parts(search, goal, *stated(search))
    for power in of_kind(n.Pow, written):
        if index in power.exponent.indices and not power.base.indices:
            yield substitute(power, {index: t})
    moving = _moving(search, goal, written)
    values = [value for value in of_kind(Value, written) if value.function.has_gradient and value.function.over is None]
    named = [x for x in of_kind(Symbol, written) if not (x.is_scalar or x.law)]
    fixed = distinct(search, [x for x in (*(value.point for value in values), *named) if not (x.indices or x.randoms)])
    fixed = [x for x in fixed if not any(each in moving for each in x.free)]
    found: list[Term] = []
    for sequence in moving:
        member = sequence[place]
        yield member if not member.randoms else mean_given(member, ())
        functions = [value for value in values if sequence in value.point.free and value.point.shape == member.shape]
        found += [value.at(member, VALUE) for value in functions]
        if not member.is_scalar or functions or any(sequence in power.base.free for power in of_kind(n.Pow, written)):
            found += [norm(member) ** 2, *(norm(member - x) ** 2 for x in fixed if x.shape == member.shape)]
        if any(sequence in call.arg.free for call in calls(written, "log", "sqrt")):
            found += [n.Apply(call.function, member) for call in calls(written, "log", "sqrt") if member.is_scalar]
    for each in list(dict.fromkeys(found))[:_MOST_POTENTIALS]:
        yield mean_given(each, ()) if each.randoms and not goal.randoms else each


def _moving(search: Search, goal: Relation, written: list[n.Node]) -> list[Function]:
    """The sequences that stand at two places in one general fact, or in the goal."""
    groups = [instances.patterns(general) for general in search.general]
    groups.append([value for value in of_kind(Value, written) if value.is_member])
    found = [
        value.function
        for group in groups
        for value in group
        if value.is_member and any(other.function == value.function and other.point != value.point for other in group)
    ]
    return list(dict.fromkeys(found))


def as_ranges(search: Search, goal: Relation) -> Relation | None:
    """The goal with ranges for its sums over indices, if it counts with one. Then induction can reach their size."""
    if not any(isinstance(part, n.Ordinal) for part in walk(goal)):
        return None
    pairs: list[tuple[Range, Index]] = []

    def visit(part: n.Node) -> n.Node:
        if isinstance(part, n.Sum) and not part.indices:
            t = counter(part.index)
            pairs.append(
                (
                    Range("sum", substitute(part.body, {part.index: t}), t, n.as_term(1), n.as_term(part.index.dim)),
                    part.index,
                )
            )
            return pairs[-1][0]
        return part if isinstance(part, n.Declared) or part.bound else map_children(part, visit)

    general = visit(goal)
    assert isinstance(general, Relation)
    return general if pairs else None


def from_ranges(search: Search, goal: Relation, general: Relation) -> bool:
    """Whether the goal holds, once it does with ranges."""
    for whole in of_kind(Range, parts(search, general)):
        if isinstance(whole.high, Symbol) or constant(whole.limits[-1]) is not None:
            own = [i for i in of_kind(Index, walk(goal)) if i.identity == whole.variable.identity]
            for equation in search.conclude(rules.by_index, whole, own[0], effort=SOLVER) if own else ():
                search.learn(equation)
    search.learn(general)
    return search.shows(goal, SOLVER)
