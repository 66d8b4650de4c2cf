"""Rules of logic for symbols that range over all their values, and for integers: instances, induction and equals."""

from collections.abc import Sequence

from rpsym.kernel.conditions import conditions, promises, size_constraints
from rpsym.kernel.inference import Inference, Premise, Supposing, infer, need
from rpsym.terms.build import Eq
from rpsym.terms.declare import dims
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Index, Node, Ordinal, Pow, Relation, Symbol, Term, is_integer
from rpsym.terms.ranges import ForAll, counter, is_counter
from rpsym.terms.substitution import fresh, substitute


def need_fixed(*terms: Term) -> None:
    """For the terms of a supposition, which holds for all its indices and almost surely."""
    need(not any(term.indices or term.randoms for term in terms), "it is not one number")


def need_bindable(variable: Symbol, formula: Node) -> None:
    """At each value of the variable, a symbol that is declared from it would be another symbol."""
    need(not any(x != variable and variable in x.free for x in formula.free), "a declaration depends on the variable")


def specialise(fact: ForAll, values: Sequence[Term]) -> Inference:
    """What holds for all values holds at any that the declarations allow."""
    premises: list[Premise] = [fact]
    for x, value in zip(fact.variables, values, strict=True):
        need("integer" not in x.flags or is_integer(value), "the value may not be an integer")
        # Each value has its own null set. Only countably many of those are sure to make a null set.
        need("integer" in x.flags or not (value.randoms and fact.randoms), "the value may look at the draw")
        premises += [*conditions(value), *promises(x, value)]
    special = substitute(fact.statement, dict(zip(fact.variables, values, strict=True)))
    return Inference(tuple(premises), (special,), conditions(special))


def generalise(claim: ForAll) -> Inference:
    """What holds of symbols of which nothing is assumed holds for all their values."""
    names = {x: fresh(x) for x in claim.variables}
    side = Supposing((), substitute(claim.statement, names))
    return Inference((side,), (claim,), conditions(claim)).for_every(*names.values())


def by_position(goal: Relation, index: Index) -> Inference:
    """What holds at each integer from 1 to its size holds for an index."""
    t = counter()
    side = Supposing((t >= 1, t <= index.dim), substitute(goal, {index: t}))
    return Inference((side,), (goal,), conditions(goal)).for_every(t)


def positions(index: Index) -> Inference:
    return infer([], Ordinal(index) >= 1, Ordinal(index) <= index.dim)


def induction(statement: Relation, variable: Symbol, low: Term, high: Term, depth: int) -> Inference:
    """The statement holds at `high`, if it does at the first `depth` values, and after each run of that many."""
    need(is_counter(variable) and is_integer(low) and is_integer(high), "the ends may not be integers")
    need(1 <= depth <= 3, "the depth is out of range")
    need_fixed(low, high)
    need_bindable(variable, statement)

    def at(value: Term) -> Relation:
        return substitute(statement, {variable: value})

    t = counter()
    run = [at(t + k if k else t) for k in range(depth)]
    step = Supposing((t >= low, t + depth <= high, *run), at(t + depth))
    starts = [at(low + k if k else low) for k in range(depth)]
    return Inference((low <= high, *starts, step), (at(high),), conditions(at(high))).for_every(t)


def named_size(goal: Relation, count: Term) -> Inference:
    """A positive integer is the value of some dimension."""
    need(is_integer(count), "it may not be an integer")
    need_fixed(count)
    size = dims("N")
    return infer([count >= 1, Supposing((Eq(size, count),), goal)], goal).for_every(size)


def equal_powers(power: Pow, other: Pow) -> Inference:
    return infer([Eq(power.base, other.base), Eq(power.exponent, other.exponent)], Eq(power, other))


def declared(value: Value) -> Inference:
    """A member of a sequence, or a random variable, has the flags that it was declared with."""
    return infer([*size_constraints(value.function)], *promises(value.function.member, value))
