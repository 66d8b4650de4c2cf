"""The reasons that a link gives in a word, such as "by independence", without saying of what.

A proof that takes one up lists what it needs as a condition.
"""

import re

from rpsym.paper.facts.scope import Scope

INDEPENDENT = re.compile(r"\b(independence|independent samples|are independent|i i d|iid)\b")
ALIKE = re.compile(r"\b(identically distributed|i i d|iid)\b")
STATIONARY = re.compile(r"\bby (the )?stationarity\b")
MARKOV = re.compile(r"\bmarkov(ian)? (property|assumption|structure)\b")
_LIMITED = re.compile(
    r"\b(not|no|non|without|only|conditional\w*|given|linear\w*|dependent|correlated|if|unless|mean|order|weak\w*)\b"
    r"|\b(increments|noises?|steps|innovations)\b"
)
_REASON = re.compile(r"\b(by|since|because|from|as|due|us(e[sd]?|ing))\b.*")
_OF_A_STEP = re.compile(r"\b(first|second|third|last|final) (equality|step|line)\b")


def appeals(scope: Scope, reason: re.Pattern[str]) -> bool:
    """In its own sentence, beside its display, or in the next sentence if that explains its steps."""
    setting = scope.link.setting
    later = (" ".join(x.words) for x in scope.sentences[1:] if setting.sentence and setting.sentence.precedes(x))
    texts = (" ".join(setting.prose), "by " + setting.words, *filter(_OF_A_STEP.search, later))
    given = (found[0] for text in texts if not _LIMITED.search(text) and (found := _REASON.search(text)))
    return any(map(reason.search, given))
