r"""From the tokens of a formula to LaTeX that KaTeX sets alike. Each token that is kept keeps its place.

The commands of packages become their nearest in KaTeX. Colours go, since they would be taken for verdicts. A command
that could define, link or load anything is printed as its name, as KaTeX prints any other that it does not know.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import pairwise

from rpsym.page.content import Math
from rpsym.paper.structure.printed import snippet
from rpsym.paper.syntax import spacing
from rpsym.paper.tex import vocabulary as v
from rpsym.paper.tex.characters import in_latex
from rpsym.paper.tex.stream import Stream, braced
from rpsym.paper.tex.tokens import Token, joined, tokens_at

_DEEPEST = 60
_ORDINARY = re.compile(r"(?s)[^\\]|\\[^a-zA-Z]|\\[a-zA-Z]+|\\(begin|end)\{[a-zA-Z]+\*?\}")
_ACTIVE = re.compile(
    r"\\(html\w+|href|url|includegraphics|[gex]?def|(future)?let|\w+command|verb|(err)?message|show|char|begin|end)"
)


def _commands(names: str) -> frozenset[str]:
    return frozenset("\\" + name for name in names.split())


# What the reader passes over, but a person should see.
_KEPT = {"~", " "} | _commands(
    """, ; : ! > thinspace medspace thickspace negthinspace enspace displaystyle textstyle scriptstyle
    scriptscriptstyle limits nolimits hline blacksquare square Box checkmark boxed mathop mathrel mathbin mathord
    mathinner mathpunct mathopen mathclose mathclap mathllap mathrlap cancel bcancel xcancel substack operatorname"""
)
_INSTEAD = {
    **{name: font for name, font in v.FONTS.items() if name not in _KEPT},
    **{name: accent for name, accent in v.ACCENTS.items() if name[1].isupper()},
    **dict.fromkeys(_commands("mbox hbox textsc"), r"\text"),
    r"\operatornamewithlimits": r"\operatorname*",
    r"\mathnormal": r"\mathnormal",
    r"\widebar": r"\overline",
    r"\mleft": r"\left",
    r"\mright": r"\right",
    r"\hdots": r"\dots",
    r"\hfill": r"\quad",
    r"\eqno": r"\qquad",
    r"\leqno": r"\qquad",
    r"\slash": "/",
    r"\defeq": r"\coloneqq",
    r"\eqdef": r"\triangleq",
    r"\coloneq": r"\coloneqq",
    r"\centernot": r"\not",
    r"\Aboxed": "",
    r"\num": "",
    r"\boldmath": "",
    r"\cr": "\\\\",
    r"\newline": "\\\\",
}
_ENVIRONMENTS = {
    **dict.fromkeys(("split", "alignedat", "IEEEeqnarraybox"), "aligned"),
    **{f"{bracket}smallmatrix": f"{bracket}matrix" for bracket in "pbBvV"},
    "multlined": "gathered",
    "cases*": "cases",
    "dcases*": "dcases",
}
_ESCAPED = {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}


def math(latex: str, displayed: bool = False) -> Math:
    """A formula that has no macros."""
    return Math((plain(latex),), displayed)


@lru_cache(maxsize=10_000)  # Symbols and premises come up again and again.
def plain(latex: str) -> str:
    return spelled(for_katex(snippet(latex)))


def for_katex(tokens: Sequence[Token], opening: Token | None = None) -> list[Token]:
    """With `opening`, the tokens are all of the formula that it opens, which may have rows and columns."""
    stream = Stream(in_latex([token for token in tokens if not token.is_directive]))
    if opening is None:
        return _Row(stream, 0).tokens()
    spacing.skip_columns(opening.text, stream)
    if "numcases" in opening.text:
        before, rows = _Row(Stream(stream.argument()), 1).tokens(), _Row(stream, 0).tokens()
        return [*before, opening.saying(r"\begin{cases}"), *rows, opening.saying(r"\end{cases}")]
    row = _Row(stream, 0)
    found = row.tokens()
    if not row.gaps:
        return found
    name = "gathered" if "&" not in row.gaps else "darray" if "eqnarray" in opening.text else "aligned"
    columns = tokens_at("{rcl}", opening) if name == "darray" else []
    return [opening.saying(rf"\begin{{{name}}}"), *columns, *found, opening.saying(rf"\end{{{name}}}")]


def spelled(tokens: Iterable[Token]) -> str:
    """A command ends in a space where a letter could lengthen it, which includes the end of the text."""
    texts = [token.text for token in tokens]
    return "".join(
        text + " " * (text[0] == "\\" and (text[-1].isalpha() or text == "\\\\") and after[:1] not in tuple(" {}_^\\"))
        for text, after in pairwise([*texts, ""])
    )


class _Row:
    def __init__(self, stream: Stream, depth: int) -> None:
        self._stream = stream
        self._depth = depth
        self._out: list[Token] = []
        self._tags: list[Token] = []
        # For each open group or environment, whether the text around it is words. Then the same for the present text.
        self._outer: list[bool] = []
        self._in_words = False
        # The & and \\ that stand outside all groups.
        self.gaps: set[str] = set()

    def tokens(self) -> list[Token]:
        while token := self._stream.next():
            if token.text[0] in "\\?" or len(token.text) > 1:
                self._take(token)
            elif token.text in "{}$&":
                self._other(token)
            else:
                self._out.append(token)
        while self._out and self._out[-1].text in (" ", "\\\\"):
            self._out.pop()
        return [*self._out, *self._tags]

    def _take(self, token: Token) -> None:
        text, stream = token.text, self._stream
        if token.fault or not _ORDINARY.fullmatch(text) or _ACTIVE.fullmatch(text):
            self._out += _as_words("[?]" if token.fault else text, token)
        elif text in _INSTEAD and text not in v.FONTS and text not in v.TEXTS:
            stream.push(tokens_at(_INSTEAD[text], token))
        elif text in v.TEXTS or text in v.FONTS:
            self._font(token)
        elif text in v.REFERENCES:
            stream.optional()
            self._out += _as_words(f"({stream.word()})" if text == r"\eqref" else stream.word(), token)
        elif text in v.KERNS:
            spacing.skip_kern(stream)
        elif text in v.SILENT and text not in _KEPT:
            self._silent(token)
        elif (text in v.WRAPPERS and text not in _KEPT) or text == r"\mathchoice":
            self._unwrap(token)
        elif text in (r"\nicefrac", r"\sfrac"):
            above, below = braced(stream.argument(), token), braced(stream.argument(), token)
            stream.push(braced([*tokens_at("{}^", token), *above, *tokens_at(r"\!/\!_", token), *below], token))
        elif text.startswith((r"\begin{", r"\end{")):
            self._environment(token)
        elif text.startswith(r"\up") and f"\\{text[3:]}" in v.LETTERS:
            self._out.append(token.saying(f"\\{text[3:]}"))
        elif (font := f"\\{text[text.rfind('math') :]}") in v.FONTS:  # That of a package, such as \vvmathbb.
            self._font(token.saying(font))
        else:
            self._other(token)

    def _other(self, token: Token) -> None:
        text = token.text
        if text == "{":
            self._outer.append(self._in_words)
        elif text == "}" and self._outer:
            self._in_words = self._outer.pop()
        elif text in ("$", r"\(", r"\)"):
            self._in_words = not self._in_words
        elif text == "\\\\":
            spacing.skip_length(self._stream)
            self._out += self._tags
            self._tags = []
        if text in ("&", "\\\\") and not self._outer:
            self.gaps.add(text)
        self._out.append(token)

    def _font(self, token: Token) -> None:
        stream, command = self._stream, _INSTEAD.get(token.text, token.text)
        command += "*" * (command == r"\operatorname" and stream.take("*"))
        # KaTeX has no blackboard digits, and would print an indicator as the number 1.
        if command == r"\mathbb" and re.match(r"\{? ?\d", stream.ahead(3)):
            command = r"\mathbf"
        self._out += tokens_at(command, token)
        if token.text in v.TEXTS and stream.peek() == "{" and (brace := stream.next()):
            self._other(brace)
            self._in_words = True

    def _silent(self, token: Token) -> None:
        stream = self._stream
        if token.text in v.WITH_OPTIONS:
            stream.take("*")
            stream.optional()
        arguments = [stream.argument() for _ in range(v.SILENT[token.text])]
        if token.text == r"\tag" and self._depth < _DEEPEST:
            words = [token.saying(r"\text"), *braced([token.saying("("), *arguments[0], token.saying(")")], token)]
            self._tags += [token.saying(r"\qquad"), *_Row(Stream(words), self._depth + 1).tokens()]
        elif token.text in (r"\phantom", r"\hphantom", r"\hspace") and not joined(arguments[0]).startswith("-"):
            self._out += braced([token.saying(r"\quad")], token)
        elif token.text in (r"\displaybreak", r"\MoveEqLeft", r"\allowdisplaybreaks"):
            spacing.skip_length(stream)

    def _unwrap(self, token: Token) -> None:
        stream = self._stream
        while token.text in v.WITH_OPTIONS and stream.optional() is not None:
            continue
        arguments = [stream.argument() for _ in range(v.WRAPPERS.get(token.text, 4))]
        inside = arguments[0 if token.text == r"\mathchoice" else -1]
        if not self._in_words:
            inside = [each for each in inside if each.text != "$"] if joined(inside[:2])[:1] == "$" else inside
        elif token.text == r"\ensuremath":
            inside = [token.saying("$"), *inside, token.saying("$")]
        is_bound = joined(self._out[-2:]).endswith(("^", "_"))
        stream.push(braced(inside, token) if is_bound or (not inside and not self._in_words) else inside)

    def _environment(self, token: Token) -> None:
        stream = self._stream
        bound, _, name = token.text[:-1].partition("{")
        self._out.append(token.saying(f"{bound}{{{_ENVIRONMENTS.get(name, name)}}}"))
        if bound == r"\end":
            self._outer[-1:] = []
            return
        self._outer.append(self._in_words)
        if stream.ahead(3) in ("[t]", "[b]", "[c]"):
            stream.optional()
        if name in ("array", "subarray"):
            columns = re.sub(r"[@<>!]?\{[^{}]*\}|[^lcrp|]", "", stream.word()).replace("p", "l")
            self._out += tokens_at(f"{{{columns or 'c'}}}", token)
        else:
            spacing.skip_columns(token.text, stream)


def _as_words(text: str, place: Token) -> list[Token]:
    """The tokens have no place in the source, so none is taken for a relation sign."""
    escaped = "".join(_ESCAPED.get(each, "\\" * (each in "{}$&#%_") + each) for each in text)
    return tokens_at(rf"\text{{{escaped}}}", place._replace(line=0))
