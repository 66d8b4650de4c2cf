"""Letters and signs that have a usual meaning, where the paper shows that it means something else by them.

They are spelled anew throughout, before any formula is parsed, so that nothing later takes them for the usual ones.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise, takewhile

from rpsym.paper.facts.acting import Acting, acts
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.brackets import depths
from rpsym.paper.syntax.integrals import DIFFERENTIALS
from rpsym.paper.syntax.notation import ADJOINTS, is_array
from rpsym.paper.syntax.pieces import Piece, Row, inside, outside, spell, unpunctuated
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tags import with_tags

# What a sentence calls a letter, if the letter is then a name like any other. A bracket stands for its arguments.
_OWN = {
    "I": re.compile(r"^(?!.*\b(unit|indicator|matri\w+ of|dimension))"),
    "e": re.compile("error|residual|noise"),
    "E(": re.compile("error|energy|loss|cost|objective|edges"),
    r"\Gamma(": re.compile("^(?!.*gamma)"),
    "Exp": re.compile("distribution|law|map"),
}
_OPERATOR = re.compile(r"bellman|generator|resolvent|markov kernel|empirical (measure|process)")
_LAG = re.compile(r"(lag|back ?shift|differentiation|differential) operator|^the first variation$")
_SAYING = re.compile(r"(be|is|are|denotes?) ((the|an?|disjoint) .*)")
_COUNTS = ("TP", "FP", "TN", "FN")
_COUNTER = re.compile(r"[ijt]([+-]1)?|1|(\\(alpha|beta|theta|gamma))+")
_LAWS = (r"\mu", r"\nu", r"\pi", "P", "Q")
_AS_FACTOR = "{} acts on what follows it, and is no factor. Write its argument in brackets."
_ANGLES = re.compile(r"\b(angle|angled|angular) brackets?\b")
_OF_MEANS = re.compile(
    r"^(?!.*\b(not|variation|inner|time|bracket process)\b).*\b(denot|indicat|stand|represent).* (expectation|average)"
)
_TELLING = re.compile(r"convolution|positives|measures|horizon|variation\b")
_DIVERGENCE = re.compile("divergence|distance|relative entropy")
_KULLBACK = re.compile(
    r"^(?!.*\b(any|an|jensen|total|reverse|symmetri\w+|such|example|which|bregman|\w*nyi|generali\w+)\b)"
    r".*\b(kullback|kl|relative entropy)\b"
)
_REACH = 9  # words
Key = tuple[str, str]


def _key(row: Row, at: int) -> Key:
    """A letter, whether a bracket follows, and the first letter beneath it. All numbers there are alike."""
    piece = row[at]
    is_called = at + 1 < len(row) and row[at + 1].is_sign("(") and plain(piece.text) + "(" in _OWN
    below = "#" if piece.sub and piece.sub[0].kind == "number" else spell(piece.sub[:1])
    return piece.text + "(" * is_called, "i" if piece.text == "e" and below else below


def _is_beside_adjoint(a: Piece, b: Piece) -> bool:
    """As in A^H A and A A^H."""
    is_same = a.kind == b.kind == "name" and (a.text, spell(a.sub)) == (b.text, spell(b.sub)) and is_array(a)
    return is_same and {spell(a.sup), spell(b.sup)} == {"H", ""}


class Renaming:
    def __init__(self) -> None:
        self._own: set[Key] = set()
        self._operators: dict[Key, bool] = {}
        self._identities: set[Key] = set()
        self._signs: set[str] = set()
        self._acting = Acting()
        self._tags: set[str] = set()

    def hear_braces(self, notes: Sequence[Row]) -> None:
        self._tags.update(row[0].text for row in notes if row[1:] and row[1].text == ":=")

    def hear(self, parts: Sequence[str | Formula], rows: dict[int, Row]) -> None:
        """Note what one sentence says. `rows` are those of its formulas, by their places."""
        text = " ".join(part for part in parts if isinstance(part, str))
        self._signs.update(_TELLING.findall(text))
        self._signs.update(["angles"] if _ANGLES.search(text) and _OF_MEANS.search(text) else [])
        for at, row in rows.items():
            self._acting.hear(row)
            if any(map(_is_beside_adjoint, row, row[1:])):
                self._signs.add("H")
            if sum(each in spell(row) for each in _COUNTS) > 1:
                self._signs.add("positives")
            if any(plain(x.text) == "I" and spell(x.sub) == "1" for x in inside(row)):
                self._own.add(("I", "#"))
            if _DIVERGENCE.search(text) and (spell(row) == "D" or "D(" in spell(row)):
                self._signs.add("KL" if _KULLBACK.search(text) else "another divergence")
            if _is_mean_in_angles(row, text):
                self._signs.add("angles")
            after = " ".join(part if isinstance(part, str) else "#" for part in parts[at + 1 : at + _REACH])
            row, said = unpunctuated(row), _SAYING.match(after)
            if not (row and said) or any(piece.kind == "relation" for piece in row):
                continue
            if row[0].is_sign("[") and "integer part" in said[2]:
                self._signs.add("[")
            if row[0].kind != "name" or (row[1:] and not row[1].is_sign("(")):
                continue
            key = _key(row, 0)
            if plain(key[0]) == "I" and (row[1:] or "identity" in text):
                self._identities.update([] if row[1:] else [key])
            elif (called := _OWN.get(plain(key[0]))) and called.search(said[2]):
                self._own.add(key)
            elif not row[1:] and (_OPERATOR.search(said[2]) or _LAG.search(said[2])):
                self._operators[key] = bool(_LAG.search(said[2]))

    @property
    def has_adjoints(self) -> bool:
        return "H" in self._signs and "horizon" not in self._signs

    def __call__(self, row: Row) -> Row:
        if self._acting.has_lags:
            self._operators["L", ""] = True
        return self._row(_without_total_derivatives(with_tags(row, self._tags)), self._acting.letters(row))

    def _row(self, row: Row, acting: set[str]) -> Row:
        row = tuple(replace(x, parts=tuple(self._row(part, acting) for part in x.parts)) if x.parts else x for x in row)
        row = _with_floors(row) if "[" in self._signs else row
        row = _with_means(row, "variation" in self._signs) if "angles" in self._signs else row
        return tuple(self._pieces(row, acting))

    def _pieces(self, row: Row, acting: set[str]) -> Iterator[Piece]:
        places = iter(range(len(row)))
        for at in places:
            piece, following = row[at], row[at + 1] if at + 1 < len(row) else None
            if self.has_adjoints and spell(piece.sup) == "H":
                piece = replace(piece, sup=(replace(piece.sup[0], text=ADJOINTS[0]),))
            is_before_name = following is not None and following.kind == "name"
            if piece.kind == "sign" and 0 < at < len(row) - 1 and self._is_of_functions(*row[at - 1 : at + 2]):
                yield replace(piece, text=r"\circledast")
            elif piece.is_sign(r"\sum") and piece.sup:
                yield replace(piece, sup=_with_floors(piece.sup))
            elif piece.kind != "name":
                yield piece
            elif following and self._is_count(row, at):
                yield replace(row[next(places)], text=piece.text + following.text, note="")
            elif following and is_before_name and acts(piece, following, acting):
                if piece.scripted or following.sup or (len(following.note) > 1 and following.note.isalpha()):
                    yield Piece("fault", _AS_FACTOR.format(spell((piece,))), piece.token)
                else:
                    yield replace(row[next(places)], text=spell((piece, following.bare)), note="")
            elif self._is_divergence(row, at):
                yield replace(piece, sub=(Piece("name", r"\mathrm{KL}", piece.token, note="KL"),))
            elif self._is_own(row, at):
                yield replace(piece, text=rf"\mathit{{{piece.text}}}", note="")
            elif (is_lag := self._operators.get(_key(row, at))) or (
                (is_before_name and (is_lag is not None or _is_empirical(piece)))
                or (_is_empirical(piece) and following is not None and following.is_sign("-"))
            ):
                yield Piece("fault", _AS_FACTOR.format(spell((piece,))), piece.token)
            else:
                yield piece

    def _is_of_functions(self, left: Piece, sign: Piece, right: Piece) -> bool:
        """Whether the sign makes a convolution, or a product of laws."""
        if sign.text == "*":
            return "convolution" in self._signs or _are_functions(left, right)
        return sign.text == r"\times" and "measures" in self._signs and left.text in _LAWS and right.text in _LAWS

    def _is_divergence(self, row: Row, at: int) -> bool:
        """Whether it starts D(p || q), which the paper calls Kullback and Leibler's divergence and nothing else."""
        if "KL" not in self._signs or "another divergence" in self._signs or spell(row[at : at + 2]) != "D(":
            return False
        levels = depths(row)
        own = takewhile(lambda k: levels[k] > levels[at], range(at + 2, len(row)))
        return sum(row[k].is_sign(r"\|") for k in own) == 1

    def _is_own(self, row: Row, at: int) -> bool:
        piece = row[at]
        if piece.text == "I" and _COUNTER.fullmatch(spell(piece.sub)):
            return True
        is_exponential = piece.text == "e" and not piece.sub and spell(piece.sup) not in ("", "2")
        return bool(self._own) and _key(row, at) in self._own - self._identities and not is_exponential

    def _is_count(self, row: Row, at: int) -> bool:
        """Whether it starts TP or the like, with no other letter beside it."""
        beside = (*row[max(at - 1, 0) : at], *row[at + 2 : at + 3])
        is_count = "positives" in self._signs and spell(row[at : at + 2]) in _COUNTS
        return is_count and all(each.kind != "name" for each in beside)


def _is_empirical(piece: Piece) -> bool:
    return piece.text in (r"\mathbb{P}", r"\mathbb{G}") and spell(piece.sub) == "n"


def _with_floors(row: Row) -> Row:
    """With [Tr] as an integer part, if it holds only a product or a quotient and follows no name."""
    pieces = list(row)
    marks = [at for at, piece in enumerate(row) if piece.kind in ("sign", "relation") and not piece.is_sign("/")]
    for start, end in pairwise(marks):
        if row[start].is_sign("[") and row[end].is_sign("]") and not (start and row[start - 1].kind == "name"):
            pieces[start], pieces[end] = replace(row[start], text=r"\lfloor"), replace(row[end], text=r"\rfloor")
    return tuple(pieces)


def _is_mean_in_angles(row: Row, text: str) -> bool:
    return spell(row).startswith(r"\langle\cdot\rangle") and bool(_OF_MEANS.search(text))


def _with_means(row: Row, has_variations: bool) -> Row:
    """With a mean of its own for <x>. Double angle brackets, and those with a comma or a bar, stay as they are."""
    if any(a.is_sign(r"\langle") and b.is_sign(r"\langle") for a, b in pairwise(row)):
        return row
    pieces: list[Row] = [(piece,) for piece in row]
    levels, opened = depths(row), []
    for at, piece in enumerate(row):
        if piece.is_sign(r"\langle"):
            opened.append(at)
        elif piece.is_sign(r"\rangle") and opened:
            start = opened.pop()
            own = [row[k] for k in range(start + 1, at) if levels[k] <= levels[start] + 1]
            if own and not any(x.is_sign(",", ";", "|", r"\mid") for x in own) and not (piece.sub and has_variations):
                law = piece.sub or (Piece("name", r"\langle\rangle", piece.token),)
                pieces[start] = Piece("name", r"\mathbb{E}", row[start].token, sub=law), replace(row[start], text="[")
                pieces[at] = (replace(piece, text="]", sub=()),)
    return tuple(piece for each in pieces for piece in each)


def _are_functions(*pieces: Piece) -> bool:
    return all(x.text in ("f", "g", "h") for x in pieces)


def _without_total_derivatives(row: Row) -> Row:
    """With a fault for df/dt, where the partial derivative of the same f in the same t stands too."""
    found = [
        (at, x.parts[0][0].text, (spell(x.parts[0][1:] or row[at + 1 : at + 2]), spell(x.parts[1][1:])))
        for at, x in enumerate(row)
        if x.kind == "fraction" and all(x.parts) and x.parts[0][0].text == x.parts[1][0].text
    ]
    partial = {what for _, sign, what in found if sign == r"\partial" and what[0] not in ("(", "[")}
    total = {at for at, sign, what in found if sign in DIFFERENTIALS and what in partial}
    why = outside("a total derivative beside the partial one")
    return tuple(Piece("fault", why, x.token) if at in total else x for at, x in enumerate(row)) if total else row
