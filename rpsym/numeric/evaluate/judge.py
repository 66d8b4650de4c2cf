"""Whether a relation holds at one point."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from enum import IntEnum
from fractions import Fraction
from typing import NamedTuple, cast

from rpsym.numeric.arithmetic import kinds, matrices, scalars
from rpsym.numeric.arithmetic.kinds import INTERVAL, SAMPLED, Scalar
from rpsym.numeric.arithmetic.limits import Undecided, Undefined
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.scalars import rounded
from rpsym.numeric.evaluate.scope import Scope
from rpsym.numeric.evaluate.symmetry import symmetrised
from rpsym.terms import nodes as n
from rpsym.terms.traversal import unfolded

# A sampled difference counts as nonzero, pending replication, beyond this many standard errors.
SUSPICIOUS = 4.5
# An enclosure of 0 counts as agreement if it is this many bits narrower than the sides.
AGREEMENT_BITS = 80
ROUGH_AGREEMENT_BITS = 12


class Status(IntEnum):
    FAILS = 0
    UNSURE = 1
    AGREES = 2  # within rounding or sampling error
    HOLDS = 3


@dataclass(frozen=True)
class Judgement:
    status: Status
    lhs: Matrix | None = None
    rhs: Matrix | None = None
    # By how much an inequality holds, and the size of its sides. They only steer the search.
    slack: float = math.inf
    size: float = 1.0
    # For each sampled difference, how far it lies on the wrong side, and its standard error.
    errors: tuple[tuple[float, float], ...] = ()
    where: tuple[tuple[n.Index, int], ...] = ()

    @property
    def score(self) -> float:
        """The worst sampled difference, in standard errors."""
        return max((abs(gap) / error for gap, error in self.errors), default=0.0)


def judge(scope: Scope, relation: n.Relation) -> Judgement:
    """The worst outcome over the free indices. A failure at one index stands even if another has no value."""
    found: list[Judgement] = []
    missing = None
    for inner in scope.each(relation.indices):
        try:
            judgement = _judge(inner, relation)
        except Undefined as error:
            missing = error
            continue
        found.append(replace(judgement, where=tuple((i, inner.size(i)) for i in relation.indices)))
        if judgement.status == Status.FAILS and not judgement.errors:
            return found[-1]
    if missing and not any(each.status == Status.FAILS for each in found):
        raise missing
    if len(found) == 1:
        return found[0]
    worst = min(found, key=lambda each: (each.status, -each.score, each.slack))
    return replace(worst, errors=tuple(error for each in found for error in each.errors))


def _judge(scope: Scope, relation: n.Relation) -> Judgement:
    scope.run.work.spend(15)
    if isinstance(relation, n.Property):
        if relation.kind == "exists":
            return _exists(scope, relation.arg)
        a = scope.value(relation.arg)
        scope.run.work.spend(len(a) ** 3 * scalars.cost(a[0][0]))
        if relation.kind == "invertible":
            return Judgement(Status.HOLDS if matrices.rank(a) == len(a) or _is_full(a) else Status.FAILS, a)
        a = symmetrised(scope, relation.arg, a) if matrices.level(a) == INTERVAL else a
        return replace(_definite(a, _size(scope, a), strict=relation.kind == "pd"), lhs=a)
    relation = cast(n.Compare, relation)
    op, lhs, rhs = relation.op, scope.value(relation.lhs), scope.value(relation.rhs)
    gaps = matrices.subtract(lhs, rhs) if op[0] == ">" else matrices.subtract(rhs, lhs)
    size = _size(scope, lhs, rhs)
    scope.run.work.spend(len(lhs) * len(lhs[0]) * (len(lhs) if op == "loewner" else 2) * (1 + scalars.cost(lhs[0][0])))
    if op == "loewner":
        if matrices.level(gaps) == INTERVAL:
            gaps = symmetrised(scope, relation.rhs - relation.lhs, gaps)
        judgement = _definite(gaps, size, strict=False)
    elif op in ("=", "!="):
        judgement = _all_zero(list(matrices.flat(gaps)), size)
        if op == "!=":
            opposite = {Status.FAILS: Status.HOLDS, Status.HOLDS: Status.FAILS}
            judgement = Judgement(opposite.get(judgement.status, Status.UNSURE))
    else:
        judgement = _positive(gaps[0][0], size, strict=len(op) == 1)
    return Judgement(judgement.status, lhs, rhs, judgement.slack, size.largest, judgement.errors)


def _is_full(a: Matrix) -> bool:
    """Of a sampled matrix, whose rank is found only if it is clearly full."""
    if matrices.level(a) != SAMPLED:
        return False
    if rounded(matrices.rank(a)) < len(a) - 0.01:
        raise Undecided("a sampled matrix is too close to singular")
    return True


def _exists(scope: Scope, term: n.Term) -> Judgement:
    try:
        value = scope.value(term)
    except Undefined as error:
        if error.term != unfolded(term) or scope.run.doubt or not isinstance(error.term, n.Minimum | n.Pow):
            raise
        scope.run.note(f"{term} does not exist: {error}")
        return Judgement(Status.FAILS)
    if scope.run.local and scope.run.cautious:
        raise Undecided("a local minimum does not show that there is a least value")
    return Judgement(Status.HOLDS, value)


class _Size(NamedTuple):
    """How large the sides are, and by how many bits an enclosure of their difference must be smaller."""

    largest: float
    bits: int


def _size(scope: Scope, *sides: Matrix) -> _Size:
    largest = max(abs(rounded(x)) for a in sides for x in matrices.flat(a))
    return _Size(largest, ROUGH_AGREEMENT_BITS if scope.run.rough else AGREEMENT_BITS)


def _sign(gap: Scalar, size: _Size) -> tuple[int | Status, tuple[float, float] | None]:
    """The sign, or else AGREES or UNSURE as gap is or is not known to be tiny. And a sampled gap with its error."""
    if kinds.level(gap) == SAMPLED:
        mean, error = float(gap), gap.error() + 1e-7 * size.largest + 1e-9
        if not math.isfinite(mean + error):
            raise Undecided("a sampled value is too large")
        if abs(mean) > SUSPICIOUS * error:
            return (1 if mean > 0 else -1), (mean, error)
        return (Status.AGREES if error < 0.1 * max(size.largest, 1) else Status.UNSURE), (mean, error)
    if kinds.level(gap) == INTERVAL and len(set(gap.signs())) > 1:
        narrow = math.isfinite(size.largest) and gap.accurate_to(size.bits, Fraction(max(size.largest, 1)))
        return (Status.AGREES if narrow else Status.UNSURE), None
    return scalars.sign(gap), None


def _all_zero(gaps: list[Scalar], size: _Size) -> Judgement:
    status, errors = Status.HOLDS, []
    for gap in gaps:
        sign, error = _sign(gap, size)
        if error:
            errors.append(error)
        elif not isinstance(sign, Status) and sign:
            return Judgement(Status.FAILS)
        status = min(status, sign if isinstance(sign, Status) else Status.FAILS if sign else Status.HOLDS)
    return Judgement(status, errors=tuple(errors))


def _positive(gap: Scalar, size: _Size, strict: bool) -> Judgement:
    sign, error = _sign(gap, size)
    if not isinstance(sign, Status):
        status = Status.HOLDS if sign >= strict else Status.FAILS
    elif kinds.level(gap) == INTERVAL and gap.signs()[0] == 0 and not strict:
        status = Status.HOLDS
    else:
        status = Status.UNSURE if strict else sign
    return Judgement(status, slack=rounded(gap), errors=((min(error[0], 0), error[1]),) if error else ())


def _definite(a: Matrix, size: _Size, strict: bool) -> Judgement:
    if len(a) == 1:
        return _positive(a[0][0], size, strict)
    symmetry = _all_zero([a[i][j] - a[j][i] for i in range(len(a)) for j in range(i) if a[i][j] is not a[j][i]], size)
    if symmetry.status == Status.FAILS and not symmetry.errors:
        return symmetry
    if matrices.level(a) == SAMPLED:
        from rpsym.numeric.arithmetic.sampled import least_eigenvalue

        least = _positive(least_eigenvalue(a), size, strict)
        # Sampling cannot show more of symmetry than agreement.
        status = least.status if symmetry.status == Status.AGREES else min(least.status, symmetry.status)
        return Judgement(status, errors=least.errors + symmetry.errors)
    try:
        parts = matrices.factored(a)
        status = Status.FAILS if parts is None or (strict and len(parts) < len(a)) else Status.HOLDS
    except Undecided:
        if not math.isfinite(size.largest):
            raise
        parts = matrices.factored(
            matrices.add(a, matrices.diagonal([Fraction(max(size.largest, 1)) / 10**15] * len(a)))
        )
        status = Status.FAILS if parts is None else Status.UNSURE if strict else Status.AGREES
    slack = min((rounded(weight) for weight, _ in parts or ()), default=math.inf)
    return Judgement(min(status, symmetry.status), slack=slack)
