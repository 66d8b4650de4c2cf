r"""The notation of matrix analysis and of normal densities, as LaTeX.

The operands of \otimes and \odot are bracketed if they are products, since authors disagree on what binds tighter.
A constant whose letter a quantity of the author has taken is spelled as a word.
"""

from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import reduce
from typing import Protocol

from rpsym.terms import nodes as n
from rpsym.terms import sizes
from rpsym.terms.layouts import Kron, Selector
from rpsym.terms.notation import Notation, slopes_in
from rpsym.terms.operators import OPERATORS
from rpsym.typeset import notation
from rpsym.typeset.boxes import (
    ATOM,
    BEFORE_CLAUSE,
    BEFORE_SIGN,
    DISPLAY,
    INLINE,
    POWER,
    PRODUCT,
    SCRIPT,
    SLASH,
    Box,
    enclosed,
    listed,
    unmarked,
    within,
)
from rpsym.typeset.metrics import width

MOST_COLUMNS = 10  # amsmath's limit
_ORDERS = {"spectral": "2", "nuclear": "*", "l1": "1", "sup": r"\infty"}
_WORDS = {"sigmoid": r"\operatorname{sigmoid}", "tanh": r"\tanh", "maximum": r"\max", "minimum": r"\min"}


class Printer(Protocol):
    notation: notation.Notation
    room: float

    def box(self, term: n.Term, style: int) -> Box: ...
    def script(self, part: n.Node | int) -> str: ...
    def raised(self, base: n.Term, script: str, style: int) -> Box: ...
    def prefixed(self, term: n.Term, operator: str, body: n.Term, style: int, height: int) -> Box: ...
    def extremum(self, word: str, term: n.Minimum, objective: n.Term, style: int) -> Box: ...
    def derivative(
        self, body: n.Term, variable: n.Symbol, at: n.Term, style: int, spell: Callable[[str], Box]
    ) -> Box: ...
    def binding(self, scope: n.Node, *variables: n.Symbol | n.Index) -> AbstractContextManager[None]: ...
    def is_taken(self, name: str) -> bool: ...
    def has_subscripts(self, letter: str) -> bool: ...


def spelled(printer: Printer, term: n.Term, style: int) -> Box | None:
    """None if the term is not written in this notation."""
    match term:
        case n.Pi():
            return Box(r"\mathsf{pi}", word=True) if printer.is_taken(r"\pi") else Box(r"\pi")
        case Kron(left, right) | Notation("hadamard", (left, right)):
            return _joined(printer, term, (left, right), style)
        case Selector():
            letter = r"\mathsf{I}" if printer.is_taken("I") else "I"
            return _lowered(Box(letter), f"{{:}},{_run(printer, term)}", style)
        case n.MatMul(left, Selector() as columns):
            return _lowered(printer.box(left, style), f"{{:}},{_run(printer, columns)}", style)
        case n.MatMul(n.Transpose(Selector() as rows), right):
            return _lowered(printer.box(right, style), _run(printer, rows) + ",{:}" * (right.shape[1] != 1), style)
        case n.Entry(n.Apply("spectrum", arg)):
            place = printer.script(term.row_and_column[0])
            return _call(printer, _of_eigenvalues(printer, rf"\lambda_{{{place}}}"), (arg,), style)
        case n.Apply():
            return _applied(printer, term, style)
        case Notation():
            return _abbreviation(printer, term, style)
    return None


def _applied(printer: Printer, term: n.Apply, style: int) -> Box | None:
    match term.function, term.arg:
        case "spectral" | "nuclear", arg:
            return _norm(printer, term.function, arg, style)
        case "eigmax" | "eigmin" | "spectrum", arg:
            return _call(printer, _of_eigenvalues(printer, term.operator.latex), (arg,), style)
        case "inv", n.Apply("sqrtm", arg):
            return printer.raised(arg, "^{-1/2}", style)
        case "logdet", arg:
            box = printer.box(determinant := n.Apply("det", arg), style)
            return Box(rf"\log{box.text}", PRODUCT, box.height, reaching=(determinant,))
        case "det", Notation("block") as arg:
            box = printer.box(arg, style)
            return Box(f"{OPERATORS['det'].latex} {box.text}", PRODUCT, box.height, reaching=(term,))
        case "largest", n.Entries(body, (index,)) as column:
            with printer.binding(column, index):
                return printer.prefixed(
                    term, rf"\max_{{{printer.script(index)} \le {printer.script(index.dim)}}}", body, style, 2
                )
    return None


def _abbreviation(printer: Printer, term: Notation, style: int) -> Box:
    match term.kind, term.args:
        case "block", _:
            return _block(printer, term, style)
        case "l1" | "sup", (arg,):
            return _norm(printer, term.kind, arg, style)
        case "vec", args:
            return replace(_call(printer, r"\operatorname{vec}", args, style), binds=ATOM)
        case "Max", (n.Minimum(n.Neg(objective)) as least,):
            return printer.extremum("max", least, objective, style)
        case "jacobian", (table,):
            return _slopes(printer, term, table, style)
        case "logpdf", (mean, spread, point):
            box = _normal(printer, mean, spread, style, point)
            return Box(rf"\log {box.text}", PRODUCT, box.height, reaching=(term,))
        case "entropy", (mean, spread):
            box = enclosed(_normal(printer, mean, spread, style), style, "[", "]")
            return Box(rf"\mathrm{{H}}{box.text}", POWER, box.height, word=True)
        case "KL", (mean, spread, other_mean, other_spread):
            laws = [_normal(printer, mean, spread, style), _normal(printer, other_mean, other_spread, style)]
            box = enclosed(listed(laws, rf" {BEFORE_SIGN}\,\|\, "), style)
            return Box(rf"\mathrm{{KL}}{box.text}", POWER, box.height, word=True)
    return _call(printer, _WORDS[term.kind], term.args, style)


def with_powers(size: n.Dim) -> n.Dim:
    """A size to print, with n^2 in place of n n."""
    match size:
        case n.Add(terms):
            return n.Add(tuple(n.as_term(with_powers(term)) for term in terms))
        case n.Mul():
            return reduce(n.Mul, (x if count == 1 else x**count for x, count in Counter(_factors(size)).items()))
    return size


def _factors(term: n.Term) -> list[n.Term]:
    return [*_factors(term.left), term.right] if isinstance(term, n.Mul) else [term]


def side(printer: Printer, size: n.Dim) -> str:
    """A size beside another one."""
    return unmarked(within(printer.box(n.as_term(with_powers(size)), SCRIPT), PRODUCT, SCRIPT).text)


def _run(printer: Printer, selector: Selector) -> str:
    """Its first and last column, counted from 1."""
    return "{:}".join(side(printer, sizes.total(selector.offset, more)) for more in (1, selector.part))


def _lowered(box: Box, subscript: str, style: int) -> Box:
    box = enclosed(box, style) if box.binds < ATOM or box.lowered else box
    return Box(f"{box.text}_{{{subscript}}}", ATOM, box.height, lowered=True)


def _call(printer: Printer, sign: str, args: tuple[n.Term, ...], style: int) -> Box:
    box = enclosed(listed([printer.box(arg, style) for arg in args], f", {BEFORE_CLAUSE}"), style)
    return Box(sign + box.text, POWER, box.height, word=True)


def _of_eigenvalues(printer: Printer, sign: str) -> str:
    return sign.replace(r"\lambda", r"\operatorname{eig}", 1) if printer.has_subscripts(r"\lambda") else sign


def _norm(printer: Printer, kind: str, arg: n.Term, style: int) -> Box:
    return _lowered(enclosed(printer.box(arg, style), style, r"\lVert ", r"\rVert"), _ORDERS[kind], style)


def _sign_of(term: n.Term) -> str | None:
    if isinstance(term, Kron):
        return r"\otimes"
    return r"\odot" if isinstance(term, Notation) and term.kind == "hadamard" else None


def _joined(printer: Printer, term: n.Term, operands: tuple[n.Term, n.Term], style: int) -> Box:
    sign = _sign_of(term)
    boxes = [within(printer.box(x, style), SLASH if _sign_of(x) == sign else POWER, style) for x in operands]
    return replace(listed(boxes, f" {BEFORE_SIGN}{sign} "), binds=SLASH)


def _normal(printer: Printer, mean: n.Term, spread: n.Term, style: int, point: n.Term | None = None) -> Box:
    centre = Box("0") if isinstance(mean, n.Zeros) else printer.box(mean, style)
    box = listed([centre, printer.box(spread, style)], f", {BEFORE_CLAUSE}")
    box = enclosed(box if point is None else listed([printer.box(point, style), box], f"; {BEFORE_CLAUSE}"), style)
    return Box(rf"\mathcal{{N}}{box.text}", ATOM, box.height)


def _slopes(printer: Printer, term: Notation, table: n.Term, style: int) -> Box:
    of, variable, at, is_hessian = slopes_in(table)
    prime = printer.notation.transpose

    def spell(name: str) -> Box:
        if is_hessian:
            return printer.prefixed(term, rf"\nabla_{{{name}}}^{{2}}", of, style, 0)
        below = r"\partial " + (f"{{{name}}}" if "^" in name else name) + (prime if prime == "'" else f"^{{{prime}}}")
        above = within(printer.box(of, INLINE), ATOM, INLINE)
        fraction = unmarked(rf"\frac{{\partial {above.text}}}{{{below}}}")
        if style == DISPLAY and width(fraction) <= printer.room:
            return Box(fraction, POWER, 3)
        above = within(printer.box(of, style), ATOM, style)
        return Box(rf"\partial {above.text}/{below}", SLASH, above.height)

    return printer.derivative(of, variable, at, style, spell)


def _block(printer: Printer, term: Notation, style: int) -> Box:
    """A matrix that is too wide for the line is listed by rows, so that it can break."""
    rows = term.rows

    def cell(i: int, j: int, style: int) -> Box:
        lines = rows[i], [row[j] for row in rows]
        sized = any(all(isinstance(part, n.Zeros) for part in line) for line in lines)
        return Box("0") if isinstance(rows[i][j], n.Zeros) and not sized else printer.box(rows[i][j], style)

    places = [[(i, j) for j in range(term.width)] for i in range(len(rows))]
    small = style != DISPLAY and len(rows) > 1
    cells = [[cell(*at, SCRIPT if small else max(style, INLINE)) for at in row] for row in places]
    body = unmarked(r" \\ ".join(" & ".join(box.text for box in row) for row in cells))
    tallest = max(box.height for row in cells for box in row)
    if small:
        box = Box(rf"\left[\begin{{smallmatrix}} {body} \end{{smallmatrix}}\right]", ATOM, 2)
    else:
        box = Box(rf"\begin{{bmatrix}} {body} \end{{bmatrix}}", ATOM, max(tallest, (1, 3, 4)[min(len(rows), 3) - 1]))
    if term.width <= MOST_COLUMNS and width(box.text) <= printer.room:
        return box
    lines = [listed([cell(*at, style) for at in row], rf",\ {BEFORE_SIGN}") for row in places]
    return enclosed(listed(lines, rf";\ {BEFORE_CLAUSE}"), style, "[", "]")
