"""Does a scalar relation follow from others, by real arithmetic alone?

Atoms are taken as unrelated real variables, which can only lose proofs. Signs are tried first. Then z3 gets
polynomials with exact coefficients and no division, and only its `unsat` counts: a model is no counterexample.
"""

from __future__ import annotations

import math
import re
import signal
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from typing import Any, NamedTuple

from rpsym.kernel.budget import Budget
from rpsym.kernel.normal.algebra import Algebra
from rpsym.kernel.normal.pointwise import flatten, unflatten
from rpsym.kernel.normal.scalars import Factor, Monomial, Scalar
from rpsym.terms.nodes import is_integer

Signs = frozenset[int]  # the signs, among -1, 0 and 1, that a quantity may have
ANY: Signs = frozenset({-1, 0, 1})
SIGNS: dict[str, Signs] = {
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
    "<": frozenset({-1}),
    "<=": frozenset({-1, 0}),
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
}
_RESOURCES_PER_WORK = 150
_MAX_FACTORED = 8
_MOST_IN_EASY, _WORK_FOR_EASY = 12, 50_000
_MAX_SQUARED = 8  # letters. The square of an entry may be a longer entry, and so on without end.


class Constraint(NamedTuple):
    value: Scalar
    signs: Signs


def _product(a: Signs, b: Signs, exponent: int = 1) -> Signs:
    return frozenset(x * y**exponent for x in a for y in b)


def _sum(a: Signs, b: Signs) -> Signs:
    return ANY if any(x * y < 0 for x in a for y in b) else frozenset(x or y for x in a for y in b)


def _sign(value: Fraction | int) -> Signs:
    return frozenset({(value > 0) - (value < 0)})


def follows_by_signs(goal: Constraint, facts: Sequence[Constraint]) -> bool:
    """Use only the facts that bound one generator by a number, or that share a factor with the goal."""
    known: dict[int, Signs] = {}
    for value, signs in facts:
        if value.bottom or len(value) > 2 or len(value.generators) != 1:
            continue
        coefficients, generator = dict(value.terms), value.generators[0]
        slope, offset = coefficients.pop(((generator, 1),), 0), coefficients.pop((), 0)
        if not coefficients:
            known[generator] = known.get(generator, ANY) & _product(_sum(signs, _sign(-offset)), _sign(slope))

    def of(terms: Sequence[tuple[Monomial, Fraction | int]]) -> Signs:
        total = _sign(0)
        for monomial, coefficient in terms:
            signs = _sign(coefficient)
            for generator, exponent in monomial:
                signs = _product(signs, known.get(generator, ANY), exponent)
            total = _sum(total, signs)
        return total

    def below(value: Scalar) -> Signs:
        signs = _sign(1)
        for factor, exponent in value.bottom.items():
            signs = _product(signs, of_factor(factor) - {0}, exponent)
        return signs

    def of_factor(factor: Factor) -> Signs:
        signs = of(factor)
        for value, allowed in facts:
            if len(signs) > 1 and (cofactor := value.numerator.quotient(Scalar.polynomial(factor))) is not None:
                exact = cofactor.constant is not None and not value.bottom
                signs &= _product(allowed, of(cofactor.terms)) if exact else ANY if 0 in allowed else SIGNS["!="]
        return signs

    def of_numerator() -> Iterator[Signs]:
        yield of(goal.value.terms)
        for value, allowed in facts:
            if len(value) > 1 and (cofactor := goal.value.numerator.quotient(value.numerator)) is not None:
                yield _product(_product(allowed, below(value)), of(cofactor.terms))
        if len(goal.value) <= _MAX_FACTORED:
            unit, factors = goal.value.factors()
            signs = _sign(unit)
            for factor, exponent in factors:
                signs = _product(signs, of_factor(factor), exponent)
            yield signs

    denominator = below(goal.value)
    return any(_product(denominator, signs) <= goal.signs for signs in of_numerator())


def _with_squares(algebra: Algebra, constraints: list[Constraint]) -> list[Constraint]:
    """The normal form hides equations such as sqrt(x) ** 2 = x, so they are spelled out."""
    generators = list(dict.fromkeys(g for constraint in constraints for g in constraint.value.generators))
    for g in generators:
        atom = algebra.atoms[g]
        if g in algebra.squares or (algebra.rewrites and atom.ports and len(atom.diagram.edges) <= _MAX_SQUARED):
            plain = Scalar.generator(g) ** 2
            if gap := plain - flatten(algebra, unflatten(algebra, plain)):
                constraints.append(Constraint(gap, SIGNS["="]))
                generators.extend(h for h in gap.generators if h not in generators)
    return constraints


@lru_cache(maxsize=1)
def _tactic(attempt: Budget) -> Any:
    """A context for each attempt makes its answers independent of other attempts. One for each call would be slow."""
    return _new_tactic()


def _new_tactic() -> Any:
    import z3

    return z3.Tactic("qfnra-nlsat", z3.Context())


@lru_cache(maxsize=8)
def _shared_tactic(thread: int) -> Any:
    return _new_tactic()


def denial(algebra: Algebra, goal: Constraint, facts: Sequence[Constraint]) -> list[Constraint]:
    """What some numbers have to meet if the goal does not follow."""
    return _with_squares(algebra, [*facts, Constraint(goal.value, ANY - goal.signs)])


def is_bit(algebra: Algebra, generator: int) -> bool:
    """Whether it is a delta or a pin."""
    diagram = algebra.atoms[generator].diagram
    return bool(diagram.ports) and all(letter < 0 for letter, _ in diagram.edges)


def is_impossible(algebra: Algebra, constraints: Sequence[Constraint], work: int) -> bool:
    lines = [f"(assert {_formula(algebra, constraint)})" for constraint in constraints]
    # Whatever has been divided by is nonzero.
    divisors = sorted({factor for constraint in constraints for factor in constraint.value.bottom})
    lines += [f"(assert (not (= {_polynomial(factor)} 0.0)))" for factor in divisors]
    generators = sorted({g for constraint in constraints for g in constraint.value.generators})
    for g in generators:
        lines.insert(0, f"(declare-const x{g} Real)")
        if is_bit(algebra, g):
            lines.append(f"(assert (or (= x{g} 0.0) (= x{g} 1.0)))")
    algebra.budget.spend(30 + 3 * len(lines))
    numbers = {f"x{g}": f"x{k}" for k, g in enumerate(generators)}
    problem = re.sub(r"x\d+", lambda name: numbers[name[0]], "\n".join(lines))
    is_easy = len(generators) <= _MOST_IN_EASY and all(_is_linear(value) for value, _ in constraints)
    with _interrupts_deferred():
        answer = _solve_easy(problem) if is_easy else _solve(problem, algebra.budget, work)
    if answer == "unknown":
        algebra.budget.spend(work)
    return answer == "unsat"


def _is_linear(value: Scalar) -> bool:
    return not value.bottom and all(sum(exponent for _, exponent in monomial) <= 1 for monomial, _ in value.terms)


@lru_cache(maxsize=4096)
def _solve_easy(problem: str) -> str:
    """A small linear problem is decided in any context, so all attempts share one, and its answers."""
    return _answer(_shared_tactic(threading.get_ident()), problem, _WORK_FOR_EASY, math.inf)


@lru_cache(maxsize=256)
def _solve(problem: str, budget: Budget, work: int) -> str:
    """An answer is kept for its own attempt only, which often asks the same again."""
    return _answer(_tactic(budget), problem, work, budget.seconds_left)


def _answer(tactic: Any, problem: str, work: int, seconds: float) -> str:
    solver = tactic.solver()
    # Left to itself, z3 takes Ctrl-C as a request to answer "unknown".
    solver.set(rlimit=work * _RESOURCES_PER_WORK, timeout=max(1, int(min(work * 3, seconds * 1000))), ctrl_c=False)
    solver.from_string(problem)
    return str(solver.check())


@contextmanager
def _interrupts_deferred() -> Iterator[None]:
    """Handle Ctrl-C after the block. Inside z3's bindings, a finaliser would drop it and ctypes would disguise it."""
    handler = signal.getsignal(signal.SIGINT)
    if not callable(handler) or threading.current_thread() is not threading.main_thread():
        yield
        return
    pending: list[int] = []
    signal.signal(signal.SIGINT, lambda number, _: pending.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if pending:
            signal.raise_signal(signal.SIGINT)


def _formula(algebra: Algebra, constraint: Constraint) -> str:
    value, signs = constraint
    scale = math.lcm(*(coefficient.denominator for _, coefficient in value.terms))
    top = _polynomial([(monomial, int(coefficient * scale)) for monomial, coefficient in value.terms])
    # A quotient has the sign of the product.
    odd = [_polynomial(factor) for factor, exponent in value.bottom.items() if exponent % 2]
    product = f"(* {top} {' '.join(odd)})" if odd and signs not in (SIGNS["="], SIGNS["!="]) else top
    if not value.bottom and all(_is_integer(algebra, generator) for generator in value.generators):
        cases = {-1: f"(<= {top} (- 1.0))", 0: f"(= {top} 0.0)", 1: f"(>= {top} 1.0)"}
        return f"(or {' '.join(cases[sign] for sign in sorted(signs))} false)"
    op = next(op for op, allowed in SIGNS.items() if allowed == signs)
    return f"(not (= {product} 0.0))" if op == "!=" else f"({op} {product} 0.0)"


def _polynomial(terms: Factor | list[tuple[Monomial, Any]]) -> str:
    products = []
    for monomial, coefficient in terms:
        number = f"{coefficient}.0" if coefficient >= 0 else f"(- {-coefficient}.0)"
        products.append(f"(* {number} 1.0 {' '.join(f'x{g}' for g, exponent in monomial for _ in range(exponent))})")
    return f"(+ 0.0 0.0 {' '.join(products)})"


def _is_integer(algebra: Algebra, generator: int) -> bool:
    terms = [algebra.letters[letter].term for letter, _ in algebra.atoms[generator].diagram.edges if letter >= 0]
    return all(term is not None and is_integer(term) for term in terms)
