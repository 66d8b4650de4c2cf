"""The letters phi and Phi, where a sentence calls them the standard normal density and distribution function."""

from __future__ import annotations

import re
from itertools import groupby

from rpsym.cache.questions import question
from rpsym.paper.claims.context import Context
from rpsym.paper.claims.state import State
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import word_set
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Name, Tree
from rpsym.paper.tex.tokens import joined
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import NORMAL_DENSITY, NORMAL_LAW, SLOT

_NAMES = {r"\phi": NORMAL_DENSITY, r"\varphi": NORMAL_DENSITY, r"\Phi": NORMAL_LAW}
_KIND = re.compile(
    "cdf|c d f|cumulative( density)?|(?<!normal )(?<!gaussian )distribution|distribution function"
    "|(?P<density>density|pdf|p d f)"
)
_ANY = re.compile(r"\ba (?!standard)")
_LETTER = re.compile(r"(\\(?:phi|varphi|Phi))(\((\\cdot|\.|\w)\))?,?")
_STANDARD = re.compile(r"\bstandard (normal|gaussian)\b")
# A phrase that names them has no other words, and ends with one of the last.
_WORDS = word_set(
    "let where here and with is are be denote denotes denoting by the a of for , ( ) standard normal gaussian density "
    "pdf cdf p c d f cumulative distribution function functions probability random variable law respectively its"
)
_OPEN = word_set("of for with the a by is are be its ( cumulative probability standard")
_GOING_ON = word_set("then we so which")


def value(reading: State, tree: Tree, context: Context) -> Term | None:
    head = tree.parts[0]
    if not (isinstance(head, Name) and plain(head.typed) in _NAMES and tree.text == f"({SLOT})"):
        return None
    said = _naming(reading.scope, head.text, plain(head.typed))
    if said is None or not (point := reading.term(tree.parts[1], context)).is_scalar:
        return None
    why = f"{head.typed} is a function without a definition."
    found = reading.opaque(_NAMES[plain(head.typed)], [point], n.SCALAR, why, "positive", "nonnegative")
    reading.unfolded[said] = None
    return found


@question
def _naming(scope: Scope, text: str, letter: str) -> Statement | None:
    """The last statement that says what the letter is, if it says this."""
    own = (x for x in scope.earlier(text) if x.start <= scope.link.start and x.left and x.left[0].text == text)
    for statement in (x for x in own if x.role in ("mention", "aside", "definition", "declaration")):
        if statement.role in ("mention", "aside") and _says(statement, letter):
            return statement
        words = statement.setting.prose
        is_new = statement.role == "mention" and len(statement.left) == 1 and {"a", "an"} & set(words)
        if statement.renews or is_new or {"is", "be", "denote", "denotes"} & set(words[:4]):
            break
    return None


def _says(statement: Statement, letter: str) -> bool:
    sentence = statement.setting.sentence
    words = [_word(part) for part in sentence.parts] if sentence else []
    runs = [list(run) for _, run in groupby(words, lambda word: word in _WORDS or word in _NAMES)]
    for run, after in zip(runs, [*runs[1:], ["then"]], strict=True):
        is_whole = run[-1] not in _OPEN and (run[-1] in (",", "and") or after[0] in _GOING_ON)
        phrase = " ".join(run)
        if letter in run and is_whole and _STANDARD.search(phrase) and _is_in_order(run, phrase):
            return True
    return False


def _is_in_order(run: list[str], phrase: str) -> bool:
    """Whether the phrase names the functions as its letters stand, and calls none of them just "a density"."""
    named = (NORMAL_DENSITY if found["density"] else NORMAL_LAW for found in _KIND.finditer(phrase))
    return [kind for kind, _ in groupby(named)] == [_NAMES[x] for x in run if x in _NAMES] and not _ANY.search(phrase)


def _word(part: str | Formula) -> str:
    if isinstance(part, str):
        return part
    found = _LETTER.fullmatch(plain(joined(part.tokens)).replace(r"\left", "").replace(r"\right", ""))
    return "then" if part.displayed else found[1] if found else "#"
