"""Propose forms for the functions, sequences and laws of a statement, the simplest first."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random

from rpsym.numeric.arithmetic.limits import NoValue, Work
from rpsym.numeric.arithmetic.spaces import size_at
from rpsym.numeric.concrete.design import FORMS, Design
from rpsym.numeric.concrete.translate import picking
from rpsym.numeric.evaluate.evaluator import Evaluator
from rpsym.numeric.evaluate.judge import Status, judge
from rpsym.numeric.evaluate.scope import Run
from rpsym.terms import nodes as n
from rpsym.terms.functions import OUTCOME, Function, Value
from rpsym.terms.nodes import Declared, Index, Relation, Symbol
from rpsym.terms.probability import Independent
from rpsym.terms.ranges import ForAll
from rpsym.terms.sizes import dimensions
from rpsym.terms.traversal import walk

Dice = tuple[tuple[int, ...], ...]
_DICE: tuple[Dice, ...] = (
    ((1, 1),),
    ((1, 3),),
    ((1, 1), (1, 1)),
    ((1, 1, 1),),
    ((1, 9),),
    ((1, 1), (1, 2)),
    ((3, 1),),
    ((1, 1), (1, 1), (1, 1)),
)
_TRIES = 200


def is_plain(formulas: Sequence[Relation]) -> bool:
    """Whether there is nothing to choose."""
    return not any(
        isinstance(x, Function | ForAll) or (isinstance(x, Symbol) and x.is_uniform) for x in walk(*formulas)
    )


def designs(claim: Relation, given: Sequence[Relation], seed: int) -> Iterator[Design]:
    parts = list(walk(claim, *given))
    functions = [x for x in parts if isinstance(x, Function)]
    named = any(isinstance(x, Symbol) and x.law and x != OUTCOME and not x.is_uniform for x in parts)
    exact = named or any(isinstance(x, n.Minimum) for x in parts)
    apart = [x for x in walk(*given) if isinstance(x, Independent)]
    for number in itertools.count():
        random = Random(1000 * seed + number)
        forms = {f: FORMS[0] if number < 2 or (exact and number % 4) else random.choice(FORMS) for f in functions}
        if number % 3 == 1 and not exact:
            forms = dict.fromkeys(functions, FORMS[1 + number // 3 % 4])
        dice, sees = _law(random, number, [f for f in functions if f.is_random], apart)
        yield Design(
            1000 * seed + number,
            _integers(random, number, claim, given),
            forms,
            dice,
            sees,
            continues=number % 4 != 3,
            is_tight=number % 3 != 2,
            spare=-1 if number % 8 == 3 else random.choice((0, 1, 1)),
            ends_in_zero=random.random() < 0.35,
            ends_certain=random.random() < 0.7,
        )


def _integers(random: Random, number: int, claim: Relation, given: Sequence[Relation]) -> dict[Declared, int]:
    """Small values that meet the hypotheses on them alone."""
    chosen = set().union(*map(picking, (claim, *given)))
    free = dict.fromkeys(x for each in (claim, *given) for x in each.free if x in chosen)
    symbols = [x for x in free if isinstance(x, Symbol) and not x.law]
    own = [each for each in given if each.free and set(each.free) <= set(symbols) and not isinstance(each, ForAll)]
    beyond = [int(x.value) for each in own for x in walk(each) if isinstance(x, n.Number)]
    values: dict[Declared, int] = {}
    for attempt in range(_TRIES):
        sizes = (
            [(1,), (2,), (1, 2), (2, 3), (0, 1, 2)][number]
            if number < 5 and not attempt
            else (0, 1, 1, 2, 2, 2, 3, 3, 4)
        )
        sizes = (*sizes, *(5, 6, 8, 12) * (number > 12), *(k + 1 for k in beyond if attempt))
        values = {x: max(random.choice(sizes), "positive" in x.flags) for x in symbols}
        with suppress(NoValue):
            scope = Evaluator(Run(Work(10_000)), {x: [[k]] for x, k in values.items()})
            if all(judge(scope, each).status == Status.HOLDS for each in own):
                break
    for x in (x for x in claim.free if x in chosen and x not in values):
        size = (
            x.dim if isinstance(x, Index) else x.law.var if isinstance(x, Symbol) and x.law and x.is_uniform else None
        )
        if size is not None:
            values[x] = random.randint(1, size_at(size, {dim: [[values[dim]]] for dim in dimensions(size)}))
    return values


def _law(
    random: Random, number: int, randoms: list[Function], apart: list[Independent]
) -> tuple[Dice, dict[Function, tuple[tuple[int, ...], bool]]]:
    """Variables that are said to be independent see different dice, or a sum of fair ones."""
    if not randoms or number % 8 == 3:
        return (), {}
    dice = _DICE[number % len(_DICE)] if not apart else random.choice([each for each in _DICE if len(each) > 1])
    count, sees = len(dice), {}
    views = [((k,), False) for k in range(count)] + [((0, 1), True)] * (count > 1) + [(tuple(range(count)), False)] * 2
    for _ in range(_TRIES):
        sees = {f: random.choice(views) for f in randoms}
        if all(_are_apart(Design(dice=dice, sees=sees), each) for each in apart):
            break
    return dice, sees


def _are_apart(design: Design, fact: Independent) -> bool:
    sides = [
        [x.function for x in walk(*side) if isinstance(x, Value) and x.function.kind == "variable"]
        for side in (fact.left, fact.right)
    ]
    seen = [([[design.seen_by(f, 0, faces) for f in side] for side in sides], p) for faces, p in design.outcomes]

    def chance(*wanted: object) -> object:
        return sum(p for own, p in seen if all(w is None or w == x for w, x in zip(wanted, own, strict=True)))

    return all(chance(a, b) == chance(a, None) * chance(None, b) for (a, _), _ in seen for (_, b), _ in seen)  # type: ignore[operator]
