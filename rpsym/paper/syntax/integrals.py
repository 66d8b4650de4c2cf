"""Integrals: their differentials, their measures, and how far each one reaches."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise, takewhile

from rpsym.paper.syntax import cases
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.domains import grouped_script, is_infinite, restricted, scripts_of
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, mentions
from rpsym.paper.syntax.nested import Parser
from rpsym.paper.syntax.pieces import Piece, Row, inside, outside, spell
from rpsym.paper.syntax.standard import bare_letter
from rpsym.paper.syntax.tree import Tree, Unclear
from rpsym.terms.opaque import ABOVE, BELOW, INTERVAL, UNNAMED

DIFFERENTIALS = ("d", r"\mathrm{d}", r"\mathsf{d}")
# Before a name, it may be an operator or a differential.
_ACTING = re.compile("[A-Zd]")
_ONE = Tree("number", "1")


def read(parser: Parser, sign: Piece, rest: Row, later: Summands) -> tuple[list[Factor], int]:
    """An integral runs up to its differentials, which name its variables."""
    signs = [sign]
    while rest and rest[0].is_sign(r"\int"):
        signs, rest = [*signs, rest[0]], rest[1:]
    body: Row = ()
    rest = _with_measures(rest)
    if rest and not (signs[1:] or any(x.text in DIFFERENTIALS for row in (rest, *later) for x in inside(row))):
        return [_without_differential(parser, sign, rest, later)], 0
    while (start := _own_differential(rest)) is None:
        if not later or any(piece.is_sign(r"\int") for piece in (*rest, *later[0])):
            raise Unclear(outside("an integral without its differential"))
        body, rest = (*body, *rest), _with_measures(later.popleft())
    end, variables, measures = start, [], []
    while _differential(rest[end:]) == 0:
        called = end + 2 < len(rest) and rest[end + 2].is_group("(") and len(rest[end + 2].parts[0]) == 1
        variables.append(rest[end + 2].parts[0][0] if called else rest[end + 1])
        measures += [rest[end + 1]] if called else []
        end += 2 + called
    # Factors after the differentials are inside if they use a variable.
    letters = [piece.text for piece in variables]
    leads = not (body or start) or not any(p.is_sign(r"\int") for p in rest[end:])
    trailing = rest[end:] if mentions(rest[end:], letters) and leads else ()
    if body and (trailing or any(piece.is_sign(r"\int") for piece in (*body, *rest[:start]))):
        raise Unclear(ambiguity((sign, *rest), "where the integral ends"))
    if len(signs) == len(variables) == 1 and sign.sup and spell(sign.sub[:2]) == spell(variables) + "=":
        sign = signs[0] = replace(sign, sub=sign.sub[2:])
    integrand = (*body, *rest[:start], *trailing)
    heading = Piece("unknown", r"\int", sign.token, ((*signs, *measures),))
    tree = parser.inner(*letters).term(integrand) if integrand else _ONE
    is_single = not (measures or (signs[1:] and any(each.scripted for each in signs)))
    scripts = scripts_of(parser, sign if is_single else heading, tuple(variables), [], [])
    if not (signs[1:] or measures or variables[1:]) and (label := _between(sign)):
        ends = [parser.term(end) for end in (sign.sub, sign.sup) if not is_infinite(end)]
        scripts = replace(scripts_of(parser, sign, tuple(variables), ends, []), text=label)
    elif sign.sub and not (signs[1:] or measures or variables[1:] or sign.sup):
        scripts = restricted(scripts, _of_region(parser.inner(*letters), sign.sub, variables[0]))
    left = 0 if trailing else len(rest) - end
    factor = Factor(Tree("big", "integral", (scripts, tree)), (sign, *body, *rest[: len(rest) - left]), form="operator")
    return ([factor], left) if not body else ([factor, *_after(parser, rest[len(rest) - left :], later)], 0)


def _without_differential(parser: Parser, sign: Piece, rest: Row, later: Summands) -> Factor:
    """The integral of a product of functions that are known by their names."""
    letters = [x.text for x in inside(rest) if x.kind == "name"]
    loose = takewhile(lambda row: not any(x.is_sign(r"\int") for x in inside(row)), later)
    if any(x.is_sign(r"\int") for x in inside(rest)) or any(mentions(row, letters) for row in loose):
        raise Unclear(ambiguity((sign, *rest), "where the integral ends"))
    if any(b.kind == "name" and _ACTING.fullmatch(bare_letter(a.text)) for a, b in pairwise(rest)):
        raise Unclear(outside("an integral without its differential"))
    scripts = scripts_of(parser, sign, (Piece("name", UNNAMED, sign.token),), [], [])
    return Factor(Tree("big", "integral", (scripts, parser.term(rest))), (sign, *rest), form="operator")


def _of_region(parser: Parser, region: Row, x: Piece) -> Tree | None:
    """The indicator of what stands beneath an integral: a set, or a condition on its variable."""
    if len(region) == 1 and region[0].kind == "name" and region[0].text != x.text:
        return cases.of_condition(parser, (x, Piece("relation", r"\in", x.token), *region))
    return cases.of_condition(parser, region) if mentions(region, [x.text]) else None


def _between(sign: Piece) -> str:
    """The label of an integral, if it has two ends and one at least is a number."""
    low, high = ("" if end and not is_infinite(end) else spell(end).lstrip("+") or "?" for end in (sign.sub, sign.sup))
    return {("", ""): INTERVAL, ("", r"\infty"): ABOVE, (r"-\infty", ""): BELOW}.get((low, high), "")


def _after(parser: Parser, rest: Row, later: Summands) -> list[Factor]:
    if not rest:
        return []
    return parser.factors((Piece("number", "1", rest[0].token), *rest), later)[1:]


def _with_measures(row: Row) -> Row:
    """The row with each m(dx) written as dm(x), and with a dx that ends a numerator put after its fraction."""
    for at, piece in enumerate(row):
        top = piece.parts[0] if piece.kind == "fraction" and not piece.scripted else ()
        ends = _differential(top[-2:]) == 0 and _differential(piece.parts[1]) is _differential(row) is None
        if ends and not any(each.is_sign("+", "-") for each in grouped_script(top)):
            bare = replace(piece, parts=(top[:-2] or (Piece("number", "1", piece.token),), piece.parts[1]))
            return (*row[:at], bare, *top[-2:], *row[at + 1 :])
    for at, (measure, bracket) in enumerate(pairwise(row)):
        called = measure.kind == "name" and bracket.is_group("(") and not bracket.scripted
        if called and len(content := grouped(bracket.parts[0])) == 2 and _differential(content) == 0:
            point = replace(bracket, parts=(content[1:],))
            return (*row[:at], content[0], measure, point, *_with_measures(row[at + 2 :]))
    return row


def _own_differential(row: Row) -> int | None:
    """The place of the first differential that no integral sign within the row takes."""
    waiting = 0
    for at, piece in enumerate(row):
        waiting += piece.is_sign(r"\int")
        if _differential(row[at : at + 2]) == 0 and (waiting := waiting - 1) < 0:
            return at
    return None


def _differential(row: Row) -> int | None:
    for at, (piece, following) in enumerate(pairwise(row)):
        if piece.text in DIFFERENTIALS and not piece.scripted and following.kind == "name":
            return at
    return None
