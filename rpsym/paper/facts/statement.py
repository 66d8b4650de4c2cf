"""One thing that a paper says, with its role and its place."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from rpsym.cache.questions import Plain, Watched
from rpsym.paper.facts.declared import Declared
from rpsym.paper.structure.outline import Block, Sentence
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.notation import TRANSPOSES, Notation
from rpsym.paper.syntax.pieces import Piece, Row, inside, spell, split
from rpsym.paper.tex.tokens import Token
from rpsym.paper.tex.vocabulary import IDENTITIES
from rpsym.records.reasons import Span
from rpsym.terms.errors import InputError

Role = Literal[
    "claim",  # a displayed link
    "remark",  # a claim in running text, or a reason beside a link
    "aim",  # a claim that is still to be shown, which nothing may rest on
    "definition",
    "hypothesis",
    "condition",  # a hypothesis of its own sentence or chain
    "equation",  # one to be solved
    "constraint",
    "declaration",  # a set or a law
    "mention",  # a name in running text
    "aside",  # anything else, such as what is denied
]
CHECKED = ("claim", "remark", "aim")
SUPPOSED = ("hypothesis", "condition", "equation")
CASES = ("suppose", "supposing", "assume", "assuming", "if", "when", "case", "event", "for")
FOREVER = 10**9


@dataclass(frozen=True, slots=True)
class Head(Plain):
    """The left side of a definition: a name, and its parameters if it is a function."""

    name: Piece
    parameters: tuple[Piece, ...] | None = None

    @property
    def key(self) -> str:
        return spell((self.name,)) + "(" * (self.parameters is not None)


@dataclass(frozen=True, slots=True)
class Range(Plain):
    """The first value of an index, and the letters of its last. If it `stops_short`, the last is below those."""

    start: int = 0
    end: frozenset[str] = frozenset()
    stops_short: bool = False


@dataclass(eq=False)
class Setting(Watched):
    """What the statements of one formula share. `at` counts formulas."""

    at: int
    block: Block
    sentence: Sentence | None
    notation: Notation
    declared: Declared
    displayed: bool = False
    commented: bool = False
    # The words in a display that no statement accounts for, such as a reason in a tag.
    words: str = ""
    statements: list[Statement] = field(default_factory=list)
    # The number of the example in the run of the text that it stands in, if any.
    example: int = 0

    @property
    def prose(self) -> list[str]:
        """The words of its sentence."""
        return self.sentence.words if self.sentence else []


@dataclass(eq=False)
class Statement(Watched):
    """`left sign right`. The sign "is" gives `left` the property or the noun `quality`.

    Where its block reaches, it holds from formula `start` to formula `stop`, and only for `links` if they are given.
    """

    role: Role
    left: Row
    sign: Piece
    right: Row
    setting: Setting
    start: int = 0
    stop: int = FOREVER
    links: tuple[Statement, ...] | None = None
    quality: str = ""
    # The links of its chain up to this one, which is not among them.
    before: tuple[Statement, ...] = ()
    last: bool = True
    # Whether it is the first name that its sentence mentions.
    is_subject: bool = False
    # Why it cannot be read, why it may hold in some cases only, and why else a counterexample may mislead.
    unread: str = ""
    caveat: str = ""
    doubt: str = ""
    is_loose: bool = False
    # Whether a phrase gave it, and no formula.
    is_worded: bool = False
    head: Head | None = None
    number: int = 0
    # The word that brought it in, and whether it holds beyond its section.
    cue: str = ""
    standing: bool = False
    # The names that it gives a new meaning.
    renews: tuple[str, ...] = ()
    # For a claim that is a step only if it is decided or suspect: what it is otherwise.
    otherwise: str = ""
    # The names that a comment says it for all values of.
    every: tuple[str, ...] = ()
    # The range of each index that its sentence bounds, or None if it may take some values only.
    ranges: dict[str, Range | None] = field(default_factory=dict)

    @property
    def rank(self) -> tuple[int, bool, int]:
        """A claim may rest only on claims of lower rank, so nothing rests on itself."""
        return self.start, self.setting.displayed and self.role != "remark", self.number

    @property
    def is_special(self) -> bool:
        """Whether it says that something is a number, or a multiple of the identity."""
        is_identity = bool(self.right) and len(self.right) < 3 and self.right[-1].text in IDENTITIES
        return self.sign.text == "=" and (is_identity or not letters_of(self.right))

    @cached_property
    def is_case(self) -> bool:
        """Whether it is supposed, or gives a name a number, and so may be one case of several."""
        valued = self.role == "definition" and self.is_special
        supposed = self.cue in (CASES if self.role in SUPPOSED else CASES[:-1] if self.role == "definition" else ())
        return not self.setting.commented and (valued or supposed)

    @property
    def span(self) -> Span:
        return Span(self.place.file, self.place.line, max(self.place.column, 1))

    @property
    def place(self) -> Token:
        return self.sign.token

    @cached_property
    def subjects(self) -> list[str]:
        """The names whose new meaning would retire it."""
        return [self.head.key] if self.head else [spell(self.left), spell(self.right)]

    @cached_property
    def typed(self) -> str:
        left, right = (spell([piece for piece in side if piece.kind != "gap"]) for side in (self.left, self.right))
        if self.sign.text == "is":
            constant = f"{right}-" if right and self.quality != "size" else ""
            return f"{left} is {constant}{self.quality}" if self.quality else left
        return f"{left} {self.sign.text} {right}".strip()

    def with_sign(self, text: str) -> Statement:
        return replace(self, sign=replace(self.sign, text=text))

    def as_gradient(self) -> Statement:
        """That g is in the subdifferential of f, as if it were the gradient."""
        return replace(self.with_sign("="), right=(replace(self.right[0], text=r"\nabla"), *self.right[1:]))

    def precedes(self, other: Statement) -> bool:
        """In the order of the text."""
        return self.number < other.number

    @cached_property
    def letters_by_side(self) -> tuple[frozenset[str], ...]:
        """Those of its two sides, and of the start of its chain."""
        return tuple(map(letters_of, (self.left, self.right, *(each.left for each in self.before[:1]))))

    @cached_property
    def letters(self) -> frozenset[str]:
        return letters_of(self.left) | letters_of(() if self.role == "declaration" or self.quality else self.right)


def letters_of(row: Row) -> frozenset[str]:
    """The letters of the quantities in a row. Those in the subscripts of names only tell names apart."""
    found: set[str] = set()
    for piece in row:
        if piece.kind == "name" and piece.text not in TRANSPOSES[2:]:
            found.add(piece.text)
        for part in piece.parts:
            found |= letters_of(part)
        if piece.sup and spell(piece.sup) != "T":
            found |= letters_of(piece.sup)
        if piece.sub and piece.kind != "name":
            found |= letters_of(piece.sub)
    return frozenset(found)


def head_of(row: Row, notation: Notation, worded: bool = False) -> Head | None:
    """The name and the parameters, if the row could be the left side of a definition."""
    if any(piece.kind == "fault" for piece in inside(row)):
        return None
    try:
        row = notation.with_words(grouped(row))
    except InputError:
        return None
    parameters = None
    if len(row) > 1 and row[-1].is_group("(", "[") and not row[-1].scripted:
        items = split(row[-1].parts[0], lambda piece: piece.is_sign(",", ";", r"\mid", "|", r"\|"))
        if any(len(item) != 1 or item[0].kind not in ("name", "number") for item in items):
            return None
        row, parameters = row[:-1], tuple(item[0] for item in items)
    name = one_name(row) if worded or len(row) == 1 else None
    if name is None or (not worded and notation.operator(name, None if parameters is None else _BRACKET)):
        return None
    if (
        parameters
        and (name.text == r"\mathrm{d}" or (name.text == "d" and notation.has_differentials))
        and not parameters[1:]
    ):
        return None
    sup = spell(name.sup)
    raised = sup.startswith(("-", r"\frac")) or "/" in sup or sup == "T" or sup.endswith(r"\top") or name.text == "e"
    raised |= sup in ("3", "4")
    if sup and (raised or (sup.startswith(r"\prime") and parameters)):
        return None
    return Head(name, parameters)


_BRACKET = Piece("group", "(", Token(""))


def one_name(row: Row) -> Piece | None:
    """A letter with its scripts, or plain letters such as RSS."""
    if not row or any(piece.kind != "name" for piece in row):
        return None
    if len(row) == 1:
        return row[0]
    if any(piece.scripted for piece in row[:-1]) or not all(piece.text.isalpha() for piece in row):
        return None
    word = "".join(piece.text for piece in row)
    return replace(row[-1], text=word, note=word)
