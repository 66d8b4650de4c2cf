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
    r"|constrain|restriction|conditions?\b|satisf|requir|impos|rearrang|(?<!square )roots\b|we (need|want)\b(?! to)"
)
# These govern their own clause, so a comma before the display ends their reach.
_SUPPOSES = _words(r"(suppose|assum\w+|provided|if|iff|whenever|defin\w+|let|denot\w+|choos\w+)\b(?!.*,[\s.]*$)")
_STIPULATES = _words(
    r"(if|iff|when|whenever|unless|as long as|such that|subject to|(suppose|assume|assuming|provided|require)( that)?)"
    r"(,? for (all|any|every|each|some) [\w $,]{1,40})?[\s,:.]*$"
)
_NEGLECTS = _words(rf"up to (an? |some )?(\w+ )?(constant|term|factor)|{NEGLECTING}")
_IN_GENERAL = _words(r"in general|generally|usually|typically|necessarily")
_CONCLUDES = _words(r"(then|we have|it holds|follows)\b")
_INVOKES = _words(
    r"(if|when|whenever|since|because|as|for|with|where|given|under|provided|let|recall\w*|note|noting|us(e|ed|ing)"
    r"|assum\w+|suppos\w+|cho(ose|osing|ice)|pick\w*|set|setting|tak(e|ing)|plug\w*|substitut\w+)\b"
)
_TRAILS = re.compile(
    r"[\s,.]*(and|for|if|when|whenever|where|with|since|because|as long as|provided|assuming)\b[^.]*|[\s,]*"
)
_PROPERTY = r"symmetric|positive (semi.?)?definite|orthogonal|orthonormal|idempotent|diagonal"
_QUALITY = rf"(?P<kind>{_PROPERTY}|positive|non.?negative|unit vector|distinct)"
_DESCRIBED_BEFORE = re.compile(rf"\b(?<!non-)(?<!not ){_QUALITY}(s| matrix| matrices| numbers?| reals?| indices)?\s*$")
_DESCRIBED_AFTER = re.compile(rf"\s*(is|be) (an? )?{_QUALITY}")
_LISTS = re.compile(r"\s*(,|,? ?and)\s*")
# How each quality is written after its symbol, unless it is by `is` and its name.
_WRITTEN = {"positive": "> 0", "nonnegative": r"\ge 0"}
_FOR_SOME = _words(r"for some\b[\w ]{0,20}$")
_STANDS = _words(r"(let|suppose|assume)\b")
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
    `restricts` says that they put a condition on a symbol which no formula states, and `denies` that a sign \\ne
    only means "not always equal".
    """

    introduces: bool = False
    solves: bool = False
    neglects: bool = False
    stipulates: bool = False
    assumes: bool = False
    restricts: bool = False
    denies: bool = False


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
        denies=bool(_IN_GENERAL.search(sentence)),
        restricts=bool(_IN_WORDS.search(" ".join(sentence.split()))),
    )


def invoked(events: Sequence[Directive | Formula | Token], at: int) -> list[list[Token]]:
    """The statements that the sentence of the display at this place calls on, as in "if $a > 0$".

    Those of a sentence with "let", "suppose" or "assume" stand until the next display.
    """
    earlier = [event for event in events[max(at - _REACH, 0) : at + 1] if isinstance(event, Formula)]
    later = [event for event in events[at + 1 : at + _REACH] if isinstance(event, Formula)]
    formulas = [*earlier, *later]
    gaps = [*(formula.before.rpartition("$")[2] for formula in formulas), ""]
    found: list[int] = []
    standing: list[int] = []
    called = stands = False
    for k, formula in enumerate(earlier):
        # A display may end its sentence without a full stop.
        stop = ". " if k and earlier[k - 1].displayed else ""
        *ended, words = _NEW_SENTENCE.split(stop + gaps[k] + "$" * (not formula.displayed))
        if ended:
            if stop:
                standing = []
            elif stands:
                standing += found
            found, called, stands = [], False, False
        stands |= bool(_STANDS.search(words))
        called |= bool(_INVOKES.search(words))
        if not formula.displayed and (called or _UNEQUAL.fullmatch(joined(formula.tokens))):
            found.append(k)
    following = range(len(earlier), len(formulas))
    found += takewhile(lambda k: not formulas[k].displayed and _TRAILS.fullmatch(gaps[k]), following)
    return [each for k in (*standing, *found) for each in _statements(formulas, gaps, k)]


def _statements(formulas: Sequence[Formula], gaps: Sequence[str], at: int) -> Iterator[list[Token]]:
    """An inline formula, and what the words beside it, or before the list that it is in, say of its symbol."""
    formula, first = formulas[at], at
    yield formula.tokens
    while first and _LISTS.fullmatch(gaps[first]) and not formulas[first - 1].displayed:
        first -= 1
    subject = list(takewhile(lambda token: token.text != r"\in", formula.tokens))

    def typed(text: str) -> list[Token]:
        return list(tokens_at(text, formula.opening))

    if _FOR_SOME.search(gaps[first]):
        yield [*typed(r"\exists "), *subject]
    described = _DESCRIBED_BEFORE.search(gaps[first]) or _DESCRIBED_AFTER.match(gaps[at + 1])
    match described and re.sub("[- ]", "", described["kind"]):
        case "unitvector":
            yield [*typed(r"\|"), *subject, *typed(r"\| = 1")]
        case "distinct" if first < at:
            yield [*formulas[first].tokens, *typed(r"\ne "), *subject]
        case str(kind):
            yield [*subject, *typed(_WRITTEN.get(kind, f" is {kind}"))]
