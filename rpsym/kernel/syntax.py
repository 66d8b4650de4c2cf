"""What can be read off the way a term is written: where it is linear in means, known, polynomial, or continuous."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from rpsym.terms import nodes as n
from rpsym.terms.functions import OUTCOME, VALUE, Value
from rpsym.terms.layouts import Kron
from rpsym.terms.nodes import Symbol, Term
from rpsym.terms.operators import LINEAR
from rpsym.terms.probability import Conditional, OfJointLaw
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import constant, map_children, unfolded


def integrand(term: Term, over: Collection[Symbol]) -> Term:
    """A term whose expectation over these symbols is `term`, in which none of them may be free."""
    return _opened(term, lambda part: isinstance(part, n.Expect) and set(part.over) <= set(over), ())


def conditional_integrand(term: Term, given: tuple[Term, ...]) -> Term:
    """A term whose mean given these is `term`, which has to be known from them."""
    return _opened(term, lambda part: isinstance(part, Conditional) and part.given == given, given)


def _opened(term: Term, is_mean: Callable[[Term], bool], given: tuple[Term, ...]) -> Term:
    """Means in linear positions are opened, and all else is a constant. In a product only one factor is opened."""

    def opened(part: Term) -> Term:
        return _opened(part, is_mean, given)

    match term:
        case n.Expect(body) | Conditional(body) if is_mean(term):
            return body
        case _ if any(x in each.free for x in term.bound for each in given):
            return term
        case n.Abbreviation(body=body):
            return term if (inside := opened(body)) == body else inside
        case n.Mul(left, right) | n.MatMul(left, right):
            return type(term)(inside, right) if (inside := opened(left)) != left else type(term)(left, opened(right))
        case n.Div(top, bottom):
            return n.Div(opened(top), bottom)
        case n.Apply(function) if function not in LINEAR:
            return term
        case Range("sum", body, high=Term()):
            return replace(term, body=opened(body))
        case n.Entry(arg):
            return replace(term, arg=opened(arg))
        case n.Add() | n.Neg() | n.Transpose() | n.Sum() | n.Entries() | n.Apply():
            return map_children(term, lambda part: opened(part) if isinstance(part, Term) else part)
    return term


def is_known(part: n.Node, given: Sequence[Term]) -> bool:
    """Whether it is written as a function of the given terms and of what is not random."""
    if not part.randoms or part in (*given, *map(unfolded, given)):
        return True
    match part:
        case OfJointLaw():
            return all(is_known(each, given) for each in part.given)
        case n.Declared() | n.Minimum() | n.Grad():
            return False
    # Under a binder, the same text means something else.
    inside = [each for each in given if set(part.bound).isdisjoint(each.free)]
    inside += [x for x in part.bound if isinstance(x, Symbol)]
    return OUTCOME not in part.bound and all(is_known(child, inside) for child in part.children)


def is_continuous(term: Term, variable: Symbol) -> bool:
    """Whether it is written so as to exist and be continuous on the whole space."""
    if isinstance(term, Value) and term.part == VALUE and term.function.has_gradient:
        f = term.function
        steady = f.is_differentiable or bool(f.curvatures) or f.lipschitz is not None
        if steady and not any(variable in arg.free for arg in term.args[:-1]):
            return is_continuous(term.point, variable)
    if degree(term, [variable], norms=True) is not None:
        return True
    match term:
        case n.Add() | n.Neg() | n.Mul() | n.MatMul() | n.Sum() | n.Abbreviation():
            return all(is_continuous(part, variable) for part in term.children if isinstance(part, Term))
        case n.Div(top, bottom):
            return variable not in bottom.free and is_continuous(top, variable)
    return False


def degree(term: Term, variables: Collection[Symbol], norms: bool = False) -> int | None:
    """A bound on the degree of a term that is written as a polynomial in the variables, or None.

    With `norms`, norms and absolute values count as polynomials, so a degree shows only that the term is continuous.
    """
    if not any(variable in term.free for variable in variables):
        return 0
    parts: tuple[Term, ...]
    scale = 1
    match term:
        case n.Symbol():
            return 1 if term in variables else None
        case n.Add(terms):
            parts = terms
        case n.Mul(left, right) | n.MatMul(left, right) | Kron(left, right):
            a, b = degree(left, variables, norms), degree(right, variables, norms)
            return None if a is None or b is None else a + b
        case n.Div(top, bottom) if not set(bottom.free) & set(variables):
            parts = (top,)
        case n.Pow(base, exponent) if (k := constant(exponent)) is not None and k >= 0 and k.denominator == 1:
            even_norm = isinstance(base, n.Apply) and base.function in ("norm", "abs") and k % 2 == 0
            parts, scale = (base.arg if even_norm and isinstance(base, n.Apply) else base,), int(k)
        case n.Apply(function, arg) if function in LINEAR or (norms and function in ("norm", "abs")):
            parts = (arg,)
        case n.Entry(_, positions) if any(isinstance(x, Term) and set(x.free) & set(variables) for x in positions):
            return None
        case n.Neg(arg) | n.Transpose(arg) | n.Entry(arg) | n.Sum(arg) | n.Entries(arg) | n.Abbreviation(body=arg):
            parts = (arg,)
        case _:
            return None
    found = [value for part in parts if (value := degree(part, variables, norms)) is not None]
    return scale * max(found) if len(found) == len(parts) else None
