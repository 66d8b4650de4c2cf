"""The words around a link that rpsym does not know, any of which may be a hypothesis."""

from collections.abc import Iterable, Sequence

from rpsym.paper.claims.reader import Read
from rpsym.paper.facts.bearing import sentences
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import DESCRIBING, NEUTRAL, SQUARES, properties
from rpsym.paper.structure.outline import Sentence
from rpsym.terms import nodes as n
from rpsym.terms.traversal import walk


def unheard(read: Read, bearing: Sequence[Statement], undeclared: bool) -> str:
    """The first such words. Fewer count for a link that is plainly a calculation, if comments declare its symbols."""
    scope, link = read.reading.scope, read.reading.scope.link
    if (own := link.setting.sentence) is None:
        return ""
    around = sentences(scope)
    about = [each.setting.sentence for each in bearing if each.role in ("mention", "aside") and each.setting.sentence]
    describing = [each for each in about if DESCRIBING.intersection(each.words)]
    averaged = any(isinstance(part, n.Expect | n.Variance | n.Minimum) for part in walk(read.relation))
    if averaged and not undeclared:
        return _first(each for each in describing if each in scope.sentences)
    if (link.before or not link.last) and not undeclared:
        unnamed = [each for each in around if set(properties(each.words)[0]) - {"invertible"} and not _names(each)]
        return link.setting.words or _first((own, *describing, *unnamed))
    stating = [each.setting.sentence for each in bearing if each.setting.sentence]
    return link.setting.words or _first((own, *stating, *around))


def _names(sentence: Sentence) -> bool:
    return any(not isinstance(part, str) and not part.displayed for part in sentence.parts)


def _first(sentences: Iterable[Sentence]) -> str:
    """A property is understood only beside a name, and so is its denial."""
    for sentence in sentences:
        denial = ("not", "or", "assumed", "necessarily") if "not" in sentence.words else ("assumed",)
        kept = [word for word in sentence.words if word not in denial]
        if named := [word for word in kept if word in (*SQUARES[1:], "hessian")]:
            return named[0]  # Such a matrix is tied to others, and not only symmetric.
        if left := [word for word in (properties(kept)[1] if _names(sentence) else kept) if word not in NEUTRAL]:
            return " ".join(left[:6])
    return ""
