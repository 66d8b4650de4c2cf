"""The choices that make a statement concrete. Each is allowed, and they differ only in what they can find."""

import itertools
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from random import Random

from rpsym.terms.functions import Function
from rpsym.terms.nodes import Declared

FORMS = ("quadratic", "linear", "bent", "flattened", "kinked")
Faces = tuple[int, ...]


class NotConcrete(Exception):
    """The statement cannot be made concrete in this design. The message says why."""


@dataclass(frozen=True)
class Design:
    seed: int = 0
    # The integers that pick members, and the values of the claim's own indices.
    integers: Mapping[Declared, int] = field(default_factory=dict)
    forms: Mapping[Function, str] = field(default_factory=dict)
    # The outcome is a throw of independent dice. Each die is given by the weights of its faces.
    dice: tuple[tuple[int, ...], ...] = ()
    # The dice whose faces, or with `True` the sum of whose faces modulo 2, a random variable or member depends on.
    sees: Mapping[Function, tuple[tuple[int, ...], bool]] = field(default_factory=dict)
    # Whether a recurrence defines its sequence for ever. If not, every sequence ends up constant.
    continues: bool = True
    # Whether a recurrence that is an inequality is met with equality.
    is_tight: bool = True
    # How many members a sequence has, beyond those that the statement reads, before it is constant. With -1 it has one.
    spare: int = 1
    ends_in_zero: bool = False
    ends_certain: bool = True

    @cached_property
    def outcomes(self) -> list[tuple[Faces, Fraction]]:
        """Each has a positive chance."""
        throws = itertools.product(*(range(len(die)) for die in self.dice))
        found = [(x, math.prod(Fraction(d[k], sum(d)) for d, k in zip(self.dice, x, strict=True))) for x in throws]
        if not all(chance > 0 for _, chance in found):
            raise NotConcrete("an outcome has no chance")
        return [(faces, Fraction(chance)) for faces, chance in found]

    def seen_by(self, f: Function, position: int, faces: Faces) -> Faces:
        """What a random value may depend on. The dice go round from one member to the next."""
        dice, summed = self.sees.get(f, (range(len(faces)), False))
        own = tuple(faces[(k + position) % len(faces)] for k in dice) if faces else ()
        return (sum(own) % 2,) if summed else own

    def random(self, *key: object) -> Random:
        return Random(f"{self.seed} {key}")
