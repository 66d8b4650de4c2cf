"""Walk through a paper, and pick out its words, formulas, headings and `% rpsym` comments in order."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, takewhile
from pathlib import Path
from typing import Literal, NamedTuple

from pylatexenc.latex2text import LatexNodes2Text

from rpsym.cache.questions import Watched
from rpsym.paper.structure.anchors import Anchors, Part, parts_of
from rpsym.paper.tex import sources, vocabulary
from rpsym.paper.tex.conditionals import UNSETTLED
from rpsym.paper.tex.expand import MISSING, Expander, new_table
from rpsym.paper.tex.tokens import Token, joined, tokens_at

MAX_FORMULA_TOKENS = 500_000
_MAX_ARGUMENT = 400
CLOSERS = {r"\[": r"\]", r"\(": r"\)", "$": "$", "$$": "$$", r"\begin{math}": r"\end{math}"}
CLOSERS |= {rf"\begin{{{name}}}": rf"\end{{{name}}}" for name in vocabulary.DISPLAYS}
_LAYOUT = (" ", "~", *vocabulary.GAPS)
_INLINE = ("$", r"\(", r"\begin{math}")
INTERTEXT = (r"\intertext", r"\shortintertext")
HEADINGS = (r"\part", r"\chapter", r"\section", r"\subsection", r"\subsubsection")
_ASIDES = (r"\footnote", r"\footnotetext", r"\caption", r"\thanks", r"\marginpar")
_UNPRINTED = (r"\cite", r"\citep", r"\citet", r"\index", r"\includegraphics", r"\vspace", r"\hspace", r"\color")
_DISMISSAL = re.compile(r"%dismiss\b", re.IGNORECASE)
_BREAKS = (r"\par", r"\item", r"\paragraph", r"\State", r"\STATE")


@dataclass
class Directive:
    """A `% rpsym` comment. Inside a display, it takes effect at `line`."""

    place: Token
    line: int
    keyword: str
    tokens: list[Token]


@dataclass(eq=False)
class Formula(Watched):
    """Mathematics with its macros expanded. With `goes_on`, it continues the display before the words above it."""

    opening: Token
    tokens: list[Token]
    directives: list[Directive] = field(default_factory=list)
    goes_on: bool = False

    @property
    def displayed(self) -> bool:
        return self.opening.text not in _INLINE

    def arguments(self, *commands: str) -> Iterator[tuple[Token, str]]:
        """Each use of these commands, such as \\label, with its argument."""
        for at, token in enumerate(self.tokens):
            if token.text in commands:
                yield token, joined(self.tokens[at + 2 : at + 200]).partition("}")[0]


class Mark(NamedTuple):
    """`text` names the environment, label or command. `title` is a theorem's title, or the macro that recalls it."""

    kind: Literal["begin", "end", "heading", "label", "ref", "break", "command"]
    text: str = ""
    title: str = ""


# A string is a word or a punctuation mark. A token is a fault: something that may have hidden formulas.
Event = Directive | Formula | Token | Mark | str


@dataclass
class Text:
    title: str
    events: list[Event]
    digest: str = ""  # of all the files that were read
    files: frozenset[str] = frozenset()  # that were read or looked for
    dismissals: list[Token] = field(default_factory=list)
    # If they were asked for: all tokens, with macros expanded. Words that TeX may not print are left out.
    tokens: list[Token] = field(default_factory=list)


def scan(
    path: Path,
    context: Path | None = None,
    root: Path | None = None,
    edited: Mapping[str, str] | None = None,
    *,
    keep_tokens: bool = False,
) -> Text:
    roots = [root or sources.root_of(path), *([context.absolute().parent] if context else [])]
    files = sources.Sources(roots, edited)
    tokens = files.tokens(path)
    parts = parts_of(files.tokens(context), path) if context else []
    if not all(part.file for part in parts):
        again = sources.Sources(roots, edited)
        first = _Scanner(path, again.tokens(path), again, context, [part for part in parts if part.file])
        first.text()
        for part in parts:
            first.anchors.look_up(part)
    scanner = _Scanner(path, tokens, files, context, parts)
    if keep_tokens:
        scanner.keep_tokens()
    return scanner.text()


class _Scanner:
    def __init__(
        self, path: Path, tokens: Iterator[Token], files: sources.Sources, context: Path | None, parts: Sequence[Part]
    ) -> None:
        self._shared = new_table(files)
        self._expander = Expander(tokens, self._shared, path)
        self._tokens = iter(self._expander)
        self._ahead: list[Token] = []
        self._last = Token("")
        self._context = context
        self.anchors = Anchors(parts, path, self._shared.included)
        self._waiting: list[Token] = []
        self._directives: list[Directive] = []
        self._theorems: dict[str, str] = {}
        # For each open brace, the environment that it stands for, if any.
        self._groups: list[str] = []
        self._word = ""
        self._unknown = ""
        self._stray: dict[bool, Token] = {}
        self._text = Text(path.stem, [])

    def keep_tokens(self) -> None:
        self._tokens = self._kept(self._tokens)

    def _kept(self, tokens: Iterator[Token]) -> Iterator[Token]:
        conditionals, outer = self._expander.conditionals, 0
        for token in tokens:
            if token.text == r"\begin{document}":
                outer = conditionals.unsettled
            is_sure = conditionals.unsettled <= outer or conditionals.in_math
            if is_sure or token.text in CLOSERS or token.text in ("{", "}", r"\par"):
                self._text.tokens.append(token)
            yield token

    def text(self) -> Text:
        self._waiting += self._enter_context(self.anchors.at_start())
        while token := self._next():
            if parts := self.anchors.reach(token):
                self._waiting += self._enter_context(parts)
            if token.text.isalpha():
                self._word += token.text
            else:
                self._end_word()
                self._take(token)
        self._end_word()
        self._waiting += self._enter_context(self.anchors.at_end())
        self._release()
        self._expand_late()
        self._text.digest = self._shared.sources.hash.hexdigest()
        self._text.files = frozenset(self._shared.sources.sought)
        return self._text

    def _end_word(self) -> None:
        self._text.events += [self._word] if self._word else []
        self._word = ""

    def _take(self, token: Token) -> None:
        text, events = token.text, self._text.events
        if text in CLOSERS:
            events.append(self._formula(token))
            _join_continuation(events)
        elif token.is_directive:
            self._waiting.append(token)
        elif token.fault:
            events += [token] if token.fault != UNSETTLED else []
        elif text == "{":
            self._groups.append("")
        elif text == "}":
            events += [Mark("end", name)] if self._groups and (name := self._groups.pop()) else []
        elif text in tuple(".,;:()?!"):
            events.append(text)
        elif text in ("=", "^", r"\frac"):
            self._watch(token)
        elif text[0] == "\\":
            self._command(token)

    def _watch(self, token: Token) -> None:
        """An equals sign and a power outside every known formula are in an environment that sets a display."""
        self._stray[token.text == "="] = token
        if self._unknown and len(self._stray) == 2:
            cause = f"the {self._unknown} environment is not known, so it was not read. Define it in a context file."
            self._text.events.append(self._stray[True].failing(cause))
            self._unknown = ""

    def _command(self, token: Token) -> None:
        text, events = token.text, self._text.events
        if text.startswith((r"\begin{", r"\end{")) or text in HEADINGS:
            # A comment takes effect in the block in which it stands.
            self._release()
        if text.startswith(r"\begin{"):
            self._begin(token)
            self._enter(token, text[7:-1])
        elif text.startswith(r"\end{"):
            self._unknown = ""
            events.append(Mark("end", text[5:-1]))
            self.anchors.leave(text[5:-1])
        elif text in HEADINGS:
            events.append(Mark("heading", text))
            self._open("heading")
            self._enter(token)
        elif text in _ASIDES:
            self._open("footnote")
        elif text in _UNPRINTED:
            self._argument()
        elif text == r"\label":
            events.append(Mark("label", label := self._argument()))
            self.anchors.label(label)
        elif text in vocabulary.REFERENCES:
            events += [Mark("ref", label.strip()) for label in self._argument().split(",")]
        elif text in _BREAKS:
            events.append(Mark("break", text))
            if text in (r"\item", r"\paragraph"):
                self._enter(token)
        elif text == r"\newtheorem":
            name = self._argument()
            self._theorems[name] = self._argument()
        elif text == r"\title":
            self._title()
        else:
            events.append(Mark("command", text))

    def _begin(self, token: Token) -> None:
        name = token.text[7:-1]
        drawn = re.search("tikz|axis|pgf|picture|scope|algorithm|tab|document|figure|forest", name)
        self._unknown, self._stray = "" if drawn else name, {}
        if name.startswith("restatable"):
            kind, macro = self._argument(), self._argument()
            self._text.events.append(Mark("begin", name, f"{self._theorems.get(kind, kind)} \\{macro}"))
        else:
            self._text.events.append(Mark("begin", name, self._theorems.get(name, "")))

    def _open(self, name: str) -> None:
        """Take a command's argument as an environment."""
        if self._reach_brace():
            self._groups.append(name)
            self._text.events.append(Mark("begin", name))

    def _reach_brace(self) -> bool:
        """Pass over a star and optional arguments, and the brace after them."""
        optional = False
        for _ in range(_MAX_ARGUMENT):
            token = self._next()
            if token is None or (token.text == "{" and not optional):
                return token is not None
            if not optional and token.text not in ("*", " ", "["):
                self._ahead.append(token)
                break
            optional = token.text == "[" or (optional and token.text != "]")
        return False

    def _argument(self) -> str:
        texts: list[str] = []
        depth = int(self._reach_brace())
        while depth and len(texts) < _MAX_ARGUMENT and (token := self._next()):
            depth += (token.text == "{") - (token.text == "}")
            texts.append(token.text)
        return "".join(texts[:-1])

    def _next(self) -> Token | None:
        token = self._ahead.pop() if self._ahead else next(self._tokens, None)
        self._last = token or self._last
        return token

    def _title(self) -> None:
        stream = self._expander.stream
        stream.optional()
        tokens = list(takewhile(lambda token: token.text not in _ASIDES, stream.argument()))
        printed = [token for token in self._expanded(tokens, math=False) if not (token.fault or token.is_directive)]
        texts = [token.text for token in printed]
        typed = "".join(
            text + " " * (text[1:].isalpha() and after[:1].isalpha()) for text, after in pairwise([*texts, ""])
        )
        self._text.title = (
            " ".join(LatexNodes2Text(math_mode="verbatim").latex_to_text(typed).split()) or self._text.title
        )

    def _enter(self, token: Token, name: str = "") -> None:
        self._waiting += self._enter_context(self.anchors.enter(token, name))

    def _enter_context(self, parts: Sequence[Part], within: Token | None = None) -> list[Token]:
        """Take in the macros of these parts, and return their comments. They may be reached `within` a display."""
        found = []
        for part in parts:
            start = within.line if within and within.file != part.file else part.line
            for token in Expander(part.tokens, self._shared, self._context):
                if token.fault.startswith(MISSING.partition("{")[0]):
                    raise token.error(token.fault)
                if token.is_directive:
                    found.append(token._replace(column=-start))
        return found

    def _release(self) -> None:
        """Comments are expanded at the next formula, so one at the top of a file may use the macros below it."""
        self._text.events += self._comments(self._waiting)
        self._waiting = []

    def _comments(self, tokens: list[Token]) -> list[Directive]:
        self._text.dismissals += [token for token in tokens if _DISMISSAL.match(token.text)]
        return [self._directive(token) for token in tokens if not _DISMISSAL.match(token.text)]

    def _directive(self, token: Token) -> Directive:
        keyword, rest = [*token.text[1:].split(None, 1), "", ""][:2]
        tokens = [part for part in tokens_at(rest, token) if not part.is_directive]
        line = -token.column if token.column <= 0 else token.line
        self._directives.append(Directive(token, line, keyword.lower(), self._expanded(tokens)))
        return self._directives[-1]

    def _expanded(self, tokens: list[Token], math: bool = True) -> list[Token]:
        expander = Expander(tokens, self._shared)
        expander.conditionals.in_math = math
        return [token for token in expander if token.text != "$" or not math]

    def _expand_late(self) -> None:
        """A comment may also use a macro that the paper defines further down."""
        for name in vocabulary.KNOWN:
            self._shared.macros.pop(name, None)
        for directive in self._directives:
            if any(token.text in self._shared.macros for token in directive.tokens):
                directive.tokens = self._expanded(directive.tokens)

    def _doubled(self) -> bool:
        following = self._next()
        if following and following.text != "$":
            self._ahead.append(following)
        return following is not None and following.text == "$"

    def _formula(self, opening: Token) -> Formula | Token:
        self._expander.conditionals.in_math = True
        if opening.text == "$" and self._doubled():
            opening = opening.saying("$$")
        formula = Formula(opening, [], goes_on=not opening.column)
        if formula.displayed:
            self._enter(opening, opening.text)
        self._release()
        closed = self._collect(formula)
        for _, label in formula.arguments(r"\label"):
            self.anchors.label(label)
        self.anchors.leave(opening.text)
        nested = not closed and self._ahead and self._ahead[-1].text.startswith(r"\begin")
        if nested and opening.text in ("$$", r"\[") and not joined(formula.tokens):
            return self._wrapped(opening)
        self._expander.conditionals.in_math = False
        if formula.displayed:
            comments = [token for token in formula.tokens if token.is_directive]
            for token in [*formula.tokens, self._last] if self.anchors.pending else ():
                comments += self._enter_context(self.anchors.reach(token), token)
            formula.directives = sorted(self._comments(comments), key=lambda directive: directive.line)
        formula.tokens = [token for token in formula.tokens if not token.is_directive]
        if len(formula.tokens) > MAX_FORMULA_TOKENS:
            cause = f"this formula has more than {MAX_FORMULA_TOKENS:,} tokens. Split it."
        elif not closed:
            cause = f"this formula is not closed by {CLOSERS[opening.text]}. Close it."
        else:
            return formula
        self._text.events += formula.directives
        return opening.failing(cause) if formula.displayed else Formula(opening, [])

    def _wrapped(self, outer: Token) -> Formula | Token:
        """A display environment within $$ or \\[, as web pages have it."""
        inner = self._formula(self._ahead.pop())
        while (token := self._next()) and token.text == " ":
            continue
        if token and token.text != CLOSERS[outer.text] and not (token.text == "$" and self._doubled()):
            self._ahead.append(token)
        return inner

    def _collect(self, formula: Formula) -> bool:
        """Read up to the end of the formula. One left open ends where TeX would stop, so the rest is still read."""
        closer, depth = CLOSERS[formula.opening.text], 0
        while token := self._next():
            text = token.text
            if text == closer and (depth <= 0 or closer not in ("$", r"\)")):
                return True
            if text == "$" and closer == "$$" and depth <= 0 and self._doubled():
                return True
            if (text in CLOSERS and text not in _INLINE) or (text == r"\par" and closer.startswith(("$", r"\)"))):
                self._ahead.append(token)
                break
            if text in INTERTEXT and depth <= 0:
                self._interrupt(formula, token)
                return True
            if token.is_directive and not formula.displayed:
                self._waiting.append(token)
            depth += (text == "{") - (text == "}")
            formula.tokens.append(token)
        return False

    def _interrupt(self, formula: Formula, command: Token) -> None:
        """Words within a display end it. After them it opens again, at column 0."""
        words: list[Token] = []
        depth = int(self._reach_brace())
        while depth and (token := self._next()):
            depth += (token.text == "{") - (token.text == "}")
            words.append(token)
        self._ahead += reversed([*words[:-1], command.saying(formula.opening.text)._replace(column=0)])


def _join_continuation(events: list[Event]) -> None:
    """A display right after another goes on with it. If it cannot stand alone, it is one more row of it."""
    below = events[-1]
    # The rows of one environment go on across the text between them.
    passed = (Mark, str) if isinstance(below, Formula) and below.goes_on else Mark
    earlier = (
        each for each in events[-2:-60:-1] if not isinstance(each, passed) or getattr(each, "kind", "") == "heading"
    )
    above = next(earlier, None)
    if not (isinstance(above, Formula) and above.displayed and isinstance(below, Formula) and below.displayed):
        return
    below.goes_on = True
    first = next((token.text for token in below.tokens if token.text not in (*_LAYOUT, "{", "}")), "")
    row = takewhile(lambda token: token.text != "\\\\" or first == "-", below.tokens)
    related = any(token.text in vocabulary.RELATIONS for token in row)
    waiting = vocabulary.RELATIONS.keys().isdisjoint(token.text for token in above.tokens)
    if first in (r"\times", r"\cdot") or (first in ("+", "-") and (waiting or not related)):
        above.tokens += [below.opening.saying("\\\\"), *below.tokens]
        above.directives += below.directives
        events.pop()
