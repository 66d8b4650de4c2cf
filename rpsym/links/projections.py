"""The Euclidean projection onto a convex set, the distance to that set, and the proximal map of a convex function."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import combinations

from rpsym.cache.questions import question
from rpsym.links.optima import within
from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts.scope import Scope
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import word_set
from rpsym.paper.syntax.pieces import spell
from rpsym.paper.syntax.standard import plain
from rpsym.paper.syntax.tree import Name
from rpsym.terms import nodes as n
from rpsym.terms.build import norm
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call, Granted
from rpsym.terms.traversal import walk

_MOST = 3
_LETTERS = (r"\Pi", "P", r"\pi")
_WORDS = ("proj", "prox")
_PROJECTING = word_set("projection projections projector projects")
# Beside these, the set may not be convex, or the distance not Euclidean.
_OTHER = re.compile(
    r"\b(non ?convex|not (\w+ )?convex|weakly|sparse|rank|sphere|manifold|threshold|discrete|integer|grid|quantiz|kl\b"
    r"|bregman|mirror|weighted|generali[sz]ed|oblique|induced|mahalanobis|metric|respect|approximate|inexact"
    r"|random|unconstrained)"
)
_WEIGHTED = re.compile(r"\\\|_(?!2)|[BD]_")
_NAMING = ("mention", "aside", "definition", "declaration")
_STARRED = re.compile(r".*[_^]\{?(\*|\\star)\}?")
_DIST = r"\mathrm{dist}"
_DISTANCE = re.compile(rf"\\mathrm\{{dist\}}\({SLOT}[,;] {SLOT}\)")


def facts(reading: Reading, link: n.Relation, known: Sequence[Fact]) -> Iterator[Fact]:
    if not any(_has_usual_name(use[0]) for use in reading.uses.values()):
        return
    formulas = [link, *(reading.shapes.settled(x.relation) for x in known if x.instance or _is_update(x))]
    calls = [x for x in walk(*formulas) if isinstance(x, Call) and _is_projection(reading, x)][:_MOST]
    calls = [x for x in calls if reading.shapes.unify(zip(x.shape, x.args[-1].shape, strict=True))]
    link, calls = reading.shapes.settled(link), list(map(reading.shapes.settled, calls))
    for call in calls:
        with suppress(InputError):
            yield from _of_one(reading, call, link) if "prox" not in call.name.lower() else ()
    for a, b in combinations(calls, 2) if getattr(link, "op", "=") != "=" else ():
        if (a.name, a.args[:-1], a.shape) == (b.name, b.args[:-1], b.shape):
            moved, apart = a - b, a.args[-1] - b.args[-1]
            bounds = (*_no_longer(moved, apart), norm(moved) ** 2 <= reading.shapes.inner(moved, apart))
            yield from (Fact(each, (), general=True, needs=(_convex(a),)) for each in bounds)


def _has_usual_name(name: Name) -> bool:
    return plain(name.text).lower() in _WORDS or (plain(name.text) in _LETTERS and bool(name.subs))


def _is_update(fact: Fact) -> bool:
    return isinstance(x := fact.relation, n.Compare) and x.op == "=" and isinstance(x.rhs, Call)


def _convex(call: Call) -> n.Relation:
    is_prox = "prox" in call.name.lower()
    return Granted(call, "is for a convex function" if is_prox else "is the nearest point of a closed convex set")


def _no_longer(a: Term, b: Term) -> tuple[n.Relation, ...]:
    return norm(a) ** 2 <= norm(b) ** 2, norm(a) <= norm(b)


def _of_one(reading: Reading, call: Call, link: n.Relation) -> Iterator[Fact]:
    point, space = call.args[-1], re.sub("[{} ]", "", str(call.args[0])) if call.indices_count == 1 else None
    is_usual = not any(x.left and x.left[0].text == _DIST for x in reading.scope.about([_DIST]) if x.role in _NAMING)
    for each in (x for x in walk(link) if isinstance(x, Call) and _DISTANCE.fullmatch(x.name) and x.is_scalar):
        if is_usual and (each.args[0], re.sub("[{} ]", "", str(each.args[1]))) == (point, space):
            yield Fact(n.Compare("=", each, norm(point - call)), (), True, needs=(_convex(call),))
    others = (x for x in walk(link) if isinstance(x, n.Symbol) and x.shape == call.shape and x != point)
    for other in list(others)[: 2 * _MOST] if getattr(link, "op", "=") != "=" else ():
        sources = within(reading, other, space) if space else None
        if sources is not None or _STARRED.fullmatch(other.name):
            needs = (_convex(call), *[Granted(other, "lies in that set")] * (sources is None))
            angle = reading.shapes.inner(point - call, other - call) <= 0
            bounds = (*_no_longer(call - other, point - other), angle, *_no_longer(point - call, point - other))
            yield from (Fact(each, sources or (), general=True, needs=needs) for each in bounds)


def _is_projection(reading: Reading, call: Call) -> bool:
    """It maps a vector to a vector, and has no script but its set."""
    use = next((x for value, x in reading.uses.items() if isinstance(value, Call) and value.name == call.name), None)
    if use is None or use[0].mark or len(use[2]) != 1 or use[0].subs > 1 or call.args[-1].is_scalar:
        return False
    word, scope = plain(use[0].text).lower(), reading.scope
    if call.is_scalar or call.shape[1] != 1 or not _has_usual_name(use[0]):
        return False
    naming = _naming(scope, use[0].text)
    said = [" ".join(x.words) for x in (*scope.sentences[:2], *(x.setting.sentence for x in naming)) if x]
    is_named = word in _WORDS or any(not _PROJECTING.isdisjoint(each.split()) for each in said)
    formulas = " ".join(x.typed for x in naming if x.role == "definition")
    is_other = bool(_WEIGHTED.search(formulas)) or any(map(_OTHER.search, said))
    return is_named and not is_other and (scope.facts.says(["convex"]) or "nonexpansive" in " ".join(said))


@question
def _naming(scope: Scope, letter: str) -> list[Statement]:
    """The last statements that may say what the letter is, or what its set is."""
    own = [x for x in scope.earlier(letter) if x.role in _NAMING and x.start <= scope.link.start]
    pieces = (x for each in (scope.link, *own[:_MOST]) for x in (*each.left, *each.right))
    sets = {x.sub[0].text for x in pieces if x.text == letter and x.sub}
    of_sets = [x for x in scope.about(sets) if x.role in _NAMING and spell(x.left) in sets]
    return [x for x in own if x.left and x.left[0].text == letter][:_MOST] + of_sets[:_MOST]
