"""The likeliest mend of an equation that is suspect already. These edits are too many to be evidence of a slip."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from rpsym.check import corrections
from rpsym.check.changes import multiple
from rpsym.check.corrections import Correction
from rpsym.check.omissions import as_factor, as_summand, omissions
from rpsym.check.places import places
from rpsym.check.small_edits import small_corrections
from rpsym.links import effort
from rpsym.links.model import Models, Undefined
from rpsym.terms import nodes as n
from rpsym.terms.errors import InputError
from rpsym.terms.likeness import likeness

_WORK = 60_000
_LARGEST = 150
_MOST_OMISSIONS = 150
_MOST_EDITS = 4_000
_OMISSION = 1.4
_WEIGHTS = tuple(map(Fraction, (1, -1, 2, -2)))


def guess(
    link: n.Compare, seen: Callable[[n.Compare], n.Compare], fixed: frozenset[n.Term], models: Models
) -> Correction | None:
    """An edit that makes an identity of the link, once `seen` has put its definitions in."""
    if link.node_count > _LARGEST:
        return None
    with suppress(effort.Spent), effort.allowed(_WORK):
        for edit in islice(sorted(_edits(link), key=lambda edit: edit.cost), _MOST_EDITS):
            with suppress(InputError, Undefined):
                mended = edit.relation
                assert isinstance(mended, n.Compare)
                is_mended = models.is_identity(seen(mended), fixed, 4)
                if is_mended and not edit.annihilates and likeness(mended.lhs) != likeness(mended.rhs):
                    return edit
    return None


def _edits(link: n.Compare) -> Iterator[Correction]:
    names, everywhere = corrections.letters(link, ()), list(places(link))
    known = corrections.symbols(link, ())
    yield from small_corrections(link, names, known)
    for cost, term in omissions(link, (), names)[:_MOST_OMISSIONS]:
        for place in (place for place in everywhere if corrections.fits(term, place, known)):
            with suppress(InputError):
                yield from as_factor(_OMISSION + cost, place, term)
                summands = (multiple(weight, term) for weight in _WEIGHTS)
                yield from filter(None, (as_summand(_OMISSION + cost, place, each) for each in summands))
