"""Parse one side of a link. Every piece is consumed: into the tree, or into an opaque leaf that keeps its text."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace

from rpsym.paper.syntax import binders, derivatives, names, operators
from rpsym.paper.syntax.brackets import INFIX, grouped
from rpsym.paper.syntax.factors import Factor, Summands, ambiguity, row_of
from rpsym.paper.syntax.notation import Notation
from rpsym.paper.syntax.pieces import (
    MAX_NESTING,
    TOO_DEEP,
    Piece,
    Row,
    brief,
    inside,
    outside,
    refuse_faults,
    spell,
    split,
)
from rpsym.paper.syntax.tree import Tree, Unclear, letter, product, total
from rpsym.paper.tex.vocabulary import PROBABILITIES, PRODUCTS
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import MAX_DEPTH
from rpsym.terms.numbers import MAX_DIGITS
from rpsym.terms.opaque import SLOT

_PLAIN_ONES = "a plain 1 here may be a vector of ones. Write \\mathbf{1} for that."
_ORDERS = ("O", "o", r"\Theta", r"\Omega")
_LOOSE = (r"\dots", r"\wedge", r"\vee", r"\cup", r"\cap", r"\setminus", r"\oplus", r"\bmod", ",", ";", ":", r"\mid")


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
        row = self._with_dots_summed(row)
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
            if piece.kind in ("relation", "text") or (piece.is_sign(*_LOOSE) and not piece.sub):
                what = "text" if piece.kind == "text" else f"the sign {piece.text}"
                return self.opaque(row, outside(f"{what} within a formula"))
        return total(self.inner().added(self.summands(row)))

    def _with_dots_summed(self, row: Row) -> Row:
        """a_k + \\dots + a_n is the sum of a_i from k to n."""
        for at in range(2, len(row) - 2):
            first, before, dots, after, last = row[at - 2 : at + 3]
            alone = (at == 2 or row[at - 3].is_sign("+")) and (at + 3 == len(row) or row[at + 3].is_sign("+", "-"))
            if (
                dots.is_sign(r"\dots")
                and before.is_sign("+")
                and after.is_sign("+")
                and alone
                and first.sub
                and last.sub
            ):
                index = Piece("name", r"\imath", first.token)
                member = replace(first, sub=(index,))
                ends = (*first.sub, *last.sub)
                plain = all(
                    piece.is_sign("+", "-") or piece.kind == "number" or piece.text in "ijklmnrtdpKMNT"
                    for piece in ends
                )
                # An earlier member, as in a_1 + a_3 + ..., may show another step.
                stepped = (
                    at > 3
                    and row[at - 4].text == first.text
                    and (spell(row[at - 4].sub), spell(first.sub)) not in (("0", "1"), ("1", "2"))
                )
                if (
                    first.kind == "name"
                    and plain
                    and not stepped
                    and spell((member,)) == spell((replace(last, sub=(index,)),))
                    and spell(last.sub) not in ("0", "1")
                ):
                    sign = Piece(
                        "sign",
                        r"\sum",
                        first.token,
                        sub=(index, Piece("relation", "=", first.token), *first.sub),
                        sup=last.sub,
                    )
                    return (*row[: at - 2], Piece("group", "(", first.token, ((sign, member),)), *row[at + 3 :])
        return row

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
                found[-1] = replace(found[-1], tree=derivatives.evaluated(self, found[-1].tree, row[at]))
                at += 1
                continue
            if found and row[at].is_sign("!") and not row[at].scripted and found[-1].form != "operator":
                if row[at - 1].is_sign("!"):
                    raise Unclear(outside("a double factorial"))
                found[-1] = replace(found[-1], tree=Tree("apply", "!", (found[-1].tree,)), form="")
                at += 1
                continue
            if not joint and at:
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
                return Tree("product", sign, (left, self.joined(factors[cut:])))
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
        if piece.kind != "name":
            return [Factor(self._enclosed(piece), (piece,), form="bracket" * (piece.kind == "group"))], at + 1
        if following and following.is_group("(", "[", r"\{") and self._is_call(piece, following):
            return [Factor(self.call(piece, following), (piece, following), form="call")], at + 2
        return [Factor(names.read(self, piece), (piece,))], at + 1

    def _is_call(self, name: Piece, bracket: Piece) -> bool:
        if any(piece.text in (r"\top", "T") for piece in name.sup[-1:]) or (name.text == "e" and name.sup):
            return False
        if bracket.text != "(" and spell(name.sup).startswith("-"):
            return False
        return name.text in PROBABILITIES or self.notation.is_function(name, bracket)

    def call(self, name: Piece, bracket: Piece) -> Tree:
        letters = name.text.replace(r"\tilde", "").replace(r"\mathcal", "").replace(r"\mathrm", "").strip("{}")
        if letters in _ORDERS and name.text not in self.notation.declared:
            raise InputError(outside("a bound up to an order of magnitude"))
        content = grouped(bracket.parts[0])
        separators = [p for p in content if p.is_sign(",", ";", r"\mid", r"\|") and not p.scripted]
        items = split(content, lambda piece: any(piece is each for each in separators))
        marks = "".join(f"{SLOT}{each.text} " for each in separators)
        arguments = [self._argument(item) for item in items]
        head, order, power = names.function(self, name)
        tree = Tree("call", f"({marks}{SLOT})", (head, *arguments))
        if order:
            tree = Tree("derivative", "'", (tree, *[Tree("label")] * order))
        return names.scripted(self, names.raised(self, tree, power), bracket)

    def _argument(self, row: Row) -> Tree:
        if not row or (len(row) == 1 and row[0].kind == "sign"):
            return Tree("opaque", spell(row), (), outside("a function as an argument"))
        return self.term(row)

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
            case "fraction":
                tree = Tree("fraction", "", tuple(map(self.term, piece.parts)))
                if piece.sup and not names.is_transpose(piece.sup[0]):
                    raise Unclear(ambiguity((piece,), "whether the fraction or its numerator is raised"))
            case "root":
                tree = Tree("apply", "sqrt", (self.term(piece.parts[0]),))
                if piece.parts[1:]:
                    degree = Tree("fraction", "", (Tree("number", "1"), self.term(piece.parts[1])))
                    tree = Tree("power", "", (tree.parts[0], degree))
            case "table":
                tree = self.opaque((piece.bare,), outside(f"the {piece.text} environment"))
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
            if len(items) != (1 if group.text == r"\|" else 2):
                raise Unclear(outside("an angle bracket other than the inner product of two terms"))
            weight = (names.index(self, group.sub),) if group.sub else ()
            tree = Tree(
                "norm" if group.text == r"\|" else "inner", spell(group.sub), (*map(self._argument, items), *weight)
            )
            return names.raised(self, tree, group.sup)
        if group.text == "{":
            return self._braced(group)
        if any(piece.kind == "relation" for piece in group.sub):
            return binders.entries(self.inner(), group)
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
        signed = not content or content[0].is_sign("+", "-") or len(self.summands(content)) > 1
        if signed or len(factors := self.inner().factors(content, deque())) > 1:
            raise Unclear(ambiguity((group,), "whether its braces, which print nothing, stand for brackets"))
        return names.scripted(self, factors[0].tree, group)


def _is_word(piece: Piece) -> bool:
    return len(piece.note) > 1 and piece.note.isalpha()


def _is_letter(text: str) -> bool:
    return not text.startswith(r"\mathrm{") and text not in (*PROBABILITIES, r"\mathbb{E}", r"\mathbb{R}")
