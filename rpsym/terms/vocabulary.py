"""Which part of the vocabulary a formula uses."""

from functools import lru_cache

from rpsym.terms.functions import Function
from rpsym.terms.nodes import Node, Ordinal, Symbol
from rpsym.terms.probability import OfJointLaw
from rpsym.terms.ranges import ForAll, Range


@lru_cache(maxsize=20_000)
def has_unknowns(node: Node) -> bool:
    """Whether it has a function, a sequence, a range, a ForAll, or a mean that the named laws do not settle."""
    own = isinstance(node, Function | Range | ForAll | OfJointLaw | Ordinal)
    return own or (isinstance(node, Symbol) and node.is_uniform) or any(map(has_unknowns, node.children))
