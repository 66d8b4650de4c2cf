"""What the sentence around a display says about it. Words never add a hypothesis: they only stop a refutation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rpsym.tex.displays import Directive, Formula
from rpsym.tex.tokens import Token

_REACH = 12  # formulas of one sentence


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{pattern})", re.IGNORECASE)


_SOLVING = r"solv\w+|equat(e|ing)\b|zero(ing)?\b|vanish|stationar|optimality|first.order|normal equations?"
_SOLVES = _words(_SOLVING)
_CONSTRAINS = _words(
    rf"{_SOLVING}|solution|(?<!this )sett?(ing)?\b|such that|subject to|constrain|restriction|conditions?\b"
    "|satisf|requir|impos|rearrang"
)
# These govern their own clause, so a comma before the display ends their reach.
_SUPPOSES = _words(r"(suppose|assum\w+|provided|if|iff|whenever|defin\w+|let|denot\w+|choos\w+)\b(?!.*,[\s.]*$)")
_STIPULATES = _words(
    r"(if|iff|when|whenever|unless|as long as|such that|subject to|(suppose|assume|assuming|provided|require)( that)?)"
    r"(,? for (all|any|every|each|some) [\w $,]{1,40})?[\s,:.]*$"
)
_NEGLECTS = _words(r"up to (an? |some )?(\w+ )?(constant|term|factor)|(ignor|neglect|dropp|omitt|discard)ing\b")
_CONCLUDES = _words(r"(then|we have|it holds|follows)\b")
_INVOKES = _words(
    r"(if|when|whenever|since|because|as|for|with|where|given|under|provided|let|recall\w*|note|noting|us(e|ed|ing)"
    r"|assum\w+|suppos\w+|cho(ose|osing|ice)|pick\w*|set|setting|tak(e|ing)|plug\w*|substitut\w+)\b"
)
_TRAILS = re.compile(
    r"[\s,.]*(and|for|if|when|whenever|where|with|since|because|as long as|provided|assuming)\b[^.]*|[\s,]*"
)
_NEW_SENTENCE = re.compile(r"[.!?]\s+(?!Then\b)(?=[A-Z$])")
_ASSUMPTIONS = re.compile(r"assum|def(in|n|\b)|dfn|condition|hypothes", re.IGNORECASE)


@dataclass(frozen=True)
class Cues:
    """The words before a display speak of defining or assuming, of solving, or of leaving terms out.

    `stipulates` says that the display completes an "if", and `assumes` that it is in a definition or an assumption.
    """

    introduces: bool = False
    solves: bool = False
    neglects: bool = False
    stipulates: bool = False
    assumes: bool = False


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
    )


def invoked(events: Sequence[Directive | Formula | Token], at: int) -> list[Formula]:
    """The inline formulas that the sentence of the display at this place calls on, as in "if $a > 0$"."""
    earlier = [event for event in events[max(at - _REACH, 0) : at + 1] if isinstance(event, Formula)]
    found: list[Formula] = []
    called = False
    for previous, formula in zip([None, *earlier], earlier, strict=False):
        *ended, words = _NEW_SENTENCE.split(_gap(previous, formula) + "$" * (not formula.displayed))
        if ended:
            found, called = [], False
        called |= bool(_INVOKES.search(words))
        if called and not formula.displayed:
            found.append(formula)
    for event in events[at + 1 : at + _REACH]:
        if not isinstance(event, Formula) or event.displayed or not _TRAILS.fullmatch(_gap(None, event)):
            break
        found.append(event)
    return found


def _gap(previous: Formula | None, formula: Formula) -> str:
    """The words since the formula before. A display may end its sentence without a full stop."""
    return ". " * bool(previous and previous.displayed) + formula.before.rpartition("$")[2]
