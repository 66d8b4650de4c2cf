"""The prover gets symbols and sequences in the place of a paper's opaque terms. A person is shown those terms again."""

import re
from dataclasses import replace
from typing import Any

from rpsym.terms import nodes as n
from rpsym.terms.functions import VALUE, Value
from rpsym.terms.opaque import SLOT, UNNAMED, Call
from rpsym.terms.traversal import map_children

# A name that was made unique by primes, or that has a numbered variable where the paper has its own letter.
_MADE_UP = re.compile(r"x_\d\d|'$")
_HOLE = re.compile(r"\\bullet ?")


def in_own_notation(part: Any) -> Any:
    """A condition of a link as its paper would write it. It is only shown."""
    match part:
        case n.Symbol(name, latex=latex):
            return replace(part, name=latex) if latex and _MADE_UP.search(name) else part
        case Value(f, args) if part.part == VALUE and len(_HOLE.findall(f.name)) == len(args) > 0:
            return Call(_HOLE.sub(SLOT, f.name), tuple(map(in_own_notation, args)), part.shape)
        case n.Entry(n.Symbol(name), (n.Index() as index,)) if len(_HOLE.findall(name)) == 1:
            return Call(_HOLE.sub(SLOT, name), (n.Ordinal(index),))
        case Call(name, (*args, n.Symbol(last))) if last == UNNAMED and name.endswith(f"[{SLOT}]"):
            return replace(part, name=name.removesuffix(f"[{SLOT}]"), args=tuple(map(in_own_notation, args)))
    return map_children(part, in_own_notation)
