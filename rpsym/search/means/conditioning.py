"""Means of any law, and conditional means: each is brought to a sum of means of cores that nothing more is known of."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from rpsym.kernel.rules import conditioning, expectation
from rpsym.kernel.syntax import conditional_integrand, degree, is_known
from rpsym.search.matrices import rewriting
from rpsym.search.means import cores, expectations
from rpsym.search.notation.words import total
from rpsym.search.state import DEAD_END, QUICK, SOLVER, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, inv, invertible, pinv, tr
from rpsym.terms.functions import OUTCOME, Value
from rpsym.terms.nodes import Expect, Term
from rpsym.terms.probability import Conditional, Covariance, Independent
from rpsym.terms.traversal import constant, map_children, unfolded, walk

Mean = Expect | Conditional
Given = tuple[Term, ...]
_ONE = n.as_term(1)


def simplify(search: Search, mean: Mean) -> bool:
    if isinstance(mean, Conditional):
        ways = _if_known, _regression, _as_written, _by_cores, _without_unseen, _by_independence, _by_tower
        return any(way(search, mean) for way in ways)
    for k in mean.over:
        if k.law and k.is_uniform:
            size = k.law.var if isinstance(k.law.var, n.Symbol) else int(constant(k.law.var) or 0)
            return search.apply(conditioning.uniform, mean, k, size)
    if named := tuple(x for x in expectations.polynomial_in(search, mean) if x != OUTCOME):
        return search.apply(expectation.fubini, mean, named)
    return _by_cores(search, mean) or _by_tower(search, mean)


def integrable_by_parts(search: Search, mean: Expect) -> bool:
    return OUTCOME in mean.over and _by_cores(search, mean)


def explain(search: Search, mean: Mean) -> None:
    """The mean of an inner product is the trace of that of an outer one."""
    if mean.is_square and not mean.is_scalar:
        equation = Eq(tr(mean), replace(mean, body=tr(mean.body)))
        if pointwise(search, equation, mean):
            rewriting.adopt(search, equation)


def pointwise(search: Search, relation: n.Compare, like: Mean, effort: int = SOLVER) -> bool:
    """Prove a relation between means of this kind draw by draw."""
    if isinstance(like, Conditional):
        return search.apply(conditioning.pointwise, relation, like.given, effort=effort)
    return search.apply(expectation.pointwise, relation, like.over, effort=effort)


# Linearity


def _if_known(search: Search, mean: Conditional) -> bool:
    if mean.body == _ONE:
        return search.apply(conditioning.linearity, mean, _ONE)
    body = _respelled(search, mean.body, mean.given)
    return is_known(body, mean.given) and search.apply(conditioning.linearity, mean, replace(mean, body=_ONE) * body)


def _as_written(search: Search, mean: Conditional) -> bool:
    """The normal form takes apart what is given if that is a formula, so known factors are taken out before."""
    if all(unfolded(search.tidied(each)) == unfolded(each) for each in mean.given):
        return False

    def of(part: Term) -> Term:
        return replace(mean, body=part)

    value: Term
    match body := unfolded(mean.body):
        case n.Add() | n.Neg() | n.Transpose():
            value = map_children(body, of)
        case n.Mul(known, rest) | n.MatMul(known, rest) if is_known(known, mean.given):
            value = of(rest) * known if isinstance(body, n.Mul) else (of(rest).T @ known.T).T
        case n.Mul(rest, known) | n.MatMul(rest, known) | n.Div(rest, known) if is_known(known, mean.given):
            value = type(body)(of(rest), known)
        case _:
            return False
    return search.apply(conditioning.linearity, mean, value)


def _by_cores(search: Search, mean: Mean) -> bool:
    if isinstance(mean, Expect):
        over = mean.over

        def mean_of(core: Term) -> Term:
            return Expect(core, tuple(x for x in over if x in core.randoms))

        value = cores.spread(search, mean.body, mean_of, lambda term: not set(over).isdisjoint(term.randoms))
        return value is not None and search.apply(expectation.linearity, mean, value)
    given = mean.given

    def varies(term: Term) -> bool:
        return not is_known(_respelled(search, term, given), given)

    value = cores.spread(search, mean.body, lambda core: Conditional(core, given), varies)
    return value is not None and search.apply(conditioning.linearity, mean, _respelled(search, value, given))


def _respelled(search: Search, term: Term, given: Given) -> Term:
    """With x[t + 1 - 1] written as x[t], if that is what is given."""

    def visit(part: Any) -> Any:
        if isinstance(part, Value) and part.is_member:
            alike = (each for each in given if isinstance(each, Value) and each.function == part.function)
            return next((each for each in alike if search.same(each.point, part.point)), part)
        return map_children(part, visit) if part.randoms and not isinstance(part, n.Declared) else part

    respelled: Term = visit(term)
    return respelled


# What is given, and what is not


def _without_unseen(search: Search, mean: Conditional) -> bool:
    seen = {x for each in mean.given for x in each.randoms}
    left = {x for letter in search.letters_in(mean.body) for x in search.algebra.letters[letter].randoms}
    return not left <= seen and search.apply(conditioning.unseen, mean)


def _independences(search: Search) -> list[Independent]:
    return [fact for fact in search.matrix_facts if isinstance(fact, Independent)]


def _by_independence(search: Search, mean: Conditional) -> bool:
    for fact in _independences(search):
        sides = (*fact.left, *fact.right)
        same = Conditional(
            _respelled(search, mean.body, sides), tuple(_respelled(search, x, sides) for x in mean.given)
        )
        if same == mean and search.apply(conditioning.of_independent, mean, fact):
            return True
        if same != mean and search.apply(conditioning.of_independent, same, fact):
            return search.shows(Eq(mean, same), QUICK) and search.theory.unfold(mean, same)
    return False


def independence(search: Search, claim: Independent) -> Iterator[object]:
    yield search.apply(conditioning.separate, claim)
    yield any(search.apply(conditioning.functions_of_independent, claim, fact) for fact in _independences(search))
    yield search.apply(conditioning.uncorrelated, claim)


def givens(search: Search, *formulas: n.Node) -> list[Given]:
    """What the conditional means in these formulas and in the facts are given."""
    parts = walk(*formulas, *search.matrix_facts, *search.scalar_facts)
    return list(
        dict.fromkeys(part.given for part in parts if isinstance(part, Conditional | Covariance) and part.given)
    )


def _conditionals(search: Search, term: Term, given: Given) -> set[int]:
    """The letters in a term that are means given just this."""
    letters = {letter: search.algebra.letters[letter].term for letter in search.letters_in(term)}
    return {
        letter
        for letter, mean in letters.items()
        if isinstance(mean, Conditional) and len(mean.given) == len(given) and all(map(search.same, mean.given, given))
    }


def _by_tower(search: Search, mean: Mean) -> bool:
    """A lone conditional mean among known factors is dropped. One is put in where that leaves fewer unknowns."""
    letters = search.terms_of(search.letters_in(mean.body))
    own = [letter.given for letter in letters if isinstance(letter, Conditional)]
    coarse = mean.given if isinstance(mean, Conditional) else None
    for given in dict.fromkeys(own):
        body = _respelled(search, search.tidied(mean.body), given)
        opened = conditional_integrand(body, given)
        if given != coarse and is_known(body, given) and not _conditionals(search, opened, given):
            return search.apply(conditioning.of_conditional, mean, Conditional(opened, given))
    apart = [side for fact in _independences(search) for side in (fact.left, fact.right)]
    apart = [side for side in apart if any(x.randoms and is_known(_respelled(search, x, side), side) for x in letters)]
    for given in dict.fromkeys((*own, *givens(search), *apart)):
        if given == coarse or not all(is_known(each, given) for each in coarse or ()):
            continue
        with suppress(*DEAD_END):
            inner = Conditional(mean.body, given)
            if search.shows(Eq(inner, inner), QUICK) and not search.same(inner, mean.body):
                before = _conditionals(search, mean.body, given)
                if (before or not _conditionals(search, inner, given)) and search.apply(
                    conditioning.tower, mean, given
                ):
                    return True
    return False


# Jointly Gaussian terms


def _regression(search: Search, mean: Conditional) -> bool:
    """The gains come from taking out of each given term what the earlier ones explain."""
    symbols = [x for term in (mean.body, *mean.given) for x in term.randoms]
    if not all(x.law and x.law.kind == "gaussian" and x.shape[1] == 1 for x in symbols):
        return False
    if not all(degree(y, symbols) in (0, 1) and y.shape[1] == 1 for y in mean.given):
        return False
    given, body = mean.given, search.tidied(mean.body)
    news: list[
        tuple[Term, list[Term], Term]
    ] = []  # each new part, as a term and by its gains, and its inverse variance

    def gains(x: Term) -> list[Term]:
        weights = [search.tidied(Covariance(x, new) @ scale) for new, _, scale in news]
        return [
            search.tidied(
                total([w @ own[k] for w, (_, own, _) in zip(weights, news, strict=True)], (x.shape[0], y.shape[0]))
            )
            for k, y in enumerate(given)
        ]

    for place, y in enumerate(given):
        own = [(n.Eye(y.shape[0]) if k == place else -gain) for k, gain in enumerate(gains(y))]
        new = total([gain @ each for gain, each in zip(own, given, strict=True)])
        spread = search.tidied(Covariance(new, new))
        news.append((new, own, inv(spread) if search.shows(invertible(spread), SOLVER) else pinv(spread)))
    return search.apply(conditioning.regression, mean, body, [gains(x) for x in body.randoms])
