"""The parts of a context file, and the places in the paper at which they take effect.

A part starts at `% rpsym from line N`, `from line N of FILE` or `from label NAME`. A label may stand at the end of its
display, and a file has several names, so both are looked up in a first reading of the paper.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from rpsym.paper.tex.expand import MAX_OPEN_FILES
from rpsym.paper.tex.table import Inclusion
from rpsym.paper.tex.tokens import Token

_FROM = re.compile(r"%from\s+(?:line\s+(\d{1,9})(?:\s+of\s+([^%\s][^%]*))?|label\s+([^%\s][^%]*))\s*(%.*)?")
_FORMS = "Write `% rpsym from line 12`, `% rpsym from line 12 of proofs.tex` or `% rpsym from label eq:main`."

# The token that opens a display, an environment, an item or a section, and its count, as a macro may repeat it.
Opening = tuple[Token, int]


@dataclass(eq=False)
class Part:
    """`place` is its `from` comment, and `name` is the file that this names. `look_up` finds `file` and `opening`."""

    place: Token
    line: int = 0
    name: str = ""
    label: str = ""
    file: str = ""
    opening: Opening | None = None
    tokens: list[Token] = field(default_factory=list)


def parts_of(tokens: Iterable[Token], main: Path) -> list[Part]:
    parts = [Part(Token(""), file=str(main))]
    for token in tokens:
        if match := _FROM.fullmatch(token.text):
            name, label = (match[2] or "").strip(), (match[3] or "").strip()
            parts.append(Part(token, int(match[1] or 0), name, label, "" if name or label else str(main)))
        elif re.match(r"%from\b", token.text):
            raise token.error(f"`{token.text[1:]}` names no place in the paper. {_FORMS}")
        else:
            parts[-1].tokens.append(token)
    return sorted(parts, key=lambda part: part.line)


class Anchors:
    """Follows a reading of the paper, and hands out each part of the context when its place is reached."""

    def __init__(self, parts: Sequence[Part], main: Path, included: Mapping[str, Inclusion]) -> None:
        self.pending = list(parts)
        self._main = main
        self._included = included
        self._at = "", 0
        self._met = {str(main)}
        self._counts = Counter[Token]()
        # For each open environment, its name and what a label in it would stand for.
        self._holders: list[tuple[str, Opening | None]] = [("", None)]
        self._labels: dict[str, set[Opening | None]] = defaultdict(set)

    def at_start(self) -> list[Part]:
        return self._hand_out([part for part in self.pending if part.file == str(self._main) and not part.line])

    def at_end(self) -> list[Part]:
        for part in self.pending:
            if part.file not in self._met:
                raise part.place.error(f"the paper has no text at `{part.place.text[6:]}`. Name another line.")
        return self._hand_out(self.pending)

    def reach(self, token: Token) -> list[Part]:
        """The parts whose line is at or before the token, or is in a file that has ended."""
        if not self.pending or self._at == (token.file, token.line):
            return []
        self._at = token.file, token.line
        lines = {token.file: token.line}
        while token.file in self._included and len(lines) <= MAX_OPEN_FILES:
            token = self._included[token.file].place
            if token.file in lines:
                break
            lines[token.file] = token.line
        self._met.update(lines)
        due = [part for part in self.pending if part.file in self._met and part.line <= lines.get(part.file, part.line)]
        return self._hand_out(due)

    def enter(self, token: Token, name: str = "") -> list[Part]:
        """The parts tied to what the token opens. What has no `name` lasts until the next, as an item does."""
        self._counts[token] += 1
        opening = token, self._counts[token]
        self._holders.append((name or self._holders.pop()[0], opening))
        return self._hand_out([part for part in self.pending if part.opening == opening])

    def leave(self, name: str) -> None:
        while any(each == name for each, _ in self._holders[1:]) and self._holders.pop()[0] != name:
            continue

    def label(self, name: str) -> None:
        self._labels[name.strip()].add(self._holders[-1][1])

    def look_up(self, part: Part) -> None:
        """After a whole reading, find the label or the file that a part names."""
        if part.name:
            part.file = self._file(part)
        elif part.label:
            openings = self._labels[part.label]
            if len(openings) != 1:
                fault = "more than one" if openings else "no"
                raise part.place.error(
                    f"the paper has {fault} \\label{{{part.label}}}. Check the name, or use `from line N of FILE`."
                )
            (part.opening,) = openings
            part.file = "" if part.opening else str(self._main)

    def _file(self, part: Part) -> str:
        names = part.name, part.name + ".tex"
        files = {str(self._main): "", **{file: each.typed for file, each in self._included.items()}}
        for found in (
            *(
                [file for file in files if any(_is_same(file, folder / name) for name in names)]
                for folder in (self._main.parent, Path())
            ),
            [file for file, typed in files.items() if typed in names or typed + ".tex" in names],
            [file for file in files if Path(file).name in names],
        ):
            if found[1:]:
                raise part.place.error(f"{part.name} may be {found[0]} or {found[1]}. Write one of these.")
            if found and part.line > (last := len(Path(found[0]).read_bytes().splitlines())) + 1:
                raise part.place.error(f"{part.name} ends at line {last}. Name one of its lines.")
            if found:
                return found[0]
        raise part.place.error(f"the paper inputs no file named {part.name}. Name it as its \\input does.")

    def _hand_out(self, parts: list[Part]) -> list[Part]:
        self.pending = [part for part in self.pending if part not in parts]
        return parts


def _is_same(file: str, path: Path) -> bool:
    return os.path.realpath(file) == os.path.realpath(path)
