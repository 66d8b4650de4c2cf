"""A failure as plain data: its values, its sides and how they were computed."""

from fractions import Fraction

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.evaluate.problem import Outcome, Problem
from rpsym.records.evidence import Counterexample, Method, Value
from rpsym.terms.nodes import Index, Symbol

# Python refuses to print much longer integers, and nobody would read them.
MAX_SHOWN_BITS = 400


def listed_values(problem: Problem, found: Outcome) -> list[tuple[Symbol | Index, Matrix]]:
    values = found.instance.values
    listed: list[tuple[Symbol | Index, Matrix]] = [(x, values[x]) for x in (*problem.dims, *problem.symbols)]
    listed += found.draws.items()
    return listed + [(i, [[k]]) for i, k in (found.judgement.where if found.judgement else ())]


def method_of(found: Outcome) -> Method:
    if found.run.sampled:
        return "sampling"
    sides = (found.judgement.lhs, found.judgement.rhs) if found.judgement else ()
    return "high-precision" if any(a and matrices.level(a) > kinds.SURD for a in sides) else "exact"


def example(problem: Problem, found: Outcome) -> Counterexample:
    notes, judgement = list(found.run.notes), found.judgement
    if judgement and judgement.errors:
        gap, error = max(judgement.errors, key=lambda pair: abs(pair[0]) / pair[1])
        notes.append(
            f"sampled with {found.run.samples} draws: the sides differ by {abs(gap):.3g}, with a standard error of "
            f"{error:.2g}, and two smaller independent samples showed the same"
        )
    lhs, rhs = (a and shown_value(a) for a in ((judgement.lhs, judgement.rhs) if judgement else (None, None)))
    values = tuple((symbol, shown_value(a)) for symbol, a in listed_values(problem, found))
    return Counterexample(values, lhs or None, rhs or None, method_of(found), tuple(notes))


def shown_value(a: Matrix) -> Value:
    return tuple(tuple(map(shown_entry, row)) for row in a)


def shown_entry(x: Scalar) -> Fraction | str:
    if kinds.level(x) == 0 and scalars.bits(x) <= MAX_SHOWN_BITS:
        return Fraction(x)
    return f"{float(x):.4g}" if kinds.level(x) == kinds.SAMPLED else str(scalars.enclosed(x))
