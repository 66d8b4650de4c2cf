"""The families of vectors that a paper calls orthonormal, in so many words or by naming their decomposition."""

import re

from rpsym.cache.questions import question
from rpsym.paper.facts.decompositions import DECOMPOSITION, UNUSUAL
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.pieces import Row

_OTHERWISE = re.compile(r"\b(respect|metric|weighted|generali[sz]ed|inner product|approximate|nearly|almost)")


@question
def called_orthonormal(scope: Scope, letter: str) -> Statement | None:
    """The last statement in force to say so of the members of the letter, unless they were brought in anew since."""
    renewal = None
    for statement in scope.about([letter]):
        words, text = statement.setting.prose, " ".join(statement.setting.prose)
        if renewal and renewal.setting.sentence is not statement.setting.sentence:
            break
        members = [x for x in statement.left if x.kind == "name"]
        is_said = statement.quality == "orthonormal" and "orthonormal" in words
        is_said &= all(x.text == letter and x.sub for x in members)
        is_named = statement.sign.text in ("=", ":=") and bool(re.search(DECOMPOSITION, text))
        if (is_said or (is_named and letter in _outer_factors(statement.right, text))) and statement.role != "aside":
            return statement if UNUSUAL.isdisjoint(words) and not _OTHERWISE.search(text) else None
        if any(each.startswith(letter + "_") for each in statement.renews):
            renewal = statement
    return None


def _outer_factors(side: Row, text: str) -> list[str]:
    """The u and the v of a sum of the s_i u_i v_i^T. Left and right eigenvectors that differ are not orthonormal."""
    row = [piece for piece in side if piece.kind != "gap"]
    is_sum = len(row) == 4 and row[0].is_sign(r"\sum") and all(x.kind == "name" and x.sub for x in row[1:])
    is_sum = is_sum and (row[2].text == row[3].text or "svd" in text or "singular" in text)
    return [row[2].text, row[3].text] if is_sum and row[3].sup and not row[2].sup else []
