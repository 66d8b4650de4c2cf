"""A matrix that is the covariance of a normal law is semidefinite, though no one says so."""

import re
from collections.abc import Iterator

from rpsym.cache.questions import question
from rpsym.links.means import text_of
from rpsym.links.premises import Fact
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.opaque import Call
from rpsym.terms.traversal import walk

_LAW = r"(?:\\sim|^[pq]\(.*=)(?:\\math[a-z]+)?N(?:_\w)?\([^()]*,"
# Two subscripts would make it a block, or the covariance of two things.
_SIGMA = re.compile(r"(\\(hat|tilde|mathbf|boldsymbol)\{?)*\\Sigma\}*(_(\w|\\[a-zA-Z]+))?")
_OTHER = frozenset(("not", "cross", "volatility", "diffusion", "indefinite"))


def semidefinite(link: n.Relation, scope: Scope) -> Iterator[Fact]:
    """So is a Sigma that the link inverts, which its symbols then show."""
    inverted = {part.arg for part in walk(link) if isinstance(part, n.Apply) and part.function == "inv"}
    for x in walk(link):
        is_matrix = isinstance(x, n.Symbol | Call) and x.is_square and not x.is_scalar and not x.flags
        if not (isinstance(x, n.Symbol | Call) and is_matrix and set(x.free) <= set(link.free)):
            continue
        if (law := _law_with(scope, text_of(x))) is not None:
            yield Fact(n.Property("psd", x), (law,))
        elif x in inverted and _SIGMA.fullmatch(text_of(x)) and not _may_be_other(scope):
            yield Fact(n.Property("psd", x), (), reads=(SymbolReading(str(x), "a covariance matrix", "inferred"),))


@question
def _may_be_other(scope: Scope) -> bool:
    """Whether the paper has a formula for a Sigma of the link, or words that let it be no covariance."""
    letters = [each for each in scope.link.letters if "Sigma" in each]
    own = (x for x in scope.about(letters) if x.left and x.left[0].text in letters)
    return any(x.role == "definition" or not _OTHER.isdisjoint(x.setting.prose) for x in own)


@question
def _law_with(scope: Scope, name: str) -> Statement | None:
    spread = re.compile(rf"{_LAW}{re.escape(name)}(\^\{{-1\}})?\)")
    stated = (each for each in scope.about(scope.link.letters) if each.role not in ("claim", "aim", "remark"))
    return next((each for each in stated if spread.search(text_of(each.typed))), None)
