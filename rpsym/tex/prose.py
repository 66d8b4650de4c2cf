"""What the sentence around a display says about it. Words never add a hypothesis: they only stop a refutation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile

from rpsym.tex.displays import Directive, Formula
from rpsym.tex.remarks import NEGLECTING
from rpsym.tex.tokens import Token, joined, tokens_at

_REACH = 12  # formulas of one sentence


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_SOLVING = r"solv\w+|equat(e|ing)\b|to zero|stationar|optimality|first.order cond|normal equations?"
_SOLVES = _words(_SOLVING)
_CONSTRAINS = _words(
    rf"{_SOLVING}|zero(ing)?\b|vanish|solution\b(?![:.])|(?<!this )sett?(ing)?\b|such that|subject to"
    r"|constrain|restriction|conditions?\b|satisf|requir|impos|rearrang"
)
# These govern their own clause, so a comma before the display ends their reach.
_SUPPOSES = _words(r"(suppose|assum\w+|provided|if|iff|whenever|defin\w+|let|denot\w+|choos\w+)\b(?!.*,[\s.]*$)")
_STIPULATES = _words(
    r"(if|iff|when|whenever|unless|as long as|such that|subject to|(suppose|assume|assuming|provided|require)( that)?)"
    r"(,? for (all|any|every|each|some) [\w $,]{1,40})?[\s,:.]*$"
)
_NEGLECTS = _words(rf"up to (an? |some )?(\w+ )?(constant|term|factor)|{NEGLECTING}")
_CONCLUDES = _words(r"(then|we have|it holds|follows)\b")
_INVOKES = _words(
    r"(if|when|whenever|since|because|as|for|with|where|given|under|provided|let|recall\w*|note|noting|us(e|ed|ing)"
    r"|assum\w+|suppos\w+|cho(ose|osing|ice)|pick\w*|set|setting|tak(e|ing)|plug\w*|substitut\w+)\b"
)
_TRAILS = re.compile(
    r"[\s,.]*(and|for|if|when|whenever|where|with|since|because|as long as|provided|assuming)\b[^.]*|[\s,]*"
)
_PROPERTY = r"(?P<kind>symmetric|positive (semi.?)?definite|orthogonal|orthonormal|idempotent|diagonal)"
_DESCRIBED_BEFORE = re.compile(rf"\b(?<!non-)(?<!not ){_PROPERTY}( matrix| matrices)?\s*$")
_DESCRIBED_AFTER = re.compile(rf"\s*(is|be) (an? )?{_PROPERTY}")
# A condition on a symbol that is not one of the above, and that no counterexample meets just by existing.
_IN_WORDS = _words(
    r"(if|when|whenever|provided|assum\w+|suppos\w+)( that)? (the \w+ )?\$ (contains|includes|has|is|are|lies|belongs) "
    rf"(?![^,.]*\b({_PROPERTY}|rank|invertible|non.?singular|non.?random|fixed|known|constant|random|independent"
    r"|normal|gaussian|matrix|vector|scalar|positive|non.?negative|non.?zero)\b)(?!(an? |the )?\$)"
)
_NEW_SENTENCE = re.compile(r"[.!?]\s+(?!Then\b)(?=[A-Z$])")
_UNEQUAL = re.compile(r"\w ?(\\neq?|\\not ?=|≠) ?\w")
_ASSUMPTIONS = re.compile(r"assum|def(in|n|\b)|dfn|condition|hypothes", re.IGNORECASE)


@dataclass(frozen=True)
class Cues:
    """The words before a display speak of defining or assuming, of solving, or of leaving terms out.

    `stipulates` says that the display completes an "if", and `assumes` that it is in a definition or an assumption.
    `restricts` says that they put a condition on a symbol which no formula states.
    """

    introduces: bool = False
    solves: bool = False
    neglects: bool = False
    stipulates: bool = False
    assumes: bool = False
    restricts: bool = False


def cues(display: Formula) -> Cues:
    sentence = re.split(r"[.!?]\s+(?=\S)", display.before.strip())[-1]
    clause = _CONCLUDES.split(sentence)[-1]
    assumes = any(map(_ASSUMPTIONS.match, display.environments))
    return Cues(
        introduces=bool(_CONSTRAINS.search(clause) or _SUPPOSES.search(clause)) or assumes,
        solves=bool(_SOLVES.search(clause)),
        neglects=bool(_NEGLECTS.search(sentence)),
        stipulates=bool(_STIPULATES.search(clause)),
        assumes=assumes,
        restricts=bool(_IN_WORDS.search(" ".join(sentence.split()))),
    )


def invoked(events: Sequence[Directive | Formula | Token], at: int) -> list[list[Token]]:
    """The statements that the sentence of the display at this place calls on, as in "if $a > 0$"."""
    earlier = [event for event in events[max(at - _REACH, 0) : at + 1] if isinstance(event, Formula)]
    later = [event for event in events[at + 1 : at + _REACH] if isinstance(event, Formula)]
    formulas = [*earlier, *later]
    gaps = [*(formula.before.rpartition("$")[2] for formula in formulas), ""]
    found: list[int] = []
    called = False
    for k, formula in enumerate(earlier):
        # A display may end its sentence without a full stop.
        stop = ". " if k and earlier[k - 1].displayed else ""
        *ended, words = _NEW_SENTENCE.split(stop + gaps[k] + "$" * (not formula.displayed))
        if ended:
            found, called = [], False
        called |= bool(_INVOKES.search(words))
        if not formula.displayed and (called or _UNEQUAL.fullmatch(joined(formula.tokens))):
            found.append(k)
    following = range(len(earlier), len(formulas))
    found += takewhile(lambda k: not formulas[k].displayed and _TRAILS.fullmatch(gaps[k]), following)
    return [each for k in found for each in _statements(formulas[k], gaps[k], gaps[k + 1])]


def _statements(formula: Formula, before: str, after: str) -> Iterator[list[Token]]:
    """An inline formula, and what the words beside it say of its matrix."""
    yield formula.tokens
    if described := _DESCRIBED_BEFORE.search(before) or _DESCRIBED_AFTER.match(after):
        subject = takewhile(lambda token: token.text != r"\in", formula.tokens)
        yield [*subject, *tokens_at(" is " + described["kind"].replace("-", ""), formula.opening)]
