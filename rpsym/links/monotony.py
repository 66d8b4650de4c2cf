"""A function or a sequence that a sentence calls increasing or decreasing keeps the order of the link's points."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, permutations

from rpsym.links.assumptions import Assumptions
from rpsym.links.premises import Fact
from rpsym.links.ranges import parted
from rpsym.links.signs import positivity
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.terms import nodes as n
from rpsym.terms.opaque import SLOT, Call
from rpsym.terms.traversal import walk

_MOST = 4
_CALLED, _MEMBER = f"({SLOT})", f"_{{{SLOT}}}"
_BEFORE = r"(?:(?:an?|positive|nonnegative|continuous|strictly|monotone|monotonically|and|,) )*"
_WAY = r"((?:non ?)?(?:in|de)creasing)"
_ENDS = r"(?= *$| [,;]| (?:and \||so|we|of positive))"
_PHRASES = (
    rf"@ (?:is|be|are) {_BEFORE}{_WAY}(?: (?:function|sequence))?{_ENDS}",
    rf"(?:an?|the|any) {_BEFORE}{_WAY} (?:function|sequence) @{_ENDS}",
)


def bounds(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    calls = [x for x in walk(link) if isinstance(x, Call) and x.is_scalar and len(x.args) == 1 and x.args[0].is_scalar]
    pairs = ((a, b) for a, b in permutations(calls, 2) if a.name == b.name)
    for a, b in islice(pairs, 2 * _MOST):
        terms, number = parted(b.args[0] - a.args[0])
        letter = min(reading.symbols.letters.get(a.name, ()), default="")
        # What is said of f is not said of f_k, nor of f^*.
        if number < 0 or a.name.removeprefix(letter) not in (_CALLED, _MEMBER):
            continue
        if not (found := next(filter(None, (naming.said(reading.scope, letter, x) for x in _PHRASES)), None)):
            continue
        signs = [positivity(x, Assumptions(reading, link).may_be_positive) for x in terms]
        if None not in signs:
            is_rising = found[1].startswith("non") == ("decreasing" in found[1])
            needs = tuple(x > 0 for each in signs for x in each or ())
            yield Fact(a <= b if is_rising else b <= a, found[:1], general=True, needs=needs)
