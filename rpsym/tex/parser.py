"""Read one side of a link as a term. Every piece is consumed, or an InputError says why not."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.numbers import MAX_DIGITS
from rpsym.tex import binders, calls, derivatives, names, operators, scripts, shapes
from rpsym.tex.brackets import INFIX, grouped
from rpsym.tex.pieces import MAX_NESTING, TOO_DEEP, Piece, Row, ambiguous, brief, listed, outside, refuse_faults, split
from rpsym.tex.scope import Function, Meaning, OpenIndex, Scope
from rpsym.tex.shapes import Factor
from rpsym.tex.vocabulary import CLAIMS, WORDS

Summands = deque[Row]
_IDENTITIES = (
    "I",
    *(rf"\{font}{{I}}" for font in ("mathbf", "boldsymbol", "mathrm", "mathbb", "mathsf")),
    r"\mathrm{Id}",
)
_PLAIN_ONES = "a plain 1 here may be a vector of ones. Write \\mathbf{1} for that."
_UNITS = ("e", *(rf"\{font}{{e}}" for font in ("mathbf", "boldsymbol", "vec", "mathsf")))


def read_term(row: Sequence[Piece], scope: Scope) -> Term:
    refuse_faults(row)
    try:
        return Parser(scope).term(tuple(row))
    except RecursionError:  # Functions defined from functions nest without a bracket to count.
        raise InputError(TOO_DEEP) from None


def read_relations(row: Sequence[Piece], scope: Scope) -> list[n.Relation]:
    refuse_faults(row)
    return Parser(scope).relations(tuple(row))


class Parser:
    def __init__(self, scope: Scope, depth: int = 0) -> None:
        self.scope = scope
        self.depth = depth

    def inner(self, bound: dict[str, Meaning] | None = None) -> Parser:
        """The parser for what is nested one level deeper, perhaps under a binder."""
        if self.depth > 2 * MAX_NESTING:
            raise InputError(TOO_DEEP)
        return Parser(self.scope.within(bound) if bound else self.scope, self.depth + 1)

    def relations(self, row: Row) -> list[n.Relation]:
        """The links of a short chain, as in a hypothesis. In `a, b > 0` each of the list is meant."""
        row = grouped(row)
        signs = [piece for piece in row if piece.kind == "relation"]
        sides = split(row, lambda piece: piece.kind == "relation")
        if not signs:
            raise InputError(f"{brief(row)} states no relation. Write one such as a \\le b.")
        if signs[0].text == r"\in" and len(signs) == 1 and len(ends := _interval(sides[1])) == 2:
            order = r"\le" if sides[1][0].is_group("[") else "<"
            low, high = map(self.term, ends)
            members = [self.term(item) for item in listed(sides[0])]
            return [shapes.relate(order, *pair) for x in members for pair in ((low, x), (x, high))]
        for sign in signs:
            if sign.text not in CLAIMS or sign.scripted:
                raise InputError(outside(f"the relation {brief((sign,))}"))
        terms = [[self.term(item) for item in listed(side)] for side in sides]
        if any(len(items) > 1 for items in terms[(1 if len(signs) == 1 else 2) :]) or (len(signs) > 1 and terms[0][1:]):
            raise InputError(f"{brief(row)} is not one chain of relations. Write each relation on its own.")
        links = zip(signs, terms, terms[1:], strict=False)
        return [shapes.relate(sign.text, a, b) for sign, left, right in links for a in left for b in right]

    def term(self, row: Row) -> Term:
        summands = self._summands(self.scope.with_words(grouped(row)))
        if not summands:
            raise InputError("a side, a bracket or an argument is empty. Complete the formula.")
        return shapes.add(self.inner().added(summands))

    def _summands(self, row: Row) -> Summands:
        summands: list[list[Piece]] = []
        for at, piece in enumerate(row):
            unary = at and (row[at - 1].is_sign(*INFIX) or operators.kind_of(row[at - 1], self.scope))
            if not summands or (piece.is_sign("+", "-") and not unary):
                summands.append([])
            summands[-1].append(piece)
        return deque(map(tuple, summands))

    def added(self, summands: Summands) -> list[Term]:
        """The terms of a sum. A big operator in one summand may take some of the later ones with it."""
        terms = []
        while summands:
            row = summands.popleft()
            lone = row[-1].is_group("{") and not row[-1].scripted and len(row) == 1 + row[0].is_sign("+")
            terms.append(self.term(row[-1].parts[0]) if lone else self.product(row, summands))
        return terms

    def product(self, row: Row, later: Summands) -> Term:
        if row and row[0].is_sign("+", "-") and not row[0].scripted:
            term = self.inner().product(row[1:], later)
            return n.Neg(term) if row[0].text == "-" else term
        return shapes.product(self.factors(row, later), row)

    def factors(self, row: Row, later: Summands, before: Sequence[Factor] = ()) -> list[Factor]:
        found = list(before)
        at = 0
        while at < len(row):
            joint = ""
            if found and row[at].is_sign(*INFIX[2:]) and not row[at].scripted and at + 1 < len(row):
                joint, at = row[at].text, at + 1
            if found and row[at].is_sign(r"\mid") and row[at].sub:
                found[-1] = derivatives.evaluated(self, found[-1], row[at])
                at += 1
                continue
            if not joint and at:
                _refuse_adjacent_numbers(row[at - 1], row[at], row)
                if row[at].text == "1" and not (row[at].scripted or found[-1].term.is_scalar):
                    raise InputError(_PLAIN_ONES)
            if row[at].is_sign("+", "-") and joint != "/" and not row[at].scripted:
                more, at = [Factor(self.product(row[at:], later))], len(row)
            else:
                more, at = self._factor(row, at, later)
            found += [replace(more[0], joint=joint), *more[1:]]
            if len(found) > n.MAX_DEPTH:
                raise InputError(f"this product has more than {n.MAX_DEPTH} factors. Name some of its parts.")
        return found

    def _factor(self, row: Row, at: int, later: Summands) -> tuple[list[Factor], int]:
        """The factors that start here, and the place after them."""
        piece = row[at]
        if kind := operators.kind_of(piece, self.scope):
            if kind == "grad":
                factors, left = derivatives.read(self.inner(), piece, row[at + 1 :], later)
            else:
                read = binders.read if kind in binders.KINDS else operators.read
                factors, left = read(self.inner(), kind, piece, row[at + 1 :], later)
            return factors, len(row) - left
        if piece.kind != "name":
            return [Factor(self._enclosed(piece), form="bracket" * piece.is_group("(", "[", r"\{"))], at + 1
        found = names.lookup(piece, self.scope)
        meaning, left_over = found or (self._built_in(piece), piece.bare)
        following = row[at + 1] if at + 1 < len(row) and row[at + 1].is_group("(", "[") else None
        if isinstance(meaning, Function):
            value = calls.apply(self, meaning, piece, left_over, following)
            return [Factor(value, form="bracket")], at + 2
        if not isinstance(meaning, Term):
            what = "index" if isinstance(meaning, n.Index | OpenIndex) else "name"
            raise InputError(outside(f"the {what} {piece.text}, used as a number,"))
        if (
            following
            and not left_over.scripted
            and not (found is None and piece.sup)
            and calls.restates(self, meaning, piece, following)
        ):
            return [Factor(scripts.apply(self, meaning, following), form="bracket")], at + 2
        return [Factor(scripts.apply(self, meaning, left_over))], at + 1

    def _built_in(self, name: Piece) -> Term:
        """The few letters that need no declaration."""
        if name.text in self.scope.names:
            raise names.undeclared(name, self.scope)
        indexed = bool(name.sub) and all(self.scope.is_index(piece) or piece.is_sign(",") for piece in name.sub)
        term: Term
        if name.text in (*_IDENTITIES, r"\delta") and indexed:
            known = [self.scope.names[piece.text] for piece in name.sub if piece.kind == "name"]
            ranges = [i.index if isinstance(i, OpenIndex) else i for i in known]
            sizes = [i.dim for i in ranges if isinstance(i, n.Index)]
            if len(known) != 2 or not sizes:
                raise names.undeclared(name, self.scope)
            return scripts.apply(self, n.Eye(sizes[0]), name)
        if name.text in _IDENTITIES:
            term = n.Eye(self._size(name))
        elif name.note == "1" or name.text in (r"\vec{1}", r"\vec{\mathbf{1}}"):
            term = n.Ones(self._size(name))
        elif name.note == "0" or name.text in (r"\vec{0}", r"\vec{\mathbf{0}}"):
            return self._zero(name)
        elif name.text in _UNITS and indexed and len(name.sub) == 1:
            i = self.scope.names[name.sub[0].text]
            if isinstance(i, OpenIndex) and (known_index := i.index or i.declared):
                i = i.over(known_index.dim)
            if not isinstance(i, n.Index):
                raise InputError(f"the size of {brief((name,))} is not known. Give the sum its limits.")
            term = n.Unit(i, i.dim)
        elif name.text in ("e", r"\mathrm{e}") and name.sup and not name.sub and not names.is_transpose(name.sup[-1]):
            return n.Apply("exp", self.term(name.sup))
        elif len(name.note) > 1 and f"\\{name.note}" in WORDS:
            raise InputError(outside(f"\\{name.note}"))
        else:
            raise names.undeclared(name, self.scope)
        return scripts.apply(self, term, replace(name, sub=()))

    def sizes(self, row: Row) -> list[n.Dim]:
        """The sizes in a script such as `n \\times p`."""
        sizes = []
        for part in split(row, lambda piece: piece.is_sign(r"\times", ",")):
            if (size := shapes.size_of(self.term(part))) is None:
                raise InputError(f"{brief(part)} cannot be a size. Use a number, or a name from `% rpsym dims`.")
            sizes.append(size)
        return sizes

    def _size(self, name: Piece) -> n.Dim:
        sizes = set(self.sizes(name.sub)) if name.sub else {shapes.open_size()}
        if len(sizes - {1}) > 1 or (len(sizes) > 1 and name.text in _IDENTITIES):
            raise InputError(outside(brief((name,))))
        return max(sizes, key=lambda size: size != 1)

    def _zero(self, piece: Piece) -> Term:
        if not piece.sub:
            return (
                shapes.ZERO
                if piece.sup and names.is_transpose(piece.sup[0])
                else scripts.apply(self, shapes.ZERO, piece)
            )
        rows, columns, *more = *self.sizes(piece.sub), 1
        if more[1:]:
            raise InputError(outside(brief((piece,))))
        return scripts.apply(self, n.Zeros(rows, columns), replace(piece, sub=()))

    def _enclosed(self, piece: Piece) -> Term:
        """A piece that is complete in itself, with its scripts."""
        term: Term
        match piece.kind:
            case "number" if len(piece.text) > MAX_DIGITS:
                raise InputError(f"a number has more than {MAX_DIGITS} digits. Declare a symbol for it.")
            case "number" if piece.text == "0":
                return self._zero(piece)
            case "number" if piece.text == "1" and piece.sub:
                return self._built_in(replace(piece, kind="name", note="1"))
            case "number" if piece.text in ("1", "11") and piece.sup and names.is_transpose(piece.sup[0]):
                raise InputError(_PLAIN_ONES)
            case "number":
                term = n.Number(Fraction(piece.text))
            case "fraction" if derivatives.is_derivative(piece, self.scope):
                term = derivatives.derivative(self.inner(), piece)
            case "fraction":
                term = n.Div(*map(self.term, piece.parts))
                if piece.sup and not names.is_transpose(piece.sup[0]):
                    raise ambiguous((piece,), "a power of the fraction", "a power of its numerator")
            case "root":
                term = self.term(piece.parts[0])
                if not term.is_scalar:
                    raise InputError(outside("the root of a matrix"))
                degree = self.term(piece.parts[1]) if piece.parts[1:] else None
                term = n.Apply("sqrt", term) if degree is None else n.Pow(term, n.Div(n.as_term(1), degree))
            case "group":
                return self._group(piece)
            case "text":
                raise InputError("words stand inside this formula. Name the quantity with a symbol, and declare it.")
            case _ if piece.is_sign(*INFIX, ",", ";", "."):
                raise InputError(f"the sign {brief((piece,))} is out of place in this formula. Check the formula.")
            case _:
                raise InputError(outside(f"the sign {piece.text}" + " within a formula" * (piece.kind == "relation")))
        return scripts.apply(self, term, piece)

    def _group(self, group: Piece) -> Term:
        content = group.parts[0]
        if group.text == r"\|":
            return scripts.norm(self, self.term(content), group)
        if group.text == "|":
            term = self.term(content)
            if not term.is_square:
                raise InputError("single bars around a vector may mean several things. For its length, write \\|x\\|.")
            term = n.Apply("abs" if term.is_scalar else "det", term)
        elif group.text == r"\langle":
            pair = listed(content)
            if len(pair) != 2 or group.sub:
                raise InputError(outside("an angle bracket other than the inner product of two terms"))
            term = shapes.inner(*map(self.term, pair))
        elif group.text == "{":
            content = self.scope.with_words(grouped(content))
            if len(content) == 1 and content[0].kind == "group" and not content[0].scripted:
                return self.inner()._group(replace(content[0], sub=group.sub, sup=group.sup))
            if len(self._summands(content)) > 1 or len(factors := self.inner().factors(content, deque())) > 1:
                printed = (*content[:-1], replace(content[-1], sub=content[-1].sub or group.sub, sup=group.sup))
                raise ambiguous((group,), brief((replace(group, text="("),)), f"{brief(printed)}, as it is printed")
            if not factors or content[0].is_sign("+", "-"):
                raise ambiguous((group,), "what its braces suggest", "what is printed")
            term = factors[0].term
        elif any(piece.kind == "relation" for piece in group.sub):
            return binders.entries(self.inner(), group)
        else:
            term = self.term(content)
        return scripts.apply(self, term, group)


def _interval(row: Row) -> list[Row]:
    return listed(row[0].parts[0]) if len(row) == 1 and row[0].is_group("(", "[") and not row[0].scripted else []


def _refuse_adjacent_numbers(left: Piece, right: Piece, row: Row) -> None:
    if left.kind != "number":
        return
    if right.kind == "number":
        raise ambiguous(row, "one number", "a product")
    if (
        right.kind == "fraction"
        and not left.scripted
        and all(len(part) == 1 and part[0].kind == "number" for part in right.parts)
    ):
        raise ambiguous((left, right), "a mixed number", "a product")
