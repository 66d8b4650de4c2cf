"""The statements elsewhere in a paper that might lend a link a fact, though they are not in force at it."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from rpsym.cache.questions import question
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CASES, CHECKED, SUPPOSED, Statement
from rpsym.paper.facts.words import DESCRIBING, NOUNS, word_set
from rpsym.paper.syntax.pieces import inside, spell

_MOST_STATEMENTS = 10
_ORDERS = {"<": ("<", ">"), ">": (">", "<"), r"\le": ("<=", ">="), r"\ge": (">=", "<=")}
_NAMING = ("mention", "declaration", "aside")
_ALIKE = re.compile(r"\b(i i d|iid|identically distributed)\b")
_UNLIKE = re.compile(r"\b(not|non|given|conditional\w*|where|model|noise|errors?|fixed|design|unlike|over|each)\b")
_CALLED_ALIKE = re.compile(r"\b(be|are) (drawn |sampled )?(i i d|iid|independent (and )?identically distributed)\b")
_UNDONE = re.compile(r"\b(drop|relax|remove|sort|order|instead|without)")
_SINGLING = word_set("first last final initial best worst optimal even odd stopping")


@question
def definitions(scope: Scope, letter: str) -> list[Statement]:
    found = [each for each in _elsewhere(scope, letter, _defines) if each.head and each.head.name.text == letter]
    return found[:40] if found and not _has_local_meaning(scope, letter) else []


@question
def statements(scope: Scope) -> list[Statement]:
    """The assumptions, lemmas and equations that have the most letters in common with the link."""
    letters = scope.link.letters
    aims = {each.typed for theorem in scope.theorems for x in letters for each in _claims_of(scope, x, theorem)}
    found = {each for letter in letters for each in _elsewhere(scope, letter)[:400] if _may_lend(scope, each)}
    found = {each for each in found if not (each.head and _has_local_meaning(scope, each.head.name.text))}
    found = {each for each in found if each.typed not in aims and not scope.holds(each)}

    def rank(each: Statement) -> tuple[bool, float, int, int]:
        shared = len(each.letters & letters) / (len(each.letters) + 1)
        return not scope.is_cited(each), -round(shared, 1), abs(scope.link.number - each.number), each.number

    near = (each for each in found if scope.is_cited(each) or 2 * len(each.letters & letters) >= len(each.letters))
    return sorted(near, key=rank)[:_MOST_STATEMENTS]


@question
def bound_by_one(scope: Scope, name: str) -> tuple[str, Statement] | None:
    """The order of a number and 1, if the paper gives it or counts up to the number, and never says otherwise."""
    said: dict[str, Statement] = {}
    for statement in _elsewhere(scope, name)[:400]:
        if statement.role not in ("aside", "aim") and (op := _against_one(statement, name)):
            said.setdefault(op, statement)
    agreed = len({each[0] for each in said}) == 1
    return next(((op, statement) for op, statement in said.items() if agreed and "?" not in op), None)


@question
def with_letter(scope: Scope, letter: str, sources: Sequence[Statement]) -> list[Statement]:
    """What the sentences of the sources say of the letter."""
    sentences = {each.setting.sentence for each in sources}
    return [each for each in scope.facts.by_letter.get(letter, ()) if each.setting.sentence in sentences]


@question
def is_particular(scope: Scope, letter: str, sources: Sequence[Statement]) -> bool:
    """As "the minimiser u", "the last step T" and "even t" are."""
    sentences = {each.setting.sentence for each in sources}
    for mention in (x for x in scope.earlier(letter) if x.role == "mention" and spell(x.left) == letter):
        words = mention.setting.prose
        if mention.setting.sentence in sentences and not _SINGLING.isdisjoint(words):
            return True
        if mention.is_subject and words[:3] == ["let", "be", "the"] and scope.holds(mention):
            return True
    return False


@question
def is_left_open(scope: Scope, letter: str, fitting: frozenset[str], others: frozenset[str]) -> bool:
    """Whether the paper has no equation for the letter, bounds nothing by it, and names it only with a fitting word."""
    found = scope.facts.by_letter.get(letter, ())
    own = [x for x in found if x.left and x.left[0].text == letter]
    words = [set(x.setting.prose) for x in own if x.role == "mention"]
    naming = [each for each in words if DESCRIBING & each or others & each]
    stated = any(x.role in ("definition", "declaration") for x in own) or letter in scope.link.setting.declared.spelled
    sides = ((x.left, x.right) for x in found if x.sign.text in _ORDERS and x.role != "claim")
    stated |= any(spell(side) == letter for pair in sides for side in pair)
    stated |= any(x.sign.text == r"\to" and spell(x.right) == letter for x in found)
    is_named = not naming or any(each & fitting and not each & others for each in naming)
    return is_named and not stated and others.isdisjoint(scope.link.setting.prose)


@question
def is_confined(scope: Scope, name: str) -> bool:
    """Whether something in force keeps the name to less than the whole space."""
    own = (x for x in scope.about([name]) if name in (spell(x.left), spell(x.right)) and x.role not in CHECKED)
    return any(
        x.sign.text in _ORDERS
        or x.quality in ("positive", "nonnegative")
        or (x.sign.text == r"\in" and not re.fullmatch(r"\\mathbb\{R\}(\^[^+]*)?", spell(x.right)))
        for x in own
    )


@question
def called_alike(scope: Scope, letters: frozenset[str]) -> Statement | None:
    """The last statement to say what these letters are, if they are all in its formula and it calls them i.i.d."""
    earlier = (x for x in scope.earlier(min(letters, default="")) if x.precedes(scope.link) and x.role in _NAMING)
    saying = (x for x in earlier if not {"be", "are", "is"}.isdisjoint(x.setting.prose) and scope.holds(x))
    if (statement := next(saying, None)) is None or (sentence := statement.setting.sentence) is None:
        return None
    text, following = " ".join(sentence.words), scope.facts.sentences.get(sentence.number + 1)
    if len(_ALIKE.findall(text)) != 1 or not _CALLED_ALIKE.search(text) or _UNLIKE.search(text):
        return None
    if _UNDONE.search(" ".join((text, *(following.words if following else ())))):
        return None
    subject = scope.facts.beside(statement, _MOST_STATEMENTS, sentence)[0].setting
    return statement if letters <= {x for each in subject.statements for x in each.letters} else None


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
    return op if is_standing and set(CASES[:-1]).isdisjoint(statement.setting.prose) else op[:1] + "?" * bool(op)


def _claims_of(scope: Scope, letter: str, theorem: object) -> Iterator[Statement]:
    return (each for each in scope.facts.by_letter.get(letter, ()) if each.setting.block is theorem)


def _may_lend(scope: Scope, statement: Statement) -> bool:
    home, earlier = statement.setting.block, statement.rank < scope.link.rank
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
