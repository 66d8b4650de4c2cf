"""A counterexample in LaTeX. Inexact values get few digits, so that they are the same on every machine."""

from decimal import Context, Decimal, InvalidOperation
from fractions import Fraction
from itertools import count

from rpsym.records.evidence import Counterexample, Value
from rpsym.report.flow import Display, Flow, capitalised, sentence
from rpsym.report.page import Page
from rpsym.terms.nodes import Index, Symbol
from rpsym.typeset.analysis import MOST_COLUMNS
from rpsym.typeset.characters import escape
from rpsym.typeset.lines import Row
from rpsym.typeset.metrics import width
from rpsym.typeset.words import listed

_DIGITS = 3
_LARGEST_EXACT = 10**12  # of numerator times denominator


def describe(flow: Flow, page: Page, example: Counterexample) -> None:
    """Say where the relation fails, and what its sides are there."""
    values = [(page.printer.inline(symbol), value, _is_size(symbol)) for symbol, value in example.values]
    values.sort(key=lambda entry: (not entry[2], not _is_scalar(entry[1])))
    if values:
        flow.begin("Take")
        _equations(flow, page, [(name, value) for name, value, _ in values], _DIGITS)
    if example.functions:
        (flow.carry_on if values else flow.begin)("with" if values else "Take")
        flow.carry_on(listed([page.inline(page.printer.inline(each)) for each in example.functions]), after="")
    sides = [side for side in (example.lhs, example.rhs) if side is not None]
    digits = next(k for k in count(_DIGITS) if k > 50 or len({_cells(side, k) for side in sides}) == len(set(sides)))
    if sides:
        names = [r"\text{left side}", r"\text{right side}"] if len(sides) == 2 else [r"\text{its value}"]
        flow.begin("Then" if values else "Here")
        if all(map(_is_scalar, sides)):
            subjects = ["the left side is", "the right side is"] if len(sides) == 2 else ["its value is"]
            phrases = [
                f"{subject} {'' if _is_exact(side) else 'about '}${_cells(side, digits)[0][0]}$"
                for subject, side in zip(subjects, sides, strict=True)
            ]
            flow.carry_on(listed(phrases), after="")
        else:
            _equations(flow, page, list(zip(names, sides, strict=True)), digits)
    for note in example.notes:
        flow.say(sentence(capitalised(page.message(note))))


def _equations(flow: Flow, page: Page, values: list[tuple[str, Value]], digits: int) -> None:
    """Numbers go in the text and matrices in a display. A matrix too wide for that is listed by rows."""
    words, rows, used = [], [""], 0.0
    for name, value in values:
        start, cells = name + (" = " if _is_exact(value) else r" \approx "), _cells(value, digits)
        size = width(start) + 2.5 + sum(1 + max(map(width, column)) for column in zip(*cells, strict=True))
        if _is_scalar(value):
            words.append(f"${start}{cells[0][0]}$")
        elif size > page.room or len(cells[0]) > MOST_COLUMNS:
            listing = r";\allowbreak\ ".join(r",\allowbreak ".join(row) for row in cells)
            words.append(f"${start}({listing})$ by rows")
        else:
            body = r" \\ ".join(" & ".join(row) for row in cells)
            if used + size > page.room:
                rows[-1] += ","
                rows, used = [*rows, ""], 0
            rows[-1] += (r", \quad " if used else "") + rf"{start}\begin{{pmatrix}} {body} \end{{pmatrix}}"
            used += size
    if words:
        flow.carry_on(", ".join(words) + " and" if used else listed(words), after="")
    if used:
        flow.show(Display([(0, [Row("", row) for row in rows])]))


def _is_size(symbol: Symbol | Index) -> bool:
    return isinstance(symbol, Symbol) and "dimension" in symbol.flags


def _is_scalar(value: Value) -> bool:
    return len(value) == len(value[0]) == 1


def _is_exact(value: Value) -> bool:
    return all(isinstance(entry, Fraction) and _is_short(entry) for row in value for entry in row)


def _is_short(entry: Fraction) -> bool:
    return abs(entry.numerator) * entry.denominator < _LARGEST_EXACT


def _cells(value: Value, digits: int) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(_number(entry, digits) for entry in row) for row in value)


def _number(entry: Fraction | str, digits: int) -> str:
    context = Context(prec=digits)
    if isinstance(entry, Fraction):
        if _is_short(entry):
            return str(entry)
        rounded = context.divide(entry.numerator, entry.denominator)
    else:
        try:
            rounded = context.plus(Decimal(entry))
        except InvalidOperation:
            return rf"\text{{{escape(entry)}}}"
    if not rounded or -4 <= rounded.adjusted() < digits:
        return f"{rounded.normalize(context):f}"
    mantissa, exponent = f"{rounded.normalize(context):e}".split("e")
    return rf"{mantissa} \cdot 10^{{{int(exponent)}}}"
