"""A piece of LaTeX with what its neighbours need to know of it: how tightly it binds, and how tall it is."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from rpsym.terms import nodes as n

ENTER, LEAVE, BEFORE_SIGN, BEFORE_FACTOR, BEFORE_CLAUSE, BEFORE_WORDS = MARKS = "\x01\x02\x03\x04\x05\x06"

# SLASH is also how tightly a Kronecker or a Hadamard product binds.
SUM, SIGNED, SLASH, PRODUCT, POWER, ATOM = range(6)
DISPLAY, INLINE, SCRIPT = range(3)
_SIZES = ("", r"\big", r"\Big", r"\bigg", r"\Bigg")
_CLOSING = {"(": ")", "[": "]", r"\{": r"\}", r"\langle": r"\rangle"}
_TALL = re.compile(r"\\(d?frac|binom|sum|prod|int|bigcup|bigcap)")


def unmarked(text: str) -> str:
    return re.sub(f"[{MARKS}]", "", text)


def around_words(text: str) -> list[str]:
    """The mathematics of a condition, with its words in the odd places."""
    return re.split(rf" {BEFORE_WORDS}\\text\{{([^{{}}]*)\}}", text)


@dataclass(frozen=True)
class Box:
    text: str
    binds: int = ATOM
    height: int = 0  # which of _SIZES encloses it
    lowered: bool = False  # it ends in a subscript
    reaching: tuple[n.Term, ...] = ()  # the operators, such as sums, that would take in a further factor
    word: bool = False  # it ends in a name of several letters or a function's argument, so a factor keeps its distance


def enclosed(box: Box, style: int, left: str = "(", right: str = ")") -> Box:
    size = "" if style == SCRIPT else _SIZES[box.height]
    if size:
        left, right = f"{size}l{left}", f"{size}r{right}"
    return Box(f"{left}{ENTER}{box.text}{LEAVE}{right}", ATOM, max(box.height, 1))


def laid_out(formula: str) -> str:
    """LaTeX that no term gave, with brackets of the size of what they hold, and marks where it may break."""
    rows, openings, last = [Box("")], list[str](), ""
    for token in _outer_tokens(formula):
        if token in _CLOSING:
            rows.append(Box(""))
            openings.append(token)
        else:
            box = Box(token, height=2 if _TALL.fullmatch(token) else 0)
            if openings and token == _CLOSING[openings[-1]]:
                inside, opening = rows.pop(), openings.pop()
                box = replace(enclosed(inside, DISPLAY, opening, token), height=inside.height)
            elif token in ("+", "-") and last not in ("", ",", *_CLOSING):
                box = Box(BEFORE_SIGN + token)
            rows[-1] = listed([rows[-1], box], "")
        last = token
    return "".join(opening + row.text for opening, row in zip(("", *openings), rows, strict=True))


def _outer_tokens(formula: str) -> Iterator[str]:
    """A group in braces is one token."""
    group, depth = "", 0
    for token in re.findall(r"\\[a-zA-Z]+|\\.|.", formula):
        group, depth = group + token, depth + (token == "{") - (token == "}")
        if not depth:
            yield group
            group = ""


def within(box: Box, binds: int, style: int) -> Box:
    return box if box.binds >= binds else enclosed(box, style)


def listed(boxes: list[Box], joint: str = ", ") -> Box:
    return Box(joint.join(box.text for box in boxes), SUM, max((box.height for box in boxes), default=0))


def is_loose(box: Box) -> bool:
    """Whether a signed term such as -a/b has a slash, or a product that binds as loosely, outside all its brackets."""
    depth = 0
    for token in re.findall(r"\\otimes|\\odot|.", box.text) if box.binds == SIGNED else ():
        depth += (token in (ENTER, "{")) - (token in (LEAVE, "}"))
        if token in ("/", r"\otimes", r"\odot") and not depth:
            return True
    return False
