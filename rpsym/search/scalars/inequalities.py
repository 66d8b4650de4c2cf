"""Relations between scalars. Arithmetic decides; the work here is to find the facts that it needs."""

from collections.abc import Iterator

from rpsym.kernel.rules import calculus, expectation, structure
from rpsym.library import lemmas
from rpsym.search.matrices import inverses, rewriting
from rpsym.search.notation.words import summands, total
from rpsym.search.scalars import analysis, facts, logistic, spectral, sums
from rpsym.search.scalars.squares import Gram
from rpsym.search.spectra import eigenbasis
from rpsym.search.state import FULL, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.nodes import Compare, Relation, Term
from rpsym.terms.traversal import walk

_SMALL, _LARGE = 600, 6_000  # work allowed to z3
_SIDE_PROOF = 45_000
_STRICT = ("<", ">", "!=")


def attempts(search: Search, goal: Compare) -> Iterator[object]:
    theory = search.theory
    if not theory.constraint(goal).value.generators:
        yield theory.arithmetic(goal, [])
        # A false relation between numbers can still follow in a case that is impossible.
        if not search.splits or search.effort < FULL:
            return
    strict = goal.op in _STRICT
    yield theory.arithmetic(goal, facts.nearby(search, goal))
    if search.effort == QUICK:
        return
    if strict:
        yield theory.arithmetic(goal, facts.nearby(search, goal, strict=True))
    if strict and (nonzero := list(analysis.almost_never_zero(search, goal))):
        yield _solve(search, goal, _widened(search, goal, nonzero), _SMALL)
    if goal.op == "=":
        yield from _termwise(search, goal, QUICK)
    yield _solve(search, goal, facts.connected(search, [goal], strict, deep=False), _SMALL)
    known = facts.connected(search, [goal], strict)
    yield _solve(search, goal, known, _SMALL)
    atoms = map(search.reader.generator, facts.generators_of(search, [goal, *known]))
    stated = [fact for fact in search.scalar_facts if fact in known and calls(list(walk(fact)), "exp", "log")]
    parts = analysis.outer_parts(search, goal, *stated, *atoms)
    if extra := [*analysis.written_squares(search, parts), *analysis.transcendental(search, parts)]:
        yield _solve(search, goal, _widened(search, goal, extra), _SMALL)
    if strict and (determinants := inverses.nonzero_determinants(search, goal)):
        yield _solve(search, goal, _widened(search, goal, determinants), _SMALL)
    if spectral.are_needed(parts):
        yield from search.once(
            f"spectra {goal}" if search.effort == FULL else "spectra", spectral.attempts(search, goal), 2 * _SIDE_PROOF
        )
    if strict and search.effort == SOLVER:
        yield from _under_expectation(search, goal)
    if search.effort == FULL:
        yield from _with_certificates(search, goal, parts, extra)


def _solve(search: Search, goal: Relation, known: list[Relation], work: int) -> bool:
    key = "solved", goal, tuple(known), work
    if key in search.memory:
        return False
    search.memory[key] = True
    return search.theory.arithmetic(goal, known, work)


def _widened(search: Search, goal: Compare, extra: list[Relation], strict: bool = False) -> list[Relation]:
    extra = facts.usable(search, extra)
    return list(dict.fromkeys([*extra, *facts.connected(search, [goal, *extra], strict or goal.op in _STRICT)]))


def _with_certificates(search: Search, goal: Compare, parts: list[n.Node], extra: list[Relation]) -> Iterator[object]:
    yield goal.op == "=" and _by_logarithms(search, goal)
    yield from _below_minimum(search, goal)
    for known in logistic.bounds(search, parts) if goal.op[0] in "<>" else ():
        yield _solve(search, goal, _widened(search, goal, known), _SMALL)
    if goal.op in ("<=", ">="):
        yield from search.once("logarithms", analysis.by_merged_logarithms(search, goal), _SIDE_PROOF // 2)
    yield from _termwise(search, goal, SOLVER)
    opaque = bool(_means(search.reader.scalar(search.excess(goal))))
    if opaque:
        yield from search.once("expectation", _under_expectation(search, goal), _SIDE_PROOF)
    yield rewriting.complete(search, goal)
    extra = [*extra, *analysis.expectations(search, parts), *analysis.minima(search, goal, parts)]
    yield _solve(search, goal, _widened(search, goal, extra), _SMALL)
    if goal.op == "!=":
        for signed in (Compare(op, goal.lhs, goal.rhs) for op in (">", "<")):
            yield search.shows(signed) and search.theory.arithmetic(goal, [signed], _SMALL)
        return
    # Inequalities give an equation only where a hypothesis makes one of them tight.
    if goal.op != "=" or search.eliminated:
        yield from _by_squares(search, goal, extra)
    yield _solve(search, goal, _widened(search, goal, extra, strict=True), _SMALL)
    if not opaque and goal.op != "=":
        yield from search.once("expectation", _under_expectation(search, goal), _SIDE_PROOF // 3)
    yield from search.once("squared", _squared(search, goal), _SIDE_PROOF)
    if goal.op != "!=":
        yield from search.once("eigenbasis", eigenbasis.attempts(search, goal), _SIDE_PROOF)
    if tangents := [*analysis.monotone(search, parts), *analysis.summed_tangents(search, goal, parts)]:
        yield _solve(search, goal, _widened(search, goal, tangents, strict=True), _LARGE)
    for closer in analysis.closer_bounds(search, goal, parts):
        yield _solve(search, goal, _widened(search, goal, [*closer, *tangents], strict=True), _SMALL)
        extra += closer
    extra += sums.parts_of_sums(search, facts.generators_of(search, [goal, *extra]))
    yield _solve(search, goal, _widened(search, goal, extra, strict=True), _LARGE)
    if goal.op != "=":
        yield from search.once("termwise", _termwise(search, goal, FULL), _SIDE_PROOF // 3)


def _by_squares(search: Search, goal: Compare, extra: list[Relation]) -> Iterator[object]:
    gram = Gram(search, goal, facts.generators_of(search, [goal, *_widened(search, goal, extra)]))
    if not gram.words:
        return
    extra += gram.quadratic_forms()
    yield _solve(search, goal, _widened(search, goal, extra), _SMALL)
    for squares in gram.completed_squares(search.excess(goal)):
        yield _solve(search, goal, _widened(search, goal, squares), _SMALL)
        yield _solve(search, goal, _widened(search, goal, [*squares, *extra]), _SMALL)
    pairs = list(gram.cauchy_schwarz(set(facts.generators_of(search, [goal, *_widened(search, goal, extra)]))))
    yield _solve(search, goal, _widened(search, goal, [*extra, *pairs]), _SMALL)
    for pair in pairs if len(pairs) > 1 else ():
        yield _solve(search, goal, _widened(search, goal, [pair]), _SMALL // 3)
    extra += pairs


def _by_logarithms(search: Search, goal: Compare) -> bool:
    """Products of exponentials are split in a way that depends on their denominators. Their logarithms are not."""
    if not all(calls(search.terms_of(search.letters_in(side)), "exp") for side in (goal.lhs, goal.rhs)):
        return False
    return search.apply(lemmas.equal_by_logarithms, goal.lhs, goal.rhs, effort=SOLVER)


def _compared(goal: Compare, excess: Term) -> Compare:
    """That the excess has the sign which the goal needs."""
    return Compare(goal.op.replace("<", ">"), excess, n.as_term(0))


def _termwise(search: Search, goal: Compare, effort: int) -> Iterator[object]:
    atoms = [search.algebra.atoms[g].diagram for g in facts.generators_of(search, [goal])]
    if goal.op == "!=" or not any(atom.edges and len(atom.dims) > len(atom.ports) for atom in atoms):
        return
    for index, form, number, divisor in sums.openings(search, search.excess(goal)):
        summand, rest, below = search.reader.term(form, n.SCALAR), *map(search.reader.scalar, (number, divisor))
        spread = [summand + rest / index.dim] if number else []
        for part in [*spread, summand][: 1 if effort == QUICK else 2]:
            each = _compared(goal, part if divisor.constant == 1 else part / below)
            if found := search.conclude(structure.summed, each, index, effort=effort):
                yield search.theory.holds(goal) or _solve(search, goal, _widened(search, goal, found), _SMALL)


def _under_expectation(search: Search, goal: Compare) -> Iterator[object]:
    """Merge the goal into one expectation and argue draw by draw, as it is written or as it reduces."""
    if goal.op == "!=":
        positive = Compare(">", goal.lhs, goal.rhs)
        if _means(search.tidied(goal.lhs - goal.rhs)) and search.shows(positive):
            yield search.theory.arithmetic(goal, [positive], _SMALL)
        return
    for relation in (goal, _compared(goal, search.reader.scalar(search.excess(goal)))):
        ranges = [mean.over for mean in _means(relation)]
        for over in dict.fromkeys(
            [*ranges[:2], tuple(dict.fromkeys(x for each in ranges for x in each))] if ranges else []
        ):
            yield search.apply(expectation.pointwise, relation, over)


def _means(node: n.Node) -> list[n.Expect]:
    return [part for part in walk(node) if isinstance(part, n.Expect) and part.over and not part.randoms]


def _below_minimum(search: Search, goal: Compare) -> Iterator[object]:
    """To lie below a minimum is to lie below every value."""
    if goal.op in ("<=", ">="):
        parts = list(summands(goal.rhs - goal.lhs if goal.op == "<=" else goal.lhs - goal.rhs))
        for k, (sign, minimum) in enumerate(parts):
            if sign > 0 and isinstance(minimum, n.Minimum) and not minimum.arg:
                bound = total([-s * part for s, part in parts[:k] + parts[k + 1 :]])
                yield search.apply(calculus.minimum_at_least, minimum, bound)


def _squared(search: Search, goal: Compare) -> Iterator[object]:
    """Compare the squares of the sides, if that removes roots."""

    def roots(relation: Compare) -> int:
        return len(calls([search.reader.generator(g) for g in search.excess(relation).generators], *rewriting.ROOTS))

    squared = Compare(goal.op, goal.lhs * goal.lhs, goal.rhs * goal.rhs)
    if roots(squared) < roots(goal) and search.shows(squared):
        signs = [side >= 0 for side in (goal.lhs, goal.rhs) if search.shows(side >= 0, SOLVER)]
        yield _solve(search, goal, _widened(search, goal, [squared, *signs]), _LARGE)
