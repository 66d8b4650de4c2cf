"""Whether a paper optimises a function on its own and over the whole space, so that its optimum beats every point."""

import re

from rpsym.cache.questions import question
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.words import word_set
from rpsym.paper.structure.outline import Sentence
from rpsym.paper.structure.scan import Formula
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.tex.tokens import joined

_SPACE = r"(\\math\w+)?\{?(R|\\Re)\}?(\^(\w|\{[^{}]*\}))?"
_OPERATOR = (
    r"(min|max|inf|sup)(imi[sz]e)?\}*(\\(no)?limits)?(_(?P<domain>\{([^{}]|\{[^{}]*\})*\}|\\?\w))?(\\\{|[{(\[])*"
)
_VERB = r"\bm(in|ax)im(i[sz]\w+|um) ([a-z]+ ){0,3}\|"
_PART = re.compile(rf"\\in(?!{_SPACE}\}}?$)|[<>=]|\\[lg]e")
_SUBJECT_TO = re.compile(r"s\.t\.|subject ?to|such ?that")
_CONFINING = word_set("over on in subject among within under such s")


@question
def is_constrained(scope: Scope, function: str) -> bool:
    """The last sentence before the link that says over what the function is optimised decides."""
    own = scope.link.setting.sentence
    earlier = filter(None, map(scope.facts.sentences.get, range(own.number if own else 0, 0, -1)))
    said = (_has_constraints(_text(each, each is not own), re.escape(function)) for each in earlier)
    return next((each for each in said if each is not None), False)


@question
def is_in_a_part(scope: Scope, letters: frozenset[str], point: str) -> bool:
    """Whether the point is put in a set other than the whole space and the set of the optima."""
    own = (x for x in scope.about(letters) if x.role == "declaration" and x.sign.text == r"\in" and x.right)
    sets = (x.right for x in own if spell(x.left) == point and x.right[0].note not in ("argmin", "argmax"))
    return any(not re.fullmatch(rf"{_SPACE}|.*(\*|\\star|\\ast)\}}?", spell(each)) for each in sets)


def _text(sentence: Sentence, with_displays: bool) -> str:
    """Its formulas stand between bars, without spaces."""
    parts = (x for x in sentence.parts if with_displays or not (isinstance(x, Formula) and x.displayed))
    return " ".join(x if isinstance(x, str) else f"|{_bare(x)}|" for x in parts)


def _bare(formula: Formula) -> str:
    return re.sub(r"\\(left|right|q?quad|[,;!])|[\s&]", "", joined(formula.tokens))


def _has_constraints(text: str, function: str) -> bool | None:
    """A second summand counts as a constraint. None if it poses no problem for the function, or gives no domain."""
    value = rf"{function}(\([^()]*\))?"
    for found in re.finditer(rf"{_OPERATOR}{function}\([^()]*\)(?P<sum>\+)?", text):
        if found["sum"] or _PART.search(found["domain"] or "") or _SUBJECT_TO.search(text[found.end() :]):
            return True
        if found["domain"]:
            return False
    for found in re.finditer(rf"{_VERB}{value}((?P<sum>\+)|\| (?P<word>\w+) (?P<rest>.*))", text):
        if found["sum"] or found["word"] in _CONFINING:
            return not re.match(rf"(all )?\|(\S*\\in)?{_SPACE}\|", found["rest"] or "")
    called = re.search(r"\b(un)?constrained\b", text) if re.search(rf"\|{value}\|", text) else None
    return None if called is None else not called[1]
