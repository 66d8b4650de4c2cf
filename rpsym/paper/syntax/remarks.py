"""What the words in a display say about the mathematics beside them."""

import re
from typing import Literal

Role = Literal["", "and", "exists", "constraint", "reason", "condition", "where", "restriction", "sequel", "other"]

NEGLECTING = r"(ignor|neglect|dropp|omitt|discard)ing\b[\w ]{0,40}(const|independent|depend|irrelevant|higher)"

# The first pattern that matches decides. A restriction is a condition that no formula states in full.
_ROLES: tuple[tuple[Role, str], ...] = (
    ("", r"(a s|almost surely|resp(ectively)?|ref|q ?e ?d)?$"),
    ("and", r"(and|also|and also|while|whereas|similarly)$"),
    ("exists", r".*\b(there (exists?|is|are)|for some)\b"),
    ("constraint", r"(s ?t|subject to|subj|such that)\b"),
    ("where", r"(where|with)$"),
    ("condition", r"for (all|any|every|each) (real )?(vectors?|matri(x|ces)|scalars?|numbers?)$"),
    ("condition", r"(and )?(if|when(ever)?|provided( that)?|as long as|assuming|for( all| any| every| each)?)$"),
    ("restriction", r".*\b(if|iff|when(ever)?|provided|unless|otherwise|else|assum(e|ing)|suppose|as long as|up to)\b"),
    ("restriction", rf".*\b({NEGLECTING}|approx(imately)?\b|plus (a )?const)"),
    ("restriction", r"(for|where|with|w ?p|w ?h ?p|given|on|at|under|in (distribution|probability|law)|remark)\b"),
    ("reason", r"(since|because|by|using|use|from|as|see|cf|recall|note|noting|ref|due|via)\b"),
    ("sequel", r"(and )?(so|hence|thus|therefore|then|that is|i ?e|which|or|implies|giving|gives)\b"),
)


def role_of(words: str) -> Role:
    plain = " ".join(re.sub(r"[\W\d_]", " ", words[:300].lower()).split())
    return next((role for role, pattern in _ROLES if re.match(pattern, plain)), "other")
