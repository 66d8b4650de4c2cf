"""A side of a link as a tree. It says how the formula is built, and nothing of what its names mean.

Where the notation allows two readings, the tree holds both. What is not understood is one opaque leaf.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from rpsym.cache.questions import Plain
from rpsym.terms.errors import InputError
from rpsym.terms.nodes import cached_property
from rpsym.terms.opaque import SLOT

Kind = Literal[
    "number",
    "name",
    "label",  # a script that is only part of a name
    "add",
    "negative",
    "product",  # text: "" for juxtaposition, or the sign between its two parts
    "fraction",
    "power",
    "raised",  # a name under a superscript that may be an exponent or an index
    "transpose",  # text: the mark, since T and a prime mean other things on a scalar
    "entry",  # parts: a bracket and its subscripts
    "call",  # text: the brackets and separators, with slots; parts: the name and the arguments
    "apply",  # text: an operator such as tr, log or bars
    "norm",  # text: the subscript; parts: the argument, and the subscript as a formula if it is one
    "inner",  # as a norm, with two arguments
    "mean",  # text: E, var or cov; parts: a `scripts` and the arguments
    "big",  # text: sum, product, integral, min, ...; parts: a `scripts` and the body
    "scripts",  # text: what an operator says of its range, with slots; parts: `list`s of variables, limits, conditions
    "list",
    "relation",  # a condition under an operator; text: its sign
    "derivative",  # text: the sign; parts: the body, and a variable for each order
    "differential",
    "block",  # text: its bracket, and what parts the items if it is typed as a list; parts: a `list` for each row
    "cases",  # parts: an opaque leaf, and for each branch a `list` of its value and its conditions
    "at",  # text: "value" if it is of no derivative; parts: a formula, its variable and a point
    "either",  # the readings of an ambiguous form. The shapes may leave only one
    "first",  # readings in the order of preference
    "usual",  # the usual reading and a rival; text: what the rival means
    "order",  # a term such as O(1/n), which has no one value
    "opaque",  # text: the LaTeX, with a slot for each bound letter; parts: those, and then its other letters
]
# The note of a product such as A \otimes B \odot C, which does not show what is multiplied first.
MIXED = "mixed"
# The note of a minimum or a maximum that is typed as a \wedge b or a \vee b.
LATTICE = "lattice"
# The note of a set that picks some entries, as in x_S.
PART = "part"
# The operator of one term in angle brackets, which may be a mean, a fractional part or a variation.
ANGLE = "angle"


@dataclass(frozen=True)
class Tree(Plain):
    """`note` says why a form is opaque or ambiguous."""

    kind: Kind
    text: str = ""
    parts: tuple[Tree, ...] = ()
    note: str = field(default="", compare=False)


# The bar between the two times of x_{t+1|t}, and the signs of a subscript that picks a part, as in x_{<t}.
GIVEN = Tree("label", "|")
PARTS = ("<", ">", r"\le", r"\ge", r"\ne")
_PART = re.compile(f"({'|'.join(map(re.escape, PARTS))})(?![a-z])")


@dataclass(frozen=True)
class Name(Tree):
    """`text` is the letter with its font and accents. `parts` are its `subs` subscripts, then the indices in `mark`.

    `mark` is the part of the superscript that belongs to the name, and `typed` is the whole name as it is spelled.
    """

    subs: int = 0
    mark: str = ""
    typed: str = ""

    @cached_property
    def indices(self) -> tuple[Tree, ...]:
        return tuple(part for part in self.parts if part.kind != "label")

    @cached_property
    def template(self) -> str:
        """The name of its family."""
        sub = ",".join(part.text if part.kind == "label" else SLOT for part in self.parts[: self.subs])
        sub = sub.replace(",|,", "|")
        return self.text + (f"_{{{sub}}}" if sub else "") + (f"^{{{self.mark}}}" if self.mark else "")

    @cached_property
    def key(self) -> str:
        """What the names that have one shape share: x_t and x_0^*, but not x or x_{ij}."""
        is_part = any(_PART.search(part.text) for part in self.parts[: self.subs] if part.kind in ("label", "opaque"))
        is_part |= any(part.note == PART for part in self.parts[: self.subs])
        return self.text + "_" * min(self.rank, 2) + "<" * is_part

    @cached_property
    def rank(self) -> int:
        """How many subscripts it has, where the two times of x_{t+1|t} count as one."""
        return self.subs - 2 * (GIVEN in self.parts[: self.subs])


class Unclear(InputError):
    """A part of a formula is not understood, but can stand as an opaque term."""


def letter(text: str) -> Name:
    return Name("name", text, typed=text)


def product(factors: list[Tree]) -> Tree:
    return factors[0] if len(factors) == 1 else Tree("product", "", tuple(factors))


def total(terms: list[Tree]) -> Tree:
    return terms[0] if len(terms) == 1 else Tree("add", "", tuple(terms))


def inside(tree: Tree) -> Iterator[Tree]:
    """The tree and all within it. Of several readings only the first is entered, as they have the same leaves."""
    yield tree
    for part in tree.parts[:1] if tree.kind in ("either", "first", "usual") else tree.parts:
        yield from inside(part)


def names_in(tree: Tree) -> list[Name]:
    return [part for part in inside(tree) if isinstance(part, Name)]
