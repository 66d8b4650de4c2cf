"""The order in which the strategies for functions, sequences and ranges are tried."""

from collections.abc import Callable, Iterator

from rpsym.kernel.inference import Supposing
from rpsym.kernel.rules import ranges as range_rules
from rpsym.kernel.rules import structure
from rpsym.search.matrices import rewriting
from rpsym.search.state import SOLVER, Search
from rpsym.search.unknowns import bounds, convex, indexing, induction, powers, ranges, series
from rpsym.search.unknowns.parts import of_kind, offset, parts
from rpsym.terms import nodes as n
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import constant, walk

Attempts = Callable[[Relation], Iterator[object]]
_SHARE = 120_000  # work allowed to one plan


def attempts(search: Search, goal: Relation, plain: Attempts) -> Iterator[object]:
    """`plain` are the strategies for a goal with no unknowns, which take these as letters."""
    if set(induction.hinted(search)) & set(goal.free):
        yield from _by_induction(search, goal)
    convex.declared(search, goal)
    powers.signs(search, goal)
    if ranges.align(search, goal):
        rewriting.refresh(search)
        yield True
    with search.trying(SOLVER):
        yield from plain(goal)
    wholes = [whole for whole in of_kind(Range, parts(search, goal)) if whole not in search.replaced]
    if wholes and isinstance(goal, Compare):
        yield from search.once("termwise ranges", _termwise(search, goal), _SHARE // 8)
    scalar = goal if isinstance(goal, Compare) and goal.lhs.is_scalar and goal.op != "loewner" else None
    inductive = search.running.isdisjoint(("induction", "indexed")) and induction.is_possible(search, goal)
    later = bool(wholes) or (inductive and induction.is_likely(search, goal))
    if scalar is not None:
        yield from search.once(f"bounds {goal}", bounds.attempts(search, scalar, thorough=not later), _SHARE)
    closed = inductive and induction.keeps_last_member(search, goal)
    if closed:
        yield from _by_induction(search, goal)
    if ranges.open_ranges(search, goal):
        name = "indexed" if "indexed" not in search.running else f"indexed {goal} {len(search.theory.assumed)}"
        yield from search.once(name, indexing.attempts(search, goal), 2 * _SHARE)
    if inductive and not closed:
        yield from _by_induction(search, goal)
    if scalar is not None and (inductive or wholes):
        yield from search.once("lemmas", _with_lemmas(search, scalar, wholes, plain, inductive), _SHARE)
    if wholes:
        yield from search.once("swapped", _swapped(search, goal), _SHARE)
    if scalar is not None and later:
        yield from search.once(f"bounds {goal}", bounds.attempts(search, scalar, thorough=True), _SHARE // 2)
    yield from search.once(f"plain {goal}", plain(goal), _SHARE // 2)
    if scalar is not None and inductive and not wholes:
        yield from search.once("indexed", _by_potential(search, scalar), 2 * _SHARE)


def last_resorts(search: Search, goal: Relation) -> Iterator[object]:
    """For a goal with no unknowns: monotone exponentials, a sum of multiples of the hypotheses, or induction."""
    has_power = any(isinstance(part, n.Pow) and constant(part.exponent) is None for part in walk(goal))
    if isinstance(goal, Compare) and goal.lhs.is_scalar and goal.op[0] in "<>":
        powers.signs(search, goal)
        yield from search.once("exponentials", bounds.by_exponentials(search, goal), _SHARE // 6)
        if search.scalar_facts and any(not x.is_scalar for x in goal.free if isinstance(x, n.Symbol)):
            yield from search.once("combination", bounds.combined(search, goal), _SHARE // 6)
    if has_power:
        search.has_unknowns = True
        yield from search.once("induction", induction.attempts(search, goal), _SHARE // 3)


def _termwise(search: Search, goal: Compare) -> Iterator[object]:
    if found := list(ranges.termwise(search, goal)):
        for fact in found:
            search.learn(fact)
        yield search.theory.holds(goal) or (goal.lhs.is_scalar and bounds.by_solver(search, goal, []))


def _by_induction(search: Search, goal: Relation) -> Iterator[object]:
    general = indexing.as_ranges(search, goal)
    if general is None:
        yield from search.once("induction", induction.attempts(search, goal), _SHARE)
    elif any(search.once("induction", induction.attempts(search, general), _SHARE)):
        yield indexing.from_ranges(search, goal, general)


def _swapped(search: Search, goal: Relation) -> Iterator[object]:
    def entry(side: Search, premise: Supposing) -> None:
        if premise.goal == goal:
            ranges.swap(side, goal)
            side.running = {"swapped", "induction", "lemmas"}

    if any(isinstance(whole.body, Range) for whole in ranges.open_ranges(search, goal)):
        with search.entering(entry):
            done = search.apply(structure.aside, goal)
        yield done


def _with_lemmas(
    search: Search, goal: Compare, wholes: list[Range], plain: Attempts, inductive: bool
) -> Iterator[object]:
    """Bounds on the ranges and the members of the goal, which may be tighter than the goal needs."""
    found = [fact for whole in wholes if whole.kind == "sum" for fact in series.bounds(search, whole)]
    for whole in wholes:
        found += search.conclude(range_rules.by_logarithms, whole, effort=SOLVER) if whole.kind == "product" else []
    if inductive:
        yield from search.once("induction", induction.strengthened(search, goal), _SHARE)
        yield from search.once("induction", (found.append(fact) for fact in induction.unrolled(search, goal)), _SHARE)  # type: ignore[func-returns-value]
    for fact in found:
        search.learn(fact)
    if found:
        yield True
        yield from search.once("induction" if inductive else "again", attempts(search, goal, plain), _SHARE)


def _by_potential(search: Search, goal: Compare) -> Iterator[object]:
    """Add up the steps from the first member of the goal to its last, perhaps with growing weights."""
    places = [value.point for value in of_kind(Value, parts(search, goal)) if value.is_member and not value.indices]
    starts = [place for place in places if not place.free]
    ends = [place for place in places if place.free and not place.randoms]
    if starts and ends and search.general:
        first = min(starts, key=lambda place: offset(search, place, n.as_term(0)) or 0)
        yield from indexing.over(search, goal, search.tidied(ends[0] - first), first)
