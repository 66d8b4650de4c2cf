"""Two formulas, with what differs between them marked. A marked part is always a formula of its own."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from rpsym.page.content import Changed, Math, Piece
from rpsym.page.formulas import for_katex, spelled
from rpsym.paper.structure.printed import snippet
from rpsym.paper.tex import vocabulary as v
from rpsym.paper.tex.tokens import Token

Tokens = Sequence[Token]
_MOST_TOKENS = 2000


def compared(old: str, new: str) -> tuple[Math, Math]:
    before, after = (for_katex(snippet(each)) for each in (old, new))
    if len(before) + len(after) > _MOST_TOKENS:
        return Math((spelled(before),)), Math((spelled(after),))
    pairs = list(_pairs(before, after))
    return Math(tuple(filter(None, (a for a, _ in pairs)))), Math(tuple(filter(None, (b for _, b in pairs))))


def _pairs(before: Tokens, after: Tokens) -> Iterator[tuple[Piece, Piece]]:
    old, new = _atoms(before), _atoms(after)
    matcher = SequenceMatcher(None, list(map(_key, old)), list(map(_key, new)), autojunk=False)
    for tag, start, stop, other_start, other_stop in matcher.get_opcodes():
        a = [token for atom in old[start:stop] for token in atom]
        b = [token for atom in new[other_start:other_stop] for token in atom]
        if tag == "equal":
            yield spelled(a), spelled(b)
        elif stop - start == other_stop - other_start == 1 and (inner := _inner(a, b)):
            (i, j), (k, m) = inner
            yield spelled(a[:i]), spelled(b[:k])
            yield from _pairs(a[i:j], b[k:m])
            yield spelled(a[j:]), spelled(b[m:])
        else:
            yield Changed(spelled(a)) if a else "", Changed(spelled(b)) if b else ""


def _key(tokens: Tokens) -> tuple[str, ...]:
    """Neither spaces nor the size of a bracket make a difference."""
    return tuple(token.text for token in tokens if token.text not in (" ", r"\,") and token.text not in v.SIZES)


def _atoms(tokens: Tokens) -> list[Tokens]:
    """Each letter, sign or group, with its arguments and scripts."""
    found, start = [], 0
    while start < len(tokens):
        stop = _end(tokens, start)
        while stop < len(tokens) and tokens[stop].text in ("^", "_", "'", r"\limits", " "):
            stop = stop + 1 if tokens[stop].text == " " else _end(tokens, stop)
        found.append(tokens[start:stop])
        start = stop
    return found


def _texts(tokens: Tokens) -> list[str]:
    return [token.text for token in tokens]


def _end(tokens: Tokens, at: int) -> int:
    """Where the thing that starts here ends."""
    depth, wanted = 0, 1
    while at < len(tokens) and (depth > 0 or wanted > 0):
        text = tokens[at].text
        opens = text in ("{", r"\left") or text.startswith(r"\begin{")
        closes = text in ("}", r"\right") or text.startswith(r"\end{")
        is_option = text == "[" and tokens[at - 1].text == r"\sqrt" and "]" in _texts(tokens[at:])
        at = at + _texts(tokens[at:]).index("]") + 1 if is_option else at + 1
        depth += opens - closes
        if not depth and not is_option and text != " ":
            wanted += v.ARGUMENTS.get(text, text in ("^", "_", r"\not") or text in v.SIZES) - 1
    return at


def _inner(a: Tokens, b: Tokens) -> tuple[tuple[int, int], tuple[int, int]] | None:
    """If two atoms differ in only one argument of a fraction or a root, where that is in each."""
    if a[0].text != b[0].text or not (a[0].text in v.FRACTIONS or a[0].text == r"\sqrt"):
        return None
    i = k = 1
    while i < len(a) and k < len(b) and a[i].text == b[k].text == "{":
        j, m = _end(a, i), _end(b, k)
        if _key(a[i:j]) != _key(b[k:m]):
            return ((i + 1, j - 1), (k + 1, m - 1)) if _key(a[j:]) == _key(b[m:]) else None
        i, k = j, m
    return None
