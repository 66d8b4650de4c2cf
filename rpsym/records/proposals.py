"""What a link would say with its slip mended. It holds no place, so it stays right when the lines of a paper move."""

from dataclasses import dataclass

from rpsym.terms.nodes import Relation, Term


@dataclass(frozen=True)
class Proposal:
    """`relation` is in the exact reading of the link if `exact`, and otherwise in the paper's own names.

    If one part of the link has changed, `new` stands where `old` stood.
    """

    relation: Relation
    exact: bool = False
    old: Term | None = None
    new: Term | None = None
    is_proved: bool = False
