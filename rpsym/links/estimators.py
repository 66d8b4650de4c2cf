"""An estimate that a paper calls that of least squares, and gives no formula. The formula is borrowed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.links.premises import Fact
from rpsym.paper.claims.reading import Reading
from rpsym.paper.facts import naming
from rpsym.paper.syntax.standard import plain
from rpsym.records.document import SymbolReading
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.traversal import walk

_ESTIMATE = re.compile(r"\\hat\{.*\}(_\{(\\mathrm\{)?O?LS\}?\})?")
_LEAST = r"the (ordinary )?(least squares|ols) (solution|estimat\w+|coefficients?)"
# More words after these would say of which data.
_NAMED = r"\|{name}\| (be|is|denotes?) {least}( of \|[^|]*\|)?(( ,)? and let |$)"
# Beside these, the estimate may be of another method or from other data.
_OTHER = re.compile(
    r"\b(weight|generali[sz]|stage|ridge|lasso|penal|regulari[sz]|restrict|constrain|non ?linear|partial|total|minimum"
    r"|feasible|instrument|gls|wls|tsls|iv\b|without|omit|leav|delet|remov|sub|sketch|transform|intercept|unlike|not\b"
    r"|test|new\b|held|validation|future)"
)
_DESIGNS = (("X", "y"), ("X", "Y"), ("A", "b"))


def least_squares(reading: Reading, link: n.Relation, facts: Sequence[Fact]) -> Iterator[Fact]:
    """The link has one estimate and one matrix, and the data have their usual letters."""
    shapes, scope = reading.shapes, reading.scope
    own = [x for x in walk(shapes.settled(link)) if isinstance(x, n.Symbol) and not x.is_scalar]
    estimates, matrices = [x for x in own if _ESTIMATE.fullmatch(x.name)], [x for x in own if 1 not in x.shape]
    if len(estimates) != 1 or len(matrices) != 1 or estimates[0].shape[1] != 1:
        return
    (estimate,), (design,), letters = estimates, matrices, reading.symbols.letters[estimates[0].name]
    texts = naming.texts_on(scope, letters)
    is_defined = any(x.head and x.role == "definition" for letter in letters for x in scope.headed(letter))
    naming_it = re.compile(_NAMED.format(name=re.escape(estimate.name), least=_LEAST))
    if is_defined or not any(map(naming_it.search, texts)) or any(map(_OTHER.search, texts)):
        return
    named = walk(*(shapes.settled(x) for x in (link, *(fact.relation for fact in facts))))
    for y in (x for x in named if isinstance(x, n.Symbol) and (plain(design.name), plain(x.name)) in _DESIGNS):
        with suppress(InputError):
            value = shapes.multiply([n.Apply("inv", design.T @ design), design.T, y])
            reads = SymbolReading(estimate.name, f"the least squares estimate from {design} and {y}", "inferred")
            yield Fact(shapes.relate("=", estimate, value), (), True, reads=(reads,))
