"""The mean of a product of two different members of an independent family is the product of their means."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from itertools import combinations

from rpsym.links.appeals import INDEPENDENT, appeals
from rpsym.links.assumptions import Assumptions
from rpsym.links.independence import APART, granted
from rpsym.links.linear import factors
from rpsym.links.means import atoms, put
from rpsym.links.premises import Fact
from rpsym.links.ranges import parted
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.paper.facts.statement import Statement
from rpsym.paper.facts.words import word_set
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import BOUND, RANGE, SLOT, TOTAL, Call, Fixed, Over, hides
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk

_MOST = 4
_OF_STATISTICS = word_set("their sample empirical median estimate estimator")
_OFF_DIAGONAL = re.compile(
    rf"\\sum_\{{(?:{BOUND}=1,|{BOUND}:)?{BOUND}(?:\\ne|<|>)(?P<other>[a-z{SLOT}])\}}(?:\^[a-zA-Z])?"
)


def facts(reading: Reading, link: n.Relation) -> Iterator[Fact]:
    """A sentence calls a family independent, and not always for good, so these facts are borrowed."""
    assume = Assumptions(reading, link)
    for mean, a, b in _products(link):
        source = _called_independent(reading, a)
        asked = granted(reading, [a], APART) if not source and appeals(reading.scope, INDEPENDENT) else ()
        if source or asked:
            with suppress(InputError):
                for old, new, fixed in _equations(mean, a, b, link):
                    if not any(assume.is_random(x) or _depends(reading, x, a, assume) for x in fixed):
                        needs = (*asked, *map(Fixed, fixed))
                        yield Fact(
                            n.Compare("=", old, new), (source,) if source else (), True, borrowed=True, needs=needs
                        )


def as_if_independent(link: n.Compare) -> n.Compare:
    for mean, a, b in _products(link):
        with suppress(InputError):
            for split, _ in _split(mean, a, b):
                link = put(link, mean, split, under_sums=True)
    return link


def _products(link: n.Relation) -> Iterator[tuple[Over, Call, Call]]:
    for mean in [x for x in dict.fromkeys(walk(link)) if isinstance(x, Over) and x.label == TOTAL][: 2 * _MOST]:
        members = [x for x in dict.fromkeys(atoms(mean.body, into_means=False)) if isinstance(x, Call) and x.is_member]
        pairs = combinations(members[:_MOST], 2)
        yield from ((mean, a, b) for a, b in pairs if a.name == b.name and len(a.args) == 1)


def _called_independent(reading: Reading, member: Call) -> Statement | None:
    scope, letters = reading.scope, frozenset(reading.symbols.letters.get(member.name, ()))
    last = naming.last_word(scope, min(letters, default=""))
    families = (a for a, b in scope.facts.independent if a is b and letters == {a.left[0].text} and scope.holds(a))
    found = next((x for x in families if last and last.setting.sentence is x.setting.sentence), None)
    return None if "^" in member.name else found or naming.called_alike(scope, letters)


def _depends(reading: Reading, other: Term, member: Call, assume: Assumptions) -> bool:
    """Whether it has the family's letter, perhaps with an accent, is defined from it or may be a statistic."""
    (letter,) = reading.symbols.letters[member.name]
    own = assume.letters(other)
    formulas = (x for each in own for x in reading.scope.headed(each) if x.role == "definition")
    is_statistic = any("hat" in x for x in own) or naming.is_called(reading.scope, own, _OF_STATISTICS)
    return (
        is_statistic
        or any(x == letter or f"{{{letter}}}" in x for x in own)
        or any(letter in x.letters for x in formulas)
    )


def _equations(mean: Over, a: Call, b: Call, link: n.Relation) -> Iterator[tuple[Term, Term, Sequence[Term]]]:
    """Each with the other terms under the mean, which have to be fixed."""
    (i, shift), (j, other) = parted(a.args[0]), parted(b.args[0])
    if i == j and shift != other:
        product = a * b if a.is_scalar else a @ b.T
        for whole in (mean, replace(mean, body=product)):
            yield from ((whole, split, fixed) for split, fixed in _split(whole, a, b))
    indices = {*a.args, *b.args}
    if not all(isinstance(x, n.Symbol) for x in indices):
        return
    sums = [x for x in walk(link) if isinstance(x, Over) and x.kind == "sum" and len(x.variables) == 1]
    for total in (x for x in sums if x.variables[0] in indices and mean in _outside_sums(x.body)):
        (own,), (outer,) = total.variables, indices - set(total.variables)
        apart = _OFF_DIAGONAL.fullmatch(total.label.replace(" ", ""))
        for split, fixed in () if hides(total.body, own.name) else _split(mean, a, b):
            body = put(total.body, mean, split)
            if apart and (total.limits == (outer,) if apart["other"] == SLOT else apart["other"] == str(outer)):
                yield total, replace(total, body=body), fixed
            around = [x for x in sums if x.variables == (outer,)]
            if total.label == RANGE and around and all(_is_around(x, total) for x in around if total in walk(x)):
                is_bound = _is_only_under(link, total, outer)
                on_diagonal = substitute(total.body - body, {own: outer})
                yield from [(total, replace(total, body=body) + on_diagonal, fixed)] * is_bound


def _is_only_under(node: n.Node, total: Over, index: n.Node) -> bool:
    """Whether each place of the sum is under an operator that binds the index."""
    return index in node.bound or (node != total and all(_is_only_under(x, total, index) for x in node.children))


def _is_around(outer: Over, inner: Over) -> bool:
    return (outer.label, outer.limits) == (inner.label, inner.limits)


def _outside_sums(node: n.Node) -> Iterator[n.Node]:
    yield node
    for child in () if isinstance(node, Over | n.Symbol | Call) else node.children:
        yield from _outside_sums(child)


def _split(mean: Over, a: Call, b: Call) -> Iterator[tuple[Term, Sequence[Term]]]:
    """The mean as a product, if no factor has both members."""
    body = mean.body
    is_pair = isinstance(body, n.MatMul)
    parts = (
        [body.left, body.right] if isinstance(body, n.MatMul) else [x if k == 1 else x**k for x, k in factors(body, 1)]
    )
    own = [[x for x in parts if (b in atoms(x, into_means=False)) == is_b] for is_b in (0, 1)]
    named = [x for x in dict.fromkeys(atoms(body, into_means=False)) if x not in (a, b)]
    fixed = [x for x in named if not (isinstance(x, Over) and x.label == TOTAL)]
    if all(own) and not any(a in atoms(x, into_means=False) for x in own[1]) and (is_pair or body.is_scalar):
        left, right = (replace(mean, body=reduce(n.Mul, x)) for x in ([parts[:1], parts[1:]] if is_pair else own))
        if not any(x in walk(each) for each in fixed for x in (a, b)):
            yield (n.MatMul if is_pair else n.Mul)(left, right), fixed
