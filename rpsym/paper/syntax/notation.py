"""The habits of a paper that the parser has to know: which letters are functions, indices, or bases of powers.

`a(b + c)` and `f(x + y)` are typed alike. They are told apart by how the letter is used in the formulas nearby.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from rpsym.cache.questions import Watched
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.pieces import Piece, Row, inside, spell
from rpsym.paper.syntax.standard import bare_letter, plain
from rpsym.paper.tex.vocabulary import BRACKETS, EXPECTATIONS, OPERATORS, VARIANCES
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import SLOT

_STYLED_T = (rf"\math{font}{{T}}" for font in ("rm", "sf", "bf", "tt", "cal"))
TRANSPOSES = (r"\top", "T", *_STYLED_T, r"\mathrm{t}", r"\mathsf{t}", r"\prime")
ADJOINTS = (r"\mathsf{H}", r"\mathrm{H}")
_SIGN_OPERATORS = {r"\sum": "sum", r"\prod": "product", r"\int": "integral", r"\nabla": "grad", r"\partial": "grad"}
# Plain letters that are one name, and no product.
ACRONYMS = (
    *("LHS", "RHS", "ELBO", "AIC", "BIC", "GCV", "MMD", "SNR", "FDR", "nnz", "ATE", "CATE", "LATE"),
    *("TPR", "FPR", "TNR", "FNR", "PPV", "NPV", "AUC", "UCB", "LCB", "VaR", "CVaR", "MSB", "MSW"),
    *("MSE", "AMSE", "RMSE", "IMSE", "MISE", "AMISE", "MSPE", "SSE", "SSR", "SST", "RSS", "TSS", "ESS"),
    *("CNN", "RNN", "GNN", "MLP", "FFN", "LSTM", "GRU", "ReLU"),
)
_BOLD_P = (r"\mathbf{P}", r"\boldsymbol{P}")
_SUMS_OF_SQUARES = ("SS", "MS")
_INCREMENTS = (r"\Delta", r"\varDelta", r"\mathrm{\Delta}")
# So many small letters, with vowels among them and not in the order of the alphabet, spell a word.
_WORD = re.compile(r"(?!a?b?c?d?e?f?g?h?i?j?k?l?m?n?o?p?q?r?s?t?u?v?w?x?y?z?$)(?=.*[aeiou].*[aeiou])[a-z]{5,}")
COMPLEMENTS = ("c", r"\complement")
_SUBSETS = (r"\subset", r"\subseteq")
_OF_INDICES = re.compile(r"\[\w\]|\\\{1,")
_VOTERS = 5
_NEAR = 60  # formulas
COMPLEX = "field", "complex"
_OF_COMPLEX = frozenset(("complex", "hermitian", "unitary", "fourier", "imaginary"))


def nearest(places: Sequence[int], at: int) -> Iterator[int]:
    """The positions in a sorted list, by their distance from `at`. What comes later counts as farther."""
    after = bisect_left(places, at)
    before = after - 1
    while before >= 0 or after < len(places):
        if before < 0 or (after < len(places) and 3 * (places[after] - at) < at - places[before]):
            yield after
            after += 1
        else:
            yield before
            before -= 1


class Usage:
    """How each letter is used, formula by formula."""

    def __init__(self) -> None:
        self._places: dict[tuple[str, str], list[int]] = defaultdict(list)

    def add(self, row: Row, at: int) -> None:
        # In c_T \le \rho^T c_0, T counts the steps.
        members = {(piece.text, spell(piece.sub)) for piece in inside(row) if piece.kind == "name"}
        counts = any(sub == "T" and (letter, "0") in members for letter, sub in members)
        for use in {
            *_uses(row, top=True),
            *[("factor", "T")] * counts,
            *[("differential", "d")] * _has_differentials(row),
        }:
            self._places[use].append(at)

    def note_iterates(self, row: Row, at: int) -> None:
        """Its sentence speaks of iterates."""
        for piece in row[:3]:
            if piece.kind == "name" and spell(piece.sup) in tuple("iknt"):
                self._places["named iterate", _key(piece)].append(at)

    def note_constant(self, name: Piece, at: int) -> None:
        """As the L of "L-smooth" is."""
        self._places["factor", _key(name)].append(at)

    def note_adjoints(self) -> None:
        self._places["transpose", "H"].insert(0, 0)

    def hear(self, words: Sequence[str], at: int) -> None:
        if not _OF_COMPLEX.isdisjoint(words):
            self._places[COMPLEX].append(at)

    def distances(self, use: str, key: str, at: int, most: int = 1) -> list[int]:
        places = self._places.get((use, key), ())
        found = (at - places[k] for k, _ in zip(nearest(places, at), range(most), strict=False))
        return [max(distance, -3 * distance) for distance in found]


def _has_differentials(row: Row) -> bool:
    """Whether a plain d stands where no one puts a number, as in A dX, and always before something."""
    around = [(a, c) for a, b, c in zip(row, row[1:], row[2:], strict=False) if b.text == "d" and not b.scripted]
    late = any(is_array(c) and (is_array(a) or (a.is_sign(")") and a.sup)) for a, c in around)
    leading = all(c.kind == "name" or c.is_sign("(", "|", r"\|") for _, c in around)
    return late and leading and not any(piece.is_sign(r"\int") for piece in inside(row))


def is_array(piece: Piece) -> bool:
    bold = piece.text.startswith((r"\mathbf", r"\boldsymbol"))
    return piece.kind == "name" and (bold or piece.text.lstrip("\\")[:1].isupper())


def _key(piece: Piece) -> str:
    starred = bool(piece.sup) and piece.sup[0].is_sign("*", r"\star")
    return piece.text + "_" * bool(piece.sub) + "*" * starred


def _uses(row: Row, top: bool = False) -> Iterator[tuple[str, str]]:
    related = any(piece.kind == "relation" for piece in row)
    for at, piece in enumerate(row):
        before, after = row[at - 1] if at else None, row[at + 1] if at + 1 < len(row) else None
        if piece.kind == "name":
            yield from _uses_of_name(piece, before, after, row[at + 2 : at + 30], alone=top and not related)
        if piece.is_sign(r"\sum", r"\prod"):
            first = next((k for k, each in enumerate(piece.sub) if each.kind == "relation"), len(piece.sub))
            yield from (("index", each.text) for each in piece.sub[:first] if each.kind == "name")
            if len(piece.sub) == first + 2 and piece.sub[first].text == r"\in":
                yield "set", _key(piece.sub[-1])
            yield from (("factor", _key(each)) for each in piece.sup if each.kind == "name" and len(piece.sup) == 1)
        for script in (piece.sub, piece.sup) if piece.kind == "name" else ():
            yield from (
                ("index", x.text)
                for x, sign, one in zip(script, script[1:], script[2:], strict=False)
                if x.kind == "name" and sign.is_sign("+", "-") and one.text == "1"
            )
        if piece.kind == "name" and _is_complement(piece.sub):
            yield "set", piece.sub[0].text
        if piece.kind == "name" and after and after.text in _SUBSETS and _OF_INDICES.match(spell(row[at + 2 : at + 6])):
            yield "set", _key(piece)
        if piece.text == r"\mathbb{C}":
            yield COMPLEX
        if (
            top
            and not at
            and spell(piece.sup) == "*"
            and (not after or after.kind == "relation" or after.is_sign(",", ":"))
        ):
            yield "starred", piece.text
        if top and not at and spell(piece.sup) == "+" and after and after.text in ("=", ":=", r"\in"):
            yield "next", piece.text
        if before and before.is_sign(",") and at > 1 and _is_twin(row[at - 2], piece, after):
            yield "twin", piece.text
        if spell(piece.sup) == r"\prime" and after and after.kind == "name":
            yield "leading prime", piece.text
        if after and _is_beside_adjoint(piece, after):
            yield "adjoint", piece.text
        if spell(piece.sup) in ADJOINTS and (piece.is_sign(")") or (after and after.text == piece.text)):
            yield "transpose", "H"
        if piece.sup and piece.sup[-1].text in TRANSPOSES and len(piece.sup) == 1:
            mark = piece.sup[-1].text
            # X'X and (y - Xb)'W cannot be derivatives or labels.
            if mark != r"\prime" or (
                after and after.kind == "name" and (piece.is_sign(")") or after.text == piece.text)
            ):
                yield "transpose", mark
        is_exponential = piece.text in ("e", r"\mathrm{e}") and len(spell(piece.sup)) > 1
        for part in (*piece.parts, *[piece.sup] * is_exponential):
            yield from _uses(part)


def _is_complement(script: Row) -> bool:
    return len(script) == 1 and is_array(script[0]) and not script[0].sub and spell(script[0].sup) in COMPLEMENTS


def _is_twin(first: Piece, piece: Piece, after: Piece | None) -> bool:
    """As in k(x, x')."""
    is_primed = piece.kind == "name" and spell(piece.sup) == r"\prime" and not first.sup
    is_same = (first.text, spell(first.sub)) == (piece.text, spell(piece.sub))
    return is_primed and is_same and (after is None or after.kind == "relation" or after.is_sign(")", ","))


def _is_beside_adjoint(piece: Piece, after: Piece) -> bool:
    """As in A^* A."""
    is_same = is_array(piece) and piece.text == after.text and spell(piece.sub) == spell(after.sub)
    return is_same and (spell(piece.sup), spell(after.sup)) == ("*", "") and piece.text.lower() != piece.text


def _uses_of_name(
    piece: Piece, before: Piece | None, after: Piece | None, later: Row, alone: bool
) -> Iterator[tuple[str, str]]:
    is_call = bool(after and after.is_sign("(", "[")) and _holds_arguments(later)
    is_call |= bool(after and after.is_sign("[")) and bool(re.fullmatch(r"[iknt][+-]1\]", spell(later[:4])))
    if after and after.is_sign("(", "["):
        if is_call:
            yield "call" + after.text, _key(piece)
        if piece.text in EXPECTATIONS:
            yield "mean" + after.text, piece.text
    elif after and after.is_sign(r"\{") and [x.kind for x in later[:1]] == ["name"] and spell(later[1:2]) == r"\}":
        yield "call" + after.text, _key(piece)
    elif after and after.is_sign(":") and any(each.text == r"\to" for each in later[:8]):
        yield "call(", _key(piece)
    elif not alone and not (before and (before.is_sign(r"\nabla", r"\partial") or _is_words(before))):
        yield "factor", _key(piece)
    exponent = spell(piece.sup)
    if exponent == "1" and piece.text != "e":
        yield "numbered", _key(piece)
    elif not exponent:
        yield "bare", _key(piece)
    argument = before and before.is_sign("(", ",") and after and after.is_sign(")", ",") and not after.scripted
    if (
        exponent == "0"
        or exponent.startswith(("0:", "1:"))
        or (argument and len(piece.sup) == 1 and piece.sup[0].text in "ijklt")
    ):
        yield "iterate", _key(piece)
    elif (not piece.sup and not is_call) or exponent in ("2", "-1"):
        yield "base", _key(piece)


def _is_words(piece: Piece) -> bool:
    """A function may stand bare after words, as in "convexity of f" and dom f."""
    return piece.kind == "text" or (piece.kind == "name" and len(piece.note) > 2 and piece.note not in OPERATORS)


def _holds_arguments(later: Row) -> bool:
    """Whether a bracket holds a list, a lone letter or a lone call. No one types a factor so."""
    depth = 0
    for at, piece in enumerate(later):
        depth += piece.is_sign(*BRACKETS) - piece.is_sign(*BRACKETS.values())
        if depth < 0:
            lone = at == 1 or (at > 2 and later[1].is_sign("(") and later[at - 1].is_sign(")"))
            named = later[0].kind in ("name", "number") or later[0].is_sign(r"\cdot")
            return lone and named and not (later[at - 1].sup and piece.sup)
        if not depth and (piece.is_sign(",", ";", r"\mid") or (at == 1 and piece.is_sign("|"))):
            return True
        if not depth and piece.is_sign("+", "-"):
            break
    return False


@dataclass(frozen=True)
class Notation(Watched):
    """The habits in force at one formula. `declared` maps the names in comments to whether they are functions."""

    usage: Usage
    at: int
    declared: dict[str, bool]
    indices: frozenset[str] = frozenset()
    has_laws: bool = False

    @property
    def has_differentials(self) -> bool:
        return self.usage.distances("differential", "d", self.at) == [0]

    @property
    def has_adjoints(self) -> bool:
        """Whether an upright H stands above some bracket or as in X^H X, and so is no label."""
        return bool(self.usage.distances("transpose", "H", self.at))

    @property
    def is_real(self) -> bool:
        """Whether nothing in the paper tells of complex numbers."""
        return not self.usage.distances(*COMPLEX, self.at)

    def is_adjoint(self, name: Piece) -> bool:
        """Whether a star on this letter is its adjoint, as where A^* A stands nearby and A^* is never introduced."""
        near = [each for each in self.usage.distances("adjoint", name.text, self.at) if each < _NEAR]
        is_named = spell((name,)) in self.declared or self.usage.distances("starred", name.text, self.at)
        return bool(near) and not is_named

    def is_next(self, name: Piece) -> bool:
        """Whether a plus above a small letter makes a name, as it does where a formula starts with x^+ = ..."""
        is_small = bare_letter(name.text).lstrip("\\")[:1].islower()
        return is_small and any(each < _NEAR for each in self.usage.distances("next", name.text, self.at))

    def is_numbered(self, name: Piece) -> bool:
        """Whether a small number above the name is a label, as it is where x^1 stands nearer than any plain x."""
        if spell(name.sup) not in tuple("1234") or name.text in self.declared or self.is_index(name.text):
            return False
        one, bare = (self.usage.distances(use, _key(name), self.at) for use in ("numbered", "bare"))
        return bool(one) and one[0] < min([*bare, _NEAR // 4])

    def is_set(self, name: Piece) -> bool:
        """Whether a sum nearby runs over it."""
        is_near = any(each < _NEAR for each in self.usage.distances("set", _key(name), self.at))
        return is_near and name.kind == "name" and name.text not in self.declared

    def is_index(self, letter: str) -> bool:
        return letter in self.indices or bool(self.usage.distances("index", letter, self.at))

    def is_function(self, name: Piece, bracket: Piece) -> bool:
        """Whether a name takes the bracket after it as its arguments. If so it is opaque, which is the safe side."""
        content = bracket.parts[0]
        with suppress(InputError):
            content = grouped(content)
        if not content or any(p.kind == "relation" or p.is_sign(",", ";", r"\mid", r"\|") for p in content):
            return True
        declared = self.declared.get(spell((name,)), self.declared.get(name.text))
        if declared is not None:
            return declared or (bracket.text == "(" and len(content) == 1 and not (bracket.scripted or name.sup))
        if len(name.note) > 1 and name.note.isalpha():
            return bracket.text != r"\{" or not name.sub
        calls = self.usage.distances("call" + bracket.text, _key(name), self.at, _VOTERS)
        factors = self.usage.distances("factor", _key(name), self.at, _VOTERS)
        if 0 in calls or 0 in factors:
            return 0 in calls and not (0 in factors and _is_sum(content))
        if calls and calls[0] < _NEAR and sum(each < calls[0] for each in factors) < _VOTERS - 1:
            return True
        votes = sorted([(d, 2) for d in calls] + [(d, -1) for d in factors])[:_VOTERS]
        return sum(vote for _, vote in votes) > 0 or (not votes and bracket.text == "(")

    def is_called(self, key: str) -> bool:
        """Whether the formulas nearby give the name arguments."""
        return any(distance < _NEAR // 4 for distance in self.usage.distances("call(", key, self.at))

    def is_iterate(self, name: Piece) -> bool:
        """Whether a superscript on this name counts iterations, as in x^{t+1}, even if the name is a scalar."""
        if name.text in self.declared or name.text == "e":
            return False
        if any(each < _NEAR for each in self.usage.distances("named iterate", _key(name), self.at)):
            return True
        zero = self.usage.distances("iterate", _key(name), self.at)
        base = self.usage.distances("base", _key(name), self.at)
        return not base or base[0] > _NEAR or (bool(zero) and zero[0] <= base[0])

    def has_last_iterate(self, name: Piece, leads: bool) -> bool:
        """Whether x^T is a member, as it is where x^0 or f(x^t) stands nearer than any plain x."""
        zero, base = (self.usage.distances(use, _key(name), self.at) for use in ("iterate", "base"))
        near = bool(zero) and zero[0] < min([*base, _NEAR // 4]) and name.text not in self.declared
        return (near and not leads) or f"{name.text}^{{{SLOT}}}" in self.declared

    def transposes(self, mark: str) -> bool:
        """Whether T, or a prime, is a transpose on a vector or a matrix here."""
        own, top = (self.usage.distances("transpose", each, self.at, _VOTERS) for each in (mark, r"\top"))
        if mark == r"\prime":
            return bool(own) and (not top or own[0] <= top[0])
        return mark != "T" or not (top and self.is_number("T"))

    def is_primed_name(self, name: Piece) -> bool:
        """Whether a prime makes another name. Where primes transpose, it does in a formula with x, x' and no x'y."""
        is_twin, leads = (0 in self.usage.distances(use, name.text, self.at) for use in ("twin", "leading prime"))
        return ((is_twin and not leads) or not self.transposes(r"\prime")) and name.text not in self.declared

    def is_number(self, letter: str) -> bool:
        return letter in self.declared or bool(self.usage.distances("factor", letter, self.at))

    def operator(self, piece: Piece, following: Piece | None = None) -> str:
        """Which operator the piece is, if any. A declaration wins over the built-in meaning."""
        if piece.kind == "sign":
            return _SIGN_OPERATORS.get(piece.text, "")
        if piece.kind != "name" or piece.text in self.declared or spell((replace(piece, sup=()),)) in self.declared:
            return ""
        if piece.text in ("E", r"\mathbf{E}", r"\boldsymbol{E}"):
            bracketed = following is not None and following.is_group("(", "[", r"\{") and not piece.sup
            habit = self.has_laws or bool(self.usage.distances("mean[", piece.text, self.at))
            habit |= self.usage.distances("mean(", piece.text, self.at) == [0]
            bracketed |= following is not None and any(each.is_sign("(") or each.text == r"\sim" for each in piece.sub)
            return "E" if bracketed or (habit and following is not None and not piece.sup) else ""
        if piece.text in EXPECTATIONS or piece.text in VARIANCES:
            return "E" if piece.text in EXPECTATIONS else "var"
        return "" if piece.note in ACRONYMS else OPERATORS.get(piece.note.lower(), "")

    def with_words(self, row: Row) -> Row:
        """The row with letters joined where they spell a declared name, or an operator typed without a backslash."""
        result: list[Piece] = []
        at = 0
        while at < len(row):
            count, word = max(self._words_at(row, at), key=lambda found: found[0], default=(1, row[at]))
            result.append(word)
            at += count
        return tuple(result)

    def _words_at(self, row: Row, at: int) -> Iterator[tuple[int, Piece]]:
        first, second = row[at], row[at + 1] if at + 1 < len(row) else None
        increment = first.text in _INCREMENTS and first.text not in self.declared
        # With a script it is often a gap, but not before a time series.
        increment &= not first.scripted or (second is not None and spell(second.sub) == "t" != spell(first.sub))
        if increment and second and second.kind == "name" and not self.operator(second):
            yield 2, replace(second, text=f"{spell((first,))} {second.text}", note="")
        bracket = row[at + 2].parts[0] if at + 2 < len(row) and row[at + 2].is_group("(", "[") else ()
        if any(piece.is_sign(r"\|", r"\mid") for piece in bracket) and plain(spell(row[at : at + 2])) == "KL":
            yield 2, replace(first, text=r"\mathrm{KL}", note="KL")
        if (
            first.text in _BOLD_P
            and second
            and second.kind == "group"
            and any(x.kind == "relation" for x in second.parts[0])
        ):
            yield 1, replace(first, text=r"\mathbb{P}")
        letters = ""
        for count, piece in enumerate(row[at : at + 12], 1):
            if piece.kind != "name" or not piece.note.isalpha():
                return
            letters += piece.note
            run, following = row[at : at + count], row[at + count : at + count + 1]
            is_plain = count > 1 and all(each.text == each.note for each in run)
            is_turned = spell(piece.sup) in (*TRANSPOSES, "-1")
            is_acronym = letters in ACRONYMS or (letters in _SUMS_OF_SQUARES and len(piece.sub) > 2)
            if is_plain and (letters in self.declared or (is_acronym and not is_turned)):
                yield count, replace(piece, text=letters, note=letters)
            elif is_plain and letters in ("Pr", "Prob") and following and _is_event(following[0]):
                yield count, replace(piece, text=rf"\mathrm{{{letters}}}", note=letters)
            elif count > 1 and letters.lower() in OPERATORS and letters[1:].islower() and letters != "rk":
                called = bool(following) and following[0].is_group("(", "[")
                styled = all(each.text != each.note and each.text not in self.declared for each in run)
                free = [each.text not in self.declared for each in run]
                # Two letters before a capital, as in tr AB, are no product of scalars.
                capital = bool(following) and following[0].note.isupper()
                if styled or (any(free) and (called or len(letters) > 2)) or (all(free) and capital):
                    yield count, replace(piece, text=rf"\mathrm{{{letters}}}", note=letters)
                elif called and letters == "tr":
                    raise InputError("tr( may be the trace or t times r. Write \\operatorname{tr}, or t \\cdot r.")
            elif is_plain and _WORD.fullmatch(letters) and not any(each.text in self.declared for each in run):
                yield count, replace(piece, text=rf"\mathrm{{{letters}}}", note=letters)
            if piece.scripted:
                return


def _is_event(piece: Piece) -> bool:
    content = piece.parts[0] if piece.is_group("(", "[", r"\{") else ()
    return len(content) == 1 or any(each.kind == "relation" or each.is_sign(r"\mid", r"\cap") for each in content)


def _is_sum(content: Row) -> bool:
    return any(piece.is_sign("+", "-") for piece in content[1:])
