"""Lines: in colour on a terminal, and plain in a pipe."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from rich.console import Console
from rich.text import Text

# Control characters, and those that break a line or reverse its direction, could forge a verdict on the screen.
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Styled(NamedTuple):
    text: str
    style: str


Line = list[str | Styled]


def harmless(text: str) -> str:
    return _CONTROL.sub(lambda found: " " if found[0] in "\n\t" else ascii(found[0])[1:-1], text)


def plain(lines: Iterable[Line]) -> str:
    return "\n".join(as_text(line).plain for line in lines)


def show(lines: Iterable[Line], *, stderr: bool = False) -> None:
    if texts := list(map(as_text, lines)):
        console = Console(stderr=stderr, soft_wrap=True)
        with console.capture() as captured:
            console.print(Text("\n").join(texts))
        print(captured.get(), end="", file=console.file, flush=True)


def as_text(line: Line) -> Text:
    parts = (Styled(part, "") if isinstance(part, str) else part for part in line)
    return Text.assemble(*((harmless(part.text), part.style) for part in parts))
