"""Walk through a paper, and pick out its formulas and `% rpsym` comments in order."""

import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

from rpsym.tex import vocabulary
from rpsym.tex.conditionals import UNSETTLED
from rpsym.tex.expand import Expander
from rpsym.tex.table import Table
from rpsym.tex.tokens import Token, joined, tokens_at

MAX_FORMULA_TOKENS = 500_000
_REMEMBERED = 300
_NESTED = 20
_FROM_LINE = re.compile(r"%from\s+line\s+(\d{1,9})\s*(%.*)?")
_CLOSERS = {r"\[": r"\]", r"\(": r"\)", "$": "$", "$$": "$$", r"\begin{math}": r"\end{math}"}
_CLOSERS |= {rf"\begin{{{name}}}": rf"\end{{{name}}}" for name in vocabulary.DISPLAYS}
_LAYOUT = (" ", "~", *vocabulary.GAPS)
_INLINE = ("$", r"\(", r"\begin{math}")


@dataclass
class Directive:
    """A `% rpsym` comment. Inside a display, it takes effect at `line`."""

    place: Token
    line: int
    keyword: str
    tokens: list[Token]


@dataclass
class Formula:
    """Mathematics with its macros expanded. `before` is the end of the prose that leads to it."""

    opening: Token
    tokens: list[Token]
    before: str
    environments: tuple[str, ...] = ()
    directives: list[Directive] = field(default_factory=list)

    @property
    def displayed(self) -> bool:
        return self.opening.text not in _INLINE

    @property
    def follows_words(self) -> bool:
        return any(map(str.isalnum, self.before))


@dataclass
class Paper:
    """A token among the events is a fault: something that may have hidden formulas."""

    title: str
    events: list[Directive | Formula | Token]


def scan(path: Path, context: Path | None = None) -> Paper:
    return _Scanner(path, context).paper()


class _Scanner:
    def __init__(self, path: Path, context: Path | None) -> None:
        self._shared = Table()
        self._expander = Expander(self._shared.sources.tokens(path), self._shared, path)
        self._tokens = iter(self._expander)
        self._ahead: list[Token] = []
        self._context = context
        self._sections = deque(_sections(self._shared.sources.tokens(context)) if context else ())
        self._waiting: list[Token] = []
        self._directives: list[Directive] = []
        self._environments: deque[str] = deque(maxlen=_NESTED)
        self._paper = Paper(path.stem, [])

    def paper(self) -> Paper:
        prose: deque[str] = deque(maxlen=_REMEMBERED)
        events, stream = self._paper.events, self._expander.stream
        self._waiting += self._enter_context(0)
        while token := self._next():
            if self._sections and self._sections[0][0] <= stream.line:
                self._waiting += self._enter_context(stream.line)
            text = token.text
            if text in _CLOSERS:
                events.append(self._formula(token, "".join(prose)))
                _join_continuation(events)
                if isinstance(events[-1], Formula) and events[-1].displayed:
                    prose.clear()
                else:
                    prose.append("$")
            elif token.is_directive:
                self._waiting.append(token)
            elif token.fault:
                if token.fault != UNSETTLED:
                    events.append(token)
            elif text == r"\title":
                self._title()
            else:
                self._track_environment(text)
                prose.append(text if len(text) == 1 else ". " if text == r"\par" else " ")
        self._waiting += self._enter_context(10**9)
        self._release()
        self._expand_late()
        return self._paper

    def _next(self) -> Token | None:
        return self._ahead.pop() if self._ahead else next(self._tokens, None)

    def _track_environment(self, text: str) -> None:
        if text.startswith(r"\begin{"):
            self._environments.append(text[7:-1])
        elif text.startswith(r"\end{") and self._environments:
            self._environments.pop()

    def _title(self) -> None:
        stream = self._expander.stream
        stream.optional()
        tokens = stream.argument()
        stream.push(tokens)
        shown = takewhile(lambda token: token.text not in (r"\thanks", r"\footnote"), tokens)
        texts = (token.text[-1] if token.text in (r"\&", r"\%") else token.text for token in shown)
        words = "".join(text if len(text) == 1 else " " for text in texts if text not in "{}$")
        self._paper.title = " ".join(words.replace("~", " ").split()) or self._paper.title

    def _enter_context(self, line: int) -> list[Token]:
        """Take in the macros of the context up to this line of the paper, and return its comments."""
        found = []
        while self._sections and self._sections[0][0] <= line:
            start, tokens = self._sections.popleft()
            for token in Expander(tokens, self._shared, self._context):
                if token.fault.startswith("there is no"):
                    raise token.error(token.fault)
                if token.is_directive:
                    found.append(token._replace(column=-start))
        return found

    def _release(self) -> None:
        """Comments are expanded at the next formula, so one at the top of a file may use the macros below it."""
        self._paper.events += map(self._directive, self._waiting)
        self._waiting = []

    def _directive(self, token: Token) -> Directive:
        keyword, rest = [*token.text[1:].split(None, 1), "", ""][:2]
        tokens = [part for part in tokens_at(rest, token) if not part.is_directive]
        line = -token.column if token.column <= 0 else token.line
        self._directives.append(Directive(token, line, keyword, self._expanded(tokens)))
        return self._directives[-1]

    def _expanded(self, tokens: list[Token]) -> list[Token]:
        expander = Expander(tokens, self._shared)
        expander.conditionals.in_math = True
        return [token for token in expander if token.text != "$"]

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

    def _formula(self, opening: Token, before: str) -> Formula | Token:
        self._release()
        self._expander.conditionals.in_math = True
        if opening.text == "$" and self._doubled():
            opening = opening.saying("$$")
        formula = Formula(opening, [], before, tuple(self._environments))
        closed = self._collect(formula)
        nested = not closed and self._ahead and self._ahead[-1].text.startswith(r"\begin")
        if nested and opening.text in ("$$", r"\[") and not joined(formula.tokens):
            return self._wrapped(opening, before)
        self._expander.conditionals.in_math = False
        if formula.displayed:
            comments = [token for token in formula.tokens if token.is_directive]
            comments += self._enter_context(self._expander.stream.line)
            formula.directives = sorted(map(self._directive, comments), key=lambda directive: directive.line)
        formula.tokens = [token for token in formula.tokens if not token.is_directive]
        if len(formula.tokens) > MAX_FORMULA_TOKENS:
            cause = f"this formula has more than {MAX_FORMULA_TOKENS:,} tokens. Split it."
        elif not closed:
            cause = f"this formula is not closed by {_CLOSERS[opening.text]}. Close it."
        else:
            return formula
        self._paper.events += formula.directives
        return opening.failing(cause) if formula.displayed else Formula(opening, [], before)

    def _wrapped(self, outer: Token, before: str) -> Formula | Token:
        """A display environment within $$ or \\[, as web pages have it."""
        inner = self._formula(self._ahead.pop(), before)
        while (token := self._next()) and token.text == " ":
            continue
        if token and token.text != _CLOSERS[outer.text] and not (token.text == "$" and self._doubled()):
            self._ahead.append(token)
        return inner

    def _collect(self, formula: Formula) -> bool:
        """Read up to the end of the formula. One left open ends where TeX would stop, so the rest is still read."""
        closer, depth = _CLOSERS[formula.opening.text], 0
        while token := self._next():
            text = token.text
            if text == closer and (depth <= 0 or closer not in ("$", r"\)")):
                return True
            if text == "$" and closer == "$$" and depth <= 0 and self._doubled():
                return True
            if (text in _CLOSERS and text not in _INLINE) or (text == r"\par" and closer.startswith(("$", r"\)"))):
                self._ahead.append(token)
                break
            if token.is_directive and not formula.displayed:
                self._waiting.append(token)
            depth += (text == "{") - (text == "}")
            formula.tokens.append(token)
        return False


def _join_continuation(events: list[Directive | Formula | Token]) -> None:
    """A display that starts with a sign right after another, and cannot stand alone, is one more row of it."""
    displays = [event for event in events[-2:] if isinstance(event, Formula) and event.displayed]
    if len(displays) < 2:
        return
    above, below = displays
    first, *others = [token.text for token in below.tokens if token.text not in _LAYOUT] or [""]
    goes_on = first in ("+", r"\times", r"\cdot") or (first == "-" and vocabulary.RELATIONS.keys().isdisjoint(others))
    if goes_on and not below.follows_words:
        above.tokens += [below.opening.saying("\\\\"), *below.tokens]
        above.directives += below.directives
        events.pop()


def _sections(tokens: Iterator[Token]) -> list[tuple[int, list[Token]]]:
    """The parts of a context file, each with the line of the paper at which it starts."""
    sections: list[tuple[int, list[Token]]] = [(0, [])]
    for token in tokens:
        if match := _FROM_LINE.fullmatch(token.text):
            sections.append((int(match[1]), []))
        else:
            sections[-1][1].append(token)
    return sorted(sections, key=lambda section: section[0])
