"""What a formula asks for in order to exist, and what a declaration promises.

The conditions are read off the written term, before any algebra could cancel them. They are necessary as well as
sufficient, so a hypothesis may assert those of its own terms.
"""

from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne, diag, exists, eye, invertible, pd, psd, tr
from rpsym.terms.declare import orders_sizes
from rpsym.terms.functions import GRADIENT, HESSIAN, Function, Value
from rpsym.terms.layouts import Selector
from rpsym.terms.nodes import Dim, Node, Relation, Symbol, Term, as_term
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.substitution import spare, substitute
from rpsym.terms.traversal import constant, spare_index, walk

DOMAINS: dict[str, Callable[[Term], list[Relation]]] = {
    "all": lambda x: [],
    "invertible": lambda x: [Ne(x, 0) if x.is_scalar else invertible(x)],
    "nonnegative": lambda x: [x >= 0],
    "positive": lambda x: [x > 0],
    "symmetric": lambda x: [Eq(x, x.T)],
    "semidefinite": lambda x: [psd(x)],
    "definite": lambda x: [pd(x)],
}


def inner(a: Term, b: Term) -> Term:
    """The Euclidean or Frobenius inner product."""
    return a.T @ b if a.shape[1] == 1 else tr(a.T @ b)


def variance_as_expectation(variance: n.Variance) -> Term:
    centred = variance.body - n.Expect(variance.body, variance.over, variance.named)
    return n.Expect(centred @ centred.T, variance.over, variance.named)


@lru_cache(maxsize=20_000)
def conditions(node: Node) -> tuple[Relation, ...]:
    """The existence conditions of all subterms, innermost first. The one that `exists(t)` states is left out."""
    match node:
        case n.Property("exists", arg):
            return tuple(condition for condition in conditions(arg) if condition != node)
        case n.Variance():
            return conditions(variance_as_expectation(node))
        case Covariance():
            return conditions(node.meaning)
        case Range():
            # Only the terms inside the range have to exist, which is the range's own condition.
            found = [c for limit in node.limits for c in conditions(limit)]
        case ForAll(variables, statement):
            found = [for_all(variables, c) for c in conditions(statement)]
        case n.Grad(body, variable, at):
            found = [*conditions(at), *conditions(substitute(body, {variable: at}))]
        case n.Minimum(variable=variable):
            # Conditions on the variable are part of what it means for the minimum to exist.
            found = [c for child in node.children for c in conditions(child) if variable not in c.free]
        case _:
            found = [c for child in node.children for c in conditions(child)]
    return tuple(dict.fromkeys([*found, *own_conditions(node)]))


def for_all(variables: tuple[Symbol, ...], statement: Relation) -> Relation:
    used = tuple(x for x in variables if x in statement.free)
    return ForAll(used, statement) if used else statement


def own_conditions(node: Node) -> Iterator[Relation]:
    """What the root of a term needs, once its parts exist."""
    match node:
        case n.Div(_, divisor) if not constant(divisor):
            yield Ne(divisor, 0)
        case n.Apply(arg=arg):
            yield from DOMAINS[node.operator.domain](arg)
        case n.Pow(base, exponent):
            value = constant(exponent)
            if value is None:
                yield exists(node)
            elif value.denominator != 1:
                yield base >= 0 if value > 0 else base > 0
            elif value < 0:
                yield Ne(base, 0) if base.is_scalar else invertible(base)
        case n.Entry(arg):
            for position, dim in zip(node.row_and_column, arg.shape, strict=True):
                yield from in_range(position, dim)
        case n.Unit(position, dim):
            yield from in_range(position, dim)
        case Selector():
            yield from node.room
        case n.Expect() | n.Grad() | n.Minimum():
            yield exists(node)
        case Range(body=body, high=high) if high is None or conditions(body):
            yield exists(node)
        case Conditional(body):
            yield exists(n.Expect(body, body.randoms))
        case Value(f, args, part):
            yield from () if f.over is None else in_range(args[0], f.over)
            if part == HESSIAN or (part == GRADIENT and not f.is_differentiable):
                yield exists(node)
        case n.Law(var=var, cov=cov, kurtosis=kurtosis):
            yield var >= 0
            if cov is not None:
                yield psd(cov)
            if kurtosis is not None:
                yield kurtosis >= 1


def in_range(position: n.Position, dim: Dim) -> Iterator[Relation]:
    if isinstance(position, Term) and not _runs_over(position, dim):
        yield from (position >= 1, position <= as_term(dim))
    if isinstance(position, int) and position != 1 and not (isinstance(dim, int) and 1 <= position <= dim):
        yield as_term(dim) >= position if position > 0 else as_term(position) >= 1


def _runs_over(position: Term, dim: Dim) -> bool:
    if isinstance(position, Symbol) and position.law and position.is_uniform:
        return position.law.var == as_term(dim)
    return isinstance(position, n.Ordinal) and position.index.dim == dim


def size_constraints(*formulas: Node) -> list[Relation]:
    """What the dimensions and constants must satisfy for the symbols and functions here to exist at all."""
    parts = list(walk(*formulas))
    symbols = [x.member if isinstance(x, Function) else x for x in parts]
    tall = [x for x in symbols if isinstance(x, Symbol) and orders_sizes(x) and not x.is_square]
    found = [as_term(x.shape[1]) <= as_term(x.shape[0]) for x in tall]
    return list(dict.fromkeys([*found, *(c for f in parts if isinstance(f, Function) for c in f.constraints)]))


@lru_cache(maxsize=5_000)
def promises(symbol: Symbol, value: Term | None = None) -> tuple[Relation, ...]:
    """What the declaration says of the symbol, or would say of `value` in its place. Integrality is apart."""
    x = symbol if value is None else value
    rows, columns = x.shape
    i = spare_index(rows, x)
    entry = x if x.is_scalar else x[i, spare_index(columns, x, i)]
    found: list[Relation] = []
    if "positive" in symbol.flags:
        found.append(x >= 1 if "integer" in symbol.flags else entry > 0)
    elif "nonnegative" in symbol.flags:
        found.append(entry >= 0)
    if "symmetric" in symbol.flags:
        found.append(Eq(x, diag(diag(x)) if "diagonal" in symbol.flags else x.T))
    if "projector" in symbol.flags:
        found.append(Eq(x @ x, x))
    if orders_sizes(symbol):
        found.append(Eq(x.T @ x, eye(columns)))
        if x.is_square:
            found.append(Eq(x @ x.T, eye(rows)))
    found.extend(flag(x) for flag in (pd, psd, invertible) if flag.__name__ in symbol.flags)
    if symbol.law and symbol.is_uniform:
        found += [x >= 1, x <= symbol.law.var]
    if symbol.law and symbol.law.kind == "rademacher":
        found.append(Eq(entry**2, symbol.law.var))
    return tuple(found)


def substitute_closed(relation: Relation, changes: Mapping[Any, Any]) -> Relation:
    """Substitute in a relation that holds for all its own indices, keeping those apart from any that come in."""
    values = [value for value in changes.values() if isinstance(value, Node)]
    apart = relation
    for index in relation.indices:
        if any(index.identity == other.identity for value in values for other in value.indices):
            apart = substitute(apart, {index: spare(index, apart, *values)})
    return substitute(apart, {old: new for old, new in changes.items() if isinstance(old, Symbol)})
