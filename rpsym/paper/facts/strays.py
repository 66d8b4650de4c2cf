"""Statements that reach a link, but may well be about something else.

No proof rests on one. It stays in force all the same, so that a counterexample still has to meet it.
"""

import re

from rpsym.cache.questions import question
from rpsym.paper.facts.cases import are_of_two_cases, has_mean
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Statement, letters_of
from rpsym.paper.facts.words import MOODS, NEUTRAL, NOUNS, properties, word_set
from rpsym.paper.structure.outline import Block, Sentence
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.paper.tex.tokens import joined
from rpsym.paper.tex.vocabulary import EXPECTATIONS, VARIABLES

_NEAR = 10  # statements
_IN_MEAN = re.compile(r"\b(in expectation|on average)\b")
_JOINING = {*MOODS, *word_set("of in on to at from and is are that between than over")}
_ANYTHING = {*NOUNS, *NEUTRAL, *word_set("variable variables term terms quantity value sequence same above")}


@question
def is_stray(scope: Scope, statement: Statement) -> bool:
    if statement.setting.commented:
        return False
    is_law = statement.sign.text == r"\sim"
    return (
        _is_only_in_mean(statement, scope.link)
        or _is_of_an_example(scope, statement)
        or _is_of_an_ended_case(scope, statement)
        or _is_outlived(scope, statement)
        or (is_law and is_of_other_case(scope, statement))
    )


@question
def is_of_other_case(scope: Scope, law: Statement) -> bool:
    """Whether a law is stated for one case, or for some members of a family, and the link's sentence names others."""
    theirs, own = law.setting.sentence, scope.link.setting.sentence
    if theirs is None or own is None:
        return False
    indices = {letter for piece in law.left for letter in letters_of(piece.sub)}

    def bounds(statement: Statement) -> set[str]:
        near = scope.facts.beside(statement, _NEAR, statement.setting.sentence)
        said = (x for x in near if x.role in (*SUPPOSED, "declaration") and x.letters_by_side[1])
        return {x.typed for x in said if x.letters_by_side[0] and indices & {spell(x.left), spell(x.right)}}

    is_narrowed = own.frame not in ("", theirs.frame) or not bounds(scope.link) <= bounds(law)
    return are_of_two_cases(theirs, own) or (bool(bounds(law)) and is_narrowed)


def _is_only_in_mean(claim: Statement, link: Statement) -> bool:
    """Whether words put it under a mean that is not typed. It then says nothing of a single outcome."""
    is_worded = (claim.role in CHECKED or claim.setting.displayed) and bool(
        _IN_MEAN.search(" ".join(claim.setting.prose))
    )
    return is_worded and claim.setting.sentence is not link.setting.sentence and not has_mean(claim)


def _is_of_an_example(scope: Scope, statement: Statement) -> bool:
    is_apart = statement.setting.example not in (0, scope.link.setting.example)
    return is_apart and statement.setting.block.is_text and not scope.is_cited(statement)


def _is_of_an_ended_case(scope: Scope, statement: Statement) -> bool:
    """Whether another part of the text supposed a name to be a number, or a multiple of the identity."""
    home = statement.setting.block
    if not (statement.is_special and statement.cue in ("suppose", "assume") and home.is_text):
        return False
    return not (home in scope.link.setting.block.outward() or scope.holds(statement) or scope.is_cited(statement))


def _is_outlived(scope: Scope, statement: Statement) -> bool:
    """Whether it gives a name a law or a property in the text of another section, and the name may be another's here.

    That is so of the usual letters for any variable, and where this section calls the name by a noun of its own.
    """
    is_law, section = statement.sign.text == r"\sim", _section(scope.link.setting.block)
    is_said = is_law or statement.is_worded or statement.quality not in ("", "size", "positive", *NOUNS.values())
    home, sentence = statement.setting.block, scope.link.setting.sentence
    if not (is_said and home.is_text and sentence) or _section(home) is section or scope.is_cited(statement):
        return False
    if "throughout" in statement.setting.prose:
        return False
    if is_law and spell(statement.left) in VARIABLES:
        return True
    names = {x.spelling for x in inside(statement.left) if x.kind == "name" and x.text not in EXPECTATIONS}
    earlier = [x for x in scope.facts.sentences.values() if x.number <= sentence.number]
    nouns = {y for x in earlier if _section(x.block) is section for y in _nouns(x, names)}
    return bool(nouns) and bool(nouns.difference(*(x.words for x in earlier if _section(x.block) is not section)))


def _section(block: Block) -> Block:
    return next((x for x in block.outward() if x.name in (r"\section", r"\chapter") or not x.parent), block)


def _nouns(sentence: Sentence, names: set[str]) -> set[str]:
    """The words between "the" and one of the names, save those that could be said of anything."""
    text = " ".join(
        x if isinstance(x, str) else "@" if joined(x.tokens).strip() in names else "|" for x in sentence.parts
    )
    phrases = (each.split() for each in re.findall(r"\bthe ((?:[a-z]+ ){1,2})@", text))
    return {y for x in phrases if _JOINING.isdisjoint(x) for y in properties(x)[1]} - _ANYTHING
