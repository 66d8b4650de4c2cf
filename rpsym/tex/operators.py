"""Operators written before their argument, such as E, tr and log, and how far each one reaches."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from rpsym.terms import build
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.tex import derivatives, names, scripts, shapes, spaces
from rpsym.tex.brackets import grouped
from rpsym.tex.pieces import Piece, Row, ambiguous, brief, listed, outside, spell, split
from rpsym.tex.scope import Scope, Undeclared
from rpsym.tex.shapes import Factor
from rpsym.tex.vocabulary import EXPECTATIONS, OPERATORS, VARIANCES

if TYPE_CHECKING:
    from rpsym.tex.parser import Parser, Summands

_AVERAGES = ("E", "var", "cov")
_FUNCTIONS = {"eigvals": "eigenvalues", "eigvecs": "eigenvectors"}


def kind_of(piece: Piece, scope: Scope) -> str:
    """Which operator the piece is, if any. A declaration wins over the built-in meaning."""
    if piece.kind == "sign":
        return {r"\sum": "sum", r"\nabla": "grad", r"\partial": "grad"}.get(piece.text, "")
    if piece.kind == "fraction":
        return "grad" if len(piece.parts[0]) == 1 and derivatives.is_derivative(piece, scope) else ""
    if piece.kind != "name" or piece.text in scope.names:
        return ""
    kind = "E" if piece.text in EXPECTATIONS else "var" if piece.text in VARIANCES else ""
    kind = kind or OPERATORS.get(piece.note.lower(), "")
    return kind if kind and not (piece.scripted and names.lookup(piece, scope)) else ""


def read(parser: Parser, kind: str, word: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from this operator on, and how many pieces of `rest` are left."""
    if word.text == "E" and (not rest or (word.sup and spell(word.sup) != "2")):
        raise Undeclared("E")
    if (word.sub and kind not in _AVERAGES) or (word.sup and spell(word.sup) != "2"):
        raise InputError(outside(brief((word,))))

    def operate(argument: Term, given: tuple[Term, ...] = ()) -> Term:
        return scripts.apply(parser, _apply(parser, kind, word, argument, given), replace(word, sub=()))

    if rest and _is_argument(kind, rest[0]):
        return _bracketed(parser, kind, word, rest, later, operate)
    if rest and rest[0].is_sign("+", "-"):
        if kind not in ("E", "tr"):
            raise ambiguous((word, *rest), "a negative argument", "a difference")
        return [Factor(operate(parser.product(rest, later)), form="operator")], 0
    factors = parser.factors(rest, later)
    if kind == "E":
        return [Factor(operate(shapes.product(factors, rest)), form="operator")], 0
    return _reach(kind, operate, factors, (word, *rest)), 0


def _is_argument(kind: str, piece: Piece) -> bool:
    """Whether a bracket is the operator's own. One with a transpose is not the trace's, which is a scalar."""
    transposed = kind == "tr" and bool(piece.sup) and names.is_transpose(piece.sup[-1])
    return piece.is_group("(", "[", r"\{", "{") and not transposed and all(p.kind != "relation" for p in piece.sub)


def _reach(kind: str, operate: Callable[[Term], Term], factors: list[Factor], row: Row) -> list[Factor]:
    """Without brackets, the trace takes all that it can. Any other operator must have one reading."""
    stops = (at for at, factor in enumerate(factors) if at and _ends(kind, factor))
    readings, failure = [], None
    for count in range(next(stops, len(factors)), -1, -1):
        try:
            readings.append([Factor(operate(shapes.product(factors[:count], row)), form="operator"), *factors[count:]])
        except InputError as error:
            failure = failure or error
        if readings and kind == "tr":
            break
        if len(readings) > 1:
            raise ambiguous(row, *(f"a factor {reading[0].term}" for reading in readings))
    if not readings:
        raise failure or InputError("an operator has nothing to act on.")
    return readings[0]


def _ends(kind: str, factor: Factor) -> bool:
    """Whether the factor ends an operator's reach. In \\log \\frac1n \\sum_i e^{x_i}, the sum may not."""
    if factor.form != "operator" or kind == "tr":
        return False
    base = factor.term.base if isinstance(factor.term, n.Pow) else factor.term
    repeats = isinstance(base, n.Apply) and base.function == kind
    takes_more = kind in ("log", "exp", "sqrt") or isinstance(base, n.Sum)
    return not takes_more or repeats or factor.joint not in ("", "/")


def _bracketed(
    parser: Parser, kind: str, word: Piece, rest: Row, later: Summands, operate: Callable[..., Term]
) -> tuple[list[Factor], int]:
    bracket = rest[0]
    content, *conditions = split(grouped(bracket.parts[0]), lambda p: p.is_sign(r"\mid") and not p.scripted)
    if conditions and (kind not in _AVERAGES or conditions[1:]):
        raise InputError(outside("a lone bar"))
    given = tuple(parser.term(item) for row in conditions for item in listed(row))
    items = listed(content)
    if kind == "cov" and len(items) == 2 and not word.sup:
        a, b = (parser.term(item) for item in items)
        a, b = (shapes.add([x, n.Neg(_apply(parser, "E", word, x, given))]) for x in (a, b))
        value = _apply(parser, "E", word, shapes.multiply([a, b if b.is_scalar else n.Transpose(b)]), given)
        return [Factor(scripts.apply(parser, value, bracket), form="operator")], len(rest) - 1
    argument = _listed_vector(parser, items) if kind == "diag" and len(items) > 1 else parser.term(content)
    value = operate(argument, given)
    # Brackets that a sum or a product needs anyway may belong to what follows instead of to the operator.
    compound = isinstance(argument, n.Add) or (bracket.text != "[" and _is_product(argument))
    row = (word, *rest)
    raised = bool(bracket.sup) and not names.is_transpose(bracket.sup[-1]) and not bracket.sub
    if raised and (compound or bracket.text == "{" or kind == "log") and kind not in ("det", "exp", "diag"):
        raise ambiguous(row[:2], f"({value})^{{{brief(bracket.sup)}}}", "the operator applied to the power")
    if kind == "log" and isinstance(argument, n.Add) and bracket.text == "(" and rest[1:] and rest[1].is_group("("):
        raise ambiguous(row[:3], f"a factor {value}", "the logarithm of the product")
    factors = [Factor(scripts.apply(parser, value, bracket), form="operator")]
    if not (kind == "E" and compound and rest[1:] and (bracket.text != "[" or rest[1].is_group("["))):
        return factors, len(rest) - 1
    factors = parser.factors(rest[1:], later, factors)
    if factors[1:] and not factors[1].joint and any(factor.term.randoms for factor in factors[1:]):
        raise ambiguous(row, f"a factor {value}", "the expectation of the whole product")
    return factors, 0


def _is_product(term: Term) -> bool:
    return isinstance(term, n.Mul | n.MatMul | n.Div | n.Neg)


def _listed_vector(parser: Parser, items: list[Row]) -> Term:
    """The vector x, written out as x_1, \\dots, x_p."""
    first, last = items[0], items[-1]
    if len(first) == len(last) == 1 and last[0].sub and len(items) > 2 and spell(items[-2]) == r"\dots":
        expected = [
            spell((replace(last[0], sub=(Piece("number", str(k), last[0].token),)),)) for k in range(1, len(items) - 1)
        ]
        if [spell(item) for item in items[:-2]] == expected:
            i = n.Index("i", parser.sizes(last[0].sub)[0])
            entry = parser.inner({"i": i}).term((replace(last[0], sub=(Piece("name", "i", last[0].token),)),))
            return n.Entries(entry, (i,))
    raise InputError(outside("a list of entries"))


def _apply(parser: Parser, kind: str, word: Piece, argument: Term, given: tuple[Term, ...]) -> Term:
    if kind == "diag":
        if argument.is_scalar and len(argument.indices) == 1:
            argument = n.Entries(argument, argument.indices)
        return build.diag(argument)
    if kind not in _AVERAGES:
        return n.Apply(_FUNCTIONS.get(kind, kind), argument)
    over = _integrated(parser, word) if word.sub else argument.randoms
    for known in given:
        if known.randoms and not isinstance(known, n.Symbol):
            raise InputError(outside(f"conditioning on {known}, which is not a declared random symbol,"))
    over = tuple(symbol for symbol in over if symbol not in given)
    return (n.Expect if kind == "E" else n.Variance)(argument, over, bool(word.sub or given))


def _integrated(parser: Parser, word: Piece) -> tuple[n.Symbol, ...]:
    """The random symbols in a subscript. A law named there must be only a label, as in x \\sim D."""
    over = []
    for item in listed(grouped(word.sub)):
        name, *law = split(item, lambda piece: piece.text == r"\sim")
        symbols = listed(name[0].parts[0]) if len(name) == 1 and name[0].is_group("(") else [name]
        for each in map(parser.term, symbols):
            if not (isinstance(each, n.Symbol) and each.law):
                raise InputError(f"{each} is under an expectation sign, but has no law. Declare it with one.")
            if law and len(law[0]) > 1 and not spaces.has_law(parser, each, law[0]):
                raise InputError(f"{brief(item)} is not the law declared for {each}. Declare it again.")
            over.append(each)
    return tuple(dict.fromkeys(over))
