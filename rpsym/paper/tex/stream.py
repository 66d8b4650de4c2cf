"""TeX's input stack: tokens not yet expanded, and the ways in which a command takes its arguments from them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rpsym.paper.tex.tokens import Token, joined


@dataclass
class _Frame:
    tokens: Iterator[Token]
    path: Path | None
    pushed: list[Token] = field(default_factory=list)


class Stream:
    def __init__(self, tokens: Iterable[Token], path: Path | None = None) -> None:
        self._frames = [_Frame(iter(tokens), path)]
        # The `% rpsym` comments passed over on the way to an argument.
        self.passed: list[Token] = []
        # Tokens pushed back in all, and since a file was last read from.
        self.work = 0
        self.run = 0

    @property
    def paths(self) -> list[Path]:
        """The open files, outermost first."""
        return [frame.path for frame in self._frames if frame.path]

    def open(self, tokens: Iterator[Token], path: Path | None = None) -> None:
        self._frames.append(_Frame(tokens, path))

    def close(self) -> None:
        """Read no more of the innermost file."""
        self._frames[-1].tokens = iter(())

    def next(self) -> Token | None:
        while True:
            frame = self._frames[-1]
            if frame.pushed:
                return frame.pushed.pop()
            token = next(frame.tokens, None)
            if token is None and len(self._frames) > 1:
                self._frames.pop()
                continue
            self.run = 0
            return token

    def push(self, tokens: Sequence[Token]) -> None:
        self.work += len(tokens) + 1
        self.run += len(tokens) + 1
        self._frames[-1].pushed.extend(reversed(tokens))

    def abandon_expansion(self) -> None:
        """Drop what macros have produced, and keep one copy of what stood in the source."""
        frame = self._frames[-1]
        frame.pushed = list(dict.fromkeys(token for token in frame.pushed if not token.depth))
        self.run = 0

    def solid(self) -> Token | None:
        """The next token that is not a space."""
        while (token := self.next()) and (token.text == " " or token.is_directive):
            if token.is_directive:
                self.passed.append(token)
        return token

    def peek(self) -> str:
        token = self.solid()
        if token:
            self._frames[-1].pushed.append(token)
        return token.text if token else ""

    def ahead(self, count: int) -> str:
        """The text of the next tokens, from the first that is not a space."""
        self.peek()
        tokens = [token for _ in range(count) if (token := self.next())]
        self._frames[-1].pushed.extend(reversed(tokens))
        return "".join(token.text for token in tokens)

    def take(self, text: str) -> bool:
        return self.peek() == text and self.next() is not None

    def argument(self) -> list[Token]:
        """One token, or the inside of one group."""
        if self.peek() in ("}", ""):
            return []
        token = self.next()
        assert token
        return self.until(["}"]) if token.text == "{" else [token]

    def optional(self, opening: str = "[", closing: str = "]") -> list[Token] | None:
        return self.until([closing]) if self.take(opening) else None

    def word(self) -> str:
        return joined(self.argument())

    def until(self, ending: Sequence[str]) -> list[Token]:
        """The tokens before `ending`, which is consumed. If it never comes, there are none and nothing is consumed."""
        found: list[Token] = []
        depth, last = 0, ending[-1]
        for token in iter(self.next, None):
            found.append(token)
            if (text := token.text) == last and not depth and [t.text for t in found[-len(ending) :]] == list(ending):
                return found[: -len(ending)]
            if text == "{":
                depth += 1
            elif text == "}":
                depth -= 1
            if depth < 0 or (text == r"\par" and not depth and last != "}"):
                break
        self.push(found)
        return []


def braced(tokens: Sequence[Token], place: Token) -> list[Token]:
    return [place.saying("{"), *tokens, place.saying("}")]
