"""Scalar inequalities with unknowns: gather the facts at the goal's points, lift them, and combine them."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from rpsym.kernel.inference import Supposing
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import functions, order, structure
from rpsym.library import lemmas
from rpsym.search.matrices import definite, rewriting
from rpsym.search.notation.words import total
from rpsym.search.scalars import analysis, facts
from rpsym.search.scalars.squares import Gram
from rpsym.search.state import QUICK, SOLVER, Search, calls
from rpsym.search.unknowns import blocks, convex, multipliers, powers
from rpsym.search.unknowns.blocks import Block
from rpsym.search.unknowns.lifting import Lifter
from rpsym.search.unknowns.parts import distinct, of_kind, parts
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Compare, Relation, Term
from rpsym.terms.probability import Conditional
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import walk

_SMALL, _LARGE = 600, 4_000  # work allowed to z3
_MOST_ROOTS = 5
_MOST_SPLITS = 6


def attempts(search: Search, goal: Compare, thorough: bool) -> Iterator[object]:
    if goal.op == "!=":
        for signed in (Compare(op, goal.lhs, goal.rhs) for op in "><"):
            yield search.shows(signed) and search.theory.arithmetic(goal, [signed], _SMALL)
        return
    if exponentials := list(powers.bounds(search, goal)):
        yield by_solver(search, goal, exponentials)
    yield from _without_roots(search, goal, thorough)
    lifter = Lifter.of(search, goal)
    found = [*exponentials, *convex.first_order(search, goal)]
    if search.is_outdated:
        rewriting.refresh(search)
        yield True
    groups = convex.sites(search, goal, lifter.rename)
    found += [fact for points in groups for fact in convex.basic(search, points)]
    yield from _combined(lifter, goal, found, with_solver=thorough and not groups)
    if groups and thorough:
        lower = [fact for points in convex.steps_down(search, groups) for fact in convex.basic(search, points)]
        finer = [fact for points in groups for fact in convex.finer(search, points)]
        if lower or not set(finer) <= set(found):
            yield from _combined(lifter, goal, [*found, *lower, *finer], with_solver=False)
        yield from _by_minors(_Problem(lifter, goal, found))


def by_exponentials(search: Search, goal: Compare) -> Iterator[object]:
    found = list(powers.bounds(search, goal))
    yield bool(found) and by_solver(search, goal, found)


def combined(search: Search, goal: Compare) -> Iterator[object]:
    return _combined(Lifter.of(search, goal), goal, [], with_solver=False)


def by_solver(search: Search, goal: Compare, extra: Sequence[Relation], work: int = _SMALL) -> bool:
    extra = facts.usable(search, extra)
    known = facts.connected(search, [goal, *extra], goal.op in ("<", ">"))
    return search.theory.arithmetic(goal, list(dict.fromkeys([*extra, *known])), work)


def _without_roots(search: Search, goal: Compare, thorough: bool) -> Iterator[object]:
    """An absolute value is bounded by bounding both signs, and a root by squaring."""
    if goal.op not in ("<=", ">="):
        return
    small, large = (goal.lhs, goal.rhs) if goal.op == "<=" else (goal.rhs, goal.lhs)
    if isinstance(small, n.Apply) and small.function == "abs" and not calls(parts(search, large), "sqrt", "norm"):
        sides = [small.arg <= large, -small.arg <= large]
        yield all(map(search.shows, sides)) and by_solver(search, goal, sides)

    def roots(relation: Compare) -> int:
        terms = map(search.reader.generator, search.excess(relation).generators)
        return sum(not is_parameter(search, term) for term in calls(list(terms), *rewriting.ROOTS))

    squared = small * small <= large * large
    if thorough and roots(squared) < roots(goal) and search.shows(large >= 0, SOLVER) and search.shows(squared):
        # Arithmetic does better with two letters than with all that they stand for.
        yield search.apply(lemmas.by_squares, small, large, effort=QUICK)


def is_parameter(search: Search, term: Term) -> bool:
    """Whether it is made of scalar symbols alone."""
    own = (x for x in walk(term) if isinstance(x, n.Term))
    return not term.randoms and all(
        x.is_scalar and not isinstance(x, Value | Range | n.Expect | n.Minimum | n.Sum) for x in own
    )


class _Problem:
    """A goal, with the facts that bear on it as they are after lifting."""

    def __init__(self, lifter: Lifter, goal: Compare, found: Sequence[Relation]) -> None:
        self.lifter, self.goal = lifter, goal
        search = lifter.search
        stated = [*search.scalar_facts, *facts.connected(search, [goal], False)]
        pointwise = facts.usable(search, [*stated, *found, *_of_matrices(search, goal)])
        pointwise += facts.usable(search, _of_roots(lifter, goal, pointwise))
        equations = [fact for fact in stated if getattr(fact, "op", "") == "=" and not fact.indices]
        weights = lifter.weights(
            search.theory.constraint(each).value for each in (goal, *facts.usable(search, equations))
        )
        pointwise += [*analysis.written_squares(search, calls(parts(search, *found), "norm"))] if weights else []
        lifted = facts.usable(search, (each for fact in pointwise for each in lifter.lifted(fact, weights)))
        unique = {(search.excess(fact).key, fact.op == "="): fact for fact in reversed(of_kind(Compare, lifted))}
        self.facts = list(unique.values())[::-1]
        self.is_variable = cache(self._classifier())

    def _classifier(self) -> Callable[[int], bool]:
        """A parameter is made of scalar symbols, or divides, or is a scalar member that multiplies something else."""
        search = self.lifter.search
        values = [search.excess(each) for each in (self.goal, *self.facts)]
        below = {g for value in values for g in value.denominator.generators}

        def is_plain(g: int) -> bool:
            return g in below or is_parameter(search, search.reader.generator(g))

        def is_scalar(g: int) -> bool:
            term = search.reader.generator(g)
            own = of_kind(Term, walk(term))
            return all(x.is_scalar and not (isinstance(x, Value) and x.function.takes) for x in own) and not isinstance(
                term, n.Expect | Conditional | n.Sum
            )

        mixed = set[int]()
        for monomial in (monomial for value in values for monomial, _ in value.terms):
            own = [g for g, _ in monomial if not is_plain(g)]
            mixed |= {g for g in own if is_scalar(g)} if not all(map(is_scalar, own)) else set()
        return lambda g: not (is_plain(g) or g in mixed)

    def split(self) -> tuple[list[Compare], list[Compare]]:
        """The facts that share a variable with the goal, at once or through others, and those about parameters."""
        search = self.lifter.search
        own = {fact: set(filter(self.is_variable, search.excess(fact).generators)) for fact in (self.goal, *self.facts)}
        return [fact for fact in self.facts if own[fact]], [fact for fact in self.facts if not own[fact]]

    def blocks(self, related: Sequence[Compare]) -> list[Block]:
        return blocks.blocks(self.lifter, [self.goal, *related], self.is_variable)


def _of_matrices(search: Search, goal: Compare) -> Iterator[Relation]:
    """The quadratic forms of the semidefinite matrices that the facts give, and of their products if they commute."""
    known = [matrix for matrix in definite.known(search) if not matrix.is_scalar]
    for a, b in itertools.combinations(known[:3], 2):
        if a.shape == b.shape and search.same(a @ b, b @ a) and ("product", a, b) not in search.met:
            search.met.add(("product", a, b))
            search.matrix_facts += search.conclude(order.commuting_product, a, b, effort=QUICK)
            search.memory.pop(("definite",), None)
    if known:
        gram = Gram(search, goal, facts.generators_of(search, [goal, *facts.connected(search, [goal], False)]))
        yield from gram.quadratic_forms() if gram.words else ()


def _of_roots(lifter: Lifter, goal: Compare, known: list[Relation]) -> Iterator[Relation]:
    """Bounds on norms in their squared and their two-sided forms, and |u| |v| >= |u'v|."""
    search = lifter.search
    for fact in of_kind(Compare, known):
        small, large = (fact.lhs, fact.rhs) if fact.op[0] == "<" else (fact.rhs, fact.lhs)
        if fact.op[0] in "<>" and calls([small], "norm", "abs") and search.shows(small >= 0, QUICK):
            yield from search.conclude(lemmas.squares_in_order, small, large, effort=QUICK)
    roots = distinct(search, map(lifter.rename, _bare(search, goal, known)))[:_MOST_ROOTS]
    for root in of_kind(n.Apply, roots):
        yield from search.conclude(functions.root_equations, root, effort=QUICK)[1:]
        yield from search.conclude(lemmas.within_size, root.arg, effort=QUICK) if root.arg.is_scalar else []
    for a, b in itertools.combinations(of_kind(n.Apply, roots), 2):
        if a.arg.shape == b.arg.shape and not a.arg.is_scalar:
            yield from search.conclude(lemmas.within_norms, a.arg, b.arg, effort=QUICK)


def _bare(search: Search, goal: Compare, known: list[Relation]) -> list[n.Apply]:
    """The norms that stand somewhere without a square."""
    written = parts(search, goal, *known)
    return [call for part in written if not isinstance(part, n.Pow) for call in calls(part.children, "norm", "abs")]


def _combined(lifter: Lifter, goal: Compare, found: Sequence[Relation], with_solver: bool) -> Iterator[object]:
    problem = _Problem(lifter, goal, found)
    sides = (
        [goal] if goal.op in ("<=", ">=") else [goal.lhs <= goal.rhs, goal.lhs >= goal.rhs] if goal.op == "=" else []
    )
    if sides and all(_certified(problem, side) for side in sides):
        yield lifter.search.theory.holds(goal) or lifter.search.theory.arithmetic(goal, sides, _SMALL)
    if with_solver:
        yield from _by_minors(problem)


def _by_minors(problem: _Problem) -> Iterator[object]:
    search, goal = problem.lifter.search, problem.goal
    yield by_solver(search, goal, problem.facts)
    related = problem.split()[0]
    found = [fact for block in problem.blocks(related) for fact in blocks.minors(block)]
    if found:
        yield by_solver(search, goal, [*problem.facts, *found], _LARGE)


def _certified(problem: _Problem, goal: Compare) -> bool:
    search = problem.lifter.search
    related, limits = problem.split()
    if not any(map(problem.is_variable, search.excess(goal).generators)):
        return False
    one = n.as_term(1) >= 0
    related += [one] * search.theory.arithmetic(one, [])
    chosen = problem.blocks(related)
    grams = [[[block.entry(a, b) for b in block.vectors] for a in block.vectors] for block in chosen]
    columns = [(search.excess(fact), fact.op == "=") for fact in related]
    system = multipliers.System(search, search.excess(goal), columns, grams, problem.is_variable)
    parameters = system.parameters | {g for fact in limits for g in search.excess(fact).generators}
    limits += of_kind(
        Compare, facts.usable(search, (fact for g in sorted(parameters) for fact in facts.about(search, g, True)))
    )
    limits = [fact for fact in dict.fromkeys(limits) if set(search.excess(fact).generators) <= parameters]
    points = multipliers.samples(search, parameters, [search.theory.constraint(fact) for fact in limits])
    for solution in system.solutions(points):
        weights = [*solution.multipliers, *(x for squares in solution.squares for w, row in squares for x in (w, *row))]
        divisors = {factor: Scalar.polynomial(factor) for weight in weights for factor in weight.bottom}
        for divisor in map(search.reader.scalar, divisors.values()):
            if not _holds(search, Ne(divisor, 0), limits):
                return _by_cases(search, goal, divisor)
        terms = [(search.reader.scalar(w), fact) for w, fact in zip(solution.multipliers, related, strict=True) if w]
        for block, squares in zip(chosen, solution.squares, strict=True):
            for weight, row in squares:
                vector = total([search.reader.scalar(c) * v for c, v in zip(row, block.vectors, strict=True) if c])
                if (square := block.square(vector)) is None:
                    return False
                terms.append((search.reader.scalar(weight), square))
        if all(fact.op == "=" or _holds(search, weight >= 0, limits) for weight, fact in terms):
            return search.apply(order.combination, goal, terms, effort=QUICK)
    return False


def _holds(search: Search, relation: Relation, limits: Sequence[Relation]) -> bool:
    with search.trying(SOLVER):
        return search.theory.arithmetic(relation, limits) or search.theory.arithmetic(relation, limits, _SMALL)


def _by_cases(search: Search, goal: Compare, divisor: Term) -> bool:
    def deeper(side: Search, premise: Supposing) -> None:
        side.splits += 2
        side.running.discard(f"bounds {goal}")

    if search.splits >= _MOST_SPLITS:
        return False
    with search.entering(deeper):
        return search.apply(structure.cases, goal, Eq(divisor, 0))
