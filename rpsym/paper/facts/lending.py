"""The statements elsewhere in a paper that might lend a link a fact, though they are not in force at it."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile

from rpsym.cache.questions import question
from rpsym.paper.facts.bearing import sentences
from rpsym.paper.facts.cases import opposes
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CASES, CHECKED, SUPPOSED, Statement
from rpsym.paper.facts.words import NOUNS
from rpsym.paper.syntax.pieces import inside, spell

_MOST_STATEMENTS = 10
_NEAR = 40
_ORDERS = {"<": ("<", ">"), ">": (">", "<"), r"\le": ("<=", ">="), r"\ge": (">=", "<=")}
_METHOD = re.compile(r"(\\mathrm\{)?[A-Z]{3,}\}?")
_DROPPING = re.compile(r"\b(drop|omit|suppress)\w* (\w+ ){0,3}(subscript|ind[ei])")


@question
def definitions(scope: Scope, letter: str) -> list[Statement]:
    found = [each for each in _elsewhere(scope, letter, _defines) if each.head and each.head.name.text == letter]
    found = [each for each in found[:40] if not (_is_outdated(scope, each) or scope.is_foreign(each))]
    return found if found and not _has_local_meaning(scope, letter) else []


@question
def statements(scope: Scope) -> list[Statement]:
    """The assumptions, lemmas and equations that have the most letters in common with the link."""
    letters = scope.link.letters
    aims = {each.typed for theorem in scope.theorems for x in letters for each in _claims_of(scope, x, theorem)}
    found = {each for letter in letters for each in _elsewhere(scope, letter)[:400] if _may_lend(scope, each)}
    found = {each for each in found if not (each.head and _has_local_meaning(scope, each.head.name.text))}
    found = {each for each in found if each.typed not in aims and not (scope.holds(each) or _is_outdated(scope, each))}

    def rank(each: Statement) -> tuple[bool, float, int, int]:
        shared = len(each.letters & letters) / (len(each.letters) + 1)
        return not scope.is_cited(each), -round(shared, 1), abs(scope.link.number - each.number), each.number

    near = (each for each in found if scope.is_cited(each) or 2 * len(each.letters & letters) >= len(each.letters))
    return sorted(near, key=rank)[:_MOST_STATEMENTS]


@question
def in_full(scope: Scope, letter: str, name: str) -> list[Statement]:
    """The nearest equations for the name with a subscript, if it always has the same one and is never given without."""
    earlier = [x for x in _elsewhere(scope, letter)[:400] if x.precedes(scope.link)]
    bare = [x for x in scope.about([letter]) if spell(x.left) == name and x.setting is not scope.link.setting]
    if any(x.role in ("definition", "declaration") or x.sign.text == "=" for x in bare):
        return []
    found: dict[str, list[Statement]] = {}
    for statement in earlier:
        chain = (*statement.before, statement)
        left = chain[0].left
        is_usable = all(
            x.role in ("definition", "claim") and x.sign.text in ("=", ":=") and not x.caveat for x in chain
        )
        is_usable &= statement.last and statement.setting.block not in scope.theorems
        if is_usable and len(left) == 1 and left[0].sub and spell((replace(left[0], sub=()),)) == name:
            found.setdefault(spell(left[0].sub), []).append(statement)
    typed = {spell(x.sub) for x in inside((*scope.link.left, *scope.link.right))}
    typed |= {x.text for x in inside((*scope.link.left, *scope.link.right))}
    if len(found) > 1:
        own = [x for x in scope.facts.around(scope.link, _NEAR) if x.setting.block is scope.link.setting.block]
        pieces = [piece for x in own for piece in inside((*x.left, *x.right)) if piece.text == letter]
        shown = {spell(piece.sub) for piece in pieces} | {spell(x.left) for x in own if x.role == "mention"}
        found = {script: each for script, each in found.items() if script in shown}
    if len(found) != 1 or (script := min(found)) in typed:
        return []
    # Unless a sentence says that an index is dropped, the bare name may be a total, an average or a limit.
    is_said = len(script) == 1 and any(_DROPPING.search(" ".join(each.words)) for each in sentences(scope))
    is_other = any(x.role not in CHECKED and (scope.is_local(x) or x.is_subject) for x in bare)
    return found[script][:2] if is_said or (_METHOD.fullmatch(script) and not is_other) else []


@question
def bound_by_one(scope: Scope, letter: str, name: str) -> tuple[str, Statement] | None:
    """The order of a number and 1, if the paper gives it or counts up to the number, and never says otherwise."""
    said: dict[str, Statement] = {}
    for statement in _elsewhere(scope, letter)[:400]:
        if statement.role not in ("aside", "aim") and (op := _against_one(statement, name)):
            said.setdefault(op, statement)
    agreed = len({each[0] for each in said}) == 1
    return next(((op, statement) for op, statement in said.items() if agreed and "?" not in op), None)


@question
def is_of_special_case(scope: Scope, claim: Statement) -> bool:
    """Whether it was derived where something was 0 or the identity, under a bound that is now turned round, or in a
    case that the link's own sentence has left.
    """
    theirs = Scope(scope.facts, claim).about(claim.letters) if claim.role in (*CHECKED, "definition") else ()
    for case in (x for x in theirs if x.is_case and spell(x.left).strip("|") in claim.typed and not scope.holds(x)):
        bounds = (x for x in scope.about(case.letters) if x.role in SUPPOSED)
        is_left = case.setting.sentence is claim.setting.sentence is scope.link.setting.sentence
        if ((case.is_special or is_left) and claim.role in CHECKED) or any(opposes(x, case) for x in bounds):
            return True
    return False


@question
def has_rival(scope: Scope, statement: Statement) -> bool:
    """Whether it claims a value for a name in another section, and a third claims another, as variants do."""
    is_equation = (statement.role, statement.sign.text, len(statement.left)) == ("claim", "=", 1)
    if not is_equation or scope.is_local(statement) or scope.is_cited(statement):
        return False
    home, name = Scope(scope.facts, statement), spell(statement.left)
    others = (x for x in _elsewhere(scope, statement.left[0].text)[:400] if spell(x.left) == name)
    others = (x for x in others if (x.role, x.sign.text) == ("claim", "=") and x.setting.displayed)
    return any(x.typed != statement.typed and not home.is_local(x) for x in others)


def _is_plain(statement: Statement) -> bool:
    return not (statement.unread or statement.caveat or statement.quality or statement.links is not None)


def _defines(statement: Statement) -> bool:
    return statement.role == "definition" and _is_plain(statement)


def _elsewhere(scope: Scope, letter: str, test: Callable[[Statement], bool] = _is_plain) -> list[Statement]:
    """The nearest first. What comes later counts as farther."""
    statements, link = scope.facts.by_letter.get(letter, []), scope.link
    found = [each for at in scope.facts.places(letter, test) if (each := statements[at]) is not link]
    here = link.number
    return sorted(found, key=lambda each: here - each.number if each.number < here else 3 * (each.number - here))


def _has_local_meaning(scope: Scope, letter: str) -> bool:
    """Whether the link's own section or theorem says what the letter is. Any other definition is then a stale one."""
    renewals = (each for each in scope.renewing(letter) if each.left and each.left[0].text == letter)
    return any(scope.is_local(each) for each in renewals if each.role != "declaration")


def _is_outdated(scope: Scope, statement: Statement) -> bool:
    """Whether it is an assumption's value for a name that has since been given another in the text."""
    is_value = statement.setting.block.kind == "assumption" and statement.sign.text == "=" and len(statement.left) == 1
    later = takewhile(statement.precedes, scope.earlier(statement.left[0].text)) if is_value else ()
    values = (x for x in later if x.role == "definition" and x.setting.block.is_text and x.precedes(scope.link))
    return any(spell(x.left) == spell(statement.left) for x in values)


@lru_cache(maxsize=20_000)
def _against_one(statement: Statement, name: str) -> str:
    """The order of the name and 1. It has a question mark if it is that of one case or one theorem."""
    sides, sign = (spell(statement.left), spell(statement.right)), statement.sign.text
    sums = (piece for piece in inside((*statement.left, *statement.right)) if piece.is_sign(r"\sum"))
    if any(spell(piece.sup) == name and spell(piece.sub).endswith("=1") for piece in sums):
        return ">="
    is_standing = statement.setting.block.is_text or statement.setting.block.kind in ("assumption", "algorithm")
    if statement.role in CHECKED or sign not in _ORDERS:
        return ""
    op = _ORDERS[sign][0] if sides == (name, "1") else _ORDERS[sign][1] if sides == ("1", name) else ""
    parts = statement.setting.sentence.parts if statement.setting.sentence and statement.role == "condition" else ()
    is_standing &= not (op.startswith("<") and any(not isinstance(x, str) and x.displayed for x in parts))
    return op if is_standing and set(CASES[:-1]).isdisjoint(statement.setting.prose) else op[:1] + "?" * bool(op)


def _claims_of(scope: Scope, letter: str, theorem: object) -> Iterator[Statement]:
    return (each for each in scope.facts.by_letter.get(letter, ()) if each.setting.block is theorem)


def _may_lend(scope: Scope, statement: Statement) -> bool:
    home, earlier = statement.setting.block, statement.rank < scope.link.rank
    if scope.is_foreign(statement):
        return False
    if statement.role == "hypothesis":
        return home.kind in ("assumption", "definition") or (home.is_text and earlier and not statement.is_case)
    if statement.role not in ("claim", "remark") or home in scope.theorems:
        return False
    if home.kind == "theorem":
        # Where it is not known what the link helps to prove, any theorem may be that one.
        is_near = scope.is_cited(statement) or (earlier and bool(scope.theorems))
        return is_near and not _asks_otherwise(scope, statement)
    return earlier and (home.is_text or scope.is_cited(statement))


def _asks_otherwise(scope: Scope, claim: Statement) -> bool:
    """Whether a lemma asks for a property that the link denies, or for another value or bound of a parameter."""
    near = scope.facts.around(claim, _MOST_STATEMENTS)
    near = [x for x in near if x.setting.block is claim.setting.block]
    for asked in (x for x in near if x.quality and x.quality not in NOUNS.values()):
        denial = re.compile(rf"\b(non ?|not (\w+ )?){asked.quality.split()[-1]}")
        if any(denial.search(" ".join(x.setting.prose)) for x in scope.about(asked.letters) if x.role == "mention"):
            return True
    for asked in filter(_restricts, near):
        own = [x for x in scope.about([asked.left[0].text]) if _restricts(x) and x.left[0].text == asked.left[0].text]
        if own and all(spell(x.right) != spell(asked.right) for x in own):
            return True
    return False


def _restricts(statement: Statement) -> bool:
    is_bound = statement.sign.text in ("=", *_ORDERS) and spell(statement.right) != "0"
    return is_bound and statement.role in (*SUPPOSED, "definition") and len(statement.left) == 1
