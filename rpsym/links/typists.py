"""Find where a link's terms are typed, and type new ones with the author's own macros."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cache, reduce
from itertools import combinations

from rpsym.links.passages import Passage, Span, Text, fresh
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.parser import parse
from rpsym.paper.syntax.pieces import Row, spell, split
from rpsym.paper.syntax.tree import Tree
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.likeness import factors, likeness, signed, summands
from rpsym.terms.nodes import Term
from rpsym.terms.notation import Notation
from rpsym.terms.opaque import Call
from rpsym.terms.traversal import constant
from rpsym.typeset.printer import latex

_MOST_FACTORS = 10


def rows_in(row: Row) -> Iterator[Row]:
    """The parts of a row that may be terms: itself, the runs of its factors, and the same within those."""
    yield (row := grouped(row))
    for summand in split(row, lambda piece: piece.is_sign("+", "-", ",") or piece.kind == "relation"):
        for start, stop in combinations(range(len(summand) + 1), 2):
            if stop - start <= _MOST_FACTORS or stop - start == len(summand):
                yield summand[start:stop]
                if sup := (last := summand[stop - 1]).sup:
                    yield from ((*summand[start : stop - 1], replace(last, sup=x)) for x in {(), sup[:-1]})
    for piece in row:
        for part in filter(None, (*piece.parts, piece.sub, piece.sup)):
            with suppress(InputError):
                yield from rows_in(part)


class Typist:
    """`terms` are what the trees of the link were read as."""

    def __init__(self, passage: Passage, link: Statement, terms: Mapping[Tree, list[Term]]) -> None:
        self.passage = passage
        self.gap = " " * passage.has_spaces()
        self._find = cache(passage.find)
        self._rows: dict[str, list[Row]] = defaultdict(list)
        self._turned = [term for each in terms.values() for term in each if isinstance(term, n.Transpose)]
        bound = frozenset(x.text for tree in terms if tree.kind == "big" for x in tree.parts[0].parts[0].parts)
        for row in dict.fromkeys((*rows_in(link.right), *rows_in(link.left))):
            found = []
            for letters in {frozenset[str](), bound}:
                with suppress(InputError):
                    found += terms.get(parse(row, link.setting.notation, letters), [])
            if len(row) == 1 and row[0].kind in ("name", "number") and not found:  # as in a subscript
                with suppress(InputError, ValueError):
                    found = [n.Symbol(spell(row)) if row[0].kind == "name" else n.as_term(int(spell(row)))]
            for key in set(map(likeness, found)):
                self._rows[key].append(row)

    def spans(self, term: Term) -> list[Span]:
        """Where it is typed, with its brackets and without."""
        found = [span for row in self._rows.get(likeness(term), ()) if (span := self._find(row))]
        parts = factors(term) if isinstance(term, n.Mul | n.MatMul) and not found else []
        for first in self.spans(parts[0]) if parts else ():
            stop = first.stop
            for part in parts[1:]:
                later = [span for span in self.spans(part) if stop <= span.start <= stop + 1]
                stop = max((span.stop for span in later), default=-2)
            found += [Span(first.start, stop)] if stop > 0 else []
        return [span for span in dict.fromkeys(found) if self.passage.text(span)]

    def _copies(self, term: Term, near: Span) -> list[Text]:
        spans = sorted(self.spans(term), key=lambda x: (not near.start <= x.start < near.stop, x.stop - x.start))
        return [text for span in spans if (text := self.passage.text(span)) and not text.has_layout]

    def typed(self, term: Term, near: Span) -> Text:
        """Of several ways in which a part is typed, that within `near` is taken."""
        if constant(term) is None and (copies := self._copies(term, near)):
            return copies[0]
        if isinstance(term, n.Add):
            first, *others = summands(term)
            return reduce(lambda text, part: text + self.summand(part, near), others, self.typed(first, near))
        if (plain := signed(term))[0]:
            return "-" + self.factor(plain[1], near)
        match term:
            case n.Mul() | n.MatMul():
                return reduce(self.beside, (self.factor(part, near) for part in factors(term)))
            case n.Div(top, bottom):
                return r"\frac{" + self.typed(top, near) + "}{" + self.typed(bottom, near) + "}"
            case n.Pow(base, exponent):
                power = fresh(str(value)) if (value := constant(exponent)) else self.typed(exponent, near)
                return self._base(base, near) + "^" + (power if len(power.source) == 1 else "{" + power + "}")
            case n.Transpose(arg):
                return self._base(arg, near) + self.transpose()
            case n.Apply("inv" | "sqrtm" as function, arg):
                return self._base(arg, near) + ("^{-1}" if function == "inv" else "^{1/2}")
            case n.Apply("sqrt", arg):
                return r"\sqrt{" + self.typed(arg, near) + "}"
            case n.Apply("norm", arg):
                return r"\|" + self.typed(arg, near) + (r"\|" if 1 in arg.shape else r"\|_F")
            case n.Apply("tr" | "log" | "exp" | "det" as function, arg):
                return (r"\operatorname{tr}" if function == "tr" else f"\\{function}") + self.bracketed(arg, near)
            case Notation("hadamard", (left, right)):
                return self.factor(left, near) + r" \odot " + self.factor(right, near)
            case n.Eye():
                return fresh("I")
        return fresh(latex(term))

    def summand(self, term: Term, near: Span) -> Text:
        negative, plain = signed(term)
        return f"{self.gap}{'+-'[negative]}{self.gap}" + self.factor(plain, near)

    def factor(self, term: Term, near: Span) -> Text:
        return self.bracketed(term, near) if isinstance(term, n.Add) or signed(term)[0] else self.typed(term, near)

    def bracketed(self, term: Term, near: Span) -> Text:
        for text in self._copies(term, near):
            if len(row := text.row) == 1 and row[0].is_group("(", "[", r"\{") and not row[0].scripted:
                return text
        return "(" + self.typed(term, near) + ")"

    def beside(self, left: Text, right: Text) -> Text:
        return left + ("" if left.source.isdigit() else self.gap) + right

    def _base(self, term: Term, near: Span) -> Text:
        """TeX allows one superscript only."""
        row = (text := self.typed(term, near)).row
        is_closed = isinstance(term, Call) or (len(row) == 1 and row[0].kind != "fraction")
        return text if is_closed and not row[-1].sup else self.bracketed(term, near)

    def transpose(self) -> Text:
        for term in self._turned:
            for whole in self.spans(term):
                for base in self.spans(term.arg):
                    is_mark = base.start == whole.start and base.stop < whole.stop
                    if is_mark and (mark := self.passage.text(Span(base.stop, whole.stop))):
                        return mark
        return fresh(r"^\top")
