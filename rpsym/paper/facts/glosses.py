"""Phrases that stand for formulas: "X has mean m" says E[X] = m, and "u minimises f" that u is in the argmin of f.

A clause is read only if all its words up to its end are known, since any other word may take the phrase back.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from rpsym.paper.facts.prose import Bearing, Parts
from rpsym.paper.facts.regularity import placed
from rpsym.paper.facts.roles import stated
from rpsym.paper.facts.statement import FOREVER, Range, Setting, Statement, letters_of
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.markup import pieces_of
from rpsym.paper.syntax.pieces import Piece, Row, inside, listed, spell, unpunctuated
from rpsym.paper.syntax.standard import bare_letter
from rpsym.paper.tex.tokens import tokens_at

Made = Mapping[int, Sequence[Statement]]


class _Phrase(NamedTuple):
    """In its formulas, $0 is the subject and $1 and $2 are the phrase's own. Its clause `needs` a word and `lacks` one.

    $i is the subject with an index, and $u its letter without accents and scripts.
    """

    words: str
    formulas: tuple[str, ...]
    needs: str = ""
    lacks: str = "$^"

    @property
    def is_moment(self) -> bool:
        return self.formulas[0].startswith((_MEAN, _VARIANCE))


_ARRAY = "vector|matri|multivariate|dimensional|covariance"
_CHANCE = "random|independent|i i d|iid|gaussian|normal|noise"
_MEAN, _VARIANCE = r"\mathbb{E}[$0] = ", r"\mathrm{Var}($0) = "
# Several numbers may have a covariance with each other.
_BETWEEN = " variance (?!covariance)|^(?!.*(vector|matri|multivariate|i i d|iid|independent)).* several"
_COLUMNS, _ROWS = r"$0^\top $0 = I", r"$0 $0^\top = I"
_SUMS = r"$0 \mathbf{1} = \mathbf{1}", r"$0^\top \mathbf{1} = \mathbf{1}"
_BEST = r"(?:global |unique )*{}imi[sz](?:es?|er of)(?: the (?:function|objective))? #"
_PHRASES = (
    _Phrase("zero mean|(?:mean|expectation) zero", (_MEAN + "0",)),
    _Phrase("cent(?:e)?red", (_MEAN + "0",), needs=_CHANCE),
    _Phrase("(?:mean|expectation)(?: vector)? #", (_MEAN + "$1",)),
    _Phrase("unbiased estimat(?:ors?|es?) (?:of|for) #", (_MEAN + "$1",)),
    _Phrase("variance #", (_VARIANCE + "$1",), lacks=_ARRAY),
    _Phrase("standard deviation #", (_VARIANCE + "($1)^2",), lacks=_ARRAY),
    _Phrase("unit variance", (_VARIANCE + "1",), lacks=_ARRAY),
    _Phrase("(?:variance )?covariance(?: matrix)? #", (_VARIANCE + "$1", "$0 is vector"), lacks=_BETWEEN),
    _Phrase("identity covariance(?: matrix)?", (_VARIANCE + "I", "$0 is vector")),
    _Phrase("standard (?:normal|gaussian)(?: random)? vectors?", (r"$0 \sim \mathcal{N}(0, I)",)),
    _Phrase("standard (?:normal|gaussian)(?: random)? variables?", (r"$0 \sim \mathcal{N}(0, 1)",), lacks=_ARRAY),
    _Phrase("rademacher", (_MEAN + "0", r"$0 \in \{-1, 1\}"), lacks=_ARRAY),
    _Phrase("unit (?:norm|length)", (r"\|$0\| = 1",), lacks="matri|function"),
    _Phrase("orthonormal columns", (_COLUMNS,)),
    _Phrase("orthonormal rows", (_ROWS,)),
    _Phrase("permutation matrix", (_COLUMNS, _ROWS)),
    _Phrase("(?:skew|anti) ?symmetric matrix", (r"$0^\top = -$0",)),
    _Phrase("row stochastic", _SUMS[:1]),
    _Phrase("column stochastic", _SUMS[1:]),
    _Phrase("doubly stochastic", _SUMS, lacks="process|function"),
    _Phrase("probability vectors?|in the probability simplex", (r"\sum_i $i = 1", r"$i \ge 0")),
    _Phrase(
        "eigenvector of # (?:with|for|corresponding to)(?: the)? eigenvalue #",
        ("($1) $0 = ($2) $0", "$0 is vector", "$1 is matrix"),
    ),
    *(_Phrase(_BEST.format(x) + " over #", (rf"$0 \in \arg\{x}_{{$u \in $2}} $1",)) for x in ("min", "max")),
    *(_Phrase(_BEST.format(x), (rf"$0 \in \arg\{x}_{{$u}} $1",)) for x in ("min", "max")),
    _Phrase("with(?: a)?(?: unique)? minimi[sz]er #", (r"$1 \in \arg\min_{x} $0(x)",), needs="convex|smooth|function"),
)
_PATTERNS = [re.compile(" (?:" + x.words.replace("#", r"#(\d+)") + r")(?!\w)") for x in _PHRASES]
_ANY = re.compile("|".join(("uncorrelated", *(each.pattern for each in _PATTERNS))))
_FILLER = re.compile(
    r" (?:an?|the|and|,|with|has|have|having|is|are|be|both|each|also|common|independent|i i d|iid|identically"
    r"|(?:normally )?distributed|random|variables?|vectors?|matrix|matrices|noises?|errors?|terms?|gaussian|normal"
    r"|multivariate|real|valued|scalar|white|sequence of|symmetric|convex|differentiable|function"
    r"|#\d+ (?:strongly convex|smooth|dimensional))(?!\w)"
)
_NOUN = r"(?: the(?: (?!(?:of|by|to|in|on|and|with|for|from|between|each)\b)[a-z]+){1,2})?"
_SUBJECTS = re.compile(
    rf"(?:^(?: (?:here|now|also|further|moreover)(?: ,)?)?| (?:let|where|since|because|as|(?:assume|suppose|recall)"
    rf"(?: that)?|[,@] and)){_NOUN}(?P<names> #\d+(?:(?: ,)?(?: and)? #\d+)*)(?= (?:is|are|be|has|have|m..imi[sz]es?) )"
)
_ENDS = re.compile(r"$| (?:[,;:@]|and|then|so|where|we|such that|for (?:all|every|each) #\d+$)(?!\w)")
_DOUBTING = word_set(
    "not no nor if unless whether when or either only given conditional conditionally conditioned conditioning under "
    "approximately asymptotically nearly respectively prior posterior priori null alternative would initially instead "
    "case example instance subject constraint constraints constrained satisfying among feasible complex sample"
)


class _Gloss(NamedTuple):
    """What is said of the subject at a place, as LaTeX. It rests on the `letters` of its clause being fixed."""

    at: int
    subject: Piece
    formula: str
    letters: frozenset[str] = frozenset()


class Glossary:
    """What a phrase says ends where its letter is brought in anew, or a member beyond its list is named.

    A moment is only a conditional one if a letter in its clause is random, so it ends there too.
    """

    def __init__(self) -> None:
        self._said: dict[str, list[Statement]] = defaultdict(list)
        self._resting: dict[str, list[Statement]] = defaultdict(list)
        self._random: set[str] = set()
        self._from_zero: set[str] = set()

    def hear(self, parts: Parts, rows: Mapping[int, Row], made: Made, moods: Mapping[int, Bearing]) -> list[Statement]:
        """`made` are the statements of each formula of the sentence."""
        for at, each in ((at, x) for at, statements in made.items() for x in statements if x.left):
            is_new = each.renews or each.cue in ("let", "consider", "assume", "suppose", "any", "all", "every")
            is_new = is_new and each.role in ("mention", "aside", "declaration", "definition")
            if is_new or parts[at - 1 : at] in (["is"], ["are"]):
                _end(self._said.pop(min(letters_of(each.left[:2]), default=""), []), each)
        members = [(at, x) for at, row in rows.items() for x in inside(row) if x.kind == "name" and x.sub]
        self._from_zero.update(x.text for _, x in members if spell(x.sub) == "0")
        found = list(self._statements(parts, rows, made, moods))
        for each in (*(x for statements in made.values() for x in statements), *found):
            if each.left and (each.sign.text == r"\sim" or each.quality == "random"):
                self._random.add(each.left[0].text)
                _end(self._resting.pop(each.left[0].text, []), each)
        for at, member in (x for x in members if made.get(x[0]) and x[1].text in self._said):
            _end([x for x in self._said[member.text] if _is_beyond(member, x)], made[at][0])
        return found

    def _statements(
        self, parts: Parts, rows: Mapping[int, Row], made: Made, moods: Mapping[int, Bearing]
    ) -> Iterator[Statement]:
        for at, subject, formula, letters in _glosses(parts, rows):
            is_apt = self._random.isdisjoint(letters) and not (r"\sum" in formula and subject.text in self._from_zero)
            if is_apt and made.get(at) and moods[at].mood in ("state", "reason", "define", "assume"):
                own, last = made[at][0], max(x.setting.at for each in made.values() for x in each)
                for each in _read(formula, subject, own.setting):
                    each.start, each.cue, each.is_worded = own.start, own.cue, True
                    each.stop = last if moods[at].mood == "reason" else FOREVER
                    if any(piece.is_sign(r"\dots") for piece in rows[at]):
                        each.ranges = {"i": Range(1, letters_of(_names(rows[at])[-1].sub))}
                    for statements in (self._said[subject.text], *(self._resting[x] for x in letters)):
                        statements.append(each)
                    yield each


def _end(statements: Iterable[Statement], before: Statement) -> None:
    for each in statements:
        each.stop = min(each.stop, before.start - 1)


def _is_beyond(member: Piece, statement: Statement) -> bool:
    span = statement.ranges.get("i")
    return span is not None and (spell(member.sub) == "0" or spell(member.sub) in {f"{x}+1" for x in span.end})


def _read(formula: str, subject: Piece, setting: Setting) -> Iterator[Statement]:
    typed, _, quality = formula.partition(" is ")
    row = pieces_of(tokens_at(typed, subject.token))
    if not quality:
        yield from stated(row, "hypothesis", setting)
    elif len(row) == 1:
        yield Statement("hypothesis", row, Piece("relation", "is", subject.token), (), setting, quality=quality)


def _glosses(parts: Parts, rows: Mapping[int, Row]) -> Iterator[_Gloss]:
    words = placed(parts)
    text = "".join(" " + word for word in words)
    for clause in _SUBJECTS.finditer(text) if _ANY.search(text) and _DOUBTING.isdisjoint(words) else ():
        # The last of a list is no subject of its own.
        if (before := re.search(r"#(\d+)$", text[: clause.start()])) and len(rows.get(int(before[1]), ())) == 1:
            continue
        named = {int(at): _subjects(rows.get(int(at), ())) for at in re.findall(r"\d+", clause["names"])}
        subjects = [(at, x) for at, names in named.items() for x in names] if all(named.values()) else []
        if len(subjects) == 2 and re.match(r" (?:are|be) uncorrelated" + f"(?:{_ENDS.pattern})", text[clause.end() :]):
            a, b = (spell((x,)) for _, x in subjects)
            yield from [_Gloss(*subjects[0], rf"\mathrm{{Cov}}({a}, {b}) = 0")] * ("_" not in a + b)
        is_several = len(subjects) > 1 or any(x.sub for _, x in subjects)
        said = [(x, [_value(rows.get(int(at), ())) for at in own]) for x, own in _said(text, clause.end(), is_several)]
        yield from (each for at, subject in subjects for each in _of_one(at, subject, said))


def _of_one(at: int, subject: Piece, said: Sequence[tuple[_Phrase, list[Row]]]) -> Iterator[_Gloss]:
    moments = [row for phrase, values in said if phrase.is_moment for row in values]
    # A function at an iterate, such as a gradient, is random.
    is_at_iterate = any(re.search(r"\(.*[_^]\{?\(?[ktn]", spell(row)) for row in moments)
    letters = frozenset().union(*map(letters_of, moments))
    for phrase, values in (x for x in said if all(x[1]) and not (x[0].is_moment and is_at_iterate)):
        written = (_written(x, subject, values) for x in (*phrase.formulas, *["$0 is random"] * phrase.is_moment))
        yield from (_Gloss(at, subject, x, letters if phrase.is_moment else frozenset()) for x in written if x)


def _said(text: str, start: int, is_several: bool) -> list[tuple[_Phrase, tuple[str, ...]]]:
    """The phrases from here to the last end of a clause that known words lead to, with the places of their formulas."""
    found: list[tuple[_Phrase, tuple[str, ...]]] = []
    at, count, end = start, 0, start
    while True:
        matches = (
            (x, match) for x, pattern in zip(_PHRASES, _PATTERNS, strict=True) if (match := pattern.match(text, at))
        )
        phrase, match = next(matches, (None, _FILLER.match(text, at)))
        # A second subject, as in "and the noise has mean zero", starts a clause of its own.
        if match is None or re.match(r" (?:,|and)(?: and)? (?:the|both|each)\b(?! (?:has|have|with))", text[at:]):
            break
        found += [(phrase, match.groups())] if phrase else []
        at = match.end()
        if _ENDS.match(text, at) and not re.match(r"(?: ,| and)+ #\d+(?:$| [,;])", text[at:]):
            count, end = len(found), at
    clause = text[start:end] + " several" * is_several
    return [(x, own) for x, own in found[:count] if re.search(x.needs, clause) and not re.search(x.lacks, clause)]


def _subjects(row: Row) -> list[Piece]:
    """Names, perhaps with their set. X_1, ..., X_n and {X_i} are the one name X_i."""
    row = tuple(piece for piece in unpunctuated(row) if piece.kind != "gap")
    row = row[: next((at for at, x in enumerate(row) if x.text == r"\in" or x.is_sign(":")), len(row))]
    row = row[1:2] if len(row) == 3 and row[0].is_sign(r"\{") and row[1].sub else row
    items = listed(row) if row else []
    names = [item[0] for item in items if len(item) == 1 and item[0].kind == "name"]
    if any(piece.is_sign(r"\dots") for piece in row):
        is_family = names and all(x.text == names[0].text and len(x.sub) == 1 and not x.sup for x in names)
        return [_member(names[0])] if is_family and spell(names[0].sub) == "1" else []
    return names if len(names) == len(items) else []


def _names(row: Row) -> list[Piece]:
    """Those before any relation."""
    return [x for x in takewhile(lambda piece: piece.kind != "relation", row) if x.kind == "name"]


def _member(name: Piece) -> Piece:
    return replace(name, sub=(Piece("name", "i", name.token),))


def _value(row: Row) -> Row:
    """The m of "m > 0" or "m in R^d"."""
    row = unpunctuated(row)
    row = row[: next((at for at, piece in enumerate(row) if piece.kind == "relation"), len(row))]
    return () if any(x.kind in ("fault", "text", "unknown") for x in inside(row)) or len(listed(row)) != 1 else row


def _written(formula: str, subject: Piece, values: list[Row]) -> str:
    texts = {"0": spell((subject,)), **{str(k): spell(row) for k, row in enumerate(values, 1)}}
    if ("$i" in formula and subject.sub) or ("$0^" in formula and subject.sup):
        return ""
    if "$u" in formula:
        if subject.scripted or subject.text != bare_letter(subject.text):
            texts["u"] = re.sub(r"^\\(?:wide)?(?:hat|tilde|bar)\{(.*)\}$", r"\1", subject.text)
        if len(values[0]) == 1 and values[0][0].kind == "name":
            texts["1"] += f"({texts.setdefault('u', 'u')})"
        elif not any(spell((replace(x, sup=()),)) == texts.get("u") for x in inside(values[0])):
            return ""
    texts["i"] = spell((_member(subject),))
    return re.sub(r"\$(\w)", lambda found: texts[found[1]] + " ", formula)
