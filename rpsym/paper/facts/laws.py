"""What sentences say of chance: whether a letter may name a law, and which names are independent."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations, product

from rpsym.paper.facts.prose import Parts
from rpsym.paper.facts.regularity import placed
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.pieces import spell

OF_LAWS = word_set(
    "density densities distribution distributions probability probabilities posterior prior marginal conditional joint "
    "law pdf pmf mass variational jensen bayes policy generative"
)
IMPROPER = word_set("unnormalised unnormalized improper weight propensity")
_NAMING = word_set("be is denote denotes")
_DOUBTING = word_set(
    "given conditional conditionally conditioned if whether cannot not no but within across correlated"
)
_GROUP = r"#\d+(?:(?: ,| and| , and) #\d+)*"
_INDEPENDENT = re.compile(
    rf"(?P<own>{_GROUP})(?: (?:has|have) (?:mean zero|zero mean)(?: and variance #\d+)? and)?"
    rf"(?: (?:is|are|be|two|mutually|all|assumed|to))+ independent"
    rf"(?: (?:of|from) (?P<others>{_GROUP})|(?! of| from| variable\b))"
)


def may_be_law(letter: str, statements: Iterable[Statement]) -> bool:
    """Whether each of the statements that say what the letter is calls it a law, or writes it as one."""
    for statement in statements:
        words = set(statement.setting.prose)
        if not (statement.left and statement.left[0].text == letter):
            continue
        is_named = statement.role == "aside" or statement.is_subject or statement.renews
        says = statement.role == "definition" or (
            statement.role in ("mention", "aside") and is_named and words & _NAMING
        )
        written = "|" in spell(statement.left).replace(r"\mid", "|") or r"\mathcal{N}" in spell(statement.right)
        written |= any(piece.text == letter for piece in statement.right)
        if words & IMPROPER or (says and not (words & OF_LAWS or written)):
            return False
    return True


def _is_listed(statement: Statement) -> bool:
    """As X_1, ..., X_n is."""
    letters = {piece.text for piece in statement.left if not piece.is_sign(",")}
    return statement.role == "aside" and not statement.right and letters - {statement.left[0].text} == {r"\dots"}


def independent(parts: Parts, made: Mapping[int, Sequence[Statement]]) -> Iterator[tuple[Statement, Statement]]:
    """The pairs in "x and y are independent" and "x is independent of y". A family is paired with itself."""

    def named(group: str) -> list[Statement]:
        found = (each for at in re.findall(r"\d+", group) for each in made.get(int(at), ()))
        return [x for x in found if (x.role in ("mention", "declaration") and len(x.left) == 1) or _is_listed(x)]

    words = placed(parts)
    for found in _INDEPENDENT.finditer(" ".join(words)) if _DOUBTING.isdisjoint(words) else ():
        own = named(found["own"])
        if found["others"]:
            yield from product(own, named(found["others"]))
        else:
            yield from combinations(own, 2)
            yield from ((each, each) for each in own if each.left[0].sub and not own[1:])
