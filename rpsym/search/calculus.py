"""Find gradients and minimisers. The kernel checks a minimiser by comparing values, not by its gradient."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from rpsym.kernel.budget import Unsupported
from rpsym.kernel.conditions import inner, promises, substitute_closed
from rpsym.kernel.differential import differential
from rpsym.kernel.inference import Supposing
from rpsym.kernel.normal import diagrams
from rpsym.kernel.normal.forms import COLUMN, ROW, Form
from rpsym.kernel.normal.scalars import Scalar
from rpsym.kernel.rules import calculus, order, structure
from rpsym.library import lemmas
from rpsym.search.matrices.rewriting import ROOTS
from rpsym.search.notation.polynomials import collected, factorised, length, powers_of
from rpsym.search.notation.words import product, total
from rpsym.search.scalars.analysis import witnesses
from rpsym.search.spectra import eigenbasis
from rpsym.search.state import DEAD_END, FULL, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.build import Eq, Ne, diag, exists, inv, invertible, log, pd, pinv, sqrt
from rpsym.terms.declare import symbol
from rpsym.terms.nodes import Compare, Grad, Minimum, Symbol, Term
from rpsym.terms.substitution import fresh, substitute
from rpsym.terms.traversal import unfolded, walk

_GUESS = 15_000  # work allowed to a point that did not come from completing a square


def coefficient(search: Search, form: Form, variable: Symbol, labels: Sequence[int]) -> Form:
    """What multiplies the variable in a form that is linear in it, with these labels on the indices that it leaves."""
    algebra, (letter,) = search.algebra, search.letters_in(variable)

    def holds_it(generator: int) -> bool:
        return any(edge[0] == letter for edge in algebra.atoms[generator].diagram.edges)

    parts = []
    for diagram, scalar in form.terms.items():
        for monomial, rest in collected(scalar, holds_it).items():
            closed = [(algebra.atoms[g].diagram, ()) for g, exponent in monomial for _ in range(exponent)]
            whole = diagrams.glue([(diagram, form.labels), *closed], form.ports)
            places = [k for k, edge in enumerate(whole.edges) if edge[0] == letter]
            if len(places) != 1:
                raise Unsupported(f"it is not linear in {variable}")
            ends, dims = whole.edges[places[0]][1], algebra.letters[letter].dims
            kept = list(range(len(whole.dims)))
            others = diagrams.restricted(
                whole.dims, kept, kept, (e for k, e in enumerate(whole.edges) if k != places[0])
            )
            names = [end if end >= 0 else ("pin", k) for k, end in enumerate(ends)]
            pins = [(diagrams.single(end, [dims[k]]), [names[k]]) for k, end in enumerate(ends) if end < 0]
            outputs = [*((v, whole.dims[v]) for v in whole.ports), *zip(names, dims, strict=True)]
            opened = diagrams.glue([(others, kept), *pins], outputs)
            parts.append(algebra.multiply(Form.of(rest), algebra.place(opened, [*form.labels, *labels[: len(dims)]])))
    return algebra.add(parts)


def _axes(shape: n.Shape) -> list[int]:
    return [axis for axis, dim in zip((ROW, COLUMN), shape, strict=True) if dim != 1]


def _closed_forms(search: Search, body: Term, x: Symbol) -> dict[Term, Term]:
    """Equal terms for the parts that have no derivative as they are written."""
    found: dict[Term, Term] = {}
    anywhere = symbol(x.name, x.shape, x.flags & {"symmetric", "diagonal", "positive", "pd", "invertible"})
    for part in walk(body):
        if (
            isinstance(part, n.Expect | n.Variance | Grad | Minimum)
            and x in part.free
            and (set(part.free) <= set(body.free) or part.indices)
        ):
            with suppress(*DEAD_END):
                found[part] = substitute(search.tidied(substitute(part, {x: anywhere})), {anywhere: x})
    return found


def _gradient(search: Search, body: Term, x: Symbol, at: Term, closed: dict[Term, Term]) -> Term:
    direction = Symbol("h", x.shape)
    change = search.theory.form(substitute(differential(body, x, direction, closed), {x: at}))
    value = search.reader.term(coefficient(search, change, direction, _axes(x.shape)), x.shape)
    if "diagonal" in x.flags:
        return search.tidied(diag(diag(value)))
    return search.tidied((value + value.T) / 2) if "symmetric" in x.flags else value


def simplify_gradient(search: Search, grad: Grad) -> bool:
    closed = _closed_forms(search, grad.body, grad.variable)
    # The derivative of a root divides by its radicand, whose sign is plain only before it is multiplied out.
    for root in calls(list(walk(substitute(grad.body, {grad.variable: grad.at}))), "sqrt"):
        if grad.variable in root.free and isinstance(root.arg, n.Add):
            search.shows(Ne(root.arg, 0), SOLVER)
    # The closed form of an inner gradient may hold only near the point. Then that gradient is differentiated as it is.
    for known in (closed, {})[: 1 + (bool(closed) and all(isinstance(part, Grad) for part in closed))]:
        with suppress(*DEAD_END):
            value = _gradient(search, grad.body, grad.variable, grad.at, known)
            if search.apply(calculus.gradient, grad, value, known):
                return True
    return False


class Candidate(NamedTuple):
    """A point that may attain a minimum, and the curvature there, which acts on its columns or else on its rows."""

    point: Term
    curvature: Term | None = None
    by_rows: bool = False


def simplify_minimum(search: Search, minimum: Minimum) -> bool:
    tried = []
    with search.trying(FULL):
        for candidate in _candidates(search, minimum):
            budget = search.algebra.budget
            guess = _GUESS * (6 if _resolvents(minimum.body, minimum.variable) and candidate.point.free else 1)
            with budget.at_most(guess if candidate.curvature is None else budget.left), suppress(*DEAD_END):
                key = search.theory.form(candidate.point).key, candidate.curvature is None
                if key not in tried:
                    tried.append(key)
                    if _attains(search, minimum, candidate):
                        return True
    return False


def _attains(search: Search, minimum: Minimum, candidate: Candidate) -> bool:
    if candidate.curvature is not None and search.theory.knows(exists(minimum)):
        with search.algebra.budget.at_most(_GUESS):
            if search.apply(calculus.minimum_at_vertex, minimum, candidate.point):
                return True

    def entry(side: Search, premise: Supposing) -> None:
        for rival in (x for x in premise.goal.free if x not in (*minimum.free, *candidate.point.free)):
            if isinstance(rival, Symbol) and rival.shape == minimum.variable.shape:
                body, is_tie = (
                    substitute(minimum.body, {minimum.variable: rival}),
                    premise.hypotheses[len(minimum.constraints) :],
                )
                by = _by_eigenvalues if shifted else _by_logarithms if rival.is_scalar else _by_determinants
                by(side, body, rival, candidate.point, bool(is_tie))

    def apply() -> bool:
        if minimum.arg and candidate.curvature is None and search.theory.knows(exists(minimum)):
            return search.apply(calculus.only_minimiser, minimum, candidate.point)
        return search.apply(calculus.minimum_at, minimum, *candidate)

    shifted = minimum.variable.is_scalar and _resolvents(minimum.body, minimum.variable)
    if not shifted and not calls(list(walk(minimum.body)), "log", "logdet"):
        return apply()
    with search.entering(entry):
        return apply()


def _resolvents(body: Term, x: Symbol) -> list[n.Apply]:
    """The inverses of matrices that move with the variable."""
    return [call for call in calls(list(walk(body)), "inv") if x in call.free and not call.is_scalar]


def _by_eigenvalues(search: Search, body: Term, x: Symbol, point: Term, is_tie: bool) -> None:
    """An objective in inv(S + x I) is a sum over the eigenvalues of S. Away from the point, each term is greater."""

    def strictly(case: Search) -> None:
        with case.trying(FULL):
            if not case.theory.holds(Eq(x, point)) and case.shows(worse := body > substitute(body, {x: point})):
                case.scalar_facts.append(worse)

    shifted = _resolvents(body, x)[0].arg
    if (word := search.single_word(substitute(shifted, {x: n.as_term(0)}))) is not None:
        matrix = product(word[1], shifted.shape[0])
        is_regular = is_tie and search.shows(pd(matrix), SOLVER)
        eigenbasis.diagonalise(search, matrix)
        if is_regular:
            with search.preparing(strictly):
                search.apply(structure.cases, Eq(x, point), Eq(x - point, 0))
    search.effort = QUICK if is_tie else search.effort


def _by_determinants(search: Search, body: Term, x: Symbol, point: Term, is_tie: bool) -> None:
    """An objective in a covariance is convex in it, or else in its inverse. A tie touches the tangent."""
    for pair in ((x, point), (inv(x), inv(point))) if "pd" in x.flags else ():
        search.scalar_facts += search.conclude(order.log_determinant_tangent, *pair)
        if is_tie and search.apply(order.log_determinant_touches, *pair, effort=SOLVER):
            if not search.theory.holds(Eq(x, point)):
                search.apply(lemmas.cancel, x, point, inv(x), inv(point), effort=SOLVER)
            return


def _by_logarithms(search: Search, body: Term, x: Symbol, point: Term, is_tie: bool) -> None:
    """Each logarithm in the body lies below its tangent at the point, and the other way round. A tie touches one."""
    logs = [call for call in calls(list(walk(body)), "log") if x in call.free and not call.indices]
    logs = logs or [call for call in calls(search.terms_of(search.letters_in(body)), "log") if x in call.free]
    ratios = [(call.arg / substitute(call.arg, {x: point})) ** k for call in logs for k in (1, -1)]
    search.scalar_facts += filter(search.theory.knows, promises(x, point))
    for ratio in ratios:
        search.scalar_facts += search.conclude(lemmas.log_tangent, ratio, n.as_term(1), effort=SOLVER)
    for ratio in ratios if is_tie else ():
        if touched := search.conclude(lemmas.log_touches, ratio, effort=SOLVER):
            search.scalar_facts += touched
            return


def explain_minimiser(search: Search, point: Minimum) -> None:
    """One that is known to exist, but was not found, is feasible and may be stationary."""
    for rule in (calculus.feasible, calculus.stationary):
        for fact in search.conclude(rule, point):
            search.learn(fact)


def _candidates(search: Search, minimum: Minimum) -> Iterator[Candidate]:
    x = fresh(minimum.variable)
    body = substitute(minimum.body, {minimum.variable: x})
    limits = [
        c for c in (substitute_closed(c, {minimum.variable: x}) for c in minimum.constraints) if isinstance(c, Compare)
    ]
    yield from map(Candidate, witnesses(search, minimum))
    if isinstance(root := unfolded(body), n.Apply) and root.function in ("norm", "abs"):
        with suppress(*DEAD_END):
            yield from (Candidate(found.point) for found in _quadratic(search, inner(root.arg, root.arg), x, limits))
    with suppress(*DEAD_END):
        for found in _quadratic(search, body, x, limits):
            yield found
            if "symmetric" in x.flags:
                point = found.point
                yield found._replace(point=diag(diag(point)) if "diagonal" in x.flags else (point + point.T) / 2)
    if x.is_scalar:
        with suppress(*DEAD_END):
            yield from map(Candidate, _stationary(search, body, x, limits))
        kinks = [call.arg for call in calls(list(walk(body)), "abs")]
        for equation in (*(limit.lhs - limit.rhs for limit in limits), *kinks):
            yield from map(Candidate, _zeros(search, equation, x))
    elif equations := [limit.lhs - limit.rhs for limit in limits if limit.op == "=" and not limit.indices]:
        # A symmetric problem is often solved by its shortest feasible point.
        with suppress(*DEAD_END):
            plain = Symbol(x.name, x.shape)
            planes = [linear(search, substitute(equation, {x: plain}), plain) for equation in equations]
            yield Candidate(_along(search, n.Eye(x.shape[0]), n.as_term(0, x.shape), planes))
    if "pd" in x.flags and not x.is_scalar:
        with suppress(*DEAD_END):
            yield from map(Candidate, _covariances(search, _gradient(search, body, x, x, {}), x))
    if x.shape[1] == 1 and limits and calls(list(walk(*search.subjects)), "eigmax", "eigmin"):
        with suppress(*DEAD_END):
            yield from map(Candidate, _eigenvectors(search, body, x))
    yield from (Candidate(point) for claimed, point in search.claimed if claimed == minimum and minimum.arg)
    yield Candidate(n.as_term(0, x.shape))


def stationary_points(search: Search, minimum: Minimum) -> Iterator[Term]:
    """Where the objective is stationary, whether or not those points are allowed. They may not exist."""
    x = fresh(minimum.variable)
    body = substitute(minimum.body, {minimum.variable: x})
    with suppress(*DEAD_END):
        if x.is_scalar:
            yield from _stationary(search, body, x, [])
        elif "pd" in x.flags and (_resolvents(body, x) or calls(list(walk(body)), "logdet", "det")):
            yield from _covariances(search, _gradient(search, body, x, x, _closed_forms(search, body, x)), x)
        else:
            yield from (candidate.point for candidate in _quadratic(search, body, x, []))


def _stationary(search: Search, body: Term, x: Symbol, limits: list[Compare]) -> Iterator[Term]:
    """The zeros of the derivative of a function of a scalar. Its logarithms may exist only within the limits."""
    inside = search.theory.supposing(limits).helper if limits and calls(list(walk(body)), "log") else search
    assert isinstance(inside, Search)
    derivative = _gradient(inside, body, x, x, _closed_forms(inside, body, x))
    yield from _zeros(inside, derivative, x)
    if sum(x in call.free for call in calls(inside.terms_of(inside.letters_in(derivative)), "log")) > 1:
        yield from _zeros(inside, n.Apply("exp", derivative) - 1, x)


def _covariances(search: Search, gradient: Term, x: Symbol) -> Iterator[Term]:
    """Where a gradient vanishes that is affine in inv(x), or that becomes affine in x between two factors x."""
    for unknown, equation in ((x, x @ gradient @ x), (inv(x), gradient)):
        monomials = search.monomials(equation)
        own = [m for m in monomials if any(x in f.free for f in m.factors)]
        if len(own) == 1 and own[0].factors == (unknown,):
            value = search.tidied(unknown - equation / search.reader.scalar(own[0].coefficient))
            yield value if unknown == x else inv(value)


def _eigenvectors(search: Search, body: Term, x: Symbol) -> Iterator[Term]:
    """On the unit sphere, a quadratic form is least at an eigenvector for one end of the spectrum."""
    curvature = slope(search, body, x)[0]
    for end in calls(list(walk(*search.subjects)), "eigmax", "eigmin"):
        if end.arg.shape == curvature.shape and search.ratio(curvature, end.arg) is not None:
            size = x.shape[0]
            yield n.Apply("eigenbasis", end.arg) @ n.Unit(1 if end.function == "eigmax" else size, size)


def linear(search: Search, term: Term, x: Symbol) -> tuple[Term, Term]:
    """A and c such that the term is A x + c."""
    offset = search.tidied(substitute(term, {x: n.as_term(0, x.shape)}))
    shape = term.shape[0], x.shape[0]
    if x.shape[1] == 1:
        return search.reader.term(coefficient(search, search.theory.form(term - offset), x, [COLUMN]), shape), offset
    monomials = search.monomials(term - offset)
    if not all(m.factors[-1:] == (x,) and not m.entries for m in monomials):
        raise Unsupported(f"it is not a matrix times {x}")
    parts = [search.reader.scalar(m.coefficient) * product(m.factors[:-1], x.shape[0]) for m in monomials]
    return search.tidied(total(parts, shape)), offset


def slope(search: Search, quadratic: Term, x: Symbol) -> tuple[Term, Term]:
    """A and c such that the gradient is A x + c."""
    return linear(search, _gradient(search, quadratic, x, x, {}), x)


def _quadratic(search: Search, body: Term, x: Symbol, limits: list[Compare]) -> Iterator[Candidate]:
    """For x'Ax - 2b'x + c: its stationary point, also along each active constraint, and the edge of a ball."""
    if any(x in call.free for call in calls(list(walk(body)), "log", "logdet")) or _resolvents(body, x):
        return
    plain = Symbol(x.name, x.shape)
    body = substitute(body, {x: plain})
    limits = [substitute(limit, {x: plain}) for limit in limits if not limit.indices]
    half = _gradient(search, body, plain, plain, _closed_forms(search, body, plain)) / 2
    try:
        a, offset = linear(search, half, plain)
    except Unsupported:
        # The variable is multiplied from the right, as in |X W - Y| for X.
        turned = Symbol(x.name, x.shape[::-1])
        a, offset = linear(search, substitute(half, {plain: turned.T}).T, turned)
        yield Candidate(_solved(search, a, -offset).T, a, by_rows=True)
        return
    b = search.tidied(-offset)
    if plain in a.free:
        return
    equations = [limit for limit in limits if limit.op == "="]
    if search.theory.form(a):
        free = _solved(search, a, b)
        if not equations:
            yield Candidate(free, a)
        for active in [equations] if equations else [[limit] for limit in limits]:
            with suppress(*DEAD_END):
                planes = [linear(search, limit.lhs - limit.rhs, plain) for limit in active]
                yield Candidate(_along(search, a, free, planes), a)
    for limit in (limit for limit in limits if limit.lhs.is_scalar):
        with suppress(*DEAD_END):
            yield _on_boundary(search, b, limit, plain)


def _on_boundary(search: Search, b: Term, limit: Compare, x: Symbol) -> Candidate:
    """The point of the ellipsoid x'Bx = r^2 that lies farthest along b, and the curvature of the Lagrangian there."""
    gap = limit.lhs - limit.rhs
    if calls([search.reader.generator(g) for g in search.value(gap).generators], *ROOTS):
        gap = limit.lhs**2 - limit.rhs**2
    gap = search.tidied(gap if limit.op[0] != ">" else -gap)
    shape = slope(search, gap / 2, x)[0]
    reach, radius = inner(b, inv(shape) @ b), sqrt(search.tidied(-substitute(gap, {x: n.as_term(0, x.shape)})))
    if not search.shows(Ne(reach, 0), SOLVER):
        search.split_on(inner(b, b))
        raise Unsupported("the direction may be zero")
    return Candidate(radius / sqrt(reach) * inv(shape) @ b, sqrt(reach) / radius * shape)


def _solved(search: Search, a: Term, b: Term) -> Term:
    if a.is_scalar and not search.shows(Ne(a, 0), SOLVER):
        search.split_on(a)
    a, b = min(((search.tidied(k * a), search.tidied(k * b)) for k in (1, 2)), key=lambda pair: sum(map(length, pair)))
    return _inverse(search, a) @ b


def _inverse(search: Search, a: Term) -> Term:
    return inv(a) if search.shows(invertible(a), SOLVER) else pinv(a)


def _along(search: Search, a: Term, point: Term, constraints: list[tuple[Term, Term]]) -> Term:
    """Move the point on to each plane C x + c = 0 in turn, in the metric of A and within the earlier planes."""
    metric: Term = inv(a)
    for c, offset in constraints:
        if (reach := search.tidied(c @ metric @ c.T)).is_scalar and not search.shows(Ne(reach, 0), SOLVER):
            search.split_on(reach)
        step = metric @ c.T @ _inverse(search, reach)
        point, metric = search.tidied(point - step @ (c @ point + offset)), metric - step @ c @ metric
    return point


def _zeros(search: Search, term: Term, x: Symbol) -> Iterator[Term]:
    """Points at which a scalar vanishes, from its factors that are of degree one or two in x or in exp(x)."""
    for factor, exponent in factorised(search.value(term))[1]:
        varying = [g for g in factor.generators if x in search.reader.generator(g).free]
        if exponent < 0 or len(varying) != 1:
            continue
        powers, unknown = powers_of(factor, varying[0]), search.reader.generator(varying[0])
        c, b, a = (search.reader.scalar(powers.get(k, Scalar.number(0))) for k in range(3))
        roots = {1: [-c / b], 2: [(sign * sqrt(b * b - 4 * a * c) - b) / (2 * a) for sign in (1, -1)]}.get(
            max(powers), []
        )
        if set(powers) == {0, k := max(powers)} and k > 1:
            pure = search.reader.scalar(-powers[0] * powers[k].inverse())
            roots = [sqrt(pure), -sqrt(pure)] if k == 2 else [pure ** (n.as_term(1) / k)]
        undo = {x: lambda y: y, n.Apply("exp", x): log, log(x): lambda y: n.Apply("exp", y)}.get(unknown)
        for root in roots if undo else ():
            with suppress(*DEAD_END):
                yield search.tidied(undo(root))  # type: ignore[misc]
