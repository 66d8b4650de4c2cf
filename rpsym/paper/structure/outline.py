"""Group a paper's words and formulas into sentences, and its sentences into sections, theorems, proofs and cases."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from rpsym.cache.questions import Watched
from rpsym.paper.structure.scan import HEADINGS, Directive, Event, Formula, Mark
from rpsym.paper.tex.tokens import Token, joined
from rpsym.paper.tex.vocabulary import REFERENCES

BlockKind = Literal["paper", "section", "theorem", "proof", "assumption", "definition", "algorithm", "aside", "case"]
# The first pattern that the name or the title of an environment has decides. Others, such as lists, are not blocks.
_KINDS: tuple[tuple[BlockKind, str], ...] = (
    ("proof", r"proof|^pf|^prf"),
    ("algorithm", r"algorithm|procedure|figure"),
    ("assumption", r"assum|^ass?m?p?\b|hypothes|condition|^cond\b"),
    ("definition", r"defin|^defn?\b|^dfn|notation"),
    ("theorem", r"theo|thm|lem|prop|^cor|claim|fact|result|observation|conjecture"),
    ("aside", r"example|remark|^rem\b|^rmk|exercise|footnote|table|abstract|bibliography"),
)
_ABBREVIATION = re.compile("[a-z]|eqs?|eqn|cf|al|resp|fig|sec|thm|lem|prop|def|alg|vs|etc|ie|eg|iid|wrt|approx|ineq")
_BRANCH = re.compile(r"\\[ule]{0,2}(if|else|elsif|elseif)", re.IGNORECASE)
_ENDS_PROOF = (r"\qed", r"\qedhere", r"\QED", r"\blacksquare", r"\endproof")


@dataclass(eq=False)
class Block(Watched):
    """`cites` are the labels that its own text refers to. A proof `proves` a theorem, and so may a section."""

    kind: BlockKind
    parent: Block | None = None
    name: str = ""
    proves: Block | None = None
    cites: set[str] = field(default_factory=set)
    # The labels that it says it is going to prove.
    aims: set[str] = field(default_factory=set)
    # A figure may hold an algorithm, but only its displays are taken for that.
    is_figure: bool = False
    # The number of its first statement.
    first: int = 0
    # Whether it says that one of several things holds.
    has_alternatives: bool = False
    # Whether it is a section of experiments, whose settings are not those of the theory.
    is_trial: bool = False

    def outward(self) -> Iterator[Block]:
        block: Block | None = self
        while block is not None:
            yield block
            block = block.parent

    @property
    def is_text(self) -> bool:
        """Whether it is running text, as opposed to a statement, a proof or an aside."""
        return self.kind in ("paper", "section")


@dataclass(eq=False)
class Sentence(Watched):
    """`parts` are words in lower case, punctuation and formulas. A display is a part of its sentence."""

    block: Block
    paragraph: int
    number: int
    parts: list[str | Formula] = field(default_factory=list)
    words: list[str] = field(default_factory=list)
    cites: set[str] = field(default_factory=set)
    # Whether it stands in a branch of an algorithm.
    is_branch: bool = False
    # The number of the item of a list that it stands in, if any.
    item: int = 0
    # How many items, and headings in the run of the text, its block has had before it.
    part: int = 0
    # The words with which it, or the sentence that it follows from, names a case.
    frame: str = ""
    # Whether it speaks of what holds with high probability.
    is_likely: bool = False

    def precedes(self, other: Sentence) -> bool:
        return self.number < other.number

    def add_word(self, word: str) -> None:
        self.parts.append(word)
        self.words.append(word)


@dataclass
class Outline:
    """`items` are in the order of the text. A comment comes with its block, and a token is a fault."""

    items: list[Sentence | tuple[Directive, Block] | Token] = field(default_factory=list)
    # What each label stands for: a block, or the display that has it and its line there.
    labels: dict[str, Block | tuple[Formula, int]] = field(default_factory=dict)


def outline(events: list[Event]) -> Outline:
    builder = _Builder()
    for event in events:
        builder.take(event)
    return builder.finish()


class _Builder:
    def __init__(self) -> None:
        self._outline = Outline()
        self._block = Block("paper")
        self._paragraph = self._count = self._branches = self._items = self._item = 0
        self._parts = Counter[Block]()
        self._sentence: Sentence | None = None
        self._interrupted: list[Sentence | None] = []
        self._theorem: Block | None = None
        self._recalled: dict[str, Block] = {}
        self._proofs: list[tuple[Block, str]] = []

    def finish(self) -> Outline:
        for block, label in reversed(self._proofs):
            if isinstance(target := self._outline.labels.get(label), Block) and target.kind == "theorem":
                block.proves = target
        return self._outline

    def take(self, event: Event) -> None:
        match event:
            case Mark():
                self._mark(event)
            case Token():
                self._outline.items.append(event)
            case Directive():
                self._outline.items.append((event, self._block))
                # What follows the comment in its sentence has to come after it.
                if self._sentence and any(isinstance(part, Formula) for part in self._sentence.parts):
                    self._sentence = None
                elif self._sentence:
                    self._outline.items.remove(self._sentence)
                    self._outline.items.append(self._sentence)
            case Formula():
                self._formula(event)
            case str():
                self._word(event)

    def _current(self) -> Sentence:
        if self._sentence is None:
            self._count += 1
            self._sentence = Sentence(
                self._block, self._paragraph, self._count, is_branch=self._branches > 0, item=self._item
            )
            self._sentence.part = self._parts[self._block]
            self._outline.items.append(self._sentence)
        return self._sentence

    def _word(self, word: str) -> None:
        last = self._sentence.parts[-1] if self._sentence and self._sentence.parts else None
        if word in ".?!":
            if not (isinstance(last, str) and _ABBREVIATION.fullmatch(last)):
                self._sentence = None
            return
        if word[0].isupper() and isinstance(last, Formula) and last.displayed:
            self._sentence = None
        ended = self._sentence.parts[-1:] if self._sentence and word in ("case", "cases") else []
        if ended in (["either"], ["both"], ["any"], ["all"]) and self._block.kind == "case" and self._sentence:
            self._block = self._sentence.block = self._block.parent or self._block
        if self._sentence is None and word == "Case":
            self._close("case")
            self._open("case")
        elif self._sentence is None and word == "Proof" and self._block.is_text:
            self._open("proof").proves = self._theorem
        (sentence := self._current()).add_word(word.lower())
        if word == "following" and sentence.parts[-4:-1] == ["one", "of", "the"]:
            self._block.has_alternatives |= not self._block.is_text

    def _formula(self, formula: Formula) -> None:
        sentence = self._current()
        sentence.parts.append(formula)
        for token, label in formula.arguments(r"\label"):
            self._outline.labels[label] = formula, token.line
        for _, text in formula.arguments(*REFERENCES):
            self._cite(*(label.strip() for label in text.split(",")))
        printed = re.sub(
            r"\\(label|tag)\{[^}]*\}|\\end\{\w+\}|\\[a-z]*(quad|number|tag|qedhere)|\\.|[\s&~}]",
            "",
            joined(formula.tokens[-80:]).replace(r"\right.", ""),
        )
        if printed.endswith(".") and not printed.endswith(".."):
            self._sentence = None

    def _cite(self, *labels: str) -> None:
        sentence = self._current()
        words = set(sentence.words)
        aimed = words & {"prove", "proof", "proving", "show", "showing", "establish", "verify"}
        if aimed and not words & {"by", "using", "from", "use", "in"}:
            self._block.aims.update(labels)
            self._proofs += [
                (block, labels[0]) for block in (self._block,) if "proof" in words and len(sentence.parts) < 6
            ]
        else:
            sentence.cites.update(labels)

    def _mark(self, mark: Mark) -> None:
        match mark.kind:
            case "begin" if mark.text == "heading":
                self._sentence = None
            case "begin":
                self._begin(mark)
            case "end":
                self._end(mark.text)
            case "heading":
                while self._block.parent and not (
                    self._block.kind == "section" and _above(self._block.name, mark.text)
                ):
                    self._block = self._block.parent
                self._open("section", mark.text)
                self._interrupted.clear()
                self._theorem = None
            case "label":
                self._outline.labels[mark.text] = self._block
            case "ref":
                self._cite(mark.text)
            case "break":
                self._items += 1
                self._parts[self._block] += mark.text in (r"\paragraph", r"\item")
                self._item = self._items if mark.text == r"\item" else self._item
                ends_in_display = self._sentence and isinstance(
                    self._sentence.parts[-1:] and self._sentence.parts[-1], Formula
                )
                # A blank line before a display, or between it and its "where", parts nothing.
                if mark.text != r"\par" or self._sentence is None or not (ends_in_display or self._sentence.parts):
                    self._sentence = None
                    self._paragraph += 1
            case "command" if self._block.kind == "algorithm" and _BRANCH.fullmatch(mark.text):
                self._branches += "els" not in mark.text.lower()
                self._sentence = None
            case "command" if mark.text.lower() == r"\endif":
                self._branches, self._sentence = max(self._branches - 1, 0), None
            case "command" if mark.text in self._recalled:
                self._theorem = self._recalled[mark.text]
            case "command" if mark.text in _ENDS_PROOF and not self._block.name:
                self._close("case")
                self._close("proof")

    def _begin(self, mark: Mark) -> None:
        described = f"{mark.text} {mark.title}".lower() if not mark.title else mark.title.lower()
        kind = kind_of(described)
        if kind is None and mark.title:
            kind = "aside"
        if kind is None or (kind == "algorithm" and self._block.kind == kind):
            self._block.is_figure &= kind is None or "figure" in described
            return
        self._interrupted.append(self._sentence if kind in ("aside", "algorithm") else None)
        if kind in ("theorem", "proof"):
            while (
                not self._block.name
                and not self._block.is_text
                and not any(b.name and b.kind == "proof" for b in self._block.outward())
            ):
                self._close(self._block.kind)
        block = self._open(kind, mark.text)
        block.is_figure = "figure" in described
        if kind == "proof":
            sections = (each.proves for each in block.outward() if each.proves and each.kind == "section")
            block.proves = self._theorem or next(sections, None)
        if "\\" in mark.title:
            self._recalled[mark.title[mark.title.index("\\") :]] = block

    def _end(self, name: str) -> None:
        self._item *= not re.search("enum|itemize|description|list", name)
        if name == "heading":
            self._sentence = None
        elif block := next((each for each in self._block.outward() if each.name == name and not each.is_text), None):
            self._block, self._branches = block.parent or block, 0
            self._sentence = self._interrupted.pop() if self._interrupted else None
            if self._sentence is None:
                self._paragraph += 1
            if block.kind in ("theorem", "proof"):
                self._theorem = block if block.kind == "theorem" else None

    def _open(self, kind: BlockKind, name: str = "") -> Block:
        self._block = Block(kind, self._block, name)
        self._sentence = None
        self._paragraph += name != "footnote"
        return self._block

    def _close(self, kind: BlockKind) -> None:
        if self._block.kind == kind and self._block.parent:
            self._block = self._block.parent
            self._sentence = None


def kind_of(environment: str) -> BlockKind | None:
    """What an environment holds, by its name or its title in lower case."""
    return next((kind for kind, pattern in _KINDS if re.search(pattern, environment)), None)


def _above(heading: str, other: str) -> bool:
    return HEADINGS.index(heading) < HEADINGS.index(other)
