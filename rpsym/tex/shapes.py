"""Put terms together as their shapes dictate.

An I or a vector of ones that is written without a size gets an open size, which its neighbours then settle.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction

from rpsym.terms import nodes as n
from rpsym.terms.declare import symbol
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Dim, Term, described
from rpsym.terms.substitution import substitute
from rpsym.tex.pieces import Row, ambiguous

ZERO = n.Number(Fraction(0))
_OPEN = "?"
_REMEDY = "Check the declared shapes, and whether a transpose is missing."
_ORDERS = {"<": "<", ">": ">", r"\le": "<=", r"\ge": ">="}
_ENTRYWISE = {r"\prec": "<", r"\succ": ">", r"\preceq": r"\le", r"\succeq": r"\ge"}


def open_size() -> n.Symbol:
    return symbol(_OPEN, n.SCALAR, ["dimension"])


def _is_open(dim: object) -> bool:
    return isinstance(dim, n.Symbol) and dim.name == _OPEN


def require_sizes(formula: n.Node) -> None:
    if any(map(_is_open, formula.free)):
        raise InputError("nothing here settles the size of I or of a vector of ones. Give it a subscript, as in I_p.")


def _settled(terms: Sequence[Term], equal: Iterable[tuple[Dim, Dim]]) -> list[Term]:
    """The terms, with their open sizes chosen so that each pair of sizes is equal, as far as that can be."""
    chosen: dict[Dim, Dim] = {}

    def value(size: Dim) -> Dim:
        while size in chosen:
            size = chosen[size]
        return size

    for pair in equal:
        known, unknown = sorted(map(value, pair), key=_is_open)
        if _is_open(unknown) and known not in (1, unknown):
            chosen[unknown] = known
    changes = {size: n.as_term(value(size)) for size in chosen}
    return [substitute(term, changes) for term in terms] if changes else list(terms)


def _alike(terms: Sequence[Term]) -> list[Term]:
    model = next((term for term in terms if not _is_zero(term)), ZERO)
    model = next((term for term in terms if not (_is_zero(term) or _times_zero(term))), model)
    if all(term.shape == model.shape for term in terms):
        return list(terms)
    terms = [_zero_like(term, model) for term in terms]
    return _settled(terms, (pair for term in terms for pair in zip(model.shape, term.shape, strict=True)))


def _is_zero(term: Term) -> bool:
    return (term.arg if isinstance(term, n.Neg) else term) == ZERO


def _times_zero(term: Term) -> bool:
    return isinstance(term, n.Mul) and term.right == ZERO and not term.is_scalar


def _zero_like(term: Term, model: Term) -> Term:
    """A literal 0, alone or after a matrix, has whatever shape makes the term fit."""
    if isinstance(term, n.Mul) and _times_zero(term) and term.shape != model.shape:
        return n.MatMul(term.left, n.Zeros(term.shape[1], model.shape[1])) if term.shape[1] != 1 else term
    return n.Zeros(*model.shape) if _is_zero(term) and not model.is_scalar else term


def alike(a: Term, b: Term) -> tuple[Term, Term]:
    """Two terms that have to have one shape. A literal 0 takes that of the other."""
    a, b = _alike((a, b))
    return a, b


def add(terms: Sequence[Term]) -> Term:
    first, *others = _alike(terms)
    for term in others:
        if term.shape != first.shape:
            raise InputError(f"cannot add {described(first)} and {described(term)}. {_REMEDY}")
    return n.Add((first, *others)) if others else first


def multiply(factors: Sequence[Term]) -> Term:
    """A product by juxtaposition. A row that does not fit what precedes it starts a scalar, as in A x'y."""
    stack: list[Term] = []
    for factor in factors:
        while stack:
            left, right = _settled((stack[-1], factor), [(stack[-1].shape[1], factor.shape[0])])
            if left.is_scalar or right.is_scalar:
                factor = n.Mul(left, right)
            elif left.shape[1] == right.shape[0]:
                factor = n.MatMul(left, right)
            else:
                break
            stack.pop()
        stack.append(factor)
        if len(stack) > 1 and factor.shape[0] != 1:
            break
    if len(stack) > 1:
        raise InputError(f"cannot multiply {described(stack[-2])} by {described(stack[-1])}. {_REMEDY}")
    return stack[0]


def inner(a: Term, b: Term) -> Term:
    a, b = alike(a, b)
    if a.shape != b.shape:
        raise InputError(f"{described(a)} and {described(b)} have no inner product. {_REMEDY}")
    if a.is_scalar:
        return n.Mul(a, b)
    product = n.MatMul(n.Transpose(a), b)
    return product if product.is_scalar else n.Apply("tr", product)


@dataclass(frozen=True)
class Factor:
    """`joint` is the sign before it, if any. `form` says whether it is in brackets or made by an operator."""

    term: Term
    joint: str = ""
    form: str = ""


def product(factors: Sequence[Factor], row: Row) -> Term:
    """The product of the factors, with dots and slashes. `row` is for the messages."""
    if not factors:
        raise InputError("an operator or a sign has nothing to act on. Complete the formula.")
    runs: list[list[Factor]] = []
    for factor in factors:
        if factor.joint or not runs:
            runs.append([])
        runs[-1].append(factor)
    segments = [(factors[0].joint, [factor.term for factor in runs[0]])]
    for run in runs[1:]:
        terms = [factor.term for factor in run]
        if run[0].joint == "/":
            segments[-1] = segments[-1][0], _divided(multiply(segments[-1][1]), terms, row)
        else:
            segments.append((run[0].joint, terms))
    result = [multiply(segments[0][1])]
    for joint, terms in segments[1:]:
        left, right = result[-1], multiply(terms)
        if joint == "*" and not (left.is_scalar or right.is_scalar):
            raise InputError("* between matrices may be an entrywise product. For the matrix product, drop it.")
        dotted = joint == r"\cdot" and left.shape[1] == right.shape[1] == 1 and 1 not in (left.shape[0], right.shape[0])
        result[-1:] = [inner(left, right)] if dotted else [left, right]
    return multiply(result)


def _divided(top: Term, after: list[Term], row: Row) -> list[Term]:
    """A slash takes as many of the factors after it as make a scalar, if there is one way to do so."""
    readings = []
    for count in range(1, min(len(after), n.MAX_DEPTH) + 1):
        try:
            readings.append([n.Div(top, multiply(after[:count])), *after[count:]])
        except InputError:
            continue
        if len(readings) > 1:
            raise ambiguous(row, *(" * ".join(f"({term})" for term in reading) for reading in readings))
    return readings[0] if readings else [n.Div(top, multiply(after))]


def relate(sign: str, a: Term, b: Term) -> n.Relation:
    """The relation that a sign states. A vector is compared with 0 entry by entry."""
    vector = b if a == ZERO else a
    if sign in (*_ORDERS, *_ENTRYWISE) and ZERO in (a, b) and vector.shape[1] == 1 != vector.shape[0]:
        sign = _ENTRYWISE.get(sign, sign)
        entry = n.Entry(vector, (n.Index("i", vector.shape[0]),))
        a, b = (a, entry) if a == ZERO else (entry, b)
    a, b = alike(a, b)
    if a.shape != b.shape:
        raise InputError(f"cannot compare {described(a)} with {described(b)}. {_REMEDY}")
    relation: n.Relation
    if sign in _ORDERS:
        if not a.is_scalar:
            raise InputError(f"{sign} compares scalars. For the semidefinite order, write \\preceq or \\succeq.")
        relation = n.Compare(_ORDERS[sign], a, b)
    elif sign in (r"\preceq", r"\succeq", r"\prec", r"\succ"):
        low, high = (a, b) if sign.startswith(r"\prec") else (b, a)
        if sign.endswith("eq"):
            relation = n.Compare("loewner", low, high)
        else:
            relation = n.Property("pd", high if low == ZERO or isinstance(low, n.Zeros) else n.Add((high, n.Neg(low))))
    else:
        relation = n.Compare("!=" if sign == r"\ne" else "=", a, b)
    require_sizes(relation)
    return relation


def is_dimension(meaning: object) -> bool:
    return isinstance(meaning, n.Symbol) and "dimension" in meaning.flags


def size_of(term: Term) -> Dim | None:
    """The size that a term names, if it is a dimension or a whole number."""
    if isinstance(term, n.Number) and term.value.denominator == 1 and term.value >= 1:
        return int(term.value)
    return term if isinstance(term, n.Symbol) and is_dimension(term) else None
