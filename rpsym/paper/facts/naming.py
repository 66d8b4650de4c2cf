"""What the sentences of a paper call a name, as far as that limits a law or a borrowed fact."""

import re
from collections.abc import Sequence
from itertools import takewhile

from rpsym.cache.questions import question
from rpsym.paper.facts.bearing import sentences
from rpsym.paper.facts.laws import IMPROPER
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import CHECKED, Statement, letters_of
from rpsym.paper.facts.words import DESCRIBING, word_set
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.pieces import inside, spell
from rpsym.paper.tex.tokens import joined

_NEAR = 10  # statements
_ORDERS = ("<", ">", r"\le", r"\ge")
_NAMING = ("mention", "declaration", "aside")
_ALIKE = re.compile(r"\b(i i d|iid|identically distributed)\b")
_UNLIKE = re.compile(r"\b(not|non|given|conditional\w*|where|model|noise|errors?|fixed|design|unlike|over|each)\b")
_CALLED_ALIKE = re.compile(r"\b(be|are) (drawn |sampled )?(i i d|iid|independent (and )?identically distributed)\b")
_UNDONE = re.compile(r"\b(drop|relax|remove|sort|order|instead|without)")
_DOMAIN = re.compile(r"\\mathbb ?\{?R\}?[\^_]|[\[(] ?-?\d ?,")
_SPACE = re.compile(r"\b(spaces?|domain|support|alphabet|set of (all|possible|states|actions|labels|classes|values))\b")
_DOUBTED = word_set("not no whether unless if when either or for eventually nonzero largest smallest top leading")
_CLAUSE = r"(?:^|\b(?:let|since|because|as|where|that|assume|suppose|consider|fix) )(?:the (?:function|sequence) )?"
_COUNTABLE = re.compile(
    r"\b(finite(?! dimensional)|countabl[ey]|net|cover|covering|packing|grid|discrete|indices|cardinality|arms)\b"
    r"|dots|\[\w\]|\\mathbb\{[NZ]\}"
)
_DEPENDING = re.compile(r"\b(function of|depends? on) ([a-z]+ ){0,4}#(?P<name>\S+)")
_OF_ENTRIES = word_set(
    "entry entries coordinate coordinates component components elements restriction restricted subvector sub zero zeros"
)
_SINGLING = word_set("first last final initial best worst optimal even odd stopping")


@question
def with_letter(scope: Scope, letter: str, sources: Sequence[Statement]) -> list[Statement]:
    """What the sentences of the sources say of the letter."""
    theirs = {each.setting.sentence for each in sources}
    return [each for each in scope.facts.by_letter.get(letter, ()) if each.setting.sentence in theirs]


@question
def is_particular(scope: Scope, letter: str, sources: Sequence[Statement]) -> bool:
    """As "the minimiser u", "the last step T" and "even t" are."""
    theirs = {each.setting.sentence for each in sources}
    for mention in (x for x in scope.earlier(letter) if x.role == "mention" and spell(x.left) == letter):
        words = mention.setting.prose
        if mention.setting.sentence in theirs and not _SINGLING.isdisjoint(words):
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
    if (statement := last_word(scope, min(letters, default=""))) is None:
        return None
    text = " ".join(statement.setting.prose)
    if len(_ALIKE.findall(text)) != 1 or not _CALLED_ALIKE.search(text) or _UNLIKE.search(text):
        return None
    subject = scope.facts.beside(statement, _NEAR, statement.setting.sentence)[0].setting
    return statement if letters <= {x for each in subject.statements for x in each.letters} else None


@question
def last_word(scope: Scope, letter: str) -> Statement | None:
    """The last statement to say what the letter is, unless its sentence or the next takes something back."""
    earlier = (x for x in scope.earlier(letter) if x.precedes(scope.link) and x.role in _NAMING)
    saying = (x for x in earlier if not {"be", "are", "is"}.isdisjoint(x.setting.prose) and scope.holds(x))
    if (statement := next(saying, None)) is None or (sentence := statement.setting.sentence) is None:
        return None
    following = scope.facts.sentences.get(sentence.number + 1)
    return None if _UNDONE.search(" ".join((*sentence.words, *(following.words if following else ())))) else statement


@question
def is_called(scope: Scope, letters: frozenset[str], words: frozenset[str]) -> bool:
    """Whether a sentence that names one of the letters has one of the words."""
    own = (x for x in scope.about(letters) if x.role in _NAMING and x.left and x.left[0].text in letters)
    return any(not words.isdisjoint(x.setting.prose) for x in own)


@question
def introduces(scope: Scope, name: str, words: frozenset[str]) -> bool:
    """Whether a sentence that is about the name has one of the words."""
    own = (x for x in scope.about([name.partition("^")[0]]) if x.is_subject and spell(x.left) == name)
    return any(not words.isdisjoint(x.setting.prose) for x in own)


@question
def called_otherwise(scope: Scope, letter: str) -> list[Statement]:
    """The values such as p(x) that a sentence just before the link calls something other than a law."""
    near = takewhile(lambda each: scope.link.number - each.number < _NEAR, scope.earlier(letter))
    own = (x for x in near if x.role == "aside" and not x.right and x.precedes(scope.link))
    return [x for x in own if "is" in x.setting.prose and not IMPROPER.isdisjoint(x.setting.prose)]


@question
def has_domain(scope: Scope, functions: frozenset[str]) -> bool:
    """Whether a sentence on one of the functions, or on all integrals, shows a set other than the real line."""
    naming = (x.setting.sentence for x in scope.about(functions) if x.role in _NAMING)
    said = (*filter(None, naming), *(each for each in sentences(scope) if "integrals" in each.words))
    formulas = (part for each in said for part in each.parts if isinstance(part, Formula) and not part.displayed)
    return any(_DOMAIN.search(joined(each.tokens)) for each in formulas)


@question
def may_be_part(scope: Scope, name: str) -> bool:
    """Whether the paper introduces the set, and not as the space of all values."""
    own = [x for x in scope.about([name]) if spell(x.left) == name and (x.is_subject or x.role != "mention")]
    return bool(own) and not any(_SPACE.search(" ".join(x.setting.prose)) for x in own)


@question
def said(scope: Scope, letter: str, phrase: str) -> tuple[Statement, str] | None:
    """The last statement of the letter with a clause that is the phrase, and the text of its last group.

    In the sentence, @ stands for the letter alone, at a plain point or as a list. Other formulas stand between bars.
    """
    for statement in scope.about([letter]):
        is_own = next((x.text for x in statement.left if x.kind == "name"), "") == letter
        if is_own and statement.role not in CHECKED and (sentence := statement.setting.sentence):
            found = re.search(_CLAUSE + phrase, " ".join(_placed(part, letter) for part in sentence.parts))
            if found and _DOUBTED.isdisjoint(sentence.words):
                return statement, found[found.lastindex or 0]
        if is_own and letter in statement.renews:
            break
    return None


def _placed(part: str | Formula, letter: str = "") -> str:
    if isinstance(part, str):
        return part
    typed, own = re.sub(r"\\(left|right)| ", "", joined(part.tokens)), re.escape(letter)
    member = rf"{own}_(\w|\{{\w\}})"
    listed = rf"({member}|\\[lc]?dots)((,|\\[gl]eq?)({member}|\\[lc]?dots|0))*"
    forms = rf"{own}(\((\w|\\cdot)\)|(:|\\colon).*)?|{listed}|(\\\{{|\(){member}(\\\}}|\))(_.*)?"
    return "@" if letter and re.fullmatch(forms, typed) else "|" if part.displayed else f"|{typed}|"


@question
def texts_on(scope: Scope, letters: frozenset[str]) -> list[str]:
    """The sentence of the link, and those that name or declare one of the letters, with their inline formulas."""
    own = (x for x in scope.about(letters) if x.role not in CHECKED and not letters.isdisjoint(letters_of(x.left)))
    found = dict.fromkeys((*scope.sentences[:2], *(x.setting.sentence for x in own)))
    return [" ".join(map(_placed, each.parts)) for each in found if each]


@question
def may_be_uncountable(scope: Scope, name: str) -> bool:
    """Whether the paper introduces the set, and nothing there says that its members can be counted."""
    own = [x for x in scope.about([name]) if spell(x.left) == name and (x.is_subject or x.role != "mention")]
    texts = [f"{x.typed} {text}" for x in own for text in texts_on(scope, frozenset([name]))]
    is_counted = any(f"|{name}|" in x.typed for x in (scope.link, *scope.about([name])))
    return bool(own) and not (is_counted or any(map(_COUNTABLE.search, texts)))


@question
def is_made_of(scope: Scope, letter: str, others: frozenset[str]) -> bool:
    """Whether a sentence says that the letter is a function of one of the others, or depends on it."""
    for mention in (x for x in scope.about([letter]) if x.is_subject and x.left[0].text == letter):
        parts = mention.setting.sentence.parts if mention.setting.sentence else ()
        text = " ".join(x if isinstance(x, str) else f"#{joined(x.tokens).replace(' ', '')}" for x in parts)
        if (found := _DEPENDING.search(text)) and "not" not in parts and found["name"] in others:
            return True
    return False


@question
def description(scope: Scope, mention: Statement) -> str:
    """The words of its sentence if it is the subject of that, and otherwise those of its own "be ..." clause."""
    sentence = mention.setting.sentence
    if sentence is None or mention.is_subject:
        return " ".join(mention.setting.prose)
    text = " ".join(_placed(part, spell(mention.left)) for part in sentence.parts)
    found = re.search(r"@ (?:be|is|denotes?) ([^|@]*)", text) if mention.role == "mention" else None
    return found[1] if found else ""


@question
def is_more_than_a_part(scope: Scope, name: str) -> bool:
    """Whether the paper introduces a name such as w_S, and does not say that it is some of the entries of w."""
    own = (x for x in scope.about(scope.link.letters) if re.sub("[{}]", "", spell(x.left)) == name)
    own = (x for x in own if x.is_subject or x.role == "definition" or x.cue == "let")
    return any(_OF_ENTRIES.isdisjoint(x.setting.prose) for x in own)


@question
def has_summands(scope: Scope, letter: str) -> bool:
    """Whether the bare letter is given as a sum or a product of its members."""
    for statement in scope.about([letter]):
        is_bare = bool(statement.head and statement.head.name.text == letter and not statement.head.name.sub)
        has_member = any(x.text == letter and x.sub for x in inside(statement.right))
        is_summed = any(x.is_sign(r"\sum", r"\prod") for x in inside(statement.right))
        if is_bare and has_member and is_summed and statement is not scope.link:
            return True
    return False
