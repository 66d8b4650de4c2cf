"""What a page may say of the author's files: no folder of their machine, no comment, nothing that TeX skips."""

import os
import re
import textwrap
import tokenize as python
import unicodedata
from collections.abc import Set
from contextlib import suppress
from functools import cache
from pathlib import Path

from rpsym.paper.tex.tokens import Token, tokenize

# The folders of a path that starts outside the paper. In a formula, a slash follows something that it divides.
_FOLDERS = (
    r"""(?<![^\s{("'`=])(?:(?:\.\./)+|~/|/(?=\w\w)|[A-Za-z]:/)(?:[\w.@+-]+/)+|\b[A-Z]:\\+Users\\+(?:[\w .-]+\\+)+"""
)
_LONGEST_STATEMENT = 10  # lines
_BRACKETS = frozenset("{}[]* ")


class Sources:
    """The files of one paper or script. For a paper, `places` are those of the tokens that TeX takes."""

    def __init__(self, main: str, places: Set[tuple[str, int, int]] = frozenset()) -> None:
        self._folder = Path(os.path.realpath(Path(main).parent))
        self._places = places
        # A folder whose name has spaces or other signs is known only by that name.
        known = sorted({str(self._folder), os.getcwd(), os.path.expanduser("~")}, key=len, reverse=True)
        named = [rf"{re.escape(each + os.sep)}(?:[\w.@+-]+/)*" for each in known if len(Path(each).parts) > 2]
        self._folders = re.compile("|".join((*named, _FOLDERS)))
        self.text = cache(self._text)
        self.name = cache(self._name)
        self._lines = cache(lambda file: self.text(file).split("\n"))
        self._tokens = cache(self._tokens_by_line)
        self._comments = cache(self._python_comments)

    def _name(self, file: str) -> str:
        """From the folder of the main file. A file that is outside it goes by its bare name."""
        real = Path(os.path.realpath(file))
        return real.relative_to(self._folder).as_posix() if real.is_relative_to(self._folder) else Path(file).name

    def words(self, message: str) -> str:
        """A message, without the folders of any absolute path in it."""
        return self._folders.sub("…/", message)

    def line(self, file: str, number: int) -> list[str]:
        """What stands for each character of a line: itself, or nothing, or the dots that start an omission."""
        lines = self._lines(file)
        typed = lines[number - 1] if 0 < number <= len(lines) else ""
        cells = (self._of_script if file.lower().endswith(".py") else self._of_paper)(file, number, typed)
        for path in self._folders.finditer(typed):
            if any(cell not in ("", " ", "…") for cell in cells[path.start() : path.end()]):
                _omit(cells, path.start(), min(path.end() - 1, len(cells)))
        last = max((at for at, cell in enumerate(cells) if cell.strip()), default=-1)
        return cells[: last + 1]

    def statement(self, file: str, number: int) -> str:
        """A line of a script, and the lines after it while its brackets are open."""
        text = ""
        for line in range(number, number + _LONGEST_STATEMENT):
            text += "".join(self.line(file, line)) + "\n"
            if sum(map(text.count, "([")) <= sum(map(text.count, ")]")):
                break
        return textwrap.dedent(text).strip()

    def _of_script(self, file: str, number: int, typed: str) -> list[str]:
        comments = self._comments(file)
        return [] if comments is None else list(typed[: comments.get(number)])

    def _of_paper(self, file: str, number: int, typed: str) -> list[str]:
        cells = [" " if character.isspace() else "" for character in typed]
        skipped: list[Token] = []
        for token in (*self._tokens(file).get(number, ()), None):
            if token is not None and token[1:4] not in self._places:
                skipped.append(token)
                continue
            # A macro that only passes its argument on leaves nothing of its name or its brackets.
            said = [each for each in skipped if each.text not in _BRACKETS]
            is_call = not said or (len(said) == 1 and said[0].text[1:].isalpha())
            for each in filter(None, (*(skipped if is_call else ()), token)):
                start = each.column - 1
                length = len(each.text) if typed.startswith(each.text, start) else 1
                cells[start : start + length] = typed[start : start + length]
            if not is_call:
                _omit(cells, said[0].column - 1, said[-1].column)
            skipped = []
        return cells

    def _text(self, file: str) -> str:
        try:
            return unicodedata.normalize("NFC", Path(file).read_text(encoding="utf-8-sig", errors="replace"))
        except OSError:
            return ""

    def _tokens_by_line(self, file: str) -> dict[int, list[Token]]:
        """The name of an environment is one with its \\begin or \\end."""
        found: dict[int, list[Token]] = {}
        lines, taken = self._lines(file), (0, 0)
        for token in tokenize(self.text(file), file):
            if token.is_directive or token.fault or token.text == r"\par" or (token.line, token.column) < taken:
                continue
            if token.text in (r"\begin", r"\end"):
                bound = re.match(r"\\\w+ *(\{[\w*]+\})?", lines[token.line - 1][token.column - 1 :][:80])
                token = token.saying(bound[0]) if bound else token
                taken = token.line, token.column + len(token.text)
            found.setdefault(token.line, []).append(token)
        return found

    def _python_comments(self, file: str) -> dict[int, int] | None:
        """The column at which each line's comment starts, or None if the file is no longer Python."""
        with suppress(SyntaxError, python.TokenError):
            tokens = python.generate_tokens((line + "\n" for line in self._lines(file)).__next__)
            return dict(token.start for token in tokens if token.type == python.COMMENT)
        return None


def _omit(cells: list[str], start: int, stop: int) -> None:
    cells[start:stop] = ["…", *[""] * (stop - start - 1)]
