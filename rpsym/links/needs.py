"""Why a link is undecided, and the comment that would settle it."""

import re
from collections import Counter
from contextlib import suppress

from rpsym.links.case import Case
from rpsym.links.probabilities import probability
from rpsym.paper.facts.statement import Statement
from rpsym.paper.syntax.binders import KINDS
from rpsym.paper.syntax.brackets import grouped
from rpsym.paper.syntax.factors import mentions
from rpsym.paper.syntax.parser import Parser
from rpsym.paper.syntax.pieces import Row, spell
from rpsym.records.reasons import Reason
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.opaque import is_chance
from rpsym.terms.traversal import walk

_LONGEST = 240
_EXPLICIT = "To settle it, state a fact with explicit constants that gives it, with `% rpsym assume`."
# These keep a link from being refuted, and are seldom why it has no proof.
_HARMLESS = ("without a definition", "no declared law")
_WITH_LAWS = re.compile(
    r"^(an integral|a limit|an extremum over a set|an indicator|a factorial|\\(sin|cos)h?) is outside .*"
)


def reason(case: Case) -> Reason:
    link = case.scope.link
    names = Counter(x.name for x in case.link.free if isinstance(x, n.Symbol))
    # A bound up to a constant is never used as a fact, so it would be of no use to assume this one.
    settles = _EXPLICIT if case.reading.has_constant else remedy(link)
    # An instance gives a probability any value and a letter one sign, and knows nothing of what a proof may not use.
    is_modelled = not any(
        is_chance(x) or probability(x) or getattr(x, "function", "") == "abs" for x in walk(case.link)
    )
    if case.holds and is_modelled and not (case.banned or case.is_denied):
        return Reason("holds-in-trials", link.span, remedy=settles)
    if twice := next((name for name, count in names.items() if count > 1), None):
        return Reason("stale-definition", link.span, twice)
    obstacles = [_WITH_LAWS.sub(r"it has \1.", each) for each in case.obstacles]
    harmless = [x for x in obstacles if x not in case.obstacles or any(words in x for words in _HARMLESS)]
    if others := [each for each in obstacles if each not in harmless]:
        return Reason("opaque", link.span, others[0], settles)
    untested = f" No counterexample was sought: {harmless[0]}" if harmless else ""
    return Reason("budget" if case.prover.exhausted else "no-fact", link.span, remedy=settles + untested)


def unread(link: Statement, cause: str) -> Reason:
    lacks_remedy = cause.endswith("vocabulary.") and link.setting.displayed
    return Reason("not-read", link.span, cause, "`% rpsym skip` passes over the display." * lacks_remedy)


def remedy(link: Statement) -> str:
    """What is left of the link once the terms that both sides have are struck out."""
    needed = link.typed
    with suppress(InputError):
        left, right = (Counter(_summands(link, side)) for side in (link.left, link.right))
        sides = ["".join(each.elements()).removeprefix("+") or "0" for each in (left - right, right - left)]
        if left & right and link.sign.text != r"\propto" and sides != ["0", "0"]:
            needed = f" {link.sign.text} ".join(sides)
    if len(needed) > _LONGEST:
        return "To settle it, state the fact that it uses with `% rpsym assume`."
    return f"To settle it, add `% rpsym assume {needed}`, or assume a fact that gives this."


def _summands(link: Statement, side: Row) -> list[str]:
    """Each with its sign. A sum keeps the later terms that use its index."""
    parser, found, indices = Parser(link.setting.notation), list[str](), list[str]()
    for row in parser.summands(grouped(side)):
        own = [piece for piece in row if parser.operator(piece, None) in KINDS]
        if found and not own and mentions(row, indices):
            found[-1] += spell(row)
        else:
            found.append("+" * (not row[0].is_sign("+", "-")) + spell(row))
            indices = [each.text for piece in own for each in piece.sub if each.kind == "name"]
    return found
