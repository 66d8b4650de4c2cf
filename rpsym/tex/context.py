"""Draft a context file from what a paper says of its symbols.

Only statements of shape and law become declarations. A bound or a definition in the text may hold for one passage
only, so it is offered as a comment, for the author to switch on.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.tex import names, operators, spaces
from rpsym.tex.brackets import grouped
from rpsym.tex.cells import Cell
from rpsym.tex.clauses import Chain, chains_of
from rpsym.tex.displays import Formula, scan
from rpsym.tex.markup import pieces_of
from rpsym.tex.parser import Parser
from rpsym.tex.pieces import Piece, Row, inside, listed, refuse_faults, spell
from rpsym.tex.read import Reader
from rpsym.tex.scope import Undeclared
from rpsym.tex.tokens import tokenize
from rpsym.tex.vocabulary import DEFINING

_SIGNS = {">": "positive", r"\ge": "nonnegative", r"\succ": "pd", r"\succeq": "psd"}
_SIZED = re.compile(r"\b(is|be) an? $")


def draft_context(path: Path) -> str:
    """The text of a context file for the paper, which ends by listing the symbols that it could not place."""
    draft = _Draft(str(path))
    events = scan(path).events
    for event in events:
        draft.take(event)
    return draft.text(path.name, [event for event in events if isinstance(event, Formula) and event.displayed])


@dataclass
class _Draft:
    file: str
    reader: Reader = field(default_factory=Reader)
    lines: list[str] = field(default_factory=list)
    offers: dict[str, str] = field(default_factory=dict)
    stated: dict[str, str] = field(default_factory=dict)
    line: int = 0
    previous: Row = ()

    def take(self, event: object) -> None:
        with suppress(InputError):
            if isinstance(event, Formula):
                self._formula(event)
            self.reader.take(event)  # type: ignore[arg-type]

    def _formula(self, formula: Formula) -> None:
        self.line = formula.opening.line if formula.opening.file == self.file else self.line
        row, previous = pieces_of(formula.tokens, formula.opening.text), self.previous
        self.previous = row
        place = formula.opening
        where = f"{Path(place.file).name}:{place.line}"
        # "Let $X$ be an $n \times p$ matrix."
        if _SIZED.search(formula.before) and formula.before[:-8].rstrip(" isbe").endswith("$") and len(previous) == 1:
            if len(row) == 3 and row[1].is_sign(r"\times"):
                self._place(previous[0], rf"\in \mathbb{{R}}^{{{spell(row)}}}", row, where)
        for chain in chains_of(row, self.reader.declarations.scope):
            for statement in (chain, *chain.conditions):
                with suppress(InputError):
                    self._statement(statement, where, formula.displayed)

    def _statement(self, chain: Chain | Cell, where: str, displayed: bool) -> None:
        if not chain.signs:
            return
        refuse_faults([*chain.sides[0], *chain.sides[1]])
        left, sign, right = grouped(chain.sides[0]), chain.signs[0].text, grouped(chain.sides[1])
        declarations = self.reader.declarations
        subjects = [item[0] for item in listed(left) if len(item) == 1 and item[0].kind == "name"]
        subjects = subjects if len(subjects) == len(listed(left)) else []
        for name in subjects:
            if sign == r"\in" and spaces.is_space(right) and right[0].text not in (r"\mathbb{N}", r"\mathbb{Z}"):
                self._place(name, rf"\in {spell(right)}", right[0].sup, where)
            elif sign == r"\sim" and len(right) == 2 and right[0].note == "N":
                self._law(name, right, where)
            elif sign in _SIGNS and spell(right) == "0" and len(chain.signs) == 1:
                old = declarations.meaning(name)
                if old is None and sign in (">", r"\ge"):
                    self._place(name, rf"\in \mathbb{{R}} {_SIGNS[sign]}", (), where)
                elif isinstance(old, n.Symbol) and _SIGNS[sign] not in old.flags:
                    self.offers.setdefault(f"assume {spell((name, chain.signs[0], *right))}", where)
        head = declarations.head(left)
        if (
            sign == "="
            and head
            and (displayed or len(right) > 1)
            and not isinstance(declarations.meaning(head[0]), n.Defined)
        ):
            if not any(key.startswith(f"define {spell(left)} =") for key in self.offers):
                self.offers[f"define {spell(left)} = {spell(right)}"] = where

    def _law(self, name: Piece, law: Row, where: str) -> None:
        old = self.reader.declarations.meaning(name)
        if not isinstance(old, n.Symbol):
            sizes = tuple(each for piece in inside(law) if piece.note == "I" for each in piece.sub)
            placed = self._place(name, rf"\sim {spell(law)}", sizes, where)
        else:
            shape, found = spaces.normal(Parser(self.reader.declarations.scope), law, old.shape)
            mean, spread = map(spell, listed(law[1].parts[0]))
            size = "" if old.is_scalar else f"^{{{shape[0]}}}"
            words = f"gaussian {'var' if old.is_scalar else 'cov'} {spread}" + f" mean {mean}" * (
                found.mean is not None
            )
            self.stated[spell((name,))] = ""
            placed = self._place(name, rf"\in \mathbb{{R}}{size} {words}", (), where)
        if not placed:
            self.offers.setdefault(rf"let {spell((name,))} \sim {spell(law)}", where)

    def _place(self, name: Piece, statement: str, sizes: Row, where: str) -> bool:
        """Declare a symbol, unless the paper's own comments do. One that is stated anew changes from that line on."""
        key, declarations = spell((name,)), self.reader.declarations
        old = declarations.scope.names.get(key)
        if old is not None and (key not in self.stated or self.stated[key].split(" positive")[0] == statement):
            return True
        if self.stated.get(key) == statement:
            return True
        letters = [spell((piece,)) for piece in sizes if piece.kind == "name"]
        new = [letter for letter in dict.fromkeys(letters) if letter not in declarations.scope.names]
        if any(piece.kind not in ("name", "number") and not piece.is_sign(r"\times") for piece in sizes):
            return False
        if new:
            declarations.dims(list(tokenize(", ".join(new))))
            self.lines.append(f"% rpsym dims {', '.join(new)}")
        try:
            declarations.let(list(tokenize(f"{key} {statement}")))
        except InputError:
            return False
        if old is not None and self.stated[key]:
            self.lines.append(f"% rpsym from line {self.line}")
        self.stated[key] = statement
        self.lines.append(f"% rpsym let {key} {statement}  % {where}")
        return True

    def text(self, name: str, displays: list[Formula]) -> str:
        lines = [f"% A draft context for {name}. Check each line, and add flags such as symmetric or psd.", *self.lines]
        if self.offers:
            lines += ["", "% The paper also says this. To use a line, remove `maybe:` and move it to where it applies."]
            lines += [f"% maybe: rpsym {offer}  % {where}" for offer, where in self.offers.items()]
        missing: dict[str, str] = {}
        for formula in displays:
            with suppress(InputError):
                for piece, symbol in self._undeclared(formula):
                    missing.setdefault(symbol, f"{Path(piece.token.file).name}:{piece.token.line}")
        if missing:
            lines += ["", "% These symbols of the displays could not be placed. Each needs `let`, `define` or `index`."]
            lines += [f"%   {symbol}  (first at {where})" for symbol, where in missing.items()]
        return "\n".join(lines) + "\n"

    def _undeclared(self, formula: Formula) -> Iterator[tuple[Piece, str]]:
        scope = self.reader.declarations.scope
        for chain in chains_of(pieces_of(formula.tokens, formula.opening.text), scope):
            if any(sign.text not in DEFINING for sign in chain.signs):
                pieces = [piece for side in chain.sides for piece in side]
                summed = [each for p in inside(pieces) if p.is_sign(r"\sum") for each in p.sub if each.kind == "name"]
                inner = scope.within({piece.text: n.Index(piece.text, 2) for piece in summed})
                for piece in _operands(tuple(pieces)):
                    with suppress(InputError):
                        if operators.kind_of(piece, inner) or names.lookup(piece, inner):
                            continue
                        try:
                            Parser(inner).term((piece,))
                        except Undeclared as error:
                            yield piece, error.name


def _operands(row: Row) -> Iterator[Piece]:
    """The names of a formula, without those in scripts."""
    for piece in row:
        if piece.kind == "name":
            yield piece
        for part in piece.parts:
            yield from _operands(part)
