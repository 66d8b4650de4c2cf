"""Which of the statements and sentences around a link may bear on it: as premises, or as limits on a counterexample."""

from collections.abc import Collection, Iterator
from itertools import pairwise

from rpsym.cache.questions import question
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, SUPPOSED, Statement, letters_of
from rpsym.paper.facts.words import NOUNS
from rpsym.paper.structure.outline import Sentence
from rpsym.paper.syntax.pieces import inside, spell

USABLE = ("definition", "claim", "remark", *SUPPOSED)
_PROPERTIES = ("idempotent", "unit")
_MOST_RANGES = 4
_JUST_BEFORE = 4  # statements
_BEFORE = 12  # sentences


@question
def premises(scope: Scope, letters: frozenset[str], taken: Collection[Statement], most: int) -> list[Statement]:
    """The nearest and the cited come first."""

    def rank(each: Statement) -> tuple[bool, bool]:
        is_old = each.role in CHECKED and scope.link.number - each.number > 25
        return each.links is None and not (scope.is_cited(each) or scope.follows(each, _JUST_BEFORE)), is_old

    near = (each for each in scope.about(letters) if each not in taken and _may_bear(each, letters, scope))
    ranked = sorted(near, key=rank)
    # The range of a parameter is short, and is needed however far away it is stated.
    return ranked[:most] + [each for each in ranked[most:] if _is_range(each, scope.link)][:_MOST_RANGES]


def _is_range(statement: Statement, link: Statement) -> bool:
    names = {spell((piece,)) for piece in inside((*link.left, *link.right)) if piece.kind == "name"}
    sides = (statement.left, statement.right), (statement.right, statement.left)
    return _is_bound(statement) and any(spell(name) in names and not letters_of(end) for name, end in sides)


def _may_bear(statement: Statement, letters: frozenset[str], scope: Scope) -> bool:
    if statement.role not in USABLE or statement.unread or (statement.caveat and statement.role in CHECKED):
        return False
    if statement.quality in NOUNS.values():
        return False
    if statement.quality:
        declared = any(each in statement.setting.declared.names for each in statement.letters)
        return statement.letters <= letters and (
            statement.quality in _PROPERTIES or declared or len(statement.left) > 1
        )
    link = scope.link
    if statement.role == "remark" and _restates(statement, link):
        return False
    sides = statement.letters_by_side
    recent = scope.follows(statement, 6) or statement.links is not None
    # A fact about a function may be stated at other points.
    called = {piece.text for piece, after in pairwise(statement.left) if piece.kind == "name" and after.is_sign("(")}
    general = bool(called & letters) and (statement.role in SUPPOSED or scope.is_cited(statement))
    return general or any(side and side <= letters for side in sides) or (recent and bool(statement.letters & letters))


def _restates(remark: Statement, link: Statement) -> bool:
    """A reason that only repeats its link is no ground for it."""
    beside = remark.links is not None or remark.setting.sentence is link.setting.sentence or remark.start == link.start
    return beside and sorted(remark.typed) == sorted(link.typed)


@question
def restrictions(scope: Scope, letters: set[str]) -> Iterator[Statement]:
    """The statements in force, and those that may be meant to be: nearby, in an assumption or in its theorem."""
    link, seen = scope.link, set[Statement]()
    paragraph = link.setting.sentence.paragraph if link.setting.sentence else -1
    for letter in sorted(letters):
        for statement in scope.earlier(letter):
            setting = statement.setting
            if statement in seen or statement is link or (statement.role in CHECKED and not statement.rank < link.rank):
                continue
            beside = setting.sentence in scope.sentences and (
                setting.at <= link.setting.at
                or setting.sentence is link.setting.sentence
                or statement.start <= link.start
            )
            earlier = statement.start <= link.start and statement.links is None
            near = (
                earlier
                and setting.sentence is not None
                and setting.sentence.paragraph == paragraph
                and statement.role in SUPPOSED
            )
            theirs = (
                earlier
                and statement.role in SUPPOSED
                and (setting.block.kind == "assumption" or setting.block in scope.theorems)
            )
            loose = (
                near
                or theirs
                or (beside and statement.links is None and statement.role not in ("claim", "aim", "definition"))
            ) and not setting.commented
            if scope.holds(statement) or loose:
                seen.add(statement)
                yield statement


@question
def sentences(scope: Scope) -> list[Sentence]:
    """Back from the one after the link, if that is in its block."""
    if (own := scope.link.setting.sentence) is None:
        return []
    numbers = range(own.number + 1, own.number - _BEFORE - 1, -1)
    around = (each for number in numbers if (each := scope.facts.sentences.get(number)))
    return [each for each in around if each.number <= own.number or each in scope.sentences]


@question
def conditions_all_means(scope: Scope) -> bool:
    """Whether some sentence may say that the paper's means are conditional."""
    texts = (each.words for each in scope.facts.sentences.values())
    of_means = (words for words in texts if "expectations" in words or "means" in words)
    return any(word.startswith("condition") for words in of_means for word in words)


@question
def introductions(scope: Scope, letter: str, statement: Statement) -> list[Statement]:
    """The last two statements of the letter itself, in the block of this statement and up to it."""
    own = (each for each in scope.facts.by_letter.get(letter, ()) if each.setting.block is statement.setting.block)
    return [each for each in own if spell(each.left) == letter and each.start <= statement.start][-2:]


@question
def provisos(scope: Scope, claim: Statement) -> list[Statement]:
    """The bounds that the sentence or the theorem of a claim supposes, and that are not in force at the link."""
    home, sentence = claim.setting.block, claim.setting.sentence
    near = (x for x in scope.facts.around(claim, _BEFORE) if _is_bound(x) and not scope.holds(x))
    return [
        x
        for x in near
        if (x.links is None or claim in x.links)
        and (x.setting.sentence is sentence or (home.kind == "theorem" and x.setting.block is home))
        and x.start <= claim.start <= x.stop
    ]


@question
def bounds_among(scope: Scope, letters: frozenset[str]) -> list[Statement]:
    """The bounds in force that have no other letters."""
    return [x for x in scope.about(letters) if _is_bound(x) and x.letters <= letters]


def _is_bound(statement: Statement) -> bool:
    return statement.role in SUPPOSED and statement.sign.text in ("<", ">", r"\le", r"\ge") and not statement.unread
