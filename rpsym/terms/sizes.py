"""Sizes: positive integers, dimensions, and their sums and products. Each has one spelling, so n + p is p + n."""

from __future__ import annotations

import numbers
from collections import Counter
from functools import lru_cache, reduce
from typing import TypeAlias

from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Add, Defined, Dim, Mul, Neg, Number, Pow, Symbol, Term, as_term

Product: TypeAlias = tuple[Symbol, ...]
Polynomial: TypeAlias = dict[Product, int]

_HIGHEST_POWER = 8


def as_dim(value: object) -> Dim:
    if isinstance(value, tuple | list):
        raise InputError(f"{value} is no size. Give the sizes one by one, as in zeros({', '.join(map(str, value))}).")
    if isinstance(value, Symbol) and "dimension" in value.flags:
        return value
    if isinstance(value, numbers.Integral) and not isinstance(value, bool) and int(value) >= 1:
        return int(value)
    if isinstance(value, Term) and (size := _spelled(value)) is not None:
        return size
    raise InputError(
        f"{value} cannot be a size. Use a positive integer, a dimension from dims(), or their sums and products."
    )


def is_size(term: Term) -> bool:
    return _spelled(term) is not None


def total(*sizes: Dim) -> Dim:
    """The sum, in which a 0 may stand. It is 0 if there is nothing else."""
    parts = [as_term(size) for size in sizes if size != 0]
    return as_dim(Add((as_term(0), *parts))) if parts else 0


def product(a: Dim, b: Dim) -> Dim:
    return as_dim(Mul(as_term(a), as_term(b)))


def difference(a: Dim, b: Dim) -> Dim | None:
    """a - b, if that is a size or 0."""
    return 0 if a == b else _spelled(Add((as_term(a), Neg(as_term(b)))))


def dimensions(size: Dim) -> tuple[Symbol, ...]:
    return () if isinstance(size, int) else tuple(x for x in size.free if isinstance(x, Symbol))


def polynomial(term: Term) -> Polynomial | None:
    """The coefficient of each product of dimensions, if the term is written as a sum of such."""
    match term:
        case Number(value) if value.denominator == 1:
            return {(): int(value)}
        case Symbol(flags=flags) if "dimension" in flags:
            return {(term,): 1}
        case Defined(body=body):
            return polynomial(body)
        case Neg(arg) if (inside := polynomial(arg)) is not None:
            return {key: -count for key, count in inside.items()}
        case Add(terms):
            found = Counter[Product]()
            for part in map(polynomial, terms):
                if part is None:
                    return None
                found.update(part)
            return dict(found)
        case Mul(left, right) if (a := polynomial(left)) is not None and (b := polynomial(right)) is not None:
            found = Counter()
            for first, count in a.items():
                found.update({tuple(sorted((*first, *second), key=_rank)): count * k for second, k in b.items()})
            return dict(found)
        case Pow(base, Number(value)) if value in range(1, _HIGHEST_POWER + 1) and base.is_scalar:
            return polynomial(reduce(Mul, [base] * int(value)))
    return None


def _rank(x: Symbol) -> tuple[str, int]:
    return x.name, x.identity


@lru_cache(maxsize=5_000)
def _spelled(term: Term) -> Dim | None:
    counts = {key: count for key, count in (polynomial(term) or {}).items() if count}
    if not counts or min(counts.values()) < 0:
        return None
    if set(counts) == {()}:
        return counts[()]
    parts: list[Term] = []
    for key in sorted(counts, key=lambda key: (-len(key), list(map(_rank, key)))):
        factors: list[Term] = [as_term(counts[key])] if counts[key] > 1 or not key else []
        parts.append(reduce(Mul, [*factors, *key]))
    return Add(tuple(parts)) if parts[1:] else parts[0]
