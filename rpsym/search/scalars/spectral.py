"""Inequalities between eigenvalues and norms. Each round adds a kind of fact, and asks arithmetic again."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.kernel.rules import norms, order, spectra, structure
from rpsym.search.matrices import definite, loewner, products
from rpsym.search.matrices.products import Norm
from rpsym.search.notation.polynomials import powers_of
from rpsym.search.notation.words import product, written_factors
from rpsym.search.scalars import analysis, facts
from rpsym.search.spectra import comparisons, functions
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.analysis import eigmax, eigmin
from rpsym.terms.nodes import Apply, Compare, Node, Relation, Symbol, Term
from rpsym.terms.notation import Notation
from rpsym.terms.ranges import Range
from rpsym.terms.traversal import walk

_SOLVER = 800
_SHARE = 8_000  # work allowed to the bounds on one letter
_MOST_BOUNDS = 3
_HOLE = Symbol("hole")


def are_needed(parts: Sequence[Node]) -> bool:
    notation = {x.kind for x in parts if isinstance(x, Notation)}
    entrywise = "hadamard" in notation and any(1 not in x.arg.shape for x in calls(parts, "norm", "rank"))
    in_sums = calls(list(walk(*(x for x in parts if isinstance(x, Range)))), "spectrum")
    return bool(in_sums or calls(parts, *functions.ALL) or notation & {"l1", "sup"} or entrywise)


class _Problem:
    def __init__(self, search: Search, goal: Compare) -> None:
        self.search, self.goal = search, goal
        self.strict = goal.op in ("<", ">", "!=")
        self.found: list[Relation] = []
        self._seen: set[object] = set()
        letters = set(search.letters_in(goal.lhs - goal.rhs))
        symbols = {x for x in goal.free if not (isinstance(x, Symbol) and x.is_scalar)}
        self.given = [
            fact
            for fact in search.scalar_facts
            if isinstance(fact, Compare) and fact in search.theory.assumed
            if symbols & set(fact.free) or letters & set(search.letters_in(fact.lhs - fact.rhs))
        ]
        self.parts = analysis.outer_parts(search, goal, *self.given)

    def solves(self, *more: Relation) -> bool:
        search = self.search
        extra = facts.usable(search, [*more, *self.found])
        known = list(dict.fromkeys([*extra, *facts.connected(search, [self.goal, *extra], self.strict)]))
        if (key := tuple(known)) in self._seen:
            return False
        self._seen.add(key)
        return search.theory.arithmetic(self.goal, known, _SOLVER)

    def letters(self, *functions: str, more: Sequence[Relation] = ()) -> list[Apply]:
        """The calls in the goal, the hypotheses and the facts so far, also inside roots and logarithms."""
        search = self.search
        generators = facts.generators_of(search, facts.usable(search, [self.goal, *self.given, *self.found, *more]))
        terms = [search.reader.generator(g) for g in generators]
        return list(dict.fromkeys(calls(analysis.outer_parts(search, *terms), *functions)))

    def relate(self, more: Sequence[Relation] = ()) -> list[Relation]:
        """Spectral norms in terms of eigenvalues, and those between the bounds that the Loewner order gives."""
        search, found = self.search, list(more)
        for call in self.letters("spectral", more=found):
            found += _remembered(search, call, _as_eigenvalues(search, call))
        for call in self.letters(*functions.ENDS, more=found):
            found += _remembered(search, call, _levels(search, call))
        return found


def _remembered(search: Search, about: object, found: Iterator[Relation]) -> list[Relation]:
    """As many facts as a share of the work gives. They are looked for again once more matrices are known."""
    key = "spectral", about, len(search.matrix_facts)
    if key not in search.memory:
        kept = search.memory[key] = list[Relation]()
        with search.algebra.budget.at_most(_SHARE), search.trying(SOLVER), suppress(*DEAD_END):
            kept.extend(found)
        return list(kept)
    return list(search.memory[key])


def _as_eigenvalues(search: Search, call: Apply) -> Iterator[Relation]:
    a = call.arg
    if a.is_square and search.same(a, a.T):
        yield from search.conclude(norms.of_symmetric, a)[:3]
        return
    known = [x.arg for x in calls(search.terms_of(), *functions.ENDS, "spectrum")]
    longest = max(len(diagram.edges) for diagram in search.theory.form(a).terms)
    for b in (a, a.T):
        form = search.theory.form(gram := b.T @ b)
        shorter = max((len(diagram.edges) for diagram in form.terms), default=0) < 2 * longest
        if shorter or any(other.shape == gram.shape and search.ratio(gram, other) for other in known):
            yield from search.conclude(norms.by_gram, b)


def _levels(search: Search, end: Apply) -> Iterator[Relation]:
    sign = -1 if end.function == "eigmax" else 1
    own = {eigmax(end.arg), eigmin(end.arg), Apply("spectral", end.arg)}
    known = [gap for gap in definite.known(search) if own.isdisjoint(walk(gap))]
    for level in itertools.islice(loewner.floors(search, sign * end.arg, known), _MOST_BOUNDS):
        yield from search.conclude(spectra.bounded, end, sign * level, False, effort=QUICK)


def attempts(search: Search, goal: Compare) -> Iterator[object]:
    problem = _Problem(search, goal)
    problem.found = [*_at_positions(problem), *analysis.transcendental(search, problem.parts)]
    problem.found = problem.relate(problem.found)
    yield problem.solves()
    if search.effort < FULL:
        return
    extreme = any(
        isinstance(x, Notation) and x.kind in ("maximum", "minimum") for x in analysis.outer_parts(search, goal)
    )
    if extreme:
        yield from _one_of_several(problem)
    if quadratic := list(_quadratic_forms(problem)):
        yield problem.solves(*quadratic)
    stated = products.norms_in(problem.parts)
    every: list[Relation] = []
    for target in _targets(problem, stated):
        for bound in _remembered(search, (target, *stated), products.bounds(search, target, stated)):
            yield problem.solves(*problem.relate([bound]))
            every.append(bound)
    if every[1:]:
        yield problem.solves(*problem.relate(every))
    for group in filter(None, comparisons.groups(search, goal, problem.given, problem.parts)):
        yield problem.solves(*problem.relate(group))
        for bound in every[:2]:
            yield problem.solves(*problem.relate([bound, *group]))
    for bound in every[:2]:
        wider = products.norms_in(analysis.outer_parts(search, bound))
        compared = [fact for x in wider if x.kind == "spectral" for fact in search.conclude(norms.compared, x.of)[:1]]
        yield bool(compared) and problem.solves(bound, *compared)
    if not extreme:
        yield from _one_of_several(problem)
    yield from _isolated(problem)


def _at_positions(problem: _Problem) -> Iterator[Relation]:
    """What holds of every eigenvalue, or every entry, at the positions that are written and at both ends."""
    search = problem.search
    written = [x for x in walk(problem.goal, *problem.given) if isinstance(x, n.Entry) and calls([x.arg], "spectrum")]
    visible = [x for x in written if set(x.free) <= {y for each in (problem.goal, *problem.given) for y in each.free}]
    places = {n.as_term(x.positions[0]): x.arg.shape[0] for x in visible}
    spectra_ = list(dict.fromkeys(x.arg for x in calls(search.terms_of(), "spectrum")))
    general: list[Relation] = []
    for a, b in itertools.permutations(spectra_[:3], 2):
        for level in (
            itertools.islice(loewner.floors(search, b - a, definite.known(search)), 2) if a.shape == b.shape else ()
        ):
            general += search.conclude(spectra.weyl, a, b, -level, effort=QUICK)
    for fact in search.matrix_facts if spectra_[1:] else ():
        if isinstance(fact, Compare) and fact.op == "loewner":
            general += search.conclude(spectra.weyl, fact.lhs, fact.rhs, n.as_term(0), effort=SOLVER)
    for a in spectra_ if any(isinstance(x, n.Ordinal) or x in places for x in problem.parts) else ():
        general += search.conclude(spectra.share_of_trace, a, effort=SOLVER)
    for fact in general:
        search.note(fact)
    tops = [x for x in problem.letters("largest") if calls(list(walk(x)), "spectrum")]
    for a in spectra_ if tops or any(not isinstance(place, n.Ordinal) for place in places) else ():
        yield from search.conclude(spectra.ends, a)
        places |= {n.as_term(1): a.shape[0], n.as_term(a.shape[0]): a.shape[0]} if tops else {}
    for fact in [x for x in search.scalar_facts if len(x.indices) == 1 and calls(list(walk(x)), "spectrum")]:
        for place in (place for place, size in places.items() if size == fact.indices[0].dim):
            yield from search.conclude(structure.instance, fact, {fact.indices[0]: place}, effort=SOLVER)
    for x, y in itertools.permutations(visible, 2):
        if x.arg == y.arg and isinstance(x.arg, Apply):
            yield from search.conclude(
                spectra.ordered, x.arg.arg, *(n.as_term(z.positions[0]) for z in (x, y)), effort=SOLVER
            )


def _quadratic_forms(problem: _Problem) -> Iterator[Relation]:
    """Rayleigh's bounds on each word of the goal that has the matrix of a known bound in its middle."""
    search = problem.search
    generators = set(facts.generators_of(search, [problem.goal, *problem.given]))
    words = [word for g in generators if (word := search.reader.word(g)) is not None]
    frames = [x.of for x in products.norms_in(problem.parts) if x.kind == "norm"]
    frames += [
        part for x in problem.parts if isinstance(x, n.MatMul) and x.is_scalar for part in written_factors(x)[1][-1:]
    ]
    weights: list[Term] = []
    for word in words:
        for factors in word.rotations():
            frames += [product(factors[k:]) for k in range(1, len(factors))]
            weights += [product(factors[k:], factors[0].shape[0]) for k in range(1, len(factors) + 1) if word.cyclic]
    gaps = [gap for gap in definite.known(search) if definite.is_gap(gap)]
    for gap in gaps:
        size = gap.shape[0]
        for b in dict.fromkeys(b for b in frames if b.shape[0] == size):
            if _is_known(search, Apply("tr", b.T @ gap @ b), generators):
                yield from search.conclude(order.quadratic_form, b, gap, False, effort=QUICK)
        for weight in dict.fromkeys(w for w in weights if w.shape == gap.shape):
            if _is_known(search, Apply("tr", gap @ weight), generators):
                yield from search.conclude(order.trace_of_product, gap, weight, effort=SOLVER)


def _is_known(search: Search, scalar: Term, generators: set[int]) -> bool:
    words = [g for g in search.value(scalar).generators if search.reader.word(g) is not None]
    return bool(words) and set(words) <= generators


def _targets(problem: _Problem, stated: Sequence[Norm]) -> list[Norm]:
    """The norms that the goal bounds from above come first. A product that is a scalar counts as one."""
    goal = problem.goal
    small = goal.rhs if goal.op[0] == ">" else goal.lhs
    first = products.norms_in(analysis.outer_parts(problem.search, small))
    scalars = [x for x in problem.parts if isinstance(x, n.MatMul) and x.is_scalar and len(written_factors(x)[1]) > 2]
    return list(dict.fromkeys([*first, *(Norm("norm", x) for x in scalars), *stated]))


def _with_hole(search: Search, goal: Compare, generator: int) -> Compare:
    excess = search.reader.scalar(search.excess(goal), {generator: _HOLE})
    return Compare(goal.op.replace("<", ">"), excess, n.as_term(0))


def _one_of_several(problem: _Problem) -> Iterator[object]:
    """A largest entry is one of the entries, and an absolute value has one of two signs."""
    search, goal = problem.search, problem.goal
    if goal.op == "=":
        both = [goal.lhs <= goal.rhs, goal.lhs >= goal.rhs]
        yield all(map(search.shows, both)) and search.theory.arithmetic(goal, both, _SOLVER)
        return
    excess = search.excess(goal)
    for g in excess.generators if goal.op != "!=" else ():
        slopes = [part for k, part in powers_of(excess, g).items() if k]
        for call in calls([search.reader.generator(g)], "largest", "abs"):
            if not all(search.shows(search.reader.scalar(slope) >= 0, QUICK) for slope in slopes):
                rule = structure.at_largest if call.function == "largest" else structure.at_size
                yield search.apply(rule, _with_hole(search, goal, g), _HOLE, call.arg)


def _isolated(problem: _Problem) -> Iterator[object]:
    """Solve the goal for one eigenvalue or norm, and show that bound as a semidefinite matrix."""
    search, excess = problem.search, problem.search.excess(problem.goal)
    for g in excess.generators if problem.goal.op not in ("=", "!=") else ():
        powers = powers_of(excess, g)
        for call in calls([search.reader.generator(g)], *functions.ENDS, "spectral"):
            if set(powers) - {0} not in ({1}, {2}) or (2 in powers and call.function != "spectral"):
                continue
            level = search.reader.scalar(-powers.get(0, excess - excess) * powers[max(powers)].inverse())
            if not search.shows(
                search.reader.scalar(powers[max(powers)]) * (-1 if call.function == "eigmin" else 1) < 0, SOLVER
            ):
                continue
            if call.function != "spectral":
                yield problem.solves(*search.conclude(spectra.bounded, call, level, problem.strict))
                continue
            for a in sorted((call.arg, call.arg.T), key=lambda a: search.tidied(a.T @ a).node_count):
                square = level if 2 in powers else level**2
                if bound := search.conclude(spectra.bounded, eigmax(a.T @ a), square, problem.strict):
                    yield problem.solves(*bound, *search.conclude(norms.by_gram, a))
