"""TeX's conditionals. One that the source settles is followed; of any other, both branches are read."""

import operator
import re
from collections.abc import Callable, Mapping

from rpsym.paper.tex import comparisons
from rpsym.paper.tex.macros import NO_VALUE, TRUE, Macro, texts
from rpsym.paper.tex.stream import Stream
from rpsym.paper.tex.tokens import Token, joined

UNSETTLED = "this formula depends on a TeX conditional that rpsym cannot settle. Write it without one."
_UNKNOWN = r"\if@unknown"
_JOINTS = (r"\else", r"\or", r"\fi")
_PRIMITIVE = (r"\iftrue", r"\iffalse", r"\ifmmode", r"\if", r"\ifx", r"\ifcat", _UNKNOWN)
_ORDER = {"<": operator.lt, "=": operator.eq, ">": operator.gt}
# Tests that take their two branches as arguments, and how many arguments come first.
_BRANCHING = {
    **dict.fromkeys((r"\ifthenelse", r"\iftoggle", r"\ifbool", r"\ifdef", r"\ifundef", r"\@ifundefined"), 1),
    **dict.fromkeys((r"\IfFileExists", r"\@ifpackageloaded", r"\@ifclassloaded", r"\ifstrempty", r"\ifblank"), 1),
    r"\ifstrequal": 2,
    r"\ifcsdef": 1,
}
_VERBATIM = "what \\detokenize prints is not read. Write the formula without it."
_MAX_TESTS = 20
_XPARSE = re.compile(r"\\If(NoValue|Value|Boolean)(TF|T|F)")


class Conditionals:
    def __init__(
        self,
        stream: Stream,
        macros: Mapping[str, Macro],
        expand: Callable[[Token], bool],
        expanded: Callable[[list[Token]], list[Token]],
    ) -> None:
        """`expand` expands one token in the stream, if it expands. `expanded` is all that some tokens come to."""
        self._stream = stream
        self._macros = macros
        self._expand = expand
        self._expanded = expanded
        self._testing = 0
        self._settled: list[bool] = []
        self.unsettled = 0
        self.in_math = False

    def handle(self, token: Token) -> bool:
        """Act on the token if it belongs to a conditional. An unsettled one leaves a fault at each of its joints."""
        text, stream = token.text, self._stream
        if text in _JOINTS:
            self._joint(token)
        elif text in _BRANCHING:
            self._branch(token, self._test(text, [stream.argument() for _ in range(_BRANCHING[text])]))
        elif match := _XPARSE.fullmatch(text):
            given = stream.word()
            holds = given == TRUE if match[1] == "Boolean" else (given == NO_VALUE) == (match[1] == "NoValue")
            branches = {letter: stream.argument() for letter in match[2]}
            stream.push(branches.get("T" if holds else "F", []))
        elif text in (r"\@ifstar", r"\@ifnextchar"):
            wanted = "*" if text == r"\@ifstar" else stream.word()
            yes, no = stream.argument(), stream.argument()
            stream.push(yes if (stream.take("*") if text == r"\@ifstar" else stream.peek() == wanted) else no)
        elif self._opens(text):
            self._open(token, self._truth(text))
        else:
            return False
        return True

    def expand(self, token: Token) -> bool:
        """Expand a token for a test to look at. Of what \\detokenize gives, only the first character is kept."""
        if self._testing >= _MAX_TESTS:
            return False
        self._testing += 1
        if done := token.text == r"\detokenize":
            while self._stream.peek() not in ("{", "") and (before := self._stream.next()):
                if not self.expand(before):
                    self._stream.push([before])
                    break
            typed = "".join(texts(self._stream.argument()))
            self._stream.push([token.saying(typed[0]), token.failing(_VERBATIM)] if typed else [])
        done = done or self._expand(token)
        self._testing -= 1
        return done

    def _opens(self, text: str) -> bool:
        if not text.startswith(r"\if") or text == r"\iff" or text in _BRANCHING:
            return False
        if text in self._macros:
            return self._macros[text].body[:1] in ((r"\iftrue",), (r"\iffalse",), (r"\iftrue ",), (r"\iffalse ",))
        return text in _PRIMITIVE or self._stream.peek() != "{"

    def _open(self, token: Token, truth: bool | None) -> None:
        if truth is None:
            self._settled.append(False)
            self.unsettled += 1
            self._stream.push([token.failing(UNSETTLED)])
        elif truth or self._skip(token, (r"\else", r"\fi")) == r"\else":
            self._settled.append(True)

    def _joint(self, token: Token) -> None:
        if not self._settled:
            return
        if self._settled[-1]:
            self._settled.pop()
            if token.text != r"\fi":
                self._skip(token, (r"\fi",))
            return
        if token.text == r"\fi":
            self._settled.pop()
            self.unsettled -= 1
        self._stream.push([token.failing(UNSETTLED)])

    def _skip(self, start: Token, stops: tuple[str, ...]) -> str:
        depth = 0
        while token := self._stream.next():
            if not depth and token.text in stops:
                return token.text
            depth += self._opens(token.text) - (token.text == r"\fi")
        self._stream.push([start.failing("this conditional has no \\fi, so nothing after it is read. Close it.")])
        return ""

    def _truth(self, text: str) -> bool | None:
        stream = self._stream
        if text in (r"\iftrue", r"\iffalse", r"\ifmmode"):
            return self.in_math if text == r"\ifmmode" else text == r"\iftrue"
        if text == r"\ifdefined":
            return stream.word() in self._macros or None
        if text == r"\ifx":
            first, second = stream.next(), stream.next()
            return comparisons.same(first.text, second.text, self._macros, self.in_math) if first and second else None
        if text in (r"\if", r"\ifcat"):
            found = self._operands()
            compare = comparisons.same_character if text == r"\if" else comparisons.same_category
            truth = compare(found[0].text, found[1].text) if found[1:] else None
            stream.push(found if truth is None else [])
            return truth
        if text == r"\ifnum":
            left = self._number()
            order = _ORDER.get(stream.peek())
            if left is not None and order and stream.next() and (right := self._number()) is not None:
                return bool(order(left, right))
        return None

    def _operands(self) -> list[Token]:
        """The next two tokens that do not expand, if they come before the conditional's branches end."""
        found: list[Token] = []
        depth = len(self._settled)
        while len(found) < 2 and (token := self._stream.next()):
            if token.text in _JOINTS and len(self._settled) <= depth:
                self._stream.push([token])
                break
            if not self.expand(token):
                found.append(token)
        if len(self._settled) > depth:
            # An inner conditional is still open, so the two would end in the wrong order.
            self._stream.push(found)
            return []
        return found

    def _number(self) -> int | None:
        sign = -1 if self._stream.take("-") else 1
        if self._stream.peek() in self._macros:
            digits = "".join(self._macros[self._stream.word()].body)
        else:
            digits = ""
            while self._stream.peek().isdecimal() and len(digits) < 10:
                digits += self._stream.word()
        return sign * int(digits) if digits.isdecimal() and len(digits) < 10 else None

    def _test(self, text: str, arguments: list[list[Token]]) -> bool | None:
        if text == r"\ifblank":
            return not joined(arguments[0])
        if text == r"\ifstrempty":
            return not texts(arguments[0])
        if text == r"\ifstrequal":
            return texts(arguments[0]) == texts(arguments[1])
        return self._holds(Stream(arguments[0])) if text == r"\ifthenelse" else None

    def _holds(self, test: Stream) -> bool | None:
        """A test of the ifthen package."""
        negated = False
        while test.take(r"\not") or test.take(r"\NOT"):
            negated = not negated
        kind, first, second = test.word(), test.argument(), test.argument()
        if kind not in (r"\equal", r"\isempty") or test.peek() or (kind == r"\isempty" and second):
            return None
        if kind == r"\isempty":
            return negated == bool(joined(first))
        # Outside a formula a macro may hold an option, which a style sets in ways that are not followed.
        if not self.in_math and any(token.text in self._macros for token in (*first, *second)):
            return None
        truth = comparisons.same_text(texts(self._expanded(first)), texts(self._expanded(second)))
        return None if truth is None else truth != negated

    def _branch(self, token: Token, truth: bool | None) -> None:
        yes, no = self._stream.argument(), self._stream.argument()
        both = [token.saying(_UNKNOWN), *yes, token.saying(r"\else"), *no, token.saying(r"\fi")]
        self._stream.push(both if truth is None else yes if truth else no)
