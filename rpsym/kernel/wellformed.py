"""Whether data from outside the kernel is what the rules take it for.

A rule trusts its annotations, and a formula trusts that its symbols were declared by `terms.declare`. A certificate may
have been made in any way. A variance in place of a mean, or a symbol whose flags no value meets, would prove anything.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import cache
from operator import call
from types import NoneType, UnionType
from typing import Any, get_args, get_origin, get_type_hints

from rpsym.kernel import certificate
from rpsym.kernel.normal.diagrams import Diagram
from rpsym.terms import declare
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.functions import GRADIENT, HESSIAN, OUTCOME, SLOPE, VALUE, Function, Value
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.ranges import ForAll, Range
from rpsym.terms.sizes import as_dim

NODES: tuple[type, ...] = (
    *(n.Index, n.Number, n.Law, n.Symbol, n.Defined, n.Eye, n.Zeros, n.Ones, n.Unit, n.Add, n.Neg, n.Mul, n.MatMul),
    *(n.Div, n.Pow, n.Transpose, n.Entry, n.Apply, n.Sum, n.Entries, n.Expect, n.Variance, n.Grad, n.Minimum),
    *(n.Compare, n.Property, n.Ordinal, Function, Value, Range, ForAll, Conditional, Covariance, Independent),
    *(n.Pi, Notation, Selector, Kron),
)
RECORDS: tuple[type, ...] = (*get_args(certificate.Move), certificate.Certificate, Diagram)
_PLAIN = (int, bool, str, NoneType, Fraction)
# What each law takes besides its variance.
_PARAMETERS = {"gaussian": {"mean", "cov"}, "iid": {"kurtosis"}, "rademacher": set(), "haar": set()}


@cache
def types_of(owner: Callable[..., Any]) -> tuple[Any, ...]:
    """The types of a rule's arguments, or of a record's fields."""
    hints = get_type_hints(owner)
    return tuple(hints[name] for name in getattr(owner, "__match_args__", hints) if name != "return")


def fits(value: Any, kind: Any) -> bool:
    """Whether the value is plain, well-formed data of this type. No subclass is let in, since it could run code."""
    return _test_for(kind)(value)


@cache
def _test_for(kind: Any) -> Callable[[Any], bool]:
    origin, tests = get_origin(kind), [_test_for(part) for part in get_args(kind) if part is not ...]
    if origin is UnionType:
        return lambda value: any(test(value) for test in tests)
    if origin in (frozenset, Sequence) or ... in get_args(kind):
        container = frozenset if origin is frozenset else tuple
        return lambda value: type(value) is container and all(map(tests[0], value))
    if origin is tuple:
        return lambda value: type(value) is tuple and len(value) == len(tests) and all(map(call, tests, value))
    if kind is Any:  # An argument of a rule, which the rule's own annotation checks.
        return lambda value: True
    if issubclass(kind, n.Node):
        return lambda value: isinstance(value, kind) and type(value) in NODES and _is_formula(value)
    return lambda value: type(value) is kind and (kind in _PLAIN or (kind in RECORDS and _has_its_types(value)))


def _has_its_types(record: Any) -> bool:
    values = (getattr(record, name) for name in record.__match_args__)
    kind: Any = type(record)
    return all(map(fits, values, types_of(kind)))


def _is_formula(node: n.Node) -> bool:
    """The answer is kept on the node itself, since an equal one may hold True for 1."""
    known: dict[str, bool] = vars(node)
    if "_is_formula" not in known:
        known["_is_formula"] = _is_well_formed(node)
    return known["_is_formula"]


def _is_well_formed(node: n.Node) -> bool:
    if not _has_its_types(node):
        return False
    try:
        for size in (node.dim,) if isinstance(node, n.Index) else node.shape if isinstance(node, n.Term) else ():
            _check_size(size)
        match node:
            case Selector(offset=offset) if offset != 0:
                _check_size(offset)
            case n.Number(value):
                return value >= 0
            case n.Symbol():
                return _is_declared(node)
            case n.Expect(_, over) | n.Variance(_, over):
                return len(set(over)) == len(over) and all(x.law for x in over)
            case Function():
                return _is_a_function(node)
            case Value(f, part=part):
                return part in (VALUE, GRADIENT, HESSIAN) or (part == SLOPE and bool(f.curvatures))
            case Range(kind):
                return kind in ("sum", "product")
            case Conditional(_, given):
                return bool(given)
            case n.Grad(_, variable, at):
                return at.shape == variable.shape
            case n.Compare(op):
                return op in ("=", "!=", "<", "<=", ">", ">=", "loewner")
            case n.Property(kind):
                return kind in ("psd", "pd", "invertible", "exists")
    except InputError:
        return False
    return True


def _check_size(size: n.Dim) -> None:
    """A literal size written as a term would hide that a 1 x 1 matrix is a scalar."""
    if isinstance(as_dim(size), int) != isinstance(size, int):
        raise InputError(f"{size} is no size.")


def _is_a_function(f: Function) -> bool:
    for size in (*f.dims, *(side for shape in f.takes for side in shape), *([] if f.over is None else [f.over])):
        _check_size(size)
    if f.kind == "function":
        plain = bool(f.takes) and f.source is None and f.flags <= {"differentiable", "convex"}
    else:
        sources = {"sequence": (None, OUTCOME), "variable": (OUTCOME,)}.get(f.kind, ())
        bare = not f.takes and f.over is f.smooth is f.strongly_convex is f.lipschitz is None
        plain = bare and f.source in sources and "dimension" not in f.flags
    return plain and declare.checked(f) == f


def _is_declared(x: n.Symbol) -> bool:
    """Whether `declare` could have made it. Then some value meets its flags, at any sizes that it allows."""
    if x.law and x.law.kind in ("any", "uniform"):
        return x == OUTCOME or x == replace(
            declare.uniform_index("k", x.law.var), name=x.name, latex=x.latex, identity=x.identity
        )
    if law := x.law:
        given = {name for name in ("mean", "cov", "kurtosis") if getattr(law, name) is not None}
        if law.kind not in _PARAMETERS or given - _PARAMETERS[law.kind]:
            return False
        if law.kind == "haar" and law.var != n.as_term(1):
            return False
        declare.law(law.kind, x.shape, law.var, law.mean, law.cov, law.kurtosis)
    return declare.symbol(x.name, x.shape, x.flags, law).flags == x.flags
