"""Meet many hypotheses that share little but hubs, one group at a time.

Each group takes the hubs' values from the groups before it. A step that adds a hypothesis to those of the step before
then has only its own group to meet.
"""

from contextlib import suppress
from functools import lru_cache
from random import Random

from rpsym.numeric.arithmetic import matrices
from rpsym.numeric.arithmetic.limits import Exhausted, Work
from rpsym.numeric.arithmetic.scalars import Rational
from rpsym.numeric.evaluate.problem import FALSEHOOD, Instance, Problem
from rpsym.numeric.groups import Group, between_hubs, hubs_of
from rpsym.numeric.hunt.instances import Builder
from rpsym.numeric.verify import confirmed
from rpsym.terms.nodes import Index, Relation, Symbol
from rpsym.terms.vocabulary import has_unknowns

Given = tuple[tuple[Symbol, tuple[tuple[Rational, ...], ...]], ...]
_STARTS = 3
_ATTEMPTS = 8
_WORK = 150_000


def holds_under_all(relation: Relation, close: Group, whole: Group, seed: int) -> bool:
    """Whether some values are known to meet the whole group, and to give the relation a value that is true.

    `close` is the part of the whole that bears on the relation other than through a hub.
    """
    # Every hypothesis holds for all its indices, so an index ties nothing.
    hubs = frozenset(hub for hub in hubs_of(whole) if not isinstance(hub, Index))
    plain = all(isinstance(hub, Symbol) and not hub.law for hub in hubs)
    if not plain or any(map(has_unknowns, (relation, *whole.hypotheses))):
        return False
    parts = between_hubs(whole)
    for start in range(seed, seed + _STARTS):
        given: Given | None = ()
        for part in parts:
            given = None if given is None else _extended(part, hubs, given, start)
        if given is not None and _instance(
            Problem(relation, close.hypotheses, (), close.declared), given, start, "holds"
        ):
            return True
    return False


@lru_cache(maxsize=20_000)
def _extended(part: Group, hubs: frozenset[object], given: Given, seed: int) -> Given | None:
    """The given values of hubs, and those of the part's further hubs, if the verifier finds that the part is met."""

    def problem() -> Problem:
        return Problem(FALSEHOOD, part.hypotheses, (), part.declared)

    candidate = _instance(problem(), given, seed, "fails")
    if not (certain := candidate and confirmed(problem(), candidate)):
        return None
    shared = {x: a for x, a in certain.instance.values.items() if x in hubs}
    if not all(map(matrices.is_rational, shared.values())):
        return None
    values = {x: tuple(map(tuple, a)) for x, a in shared.items()}
    return tuple((dict(given) | values).items()) if all(values.get(x, a) == a for x, a in given) else None


def _instance(problem: Problem, given: Given, seed: int, kind: str) -> Instance | None:
    """An instance with the given values, whose outcome is of this kind."""
    if problem.sampled:
        return None
    random, work = Random(seed), Work(_WORK)
    builder = Builder(problem, random)
    builder.fixed = fixed = {x: [list(row) for row in a] for x, a in given}
    with suppress(Exhausted):
        for _ in range(_ATTEMPTS):
            wanted = [int(fixed[x][0][0]) if x in fixed else random.randint(2, 4) for x in problem.dims]
            sizes = builder.sizes(wanted, False, work)
            if sizes is None or any(fixed.get(x, a) != a for x, a in sizes.items()):
                continue
            if (built := builder.instance(sizes, 0, work)) and problem.outcome(*built).kind == kind:
                return built[0]
    return None
