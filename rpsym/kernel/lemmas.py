"""Instances of a statement that has been proved."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rpsym.kernel.certificate import Statement
from rpsym.kernel.conditions import conditions, in_range, promises, substitute_closed
from rpsym.kernel.inference import need
from rpsym.terms.nodes import Index, Relation, Symbol, is_integer
from rpsym.terms.ranges import ForAll
from rpsym.terms.substitution import substitute
from rpsym.terms.traversal import walk


class Instance(NamedTuple):
    """If the premises and the conditions hold, so does the claim."""

    premises: tuple[Relation, ...]
    conditions: tuple[Relation, ...]
    claim: Relation


def instance(lemma: Statement, values: Mapping[Any, Any]) -> Instance:
    """The lemma with some symbols and indices replaced. Raises `RuleError` if it does not extend to these values."""
    formulas = lemma.claim, *lemma.hypotheses, *lemma.conditions
    randoms = [x for x in walk(*formulas) if isinstance(x, Symbol) and x.law]
    symbols = {old: new for old, new in values.items() if isinstance(old, Symbol)}
    kept = {x for formula in formulas for x in formula.free if x not in symbols}
    need(len({substitute(x, symbols) for x in kept}) == len(kept), "a new size or law would make two variables one")
    asked = (each for each in walk(*lemma.hypotheses, *lemma.conditions) if isinstance(each, ForAll))
    uncountable = [each for each in asked if not all("integer" in x.flags for x in each.variables)]
    premises: list[Relation] = []
    for old, new in values.items():
        if isinstance(old, Index):
            dim = substitute(old, symbols).dim
            need(type(new) is int or (isinstance(new, Index) and new.dim == dim), "an index needs a position")
            premises.extend(in_range(new, dim))
            continue
        # "For each v, almost surely" does not hold at a v that is chosen by looking at the draw.
        need(not old.law and all(x.identity != y.identity for x in new.randoms for y in randoms), "it looks at a draw")
        need(not ((new.randoms or new.indices) and any(old in x.free for x in randoms)), "a law would vary")
        # The lemma asks for all values at one draw, and a ForAll gives each value a null set of its own.
        need(not (new.randoms and any(old in each.free for each in uncountable)), "a ForAll would look at a draw")
        need("integer" not in old.flags or is_integer(new), "the value may not be an integer")
        premises.extend([*conditions(new), *promises(old, new)])
    return Instance(
        (*premises, *(substitute_closed(hypothesis, values) for hypothesis in lemma.hypotheses)),
        tuple(substitute_closed(condition, values) for condition in lemma.conditions),
        substitute(lemma.claim, values),
    )
