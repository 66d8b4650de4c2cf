"""Operators written before their argument, such as E, tr and log, and how far each one reaches."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace

from rpsym.paper.syntax import binders, blocks, names
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, row_of
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, brief, listed, outside, spell, split
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Tree, Unclear
from rpsym.terms.opaque import COUNT

AVERAGES = ("E", "var", "cov")
# Above a mean, these name a law. Any other letter there may be a power.
_LAWS = ("P", "Q", "*", r"\pi", r"\mu", r"\nu", r"\theta", "x")
_WAVES = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_RAISED = ("log", *_WAVES)
_POWER_INSIDE = "the power is under the operator. Put it inside the bracket, if that is meant"
_POWER_OUTSIDE = "the power is of the mean. Put brackets around the mean, if that is meant"
_QUOTIENT_INSIDE = "the function takes the whole quotient. Put brackets around that, if it is meant"
Operate = Callable[..., Tree]


def read(parser: Parser, kind: str, word: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """The factors from this operator on, and how many pieces of `rest` are left."""
    if kind in AVERAGES and len(word.sup) == 1 and plain(word.sup[0].text) in _LAWS:
        word = replace(word, sub=(*word.sub, Piece("sign", "^", word.token), *word.sup), sup=())
    if spell(word.sup) not in ("", "2") and not (kind in _RAISED and _is_exponent(word.sup)):
        raise Unclear(outside(brief((word,))))
    if not rest:
        raise Unclear(outside(f"{word.note or word.text} without an argument"))

    def operate(*arguments: Tree, given: Row = ()) -> Tree:
        if kind in AVERAGES:
            tree = Tree("mean", kind, (binders.law(parser, word, given), *arguments))
        elif word.sub:
            tree = Tree("call", "(•)", (names.function(parser, replace(word, sup=()))[0], *arguments))
        else:
            tree = Tree("apply", kind, arguments, "ln" * (word.note == "ln"))
        return names.raised(parser, tree, word.sup)

    row = (word, *rest)
    if _is_argument(kind, rest[0]):
        return _bracketed(parser, kind, row, later, operate)
    if rest[0].is_sign("+", "-"):
        if kind not in ("E", "tr"):
            raise Unclear(ambiguity(row, "whether the sign starts its argument"))
        return [Factor(operate(parser.product(rest, later)), row, form="operator")], 0
    factors = parser.factors(rest, later)
    stop = (
        len(factors) if kind == "E" else next((k for k, f in enumerate(factors) if k and _ends(kind, f)), len(factors))
    )
    if kind == "log" and _is_density(factors[0]) and factors[1:] and _is_weight(factors[1]):
        stop = 1
    taken, shown = factors[:stop], (word, *row_of(factors[:stop]))
    # No one writes \log 2\pi for \pi \log 2.
    whole = kind == "E" or (kind == "log" and spell(rest[:2]) == r"2\pi" and not any(each.joint for each in taken))
    whole |= kind == "log" and _is_average(taken)
    readings = [
        parser.joined([Factor(operate(parser.joined(taken[:count])), shown), *taken[count:]])
        for count in range(stop, stop - 1 if whole else 0, -1)
    ]
    # Without brackets, the trace takes all that it can. Any other operator must have one reading.
    tree = Tree("first", "", tuple(readings)) if kind == "tr" else parser.either(readings, shown, "how much it takes")
    return [Factor(tree, shown, form="operator"), *factors[stop:]], 0


def _is_exponent(script: Row) -> bool:
    """Not a mark, an inverse, or a count of repeats in brackets."""
    return spell(script) != "-1" and (
        script[0].kind in ("number", "name", "fraction") or bool(script[1:] and script[0].text == "-")
    )


def _is_average(factors: Sequence[Factor]) -> bool:
    """Whether it is 1/n times a sum up to that n."""
    if len(factors) != 2 or factors[1].joint or factors[0].row[0].kind != "fraction" or factors[0].row[0].scripted:
        return False
    (top, bottom), total = factors[0].row[0].parts, factors[1].row[0]
    is_count = spell(total.sup) == spell(bottom) if total.sup else bool(COUNT.fullmatch(spell(bottom)))
    return spell(top) == "1" and total.is_sign(r"\sum") and is_count


def _is_density(factor: Factor) -> bool:
    return factor.form == "call" and factor.row[0].text in ("p", "q", r"\pi") and not factor.row[-1].scripted


def _is_weight(factor: Factor) -> bool:
    """Whether it is a value or a reward, which multiplies the logarithm of a density. A density would be inside."""
    return factor.form == "call" and not factor.joint and plain(factor.row[0].text)[-1] in "QARVr"


def _is_argument(kind: str, piece: Piece) -> bool:
    """Whether a bracket is the operator's own. One with a transpose is not the trace's, which is a scalar."""
    transposed = kind == "tr" and bool(piece.sup) and names.is_transpose(piece.sup[-1])
    return piece.is_group("(", "[", r"\{", "{") and not transposed and all(p.kind != "relation" for p in piece.sub)


def _ends(kind: str, factor: Factor) -> bool:
    """Whether the factor ends an operator's reach. In \\log \\frac1n \\sum_i e^{x_i}, the sum may not."""
    if factor.form != "operator" or kind == "tr":
        return False
    takes_more = kind in ("log", "exp", "sqrt") or factor.row[0].is_sign(r"\sum")
    repeats = factor.row[0].note.lower() in (kind, "ln" if kind == "log" else kind)
    return not takes_more or repeats or factor.joint not in ("", "/")


def _bracketed(parser: Parser, kind: str, row: Row, later: Summands, operate: Operate) -> tuple[list[Factor], int]:
    bracket, after = row[1], row[2:]
    content, *conditions = split(grouped(bracket.parts[0]), lambda p: p.is_sign(r"\mid") and not p.scripted)
    if conditions and (kind not in AVERAGES or conditions[1:]):
        raise Unclear(outside("a lone bar"))
    items, given = listed(content), conditions[0] if conditions else ()
    if blocks.is_bare(content) and bracket.text in ("(", "["):
        arguments = [blocks.table(parser, content[0], bracket.text)]
    elif kind == "diag" and len(items) > 1:
        arguments = [binders.listed_entries(parser, items)]
    elif len(items) == 1 or (kind == "cov" and len(items) == 2):
        arguments = [parser.term(item) for item in items]
    else:
        raise Unclear(outside(f"{brief(row[:1])} of several arguments"))
    value, argument = operate(*arguments, given=given), arguments[0]
    tree = names.scripted(parser, value, bracket)
    # Brackets that a sum or a product needs anyway may belong to what follows instead of to the operator.
    compound = not (given or items[1:]) and (
        argument.kind == "add" or (bracket.text != "[" and argument.kind in ("product", "fraction", "negative"))
    )
    if bracket.sup and not names.is_transpose(bracket.sup[-1]) and not bracket.sub and not (given or items[1:]):
        # E(x - m)^2 is how a second moment is written. Where comments give the laws, they can give the brackets too.
        is_sum = argument.kind == "add" or (argument.kind, argument.text) == ("big", "sum")
        is_moment = kind == "E" and bracket.text == "(" and is_sum and spell(bracket.sup).isdecimal()
        if is_moment and not parser.notation.has_laws:
            tree = Tree("usual", _POWER_OUTSIDE, (operate(names.raised(parser, argument, bracket.sup)), tree))
        elif kind in _WAVES and bracket.text == "(" and argument.kind != "add":
            tree = Tree("usual", _POWER_INSIDE, (tree, operate(names.raised(parser, argument, bracket.sup))))
        elif (compound or bracket.text == "{" or kind == "log") and kind not in ("det", "exp", "diag"):
            raise Unclear(ambiguity(row[:2], "whether the power is under the operator"))
        elif kind in ("E", "tr") or (kind == "exp" and compound):
            tree = Tree("usual", _POWER_INSIDE, (tree, operate(names.raised(parser, argument, bracket.sup))))
    if kind == "log" and argument.kind == "add" and bracket.text == "(" and after and after[0].is_group("("):
        raise Unclear(ambiguity(row[:3], "whether the logarithm is of the product"))
    if kind in ("log", "exp") and argument.kind == "add" and len(after) == 2 and after[0].is_sign("/"):
        below = parser.term(after[1:])
        rival = operate(Tree("fraction", "", (argument, below)))
        usual = Tree("usual", _QUOTIENT_INSIDE, (Tree("fraction", "", (tree, below)), rival))
        return [Factor(usual, row, form="operator")], 0
    first = Factor(tree, row[:2], form="operator")
    open_ended = compound and after and (bracket.text != "[" or after[0].is_group("["))
    if not (kind == "E" and open_ended and after[0].kind in ("name", "group") and not parser.operator(after[0], None)):
        return [first], len(after)
    others = parser.factors(after, later)
    whole = operate(parser.joined([Factor(names.scripted(parser, argument, bracket), row[1:2]), *others]))
    either = parser.either([parser.joined([first, *others]), whole], row, "whether the mean is of the whole product")
    return [Factor(replace(either, text="mean"), row, form="operator")], 0
