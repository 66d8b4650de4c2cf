"""A density or a probability, taken apart into its variables and events, what it is given, and its parameters."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from rpsym.links.means import text_of
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Term
from rpsym.terms.opaque import SLOT, Call, filled

_HEAD = r"(?:[pqP]|\\pi|\\mathbb\{P\}|\\mathrm\{(?:Pr|Prob|P|p)\}|\\mathsf\{[pP]\})(?:_\{[^{}|]*\})?"
_SIGNS = {"<": "<", ">": ">", r"\le": "<=", r"\ge": ">=", "=": "=", r"\ne": "!="}
_ITEM = rf"{SLOT}(?:(?:{'|'.join(map(re.escape, _SIGNS))}) {SLOT})*"
_ITEMS = rf"{_ITEM}(?:, {_ITEM})*"
_FORM = re.compile(rf"({_HEAD})\(({_ITEMS})(?:\\mid ({_ITEMS}))?(; {SLOT}(?:, {SLOT})*)?\)")
_DECORATED = re.compile(r"^\\(?:hat|tilde)\{([pq])\}|(?<=^[pq])\^\{(?:\*|\\star)\}")


class Item(NamedTuple):
    """A variable, or an event that compares some terms."""

    form: str
    terms: tuple[Term, ...]

    @property
    def text(self) -> str:
        """As it would be known after the bar of a mean."""
        return text_of(filled(self.form, list(map(str, self.terms))))

    @property
    def comparisons(self) -> tuple[n.Compare, ...]:
        """None, if it is a variable or compares arrays."""
        signs = [_SIGNS[each.strip()] for each in self.form.split(SLOT)[1:-1]]
        links = zip(signs, self.terms, self.terms[1:], strict=False)
        return tuple(n.Compare(*each) for each in links) if all(x.is_scalar for x in self.terms) else ()


class Probability(NamedTuple):
    call: Call
    head: str
    own: tuple[Item, ...]
    given: tuple[Item, ...]
    parameters: Item

    @property
    def items(self) -> tuple[Item, ...]:
        return *self.own, *self.given

    def of(self, own: Iterable[Item], given: Iterable[Item] = ()) -> Term:
        """The same law, of other items."""
        own, given = list(own), list(given)
        if not own:
            return n.as_term(1)
        forms = r"\mid ".join(", ".join(each.form for each in items) for items in (own, given) if items)
        indices = self.call.args[: self.call.indices_count]
        terms = (x for each in (*own, *given, self.parameters) for x in each.terms)
        name = f"{self.head}({forms}{self.parameters.form})"
        flags = self.call.flags - {"nonnegative"} if self.head in ("p", "q", "P") else self.call.flags
        is_event = any(each.terms[1:] for each in (*own, *given))
        return Call(name, (*indices, *terms), n.SCALAR, flags | {"nonnegative"} if is_event else flags, len(indices))


@lru_cache(maxsize=4_000)
def probability(term: n.Node) -> Probability | None:
    found = _FORM.fullmatch(term.name) if isinstance(term, Call) and term.is_scalar else None
    if not (found and isinstance(term, Call)):
        return None
    terms = iter(term.args[term.indices_count :])

    def item(form: str) -> Item:
        return Item(form, tuple(next(terms) for _ in range(form.count(SLOT))))

    own, given = (tuple(map(item, forms.split(", "))) if forms else () for forms in (found[2], found[3]))
    return Probability(term, found[1], own, given, item(found[4] or ""))


def is_density(call: Call) -> bool:
    """An accent or a star on its letter may make it an estimate, or leave it unnormalised."""
    return call.is_scalar and bool(_FORM.fullmatch(_DECORATED.sub(lambda found: found[1] or "", call.name, count=1)))
