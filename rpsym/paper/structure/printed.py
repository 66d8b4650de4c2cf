"""A paper as it would be printed: headings, paragraphs and displays, as plain data. No verdict depends on it.

It is a sketch of the layout. Nothing is numbered, pictures and tables are left out, and of a command that is not known
only the words in its braces are kept.
"""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pylatexenc import latex2text

from rpsym.paper.structure.outline import kind_of
from rpsym.paper.structure.scan import CLOSERS, HEADINGS, INTERTEXT, Formula, scan
from rpsym.paper.tex import vocabulary as v
from rpsym.paper.tex.stream import Stream, braced
from rpsym.paper.tex.tokens import Token, joined, tokenize

Style = Literal["", "em", "strong", "code", "aside"]


def _commands(names: str) -> list[str]:
    return ["\\" + name for name in names.split()]


_STYLES: dict[str, Style] = {
    **dict.fromkeys(_commands("emph textit textsl em it itshape"), "em"),
    **dict.fromkeys(_commands("textbf bf bfseries"), "strong"),
    **dict.fromkeys(_commands("texttt tt ttfamily"), "code"),
}
# Commands whose arguments are no part of the text, and how many they take.
_UNPRINTED = {
    **{name: count for name, count in v.SILENT.items() if count},
    **{name: count - 1 for name, count in v.WRAPPERS.items()},
    **dict.fromkeys(_commands("includegraphics includepdf graphicspath lstinputlisting bibliography nocite"), 1),
    **dict.fromkeys(_commands("bibliographystyle addbibresource pagestyle thispagestyle pagenumbering hypersetup"), 1),
    **dict.fromkeys(_commands("author date thanks address affiliation institute email keywords todo parbox"), 1),
    **dict.fromkeys(_commands("theoremstyle captionsetup markright aistatstitle aistatsauthor aistatsaddress"), 1),
    **dict.fromkeys(_commands("icmltitle icmltitlerunning icmlkeywords runningtitle runningauthor"), 1),
    **dict.fromkeys(_commands("icmlauthor icmlaffiliation icmlcorrespondingauthor icmlsetsymbol markboth"), 2),
    **dict.fromkeys(_commands("numberwithin counterwithin fontencoding"), 2),
    **dict.fromkeys(_commands("addcontentsline definecolor"), 3),
    r"\fontencoding": 1,
    r"\hyperref": 0,
}
_UNSHOWN = re.compile("tikz|pgf|picture|forest|tabu|longtable|bibliography")
_FLOATS = re.compile("(figure|table)")
_CITES = re.compile(r"\\(paren|text|auto|short|foot)?[cC]ite[a-zA-Z]*")
# The commands of pseudocode. Each starts a line, and all but the first print their names.
_CODE = re.compile(
    r"\\(?i:statex?|(end ?(?:for|if|while|loop|function|procedure)|for(?:all|each)?|if|elsif|else(?:if)?|while|repeat"
    r"|until|loop|require|ensure|input|output|function|procedure))"
)
_ACCENTS = dict(
    zip(
        _commands("` ' ^ ~ = u . \" r H v c k"),
        "\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328",
        strict=True,
    )
)
_LIGATURES = {"---": "—", "--": "–", "``": "“", "''": "”", "`": "‘"}
_AMOUNT = r"-?(?:[\d.]+ ?(?:pt|in|cm|mm|em|ex|fil+|\\[a-z@]+)|\\[a-z]*(?:size|width|height|skip))"
_LENGTH = re.compile(
    rf"(?:=|to|width|height|depth)? *{_AMOUNT}(?: *(?:plus|minus|height|depth|width) *{_AMOUNT})*|= *-?\d+"
)
_SETTING = re.compile(rf"(?:{_LENGTH.pattern}|[/~.]\S*/.*|\S*/\S*[/.]\S*|[\w ]+=[^$]*)?")


class Words(NamedTuple):
    text: str
    style: Style = ""


class Reference(NamedTuple):
    label: str


@dataclass
class Block:
    """A display has one part, its formula. `frame` is the kind of theorem, proof or the like that holds the block."""

    kind: Literal["heading", "paragraph", "item", "display"]
    frame: str = ""
    level: int = 0  # of a heading, from 1
    opens: bool = False  # whether its frame starts here
    parts: list[Words | Reference | Formula] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    lines: set[tuple[str, int]] = field(default_factory=set)


@dataclass(frozen=True)
class Printed:
    """`digest` is that of the paper. `places` are those of all that TeX takes from the source, in any branch."""

    blocks: list[Block]
    digest: str
    places: frozenset[tuple[str, int, int]]


def printed(path: Path, context: Path | None = None, root: Path | None = None) -> Printed:
    text = scan(path, context, root, keep_tokens=True)
    tokens = [token for token in text.tokens if not token.is_directive]
    return Printed(_Typesetter(tokens).blocks(), text.digest, frozenset(token[1:4] for token in tokens))


def blocks_of(latex: str) -> list[Block]:
    """The blocks of a text that has no macros."""
    return _Typesetter(snippet(latex)).blocks()


def snippet(latex: str) -> list[Token]:
    """The tokens of a text that has no macros, as the expander would give them."""
    stream, found = Stream(tokenize(latex)), []
    while token := stream.next():
        is_bound = token.text in (r"\begin", r"\end")
        found.append(token.saying(f"{token.text}{{{stream.word()}}}") if is_bound else token)
    return found


class _Group(NamedTuple):
    """What an open brace interrupts, and what happens at its end."""

    style: Style
    ending: str = ""
    ends_block: bool = False


class _Typesetter:
    def __init__(self, tokens: Iterable[Token]) -> None:
        self._stream = Stream(tokens)
        self._theorems: dict[str, list[Token]] = {}
        self._begin_document()

    def _begin_document(self) -> None:
        self._blocks = [Block("paragraph")]
        self._text = ""
        self._style: Style = ""
        self._groups: list[_Group] = []
        self._frames: list[tuple[str, str]] = []
        self._float = ""

    def blocks(self) -> list[Block]:
        while token := self._stream.next():
            if token.text not in (" ", r"\par"):
                self._blocks[-1].lines.add((token.file, token.line))
            self._take(token)
        self._flush()
        shown: list[Block] = []
        for block in self._blocks:
            if not all(map(_is_blank, block.parts)):
                shown.append(block)
            elif shown:
                shown[-1].lines |= block.lines
        return shown

    def _take(self, token: Token) -> None:
        text = token.text
        if text in CLOSERS:
            self._formula(token)
        elif text == "{":
            self._groups.append(_Group(self._style))
        elif text == "}":
            self._leave()
        elif text[0] == "\\":
            self._command(token)
        elif not token.fault:
            self._text += {"~": "\xa0", "&": " "}.get(text, text)

    def _command(self, token: Token) -> None:
        text, stream = token.text, self._stream
        if text.startswith(r"\begin{"):
            self._begin(token, text[7:-1])
        elif text.startswith(r"\end{"):
            self._end(text[5:-1])
        elif text in HEADINGS:
            self._options()
            self._frames.clear()
            self._start("heading").level = max(HEADINGS.index(text), 1)
            self._enter("", ends_block=True)
        elif text in (r"\paragraph", r"\subparagraph"):
            self._options()
            self._start("paragraph")
            self._enter("strong", "\u2003")
        elif text in (r"\footnote", r"\footnotetext", r"\marginpar"):
            self._options()
            self._enter("aside", "]", opening=" [")
        elif text == r"\caption":
            self._options()
            self._start("paragraph")
            self._head(self._float.capitalize(), [], token)
            self._enter("", ends_block=True)
        elif text in _STYLES:
            if text.startswith((r"\text", r"\emph")):
                self._enter(_STYLES[text])
            else:
                self._restyle(_STYLES[text])
        elif text in (r"\par", r"\centerline"):
            self._start("paragraph")
        elif text == r"\item":
            self._start("item")
            stream.push([*(stream.optional() or [token.saying("•")]), token.saying(" ")])
        elif text == r"\label":
            self._label(stream.word())
        elif _CITES.fullmatch(text):
            notes = [each for note in self._options() if note for each in (token.saying(","), token.saying(" "), *note)]
            self._text += "[" + re.sub(" *, *", ", ", stream.word())
            stream.push([*notes, token.saying("]")])
        elif text in v.REFERENCES:
            self._options()
            self._flush()
            labels = (Reference(label.strip()) for label in stream.word().split(","))
            self._blocks[-1].parts += [part for label in labels for part in (Words(", "), label)][1:]
        elif text == r"\newtheorem":
            self._options()
            name = stream.word()
            self._options()
            self._theorems[name] = stream.argument()
            self._options()
        elif self._frame == "algorithm" and (code := _CODE.fullmatch(text)):
            self._start("item")
            self._say(f"{code[1].lower().replace('end', 'end ')} " if code[1] else "", "strong")
        elif text in _ACCENTS:
            letters = stream.word().lstrip("\\")
            self._text += unicodedata.normalize("NFC", letters[:1] + _ACCENTS[text] + letters[1:])
        elif text in v.FRACTIONS:
            stream.push([*stream.argument(), token.saying("/"), *stream.argument()])
        elif text == r"\texorpdfstring":
            shown, _ = stream.argument(), stream.argument()
            stream.push(shown)
        elif text in _UNPRINTED:
            self._options()
            for _ in range(_UNPRINTED[text]):
                stream.argument()
        elif text in ("\\\\", r"\newline"):
            self._options()
            self._text += " "
        elif symbol := _symbol(text):
            self._text += symbol
        elif text == r"\hbox" or text not in v.TEXTS:
            self._pass_settings()

    @property
    def _frame(self) -> str:
        return self._frames[-1][1] if self._frames else ""

    def _start(self, kind: Literal["heading", "paragraph", "item", "display"]) -> Block:
        """A paragraph that holds only the head of a theorem takes in the words after it."""
        self._flush()
        last = self._blocks[-1]
        if kind == "paragraph" and last.opens and last.frame == self._frame and len(last.parts) == 1:
            return last
        block = Block(kind, self._frame)
        if not last.parts:
            block.labels = last.labels
        self._blocks.append(block)
        return block

    def _flush(self) -> None:
        parts = self._blocks[-1].parts
        if self._text.strip() or (self._text and parts):
            text = re.sub("|".join(_LIGATURES), lambda found: _LIGATURES[found[0]], self._text)
            parts.append(Words(text, self._style))
        self._text = ""

    def _say(self, text: str, style: Style) -> None:
        self._flush()
        self._blocks[-1].parts += [Words(text, style)] if text else []

    def _restyle(self, style: Style) -> None:
        if style != self._style:
            self._flush()
            self._style = style

    def _enter(self, style: Style, ending: str = "", *, opening: str = "", ends_block: bool = False) -> None:
        """Set the argument that follows in this style."""
        if self._stream.peek() != "{":
            self._stream.push(braced(self._stream.argument(), Token("")))
        self._stream.next()
        self._groups.append(_Group(self._style, ending, ends_block))
        self._restyle(style)
        self._text += opening

    def _leave(self) -> None:
        if self._groups:
            group = self._groups.pop()
            self._text += group.ending
            self._restyle(group.style)
            if group.ends_block:
                self._start("paragraph")

    def _label(self, label: str) -> None:
        """A label just after a heading is that of the heading."""
        is_after = not self._text.strip() and not self._blocks[-1].parts and len(self._blocks) > 1
        self._blocks[-2 if is_after and self._blocks[-2].parts else -1].labels.append(label)

    def _options(self) -> list[list[Token]]:
        self._stream.take("*")
        found = []
        while self._stream.peek() == "[":
            before = self._stream.work
            found.append(self._stream.optional() or [])
            if self._stream.work > before:  # The bracket is never closed.
                break
        return found

    def _pass_settings(self) -> None:
        """Pass over the lengths, keys and paths that follow a command which is not known."""
        stream = self._stream
        while token := stream.next():
            if token.text in ("{", "["):
                before = stream.work
                inside = stream.until(["}" if token.text == "{" else "]"])
                if stream.work > before:
                    return stream.push([token])
                if token.text == "{" and not _SETTING.fullmatch(joined(inside[:200])):
                    return stream.push(braced(inside, token))
                if token.text == "[" and any(each.text in CLOSERS for each in inside):
                    return stream.push(inside)
                continue
            stream.push([token])
            if token.text in tuple("=-.0123456789twhd") and (length := _LENGTH.match(stream.ahead(40))):
                left = len(length[0])
                while left > 0 and (each := stream.next()):
                    left -= len(each.text)
            break
        return None

    def _begin(self, token: Token, name: str) -> None:
        if name == "document":
            return self._begin_document()
        if _UNSHOWN.search(name):
            return self._leave_out(token, name)
        self._groups.append(_Group(self._style))
        self._text += " "
        options = self._options()
        called = name.rstrip("*")
        if called == "restatable":
            called, _ = self._stream.word(), self._stream.word()
        title = _words(self._theorems[called]) if called in self._theorems else called.capitalize()
        kind = kind_of(title.lower()) or ("aside" if called in self._theorems else "")
        if found := _FLOATS.search(name):
            self._float, kind = found[1], "aside"
        if kind:
            self._frames.append((name, kind))
            self._flush()
            self._blocks.append(Block("paragraph", kind, opens=not found))
        if kind == "algorithm":
            self._float = kind
        elif kind and not found:
            note = options[0] if options else []
            return self._head("" if note and kind == "proof" else title, note, token)
        return self._pass_settings()

    def _leave_out(self, begin: Token, name: str) -> None:
        what = "bibliography" if "bib" in name else "table" if "tab" in name else "picture"
        # A style may lay out its title as a table.
        self._say("" if begin.depth else f" [{what} not shown] ", "aside")
        depth = 1
        while depth and (token := self._stream.next()):
            depth += (token.text == begin.text) - (token.text == rf"\end{{{name}}}")
            self._blocks[-1].lines.add((token.file, token.line))

    def _head(self, title: str, note: list[Token], place: Token) -> None:
        """Such as "Lemma (descent)."."""
        if not note:
            return self._say(title and f"{title}. ", "strong")
        self._say(title and f"{title} ", "strong")
        words = [place.saying("("), *note, place.saying(")")] if title else [place.saying(r"\bf"), *note]
        return self._stream.push([*braced([*words, place.saying(".")], place), place.saying(" ")])

    def _end(self, name: str) -> None:
        if self._groups:
            self._restyle(self._groups.pop().style)
        if name in dict(self._frames):
            while self._frames.pop()[0] != name:
                continue
            self._flush()
            self._blocks.append(Block("paragraph", self._frame))
        elif re.search("enum|itemize|description|list", name):
            self._start("paragraph")

    def _formula(self, opening: Token) -> None:
        stream = self._stream
        if opening.text == "$" and self._doubled():
            opening = opening.saying("$$")
        formula, closer, depth = Formula(opening, []), CLOSERS[opening.text], 0
        while token := stream.next():
            text = token.text
            if depth <= 0 and (text == closer or (text == "$" and closer == "$$" and self._doubled())):
                break
            if text in CLOSERS and Formula(token, []).displayed and not joined(formula.tokens):
                # A display environment within $$ or \[, as web pages have it.
                stream.push([token, *stream.until(list(closer) if closer == "$$" else [closer])])
                return
            if (text in CLOSERS and Formula(token, []).displayed) or (text == r"\par" and closer[0] == "$"):
                stream.push([token])
                break
            if text in INTERTEXT and depth <= 0:
                stream.push([*stream.argument(), opening._replace(line=token.line)])
                break
            depth += (text == "{") - (text == "}")
            formula.tokens.append(token)
        self._flush()
        block = self._start("display") if formula.displayed else self._blocks[-1]
        block.parts.append(formula)
        block.labels += [label for _, label in formula.arguments(r"\label")]
        block.lines.update((token.file, token.line) for token in (opening, *formula.tokens))
        if formula.displayed:
            self._start("paragraph")

    def _doubled(self) -> bool:
        following = self._stream.next()
        if following and following.text != "$":
            self._stream.push([following])
        return following is not None and following.text == "$"


def _is_blank(part: Words | Reference | Formula) -> bool:
    return isinstance(part, Words) and not any(map(str.isalnum, part.text))


@cache
def _symbol(command: str) -> str:
    """What a command prints, if it is a letter or a sign."""
    if command[1:] in tuple("%$&#_{}"):
        return command[1]
    known = _symbols().get_macro_spec(command[1:])
    text = known and known.simplify_repl
    return text if isinstance(text, str) and len(text) <= 3 and "%" not in text else ""


@cache
def _symbols() -> Any:
    return latex2text.get_default_latex_context_db()


def _words(tokens: Iterable[Token]) -> str:
    """Tokens as text with no style, for a title or a note."""
    parts = (part for block in _Typesetter(tokens).blocks() for part in block.parts)
    return "".join(part.text for part in parts if isinstance(part, Words)).strip()
