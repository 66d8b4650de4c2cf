"""Propose the lines that an author would write between the two sides of a claim. Each is still to be proved.

Each side is worked out in stages: the inside of a mean, a gradient or a minimum, then the mean term by term, then its
value, and last the equations that are given. An inequality gets the bounds of earlier steps, or else its slack.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple, TypeVar

from rpsym.kernel.budget import Budget
from rpsym.kernel.conditions import conditions, variance_as_expectation
from rpsym.kernel.normal.scalars import Scalar
from rpsym.search.closed_form import adopt_names, is_closed, shortest
from rpsym.search.means.expectations import spread
from rpsym.search.notation.polynomials import collected, length, signed_sum, times
from rpsym.search.prove import begin
from rpsym.search.state import DEAD_END, Search
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, norm, tr
from rpsym.terms.likeness import factors, product
from rpsym.terms.nodes import Compare, Defined, Node, Relation, Term
from rpsym.terms.probability import Conditional, Covariance
from rpsym.terms.traversal import constant, map_children, walk

N = TypeVar("N", bound=n.Node)
_OPERATORS = (n.Expect, n.Variance, n.Grad, n.Minimum, Conditional, Covariance)
_MOST_STAGES = 4
_LEEWAY = 20  # signs by which a line may be longer than the whole claim


class Link(NamedTuple):
    """The next line of a chain. If it `is_general`, it should need no equation between matrices and no earlier step."""

    sign: str
    term: Term
    is_general: bool = False


def general(hypotheses: Sequence[Relation]) -> list[Relation]:
    """Those that would not rewrite the matrices of a formula."""
    return [x for x in hypotheses if not (isinstance(x, Compare) and x.op == "=" and not x.lhs.is_scalar)]


class Draft:
    """`given` are the hypotheses that the claim's proof needs, and what the earlier steps that it needs have shown."""

    def __init__(
        self,
        claim: Relation,
        hypotheses: Sequence[Relation],
        given: Sequence[Relation],
        names: Sequence[Defined],
        budget: Budget,
    ) -> None:
        self._claim, self._hypotheses, self._names, self._budget = claim, hypotheses, names, budget
        self._given = [each for each in given if isinstance(each, Compare) and each.op != "!="]
        self._equations = {each.lhs: each.rhs for each in self._given if each.op == "="}
        self._known = set(walk(claim, *hypotheses, *given, *names))
        self._named = {_plain(name.body): name for name in names if length(name.body) > 1}
        # For two stages that follow each other, the equations between their parts that lead from one to the other.
        self.changes: dict[frozenset[Node], Sequence[Relation]] = {}

    def chain(self, claim: Compare) -> list[Link]:
        """From the left side. The last link ends at the right side."""
        if not (links := self._by_given_bounds(claim)):
            left, right = self._stages(claim.lhs), self._stages(claim.rhs)
            middle = self._between(claim.op, left[-1].term, right[-1].term, is_bare=len(left) == len(right) == 1)
            back = [Link("=", earlier.term, later.is_general) for earlier, later in pairwise(right)]
            links = [*left[1:], *(Link("=", term) for term in middle), Link(claim.op, right[-1].term), *back[::-1]]
        kept, signs = [], list[str]()
        for link in links:
            signs += [] if link.sign == "=" else [link.sign]
            if link is links[-1] or self.is_presentable(link.term):
                kept.append(link._replace(sign=signs[0]) if signs else link)
                signs = []
        return kept

    def statement(self, instance: Relation) -> Relation:
        """An instance of a rule, without the identities and the factors 1 that came with its arguments."""
        instance = self._neat(instance)
        with suppress(*DEAD_END):
            search = self._search(instance, ())
            tidy = _mapped(instance, lambda x: min(x, shortest(search, x), key=length) if is_closed(x) else x)
            # What the prover does unasked may be just what the statement says.
            if len(set(tidy.children)) == len(tidy.children):
                return self._neat(tidy)
        return instance

    def is_presentable(self, formula: n.Node) -> bool:
        """Whether it is short, and has no variable that only the prover has met."""
        bound = {x for part in walk(formula) if not isinstance(part, n.Expect) for x in part.bound}
        strangers = [x for x in walk(formula) if isinstance(x, n.Symbol) and x not in self._known and x not in bound]
        return not strangers and length(formula) <= length(self._claim) + _LEEWAY

    def _search(self, subject: Relation, hypotheses: Sequence[Relation]) -> Search:
        proof, search = begin(subject, (*hypotheses, *conditions(subject)), (), self._budget)
        search.reader.polished = True
        adopt_names(search, [x for x in self._names if all(map(proof.theory.knows, conditions(x)))])
        return search

    def _simplified(self, term: Term) -> Term:
        with suppress(*DEAD_END, RecursionError):
            return self._neat(shortest(self._search(Eq(term, term), self._hypotheses), term))
        return term

    def _neat(self, formula: N) -> N:
        """With the author's names put back, and without terms that are zero or factors that are the identity."""

        def neat(term: Term) -> Term:
            if isinstance(term, n.Abbreviation | n.Declared):
                return term
            term = _without_units(_mapped(term, neat))
            return self._named.get(_plain(term), term)

        return neat(formula) if isinstance(formula, Term) else _mapped(formula, neat)  # type: ignore[return-value]

    def _stages(self, side: Term) -> list[Link]:
        """The side, and what it comes to at each stage. The equations come last, so that the names stay in view."""
        stages = [Link("=", side)]
        if is_closed(side):
            return stages
        shown = {old: new for old, new in self._equations.items() if not is_closed(old)}
        with suppress(*DEAD_END, RecursionError):
            search = self._search(Eq(side, side), general(self._hypotheses))
            for _ in range(_MOST_STAGES):
                last = stages[-1].term
                if (known := _rewritten(last, shown)) != last:
                    stages.append(Link("=", known))
                elif (worked := self._next_stage(search, last)) != last:
                    stages.append(Link("=", worked, is_general=True))
        if stages[1:] and (known := _rewritten(stages[-1].term, self._equations)) != stages[-1].term:
            stages.append(Link("=", self._simplified(known)))
        return stages

    def _next_stage(self, search: Search, term: Term) -> Term:
        values: dict[Term, Term] = {}
        _outermost(term, lambda part: values.setdefault(part, part))
        values = {part: self._worked(search, part, is_alone=len(values) == 1) for part in values}
        worked = self._neat(_outermost(term, values.__getitem__))
        # A variance is only ever replaced by its definition.
        changed = [Eq(old, new) for old, new in values.items() if old != new and not isinstance(old, n.Variance)]
        self.changes[frozenset((term, worked))] = changed
        return worked

    def _worked(self, search: Search, operator: Term, is_alone: bool) -> Term:
        """A mean, a gradient or a minimum, one stage further."""
        if isinstance(operator, n.Variance) and operator.is_scalar:
            first, second = (n.Expect(x, operator.over, operator.named) for x in (operator.body, operator.body**2))
            return second - first**2
        if isinstance(operator, n.Variance):
            return variance_as_expectation(operator)
        if isinstance(operator, n.Expect | n.Grad | n.Minimum):
            with suppress(*DEAD_END):
                inside = _outermost(operator.body, lambda part: _value(search, part))
                if is_closed(operator.body) and not isinstance(operator, n.Expect) and not _is_expanded(inside):
                    inside = _expanded(search, inside)
                if inside != operator.body and is_closed(inside):
                    return replace(operator, body=inside)
        search.theory.form(operator)
        value = search.theory.unfolded.get(operator)
        while value is not None and not self.is_presentable(self._neat(value)):
            value = search.theory.unfolded.get(value)
        if isinstance(operator, n.Expect):
            value = spread(search, operator) if value is None or isinstance(value, n.Expect) else value
            value = _plainer_mean(search, operator) if value is None and is_alone else value
            value = None if value is None else _spelled(value, operator.named)
        if value is not None and (not is_closed(value) or isinstance(operator, n.Minimum)):
            return value
        return _value(search, operator)

    def _by_given_bounds(self, claim: Compare) -> list[Link]:
        """Put in what earlier steps and hypotheses say of its parts, one after the other."""
        links, term, waiting = [], claim.lhs, list(self._given)
        while found := next(((x, link) for x in waiting for link in _bounded(term, x, claim.op)), None):
            waiting.remove(found[0])
            links.append(found[1])
            term = found[1].term
        return [*links, Link("=", claim.rhs)] if any(link.sign != "=" for link in links) else []

    def _between(self, sign: str, left: Term, right: Term, is_bare: bool) -> Iterator[Term]:
        """For an equation, the form that both sides have. Otherwise the left side as the right one and a gap."""
        if sign == "=":
            with suppress(*DEAD_END, RecursionError):
                search = self._search(Eq(left, right), self._hypotheses) if is_bare else None
                if search and isinstance(left, n.Add):
                    yield self._neat(_mapped(left, lambda part: _expanded(search, part)))
                yield from [self._neat(_expanded(search, left))] if search else []
            return
        simple = self._simplified(left)
        yield from [simple] if _is_named(left) else []
        gap = self._simplified(left - right if sign[0] == ">" else right - left)
        if gap != left and _is_product(gap) and length(gap) <= length(simple) + length(right) + _LEEWAY // 4:
            change = gap if sign[0] == ">" else -gap
            yield change if constant(right) == 0 else right + change


def _mapped(formula: N, change: Callable[[Term], Term]) -> N:
    return map_children(formula, lambda part: change(part) if isinstance(part, Term) else part)


def _is_named(term: Term) -> bool:
    return isinstance(term.arg if isinstance(term, n.Entry) else term, Defined)


def _is_product(term: Term) -> bool:
    """Whether it is more than a difference with a factor in front."""
    match term:
        case n.Div(top, _):
            return _is_product(top)
        case n.Mul(left, right):
            return _is_product(right) or (constant(left) is None and not isinstance(right, n.Add))
        case n.Add(terms):
            return not any(isinstance(part, n.Neg) for part in terms)
    return constant(term) != 0


def _value(search: Search, operator: Term) -> Term:
    """A scalar is written as a sum, which the next line can be read against."""
    value = shortest(search, operator)
    if not is_closed(value) and length(value) <= length(operator):
        return operator
    return _expanded(search, value) if isinstance(value, n.Div) and isinstance(value.numerator, n.Add) else value


def _plainer_mean(search: Search, mean: n.Expect) -> Term | None:
    """A mean of one term: with a shorter body, or a quadratic form as a trace."""
    if is_closed(mean.body) and length(body := shortest(search, mean.body)) < length(mean.body) and body.randoms:
        return replace(mean, body=body)
    match mean.body:
        case n.Pow(n.Apply("norm", inside), n.Number(2)):
            *fixed, z = factors(inside)
            after = [product(fixed).T]
        case n.MatMul() if mean.is_scalar and len(parts := factors(mean.body)) > 2 and parts[0] == parts[-1].T:
            (_, *fixed, z), after = parts, []
        case _:
            return None
    if product(fixed).randoms or product(fixed).is_scalar or z.is_scalar or z.shape[1] != 1:
        return None
    return tr(product([*fixed, replace(mean, body=z @ z.T), *after]))


def _is_expanded(term: Term) -> bool:
    """Whether no sum of its main quantities is left inside a product or a square."""
    parts = term.terms if isinstance(term, n.Add) else (term,)
    return isinstance(term, n.Add) and not any(isinstance(x, n.Add) and not x.is_scalar for x in walk(*parts))


def _expanded(search: Search, term: Term) -> Term:
    """As a sum over the products of its main quantities."""
    if not term.is_scalar:
        return search.tidied(term)
    reader = search.reader
    value = search.value(term)
    parts = collected(value, lambda generator: not reader.is_parameter(generator))
    if len(parts) == 1 and not value.bottom:
        parts = collected(value, lambda generator: True)
    return signed_sum([times(reader.scalar(c), [reader.scalar(Scalar.polynomial([(m, 1)]))]) for m, c in parts.items()])


def _spelled(term: Term, named: bool) -> Term:
    """With each mean showing its symbols or not."""
    if isinstance(term, n.Abbreviation | n.Declared):
        return term
    term = _mapped(term, lambda part: _spelled(part, named))
    return replace(term, named=named) if isinstance(term, n.Expect) else term


def _plain(term: Term) -> Term:
    return replace(term, named=False) if isinstance(term, n.Expect) else term


def _without_units(term: Term) -> Term:
    def is_zero(part: Term) -> bool:
        return isinstance(part, n.Zeros) or constant(part) == 0

    def is_one(part: Term) -> bool:
        return isinstance(part, n.Eye) or constant(part) == 1

    match term:
        case n.Mul(left, right) | n.MatMul(left, right) if is_zero(left) or is_zero(right):
            return n.as_term(0, term.shape)
        case n.Neg(arg) | n.Transpose(arg) if is_zero(arg):
            return n.as_term(0, term.shape)
        case n.Pow(base, exponent) if is_zero(base) and (constant(exponent) or 0) > 0:
            return base
        case n.Mul(one, other) | n.MatMul(one, other) if is_one(one) and other.shape == term.shape:
            return other
        case n.Mul(other, one) | n.MatMul(other, one) if is_one(one) and other.shape == term.shape:
            return other
        case n.Transpose(arg) | n.Apply("inv", arg) if is_one(arg):
            return arg
        case n.Apply("det", arg) if is_one(arg):
            return n.as_term(1)
        case n.Transpose(arg) if arg.is_scalar:
            return arg
        case n.Expect(body) if not body.randoms:
            return body
        case n.MatMul(left, right) if left == right and left.is_scalar:
            return left**2
        case n.MatMul(n.Transpose(left), right) if left == right and term.is_scalar:
            return norm(left) ** 2
        case n.Add(terms) if any(map(is_zero, terms)):
            return signed_sum([part for part in terms if not is_zero(part)], term.shape)
    return term


def _outermost(term: Term, change: Callable[[Term], Term]) -> Term:
    """With each outermost mean, gradient or minimum changed. A name stays unless something behind it changes."""
    if is_closed(term):
        return term
    if isinstance(term, _OPERATORS):
        return change(term)
    if isinstance(term, n.Abbreviation):
        inside = _outermost(term.body, change)
        return inside if inside != term.body and is_closed(inside) else term
    return _mapped(term, lambda part: _outermost(part, change))


def _rewritten(term: Term, values: Mapping[Term, Term]) -> Term:
    """Names and declarations are not looked into."""
    if term in values or isinstance(term, n.Abbreviation | n.Declared):
        return values.get(term, term)
    return _mapped(term, lambda part: _rewritten(part, values))


def _bounded(term: Term, fact: Compare, sign: str) -> Iterator[Link]:
    """The term with one side of the fact in place of the other. That it then moves the right way is a guess."""
    old, new = (fact.lhs, fact.rhs) if fact.op[0] in ("=", sign[0]) else (fact.rhs, fact.lhs)
    if constant(old) is None and (changed := _rewritten(term, {old: new})) != term:
        yield Link("=" if fact.op == "=" else sign, changed)
