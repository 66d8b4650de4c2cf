"""Conditional means, covariances and independence. Each depends on the joint law of its parts, not only on one draw."""

from __future__ import annotations

from collections.abc import Iterator

from rpsym.terms.errors import InputError
from rpsym.terms.nodes import Declared, Expect, Index, Node, Relation, Shape, Symbol, Term, described, node, without


class OfJointLaw(Node):
    """It binds all the random symbols in it. Those of what is `given` are free all the same."""

    given: tuple[Term, ...]

    @property
    def bound(self) -> tuple[Symbol | Index, ...]:
        return tuple(dict.fromkeys(x for child in self.children for x in child.randoms))

    def _free(self) -> Iterator[Declared]:
        yield from super()._free()
        yield from without(self.given, ())


@node
class Conditional(Term, OfJointLaw):
    """The mean of `body` given some terms. It exists if the body is integrable."""

    body: Term
    given: tuple[Term, ...]

    def _shape(self) -> Shape:
        return self.body.shape


@node
class Covariance(Term, OfJointLaw):
    """Of two scalars or columns, perhaps given some terms. It prints as a variance if they are the same."""

    left: Term
    right: Term
    given: tuple[Term, ...] = ()

    def _shape(self) -> Shape:
        for side in (self.left, self.right):
            if side.shape[1] != 1:
                raise InputError(f"a variance or a covariance takes scalars or columns, not {described(side)}.")
        return self.left.shape[0], self.right.shape[0]

    @property
    def meaning(self) -> Term:
        left, right = (side - mean_given(side, self.given) for side in (self.left, self.right))
        return mean_given(left @ right.T, self.given)


def mean_given(body: Term, given: tuple[Term, ...]) -> Term:
    return Conditional(body, given) if given else Expect(body, body.randoms)


@node
class Independent(Relation, OfJointLaw):
    """The terms on the left, taken together, are independent of those on the right."""

    left: tuple[Term, ...]
    right: tuple[Term, ...]

    def __post_init__(self) -> None:
        vars(self).update(given=())
        super().__post_init__()
