"""Parse one side of a link. Every piece is consumed: into the tree, or into an opaque leaf that keeps its text."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import dropwhile

from rpsym.paper.syntax import binders, blocks, cases, derivatives, evaluation, events, names, operators
from rpsym.paper.syntax.brackets import INFIX, grouped
from rpsym.paper.syntax.dots import with_spans, without_dots
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, mentions, row_of
from rpsym.paper.syntax.notation import Notation
from rpsym.paper.syntax.pieces import (
    MAX_NESTING,
    TOO_DEEP,
    Piece,
    Row,
    brief,
    inside,
    listed,
    outside,
    refuse_faults,
    spell,
    split,
)
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import ANGLE, LATTICE, MIXED, Tree, Unclear, letter, product, total
from rpsym.paper.tex.vocabulary import PROBABILITIES, PRODUCTS
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import MAX_DEPTH
from rpsym.terms.numbers import MAX_DIGITS
from rpsym.terms.opaque import SLOT

_PLAIN_ONES = "a plain 1 here may be a vector of ones. Write \\mathbf{1} for that."
_AS_BRACKETS = "the braces, which print nothing, stand for brackets. Write brackets, if that is meant"
_ORDERS = ("O", "o", r"\Theta", r"\Omega")
_LATTICE = {r"\wedge": "min", r"\vee": "max"}
_LOOSE = (
    r"\dots",
    r"\wedge",
    r"\vee",
    r"\cup",
    r"\cap",
    r"\bigcup",
    r"\bigcap",
    r"\setminus",
    r"\oplus",
    r"\circledast",
    r"\bmod",
    ",",
    ";",
    ":",
    r"\mid",
)


def parse(row: Sequence[Piece], notation: Notation, bound: frozenset[str] = frozenset()) -> Tree:
    refuse_faults(row)
    for piece in inside(row):
        # These have no one value, so equal text need not mean equal terms.
        if piece.is_sign(r"\pm", r"\mp"):
            raise InputError(outside(f"the sign {piece.text}"))
    return Parser(notation, bound).term(tuple(row))


class Parser:
    def __init__(self, notation: Notation, bound: frozenset[str] = frozenset(), depth: int = 0) -> None:
        if depth > 2 * MAX_NESTING:
            raise InputError(TOO_DEEP)
        self.notation = notation
        self.bound = bound
        self._depth = depth

    def inner(self, *variables: str) -> Parser:
        """The parser for what is nested one level deeper, perhaps under a binder."""
        return Parser(self.notation, self.bound | set(variables), self._depth + 1)

    def term(self, row: Row) -> Tree:
        row = self.notation.with_words(grouped(row))
        if not row:
            raise InputError("a side, a bracket or an argument is empty. Complete the formula.")
        row = without_dots(row)
        if len(row) == 3 and row[1].is_sign(*_LATTICE) and not row[1].scripted:
            return self._extreme(row)
        for at, piece in enumerate(row):
            if (
                piece.is_sign(r"\dots")
                and 0 < at < len(row) - 1
                and not any(p.is_sign("+", "-", ",") for p in row[at - 1 : at + 2])
            ):
                continue  # Dots within a product make that product opaque.
            # It may bind more loosely than +, so nothing around it can be taken apart.
            if piece.kind == "unknown":
                return self.opaque(row, f"{piece.text} is not known. If it is a macro, define it in a context file.")
            if piece.kind in ("relation", "text") or (
                piece.is_sign(*_LOOSE) and (not piece.sub or "big" in piece.text)
            ):
                what = "text" if piece.kind == "text" else f"the sign {piece.text}"
                return self.opaque(row, outside(f"{what} within a formula"))
        if evaluation.may_reach_back(summands := self.summands(row)):
            return self.opaque(row, ambiguity(row, "how much the bar evaluates"))
        return total(self.inner().added(summands))

    def _extreme(self, row: Row) -> Tree:
        """The less or the greater of two numbers. Of anything else, the sign is opaque."""
        leaf = self.opaque(row, outside(f"the sign {row[1].text} within a formula"))
        with suppress(InputError):
            sides = self.inner().term(row[:1]), self.inner().term(row[2:])
            return Tree("first", "", (Tree("apply", _LATTICE[row[1].text], sides, LATTICE), leaf))
        return leaf

    def opaque(self, row: Sequence[Piece], why: str) -> Tree:
        """The row as one unknown function of its letters."""
        letters: list[Tree] = []

        def slotted(pieces: Sequence[Piece]) -> Row:
            return tuple(map(slot, pieces))

        def slot(piece: Piece) -> Piece:
            if piece.kind == "name" and piece.text in self.bound:
                letters.append(letter(piece.text))
                piece = replace(piece, text=SLOT)
            parts = tuple(map(slotted, piece.parts))
            return replace(piece, parts=parts, sub=slotted(piece.sub), sup=slotted(piece.sup))

        text = spell(slotted(row))
        # The other letters follow, to show what the term is about.
        free = dict.fromkeys(p.text for p in inside(row) if p.kind == "name" and p.text not in self.bound)
        return Tree("opaque", text, (*letters, *(letter(each) for each in free if _is_letter(each))), why)

    def summands(self, row: Row) -> Summands:
        summands: list[list[Piece]] = []
        for at, piece in enumerate(row):
            unary = at and (row[at - 1].is_sign(*INFIX) or self.operator(row[at - 1], piece))
            if not summands or (piece.is_sign("+", "-") and not unary):
                summands.append([])
            summands[-1].append(piece)
        return deque(map(tuple, summands))

    def operator(self, piece: Piece, following: Piece | None) -> str:
        if piece.kind == "fraction":
            return "grad" if len(piece.parts[0]) == 1 and derivatives.is_derivative(piece) else ""
        return self.notation.operator(piece, following)

    def added(self, summands: Summands) -> list[Tree]:
        """The terms of a sum. A big operator in one summand may take some of the later ones with it."""
        terms = []
        while summands:
            row, later = summands.popleft(), list(summands)
            lone = row[-1].is_group("{") and not row[-1].scripted and len(row) == 1 + row[0].is_sign("+")
            try:
                terms.append(self.term(row[-1].parts[0]) if lone else self.product(row, summands))
            except Unclear as error:
                if any(self.operator(piece, None) in binders.KINDS for piece in row):
                    terms.append(self.opaque([*row, *(piece for each in later for piece in each)], error.message))
                    summands.clear()
                else:
                    signed = row[0].is_sign("+", "-") and not any(piece.is_group("{") for piece in row)
                    tree = self.opaque(row[signed:], error.message)
                    terms.append(Tree("negative", "", (tree,)) if signed and row[0].text == "-" else tree)
        return terms

    def product(self, row: Row, later: Summands) -> Tree:
        if row and row[0].is_sign("+", "-") and not row[0].scripted:
            tree = self.inner().product(row[1:], later)
            return Tree("negative", "", (tree,)) if row[0].text == "-" else tree
        return self.joined(self.factors(row, later))

    def factors(self, row: Row, later: Summands) -> list[Factor]:
        found: list[Factor] = []
        at = 0
        while at < len(row):
            joint = ""
            if found and row[at].is_sign(*INFIX[2:]) and not row[at].scripted and at + 1 < len(row):
                joint, at = row[at].text, at + 1
            if found and row[at].is_sign(r"\mid") and row[at].sub:
                found = evaluation.barred(self, found, row[at])
                at += 1
                continue
            if found and row[at].is_sign("!") and not row[at].scripted and found[-1].form != "operator":
                if row[at - 1].is_sign("!"):
                    raise Unclear(outside("a double factorial"))
                found[-1] = replace(found[-1], tree=Tree("apply", "!", (found[-1].tree,)), form="")
                at += 1
                continue
            if found and not joint and _is_point(row[at]) and _may_be_function(found[-1]):
                value = (*found[-1].row, row[at])
                why = outside("the value of a function that is not a name")
                found[-1] = replace(found[-1], tree=self.opaque(value, why), row=value, form="call")
                at += 1
                continue
            if found and not joint and _is_map(row[at - 1]):
                raise Unclear(outside("a map that is built from a gradient"))
            if not joint and at and not cases.indicator(self, row[at], row[at + 1] if row[at + 1 :] else None):
                self._refuse_adjacent(row[at - 1], row[at])
            if row[at].is_sign("+", "-") and joint != "/" and not row[at].scripted:
                more, at = [Factor(self.product(row[at:], later), row[at:])], len(row)
            else:
                more, at = self._factor(row, at, later)
            found += [replace(more[0], joint=joint), *more[1:]]
            if len(found) > MAX_DEPTH:
                raise InputError(f"this product has more than {MAX_DEPTH} factors. Name some of its parts.")
        return found

    def joined(self, factors: Sequence[Factor]) -> Tree:
        """The product of the factors, with their dots and slashes."""
        if not factors:
            raise InputError("an operator or a sign has nothing to act on. Complete the formula.")
        for signs in (PRODUCTS, (r"\cdot", r"\times", "*"), ("/",)):
            cut = next((at for at in reversed(range(1, len(factors))) if factors[at].joint in signs), 0)
            if not cut:
                continue
            left, sign = self.joined(factors[:cut]), factors[cut].joint
            if sign != "/":
                return Tree("product", sign, (left, self.joined(factors[cut:])), _looseness(factors, cut))
            after = [factor.tree for factor in factors[cut:]]
            readings = [
                product([Tree("fraction", "", (left, product(after[:count]))), *after[count:]])
                for count in range(1, len(after) + 1)
            ]
            return self.either(readings, row_of(factors), "how much the slash takes")
        return product([factor.tree for factor in factors])

    def either(self, readings: Sequence[Tree], row: Sequence[Piece], doubt: str) -> Tree:
        """The last part is the opaque term that stands in if the shapes allow more than one reading."""
        if len(readings) == 1:
            return readings[0]
        return Tree("either", "", (*readings, self.opaque(row, ambiguity(row, doubt))))

    def _refuse_adjacent(self, left: Piece, right: Piece) -> None:
        if right.text == "1" and not right.scripted and left.kind == "name":
            raise Unclear(_PLAIN_ONES)
        if left.kind == "name" and _is_word(left) and not left.scripted and left.text not in self.notation.declared:
            raise Unclear(f"{left.note} may be an operator or a factor. Put brackets after it, or \\cdot.")
        if left.kind == right.kind == "number":
            raise Unclear(ambiguity((left, right), "whether it is one number or a product"))
        numeric = right.kind == "fraction" and all(len(p) == 1 and p[0].kind == "number" for p in right.parts)
        if left.kind == "number" and not left.scripted and numeric:
            raise Unclear(ambiguity((left, right), "whether it is a mixed number or a product"))

    def _factor(self, row: Row, at: int, later: Summands) -> tuple[list[Factor], int]:
        """The factors that start here, and the place after them."""
        piece, following = row[at], row[at + 1] if at + 1 < len(row) else None
        if kind := self.operator(piece, following):
            stage = derivatives if kind == "grad" else binders if kind in binders.KINDS else operators
            trees, left = stage.read(self.inner(), kind, piece, row[at + 1 :], later)
            return trees, len(row) - left
        if derivatives.is_differential(self, piece, following):
            return derivatives.differential(self.inner(), row[at:], later, leads=not at), len(row)
        if found := cases.indicator(self, piece, following):
            taken = row[at : at + found[1]]
            return [Factor(names.raised(self, found[0], taken[-1].sup), taken, form="call")], at + found[1]
        if piece.text == "1" and piece.sub and not piece.sup and following and following.is_group("("):
            return [Factor(self.opaque((piece, following), outside("an indicator")), (piece, following))], at + 2
        if piece.kind != "name":
            return [Factor(self._whole(piece), (piece,), form="bracket" * (piece.kind == "group"))], at + 1
        if following and following.kind == "group" and derivatives.is_jacobian(piece, following):
            return [Factor(derivatives.jacobian(self, piece, following), (piece, following), form="call")], at + 2
        if following and following.is_group("(", "[", r"\{") and self._is_call(piece, following):
            return [Factor(self.call(piece, following), (piece, following), form="call")], at + 2
        leads = following is not None and following.kind == "name"
        return [Factor(names.read(self, piece, leads), (piece,))], at + 1

    def _is_call(self, name: Piece, bracket: Piece) -> bool:
        if any(piece.text in (r"\top", "T") for piece in name.sup[-1:]):
            return False
        if name.text == "e" and name.sup:
            return spell(name.sup) == "2" and _is_point(bracket)
        if bracket.text != "(" and spell(name.sup).startswith("-"):
            return False
        return name.text in PROBABILITIES or self.notation.is_function(name, bracket)

    def call(self, name: Piece, bracket: Piece) -> Tree:
        letters = name.text.replace(r"\tilde", "").replace(r"\mathcal", "").replace(r"\mathrm", "").strip("{}")
        is_labelled = letters.startswith("\\") and plain(spell(name.sub)) not in ("", "p", "P")
        if letters in _ORDERS and name.text not in self.notation.declared and not is_labelled:
            return Tree("order", spell((name, bracket)), self._order(name, bracket))
        content = with_spans(grouped(bracket.parts[0]))
        separators = list(filter(cases.parts_arguments, content))
        if name.text in (*PROBABILITIES, "P", "p", "q"):
            content = cases.with_commas(content)
            separators = cases.separators(self, content, orders=name.text not in "pq")
        items = split(content, lambda piece: any(piece is each for each in separators))
        marks = "".join(f"{SLOT}{each.text} " for each in separators)
        is_chance = name.text in (*PROBABILITIES, "P")
        arguments = [(is_chance and item and events.event(self, item)) or self._argument(item) for item in items]
        head, order, power = names.function(self, name)
        tree = Tree("call", f"({marks}{SLOT})", (head, *arguments))
        if order:
            tree = Tree("derivative", "'", (tree, *[Tree("label")] * order))
        return names.scripted(self, names.raised(self, tree, power), bracket)

    def _order(self, name: Piece, bracket: Piece) -> tuple[Tree, ...]:
        """What bounds the term, if it is a big O."""
        with suppress(InputError):
            return (self.inner().term(bracket.parts[0]),) * ("O" in name.text and "Omega" not in name.text)
        return ()

    def _argument(self, row: Row) -> Tree:
        if not row or (len(row) == 1 and row[0].kind == "sign"):
            return Tree("opaque", spell(row), (), outside("a function as an argument"))
        return self.term(row)

    def _whole(self, piece: Piece) -> Tree:
        """A bracket or a table that is not understood is still one factor."""
        if piece.kind == "group" and spell(piece.parts[0]) == r"\dots":
            raise InputError("a bracket holds only dots, which may stand for anything. Write out what it holds.")
        try:
            return self._enclosed(piece)
        except Unclear as error:
            if piece.kind not in ("group", "table") or piece.is_group("{"):
                raise
            return self.opaque((piece,), error.message)

    def _enclosed(self, piece: Piece) -> Tree:
        """A piece that is complete in itself, with its scripts."""
        match piece.kind:
            case "number" if len(piece.text) > MAX_DIGITS:
                raise InputError(f"a number has more than {MAX_DIGITS} digits. Declare a symbol for it.")
            case "number" if piece.text in ("0", "1") and piece.sub:
                return names.read(self, replace(piece, kind="name", text=rf"\mathbf{{{piece.text}}}"))
            case "number" if piece.text in ("1", "11") and piece.sup and names.is_transpose(piece.sup[0]):
                raise Unclear(_PLAIN_ONES)
            case "number":
                tree = Tree("number", piece.text)
            case "fraction" if derivatives.is_derivative(piece):
                tree = derivatives.fraction(self.inner(), piece)
            case "fraction" if piece.text == r"\binom":
                tree = Tree("call", f"{{{SLOT}}}{{{SLOT}}}", (letter(piece.text), *map(self.term, piece.parts)))
            case "fraction" if all(len(part) > 1 and spell(part[:1]) == r"\delta" for part in piece.parts):
                raise Unclear(outside("a quotient of variations"))
            case "fraction":
                tree = Tree("fraction", "", tuple(map(self.term, piece.parts)))
                if piece.sup and not names.is_transpose(piece.sup[0]):
                    raise Unclear(ambiguity((piece,), "whether the fraction or its numerator is raised"))
            case "root":
                tree = Tree("apply", "sqrt", (self.term(piece.parts[0]),))
                if piece.parts[1:]:
                    degree = Tree("fraction", "", (Tree("number", "1"), self.term(piece.parts[1])))
                    tree = Tree("power", "", (tree.parts[0], degree))
            case "table" if "cases" in piece.text:
                tree = cases.table(self, piece)
            case "table":
                tree = blocks.table(self, piece)
            case "group":
                return self._group(piece)
            case _ if piece.is_sign(r"\infty"):
                raise InputError(outside("infinity"))
            case _ if piece.is_sign("+", "-", "/", "."):
                raise InputError(f"the sign {brief((piece,))} is out of place in this formula. Check the formula.")
            case _:
                raise Unclear(outside(f"the sign {piece.text}"))
        return names.scripted(self, tree, piece)

    def _group(self, group: Piece) -> Tree:
        content = group.parts[0]
        if group.text in (r"\|", r"\langle"):
            items = split(content, lambda piece: piece.is_sign(",") and group.text == r"\langle")
            if (
                group.text == r"\langle"
                and len(items) == 1
                and not (group.sub or any(x.text == "|" for x in content[1:]))
            ):
                return names.raised(self, Tree("apply", ANGLE, (self._argument(content),)), group.sup)
            if len(items) != (1 if group.text == r"\|" else 2):
                raise Unclear(outside("an angle bracket other than the inner product of two terms"))
            weight = (names.index(self, group.sub),) if group.sub else ()
            tree = Tree(
                "norm" if group.text == r"\|" else "inner", spell(group.sub), (*map(self._argument, items), *weight)
            )
            return names.raised(self, tree, group.sup)
        if group.text == "{":
            return self._braced(group)
        if group.text == "[" and group.sup and spell(group.sub[1:2]) == "=" and not _lists(content, group.sub):
            bar = replace(group, kind="sign", text=r"\mid", parts=())
            return evaluation.barred(self, [Factor(self.term(content), (group.bare,))], bar)[0].tree
        if any(piece.kind == "relation" for piece in group.sub):
            return binders.entries(self.inner(), group)
        if group.text == r"\{" and _may_be_fractional(content):
            raise Unclear(ambiguity((group,), "whether the braces make a set or a fractional part"))
        if matrix := blocks.enclosed(self, group):
            return names.scripted(self, matrix, group)
        if group.text == "|" and len(content) == 1 and self.notation.is_set(content[0]):
            return names.scripted(self, binders.size_of_set(self, content), group)
        if group.text == "|" and len(content) == 1 and content[0].is_group(r"\{"):
            raise Unclear(outside("the size of a set"))
        tree = self.term(content)
        if group.text == "|":
            tree = Tree("apply", "bars", (tree,))
        elif group.text in (r"\lfloor", r"\lceil"):
            closing = group.text.replace(r"\l", r"\r", 1)
            tree = Tree("call", f" {SLOT} {closing}", (letter(group.text), tree))
        elif group.sup and tree.kind == "mean":
            tree = Tree("add", "", (tree,))  # The brackets leave no doubt about what is raised.
        return names.scripted(self, tree, group)

    def _braced(self, group: Piece) -> Tree:
        """Braces print nothing, so they may hold one factor only."""
        content = self.notation.with_words(grouped(group.parts[0]))
        if len(content) == 1 and content[0].kind == "group" and not content[0].scripted:
            return self.inner()._group(replace(content[0], sub=group.sub, sup=group.sup))
        if spell(group.sup) == "-1" and not group.sub and len(content) == 2 and all(map(_is_capital, content)):
            printed = self.term((content[0], replace(content[1], sup=group.sup)))
            return Tree("usual", _AS_BRACKETS, (printed, names.raised(self, self.term(content), group.sup)))
        signed = not content or content[0].is_sign("+", "-") or len(self.summands(content)) > 1
        if signed or len(factors := self.inner().factors(content, deque())) > 1:
            raise Unclear(ambiguity((group,), "whether its braces, which print nothing, stand for brackets"))
        return names.scripted(self, factors[0].tree, group)


def _looseness(factors: Sequence[Factor], cut: int) -> str:
    """Whether a product such as A \\odot B has other signs in it, or else which of its sides lack brackets."""
    joints = list(dropwhile(lambda joint: joint not in PRODUCTS, (each.joint for each in factors[1:])))
    if set(filter(None, joints)) - {factors[cut].joint, "/"}:
        return MIXED
    return "l" * (cut > 1) + "r" * (len(factors) - cut > 1)


def _lists(content: Row, sub: Row) -> bool:
    """Whether a bracket with this subscript may list entries, as [x_i]_{i=1}^n does."""
    index = sub[0]
    counts = index.text not in ("x", "y", "z", "u", "r") or not mentions(content, [index.text])
    return counts or any(mentions(piece.sub, [index.text]) for piece in inside(content))


def _is_capital(piece: Piece) -> bool:
    return piece.kind == "name" and not piece.scripted and len(piece.note) == 1 and piece.note.isupper()


def _is_word(piece: Piece) -> bool:
    return len(piece.note) > 1 and piece.note.isalpha()


def _is_letter(text: str) -> bool:
    return not text.startswith(r"\mathrm{") and text not in (*PROBABILITIES, r"\mathbb{E}", r"\mathbb{R}")


def _is_point(piece: Piece) -> bool:
    """Names in round brackets, which no one types as a factor."""
    is_bracket = piece.is_group("(") and not piece.scripted
    return is_bracket and all([each.kind for each in item] == ["name"] for item in listed(piece.parts[0]) or [()])


def _may_be_function(factor: Factor) -> bool:
    """As G(m), f * g in brackets and dP/dQ may. A sum in brackets is far more often a number."""
    last = factor.row[-1]
    if factor.form == "bracket":
        return last.is_group("(", "[") and not (last.scripted or any(x.is_sign("+", "-") for x in last.parts[0]))
    return factor.form == "call" or (last.kind == "fraction" and derivatives.is_derivative(last))


def _may_be_fractional(content: Row) -> bool:
    """One name, or a multiple of one, needs no brackets."""
    return [x.kind for x in content] in (["name"], ["number", "name"]) and not content[-1].sup


def _is_map(piece: Piece) -> bool:
    """As the brackets of (I - \\eta \\nabla f) x and (\\nabla \\psi)^{-1} y are. They need not be linear."""
    content = piece.parts[0] if piece.is_group("(", "[") else ()
    if len(content) < 2 or not content[-2].is_sign(r"\nabla", r"\partial") or content[-2].scripted:
        return False
    return plain(content[0].text) in ("I", "Id") or spell(piece.sup) == "-1"
