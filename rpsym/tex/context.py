"""Draft a context file from what a paper says of its symbols.

Only statements of shape and law become declarations. A bound or a definition in the text may hold for one passage
only, so it is offered as a comment, for the author to switch on.
"""

import re
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.tex import descriptions, operators, spaces
from rpsym.tex.brackets import grouped
from rpsym.tex.clauses import chains_of
from rpsym.tex.displays import Directive, Formula, scan
from rpsym.tex.markup import pieces_of
from rpsym.tex.parser import Parser
from rpsym.tex.pieces import Piece, Row, inside, listed, refuse_faults, spell
from rpsym.tex.read import Reader
from rpsym.tex.scope import Undeclared
from rpsym.tex.tokens import Token, tokenize
from rpsym.tex.vocabulary import CLAIMS

_BOUNDS = {">": "positive", r"\ge": "nonnegative", r"\succ": "pd", r"\succeq": "psd"}
_RANGE = re.compile(
    r"(?P<index>[ij])(?:=1,(?:2,)?\\dots,?(?P<a>\w)|\\in\[(?P<b>\w)\])|\\sum_\{(?P<summed>[ij])=1\}\^(?P<c>\w)"
)
_MOST_OFFERS = 200


def draft_context(path: Path) -> str:
    """The text of a context file for the paper, which ends by listing the symbols that it could not place."""
    events = scan(path).events
    draft = _Draft(str(path), _ranges(events))
    for event in events:
        draft.take(event)
    missing: dict[object, str] = {}
    for event in events:
        if isinstance(event, Formula) and event.displayed:
            with suppress(InputError):
                for name, place in _undeclared(event, draft.reader):
                    missing.setdefault(name, f"%   {name}  (first at {_where(place)})")
    parts: list[tuple[str, dict[object, str]]] = [
        (f"A draft context for {_printable(path.name)}. Check each line, and add any flag that it lacks.", draft.lines),
        ("The paper also says this. To use a line, delete `maybe:` and move it to where it applies.", draft.offers),
        ("These symbols could not be placed. Each needs a `let`, a `define` or an `index`.", missing),
    ]
    kept = [parts[0], *(part for part in parts[1:] if part[1])]
    return "\n".join("\n".join([f"% {heading}", *lines.values(), ""]) for heading, lines in kept)


def _ranges(events: list[Directive | Formula | Token]) -> dict[str, str]:
    """The size over which i and j most often run."""
    found: Counter[tuple[str, str]] = Counter()
    for event in events:
        with suppress(InputError):
            row = pieces_of(event.tokens, event.opening.text) if isinstance(event, Formula) else ()
            for match in _RANGE.finditer(spell(row).replace(" ", "")):
                found[match["index"] or match["summed"], match["a"] or match["b"] or match["c"]] += 1
    return dict(pair for pair, _ in reversed(found.most_common()) if pair[1].isalpha())


def _printable(text: str) -> str:
    return "".join(filter(str.isprintable, text))


def _where(place: Token) -> str:
    return f"{_printable(Path(place.file).name)}:{place.line}"


class _Draft:
    """Each line is tried on the declarations so far, so the draft is always a valid context file."""

    def __init__(self, file: str, ranges: dict[str, str]) -> None:
        self.reader = Reader()
        self.lines: dict[object, str] = {}
        self.offers: dict[object, str] = {}
        self._declarations = self.reader.declarations
        self._file = file
        self._ranges = ranges
        self._stated: dict[str, str] = {}
        # Scalars known only by their sign, which may yet turn out to be sizes.
        self._supposed: set[str] = set()
        self._commented = False
        self._line = 0
        self._place = Token("")
        self._recent: deque[Row] = deque(maxlen=3)

    def take(self, event: Directive | Formula | Token) -> None:
        self._commented |= isinstance(event, Directive)
        if isinstance(event, Formula):
            with suppress(InputError):
                self._formula(event)
        if not isinstance(event, Token):
            with suppress(InputError):
                self.reader.take(event)

    def _formula(self, formula: Formula) -> None:
        self._place = formula.opening
        self._line = formula.opening.line if formula.opening.file == self._file else self._line
        self._recent.append(())  # A formula that cannot be read keeps its place.
        row = self._recent[-1] = pieces_of(formula.tokens, formula.opening.text)
        for each in descriptions.described(formula.before, self._recent):
            self._let(each.name, rf"\in \mathbb{{R}}^{{{spell(each.size)}}}{each.flags}", each.size)
        flags = descriptions.flags_before(formula.before)
        for chain in chains_of(row, self._declarations.scope):
            for sides, signs in ((chain.sides, chain.signs), *((cell.sides, cell.signs) for cell in chain.conditions)):
                with suppress(InputError):
                    if signs:
                        refuse_faults([*sides[0], *sides[1]])
                        self._statement(grouped(sides[0]), signs[0], grouped(sides[1]), flags)

    def _statement(self, left: Row, sign: Piece, right: Row, flags: str) -> None:
        items = listed(left)
        names = [item[0] for item in items] if all(len(item) == 1 and item[0].kind == "name" for item in items) else []
        for name in names:
            old = self._declarations.meaning(name)
            if sign.text == r"\in" and spaces.is_space(right) and right[0].note not in ("N", "Z"):
                self._let(name, rf"\in {spell(right)}{flags}", right[0].sup)
            elif sign.text == r"\sim" and len(right) == 2 and right[0].note == "N" and right[1].is_group("("):
                self._normal(name, right, old)
            elif sign.text in (">", r"\ge") and spell(right) == "0" and old is None:
                self._let(name, rf"\in \mathbb{{R}} {_BOUNDS[sign.text]}", (), supposed=True)
            elif sign.text in _BOUNDS and spell(right) == "0" and isinstance(old, n.Symbol):
                self._offer(f"assume {spell((name,))} {sign.text} 0", needed=_BOUNDS[sign.text] not in old.flags)
        head = self._declarations.head(left)
        if sign.text == "=" and head and len(right) > 1 and not listed(right)[1:]:
            old = self._declarations.meaning(head[0])
            needed = old is None or (isinstance(old, n.Symbol) and "dimension" not in old.flags)
            self._offer(f"define {spell(left)} = {spell(right)}", needed, key=spell(left))

    def _normal(self, name: Piece, law: Row, old: object) -> None:
        mean, spread, *_ = *listed(law[1].parts[0]), ()
        if spread and spell(spread[0].sup) == "2" and self._declarations.meaning(spread[0]) is None:
            self._let(replace(spread[0], sup=()), r"\in \mathbb{R} positive", (), supposed=True)
        if isinstance(old, n.Symbol):
            size = "" if old.is_scalar else f"^{{{old.shape[0]}}}"
            words = f"{'var' if old.is_scalar else 'cov'} {spell(spread)}"
            words += f" mean {spell(mean)}" if len(mean) != 1 or "0" not in (mean[0].text, mean[0].note) else ""
            placed = self._let(name, rf"\in \mathbb{{R}}{size} gaussian {words}", ())
        else:
            sizes = tuple(size for piece in inside(spread) if piece.note == "I" for size in piece.sub)
            placed = self._let(name, rf"\sim {spell(law)}", sizes)
        self._offer(rf"let {spell((name,))} \sim {spell(law)}", needed=not placed)

    def _offer(self, text: str, needed: bool, key: str = "") -> None:
        if needed and len(self.offers) < _MOST_OFFERS and len(text) < 300:
            self.offers.setdefault(key or text, f"% maybe: rpsym {text}  % {_where(self._place)}")

    def _let(self, name: Piece, statement: str, sizes: Row, supposed: bool = False) -> bool:
        """Declare a symbol, unless a comment in the paper does. One that is stated anew changes from that line on."""
        key, scope = spell((name,)), self._declarations.scope
        before = self._stated.get(key)
        declared = key in scope.names or spell((scope.template(name)[0],)) in scope.names
        if name.kind != "name" or (declared and (before is None or _covers(before, statement))):
            return True
        if any(piece.kind not in ("name", "number") and not piece.is_sign(r"\times") for piece in sizes):
            return False
        letters = [spell((piece,)) for piece in sizes if piece.kind == "name"]
        indices = [p.text for p in (*name.sub, *name.sup) if p.text in self._ranges and p.text not in scope.names]
        letters += [self._ranges[index] for index in indices]
        new = [each for each in dict.fromkeys(letters) if each not in scope.names or each in self._supposed]
        if self._commented or (before is not None and not _covers(statement, before)):
            self._write(f"from line {self._line}")
        try:
            if new:
                self._declarations.dims(list(tokenize(", ".join(new))))
                self._write(f"dims {', '.join(new)}")
                self._stated = {each: said for each, said in self._stated.items() if each not in new}
            for index in dict.fromkeys(indices):
                self._declarations.index(list(tokenize(f"{index} over {self._ranges[index]}")))
                self._write(f"index {index} over {self._ranges[index]}")
            self._declarations.let(list(tokenize(f"{key} {statement}")))
        except InputError:
            return False
        self._stated[key] = statement
        self._supposed = self._supposed - {key, *new} | ({key} if supposed else set())
        self._write(f"let {key} {statement}  % {_where(name.token)}")
        return True

    def _write(self, text: str) -> None:
        self.lines[len(self.lines)] = f"% rpsym {text}"


def _covers(statement: str, other: str) -> bool:
    """Whether a statement says all that the other does."""
    return f"{statement} ".startswith(f"{other} ")


def _undeclared(formula: Formula, reader: Reader) -> Iterator[tuple[str, Token]]:
    """The names without a meaning in the links of a display."""
    scope = reader.declarations.scope
    for chain in chains_of(pieces_of(formula.tokens, formula.opening.text), scope):
        pieces = [piece for side in chain.sides for piece in side] if any(s.text in CLAIMS for s in chain.signs) else []
        summed = [each for piece in inside(pieces) if piece.is_sign(r"\sum") for each in piece.sub[:1]]
        parser = Parser(scope.within({piece.text: n.Index(piece.text, 2) for piece in summed}))
        for piece in _operands(scope.with_words(tuple(pieces))):
            try:
                if not operators.kind_of(piece, scope):
                    parser.term((piece,))
            except Undeclared as error:
                yield error.name, piece.token
            except InputError:
                continue


def _operands(row: Row) -> Iterator[Piece]:
    """The names of a formula, without those in scripts."""
    for piece in row:
        if piece.kind == "name":
            yield piece
        for part in piece.parts:
            yield from _operands(part)
