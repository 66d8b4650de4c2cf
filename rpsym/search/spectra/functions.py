"""Bring eigenvalues, matrix norms and functions of matrices to a standard form, and say what each letter satisfies."""

import itertools
from collections.abc import Iterator, Sequence
from contextlib import suppress

from rpsym.kernel.normal.forms import Form
from rpsym.kernel.normal.scalars import ONE, ZERO, Scalar
from rpsym.kernel.rules import norms, spectra
from rpsym.library import lemmas
from rpsym.search.matrices import blocks, inverses, kronecker, rewriting
from rpsym.search.notation.words import flipped, product, summands, total
from rpsym.search.state import DEAD_END, QUICK, SOLVER, Search, calls
from rpsym.terms import nodes as n
from rpsym.terms.analysis import eigmin
from rpsym.terms.build import diag, inv, pd, psd
from rpsym.terms.nodes import Apply, Compare, Relation, Term
from rpsym.terms.traversal import unfolded, walk

ENDS = ("eigmax", "eigmin")
NORMS = ("spectral", "nuclear")
OF_MATRICES = tuple(spectra.FUNCTIONS)
ALL = (*ENDS, *NORMS, *OF_MATRICES, "spectrum", "eigenbasis", "largest", "logdet")


def simplify(search: Search, call: Apply) -> bool:
    return any(_proposals(search, call))


def _proposals(search: Search, call: Apply) -> Iterator[bool]:
    function, matrix, apply = call.function, call.arg, search.apply
    if function == "logdet":
        yield apply(spectra.log_determinant, matrix)
    if function in ("logdet", "eigenbasis", "largest"):
        return
    if function in NORMS:
        yield matrix.is_square and search.same(matrix, matrix.T) and apply(norms.of_semidefinite, call)
        yield from _by_singular_values(search, call)
    elif function in OF_MATRICES:
        yield from _of_matrix(search, call)
    else:
        yield from _of_eigenvalues(search, call)
    yield kronecker.simplify(search, call)
    if matrix.is_square:
        yield blocks.simplify(search, call)
        yield from _diagonalised(search, call)


def _diagonalised(search: Search, call: Apply) -> Iterator[bool]:
    matrix, bases = call.arg, calls(search.terms_of(), "eigenbasis")
    if call.function in (*ENDS, "spectrum") and any(search.same(matrix, basis.arg) for basis in bases):
        return
    if search.is_diagonal(matrix) or not search.theory.form(matrix):
        yield search.apply(spectra.of_diagonal, call, search.tidied(diag(matrix)))
        for other in calls(list(walk(search.tidied(matrix))), "spectrum") if call.function == "spectrum" else ():
            search.scalar_facts += search.conclude(spectra.descending, other.arg)
            yield search.apply(spectra.of_sorted_diagonal, matrix, search.tidied(diag(matrix)))
    for q, inner in inverses.conjugates(search, matrix):
        yield search.apply(spectra.rotated, call, q, inner)


def affine(search: Search, matrix: Term) -> tuple[Scalar, Term, Scalar]:
    """c, B and t such that the matrix is c B + t I, where B has no multiple of I, and a monomial with coefficient 1."""
    form, one = search.theory.form(matrix), search.theory.form(n.Eye(matrix.shape[0]))
    first = min(one.terms)
    shift = form.terms.get(first, ZERO) if form.ports == one.ports else ZERO
    if any(form.terms.get(diagram, ZERO) - shift for diagram in one.terms):
        shift = ZERO
    rest = search.algebra.add([form, search.algebra.multiply(Form.of(-shift), one)])
    scale = rest.terms[min(rest.terms)] if rest else ZERO
    # A common factor is taken out only if that divides by nothing new.
    if len(rest.terms) > 1 and any((each * scale.inverse()).constant is None for each in rest.terms.values()):
        scale = ONE
    plain = search.algebra.multiply(Form.of(scale.inverse()), rest) if scale else rest
    return scale, search.reader.term(plain, matrix.shape), shift


def _of_eigenvalues(search: Search, call: Apply) -> Iterator[bool]:
    scale, b, shift = affine(search, call.arg)
    if shift or scale.constant != 1:
        c, t = map(search.reader.scalar, (scale, shift))
        if not scale:
            yield search.apply(spectra.of_affine, call, c, n.Eye(b.shape[0]), t, False) and bool(shift - ONE)
        for reverses in (False, True):
            yield search.apply(spectra.of_affine, call, c, b, t, reverses)
        yield bool(shift and scale) and search.apply(spectra.of_affine, call, n.as_term(1), c * b, t, False)
        return
    for inner in dict.fromkeys((unfolded(call.arg), unfolded(b))):
        if isinstance(inner, Apply) and inner.function in OF_MATRICES:
            yield search.apply(spectra.of_function, call, inner)
        if isinstance(inner, Apply) and inner.function == "inv":
            yield search.apply(spectra.of_inverse, call, inner.arg)


def _by_singular_values(search: Search, call: Apply) -> Iterator[bool]:
    """Take out a scalar, an orthogonal factor, or all of a matrix of rank one."""
    matrix, reader = call.arg, search.reader
    form = search.theory.form(matrix)
    if not form:
        yield search.apply(norms.same_singular_values, call, n.as_term(0), n.Ones(matrix.shape[1]).T, False)
        return
    scale = form.terms[min(form.terms)]
    if scale.constant != 1 and all((each * scale.inverse()).constant is not None for each in form.terms.values()):
        plain = reader.term(search.algebra.multiply(Form.of(scale.inverse()), form), matrix.shape)
        yield search.apply(norms.same_singular_values, call, reader.scalar(scale) ** 2, plain, False)
    for turned in (False, True):
        a = matrix.T if turned else matrix
        monomials = search.monomials(a)
        if any(monomial.entries for monomial in monomials):
            return
        first = monomials[0].factors[:1]
        if first and all(monomial.factors[:1] == first for monomial in monomials):
            size = first[0].shape[1]
            rest = total([reader.scalar(m.coefficient) * product(m.factors[1:], size) for m in monomials])
            if size == 1:
                yield search.apply(norms.same_singular_values, call, first[0].T @ first[0], rest, turned)
            elif search.same(first[0].T @ first[0], n.Eye(size)):
                yield search.apply(norms.same_singular_values, call, n.as_term(1), rest, turned)
        factors = monomials[0].factors if len(monomials) == 1 else ()
        for k in (k for k in range(2, len(factors)) if factors[k].shape[0] == 1):
            left = reader.scalar(monomials[0].coefficient) * product(factors[:k])
            yield search.apply(norms.same_singular_values, call, left.T @ left, product(factors[k:]), turned)


def _of_matrix(search: Search, call: Apply) -> Iterator[bool]:
    matrix, apply = call.arg, search.apply
    word = search.single_word(matrix)
    coefficient, factors = word or (None, ())
    alone = factors[0] if coefficient == n.as_term(1) and len(factors) == 1 else None
    if call.function == "sqrtm":
        yield from (apply(spectra.root_is, matrix, guess) for guess in _roots(search, matrix))
    elif call.function == "logm":
        yield from (
            apply(spectra.log_is, matrix, inner.arg) for inner in calls([alone] if alone is not None else [], "expm")
        )
    else:
        yield from (
            apply(spectra.exp_of_log, matrix, inner.arg)
            for inner in calls([alone] if alone is not None else [], "logm")
        )
        parts = [part if sign > 0 else -part for sign, part in summands(matrix)]
        if parts[1:] and not all(search.ratio(part, matrix) for part in parts):
            yield apply(spectra.exp_of_sum, matrix, parts[0], total(parts[1:]))


def _roots(search: Search, matrix: Term) -> Iterator[Term]:
    yield from kronecker.factorwise(search, "sqrtm", matrix)
    for known in calls(search.terms_of(), "sqrtm"):
        if known.shape == matrix.shape and (ratio := search.ratio(matrix, known.arg)) is not None:
            yield Apply("sqrt", search.reader.scalar(ratio)) * known
    if (word := search.single_word(matrix)) is None:
        return
    coefficient, factors = word
    if coefficient != n.as_term(1) and factors:
        yield Apply("sqrt", coefficient) * Apply("sqrtm", product(factors))
    if not factors or search.is_projector(matrix):
        yield matrix if factors else Apply("sqrt", coefficient) * n.Eye(matrix.shape[0])
    half = len(factors) // 2
    if half and factors[:half] == factors[half:]:
        yield product(factors[:half])
    if len(factors) == 4 and len(set(factors)) == 2:
        yield product(list(dict.fromkeys(factors)))
    for inverse in calls([unfolded(matrix), *factors[: len(factors) == 1]], "inv"):
        yield inv(Apply("sqrtm", inverse.arg))
    if len(factors) > 2 and search.same(flipped(factors[0]), factors[-1]):
        q = factors[0]
        if search.same(q.T @ q, n.Eye(q.shape[1])) and q.shape[1] != 1:
            yield q @ Apply("sqrtm", product(factors[1:-1])) @ q.T


def explain(search: Search, call: Apply) -> None:
    function, matrix, conclude = call.function, call.arg, search.conclude
    found: list[Relation] = []
    if function == "eigenbasis":
        for equation in conclude(spectra.ordered_equations, matrix):
            rewriting.adopt(search, equation)
        found = conclude(spectra.ends, matrix)
    elif function == "spectrum":
        found = _of_spectrum(search, matrix)
    elif function == "largest":
        for fact in conclude(spectra.largest_entry, matrix):
            entry = search.reader.scalar(search.value(fact.fields[1])) <= call
            found += [entry] if search.theory.holds(entry) else []
    elif function in ENDS:
        found = conclude(spectra.rayleigh, call)[:1]
    elif function == "spectral":
        symmetric = matrix.is_square and search.same(matrix, matrix.T)
        found = [*(conclude(norms.of_symmetric, matrix)[3:] if symmetric else []), *conclude(norms.stretch, matrix)]
    elif function in OF_MATRICES:
        _explain_function(search, call)
    for fact in found:
        search.note(fact)


def _of_spectrum(search: Search, matrix: Term) -> list[Relation]:
    *between, summed = search.conclude(spectra.between_ends, matrix)
    for equation in (summed, *(search.conclude(spectra.ends, matrix) if matrix.shape[0] == 2 else [])):
        rewriting.adopt(search, equation)
    value, least = between[1].fields[1:]
    for sign in (least > 0, least >= 0):
        goal = Compare(sign.op, value, sign.rhs)
        if search.shows(sign, SOLVER) and search.theory.arithmetic(goal, [between[1], sign], 200):
            return [goal, *between]
    return between


def _explain_function(search: Search, call: Apply) -> None:
    matrix = call.arg
    if call.function == "sqrtm":
        square, definite = search.conclude(spectra.root_equations, matrix)
        search.note(definite)
        if search.shows(pd(matrix), SOLVER):
            for fact in search.conclude(lemmas.definite_root, call, matrix):
                search.learn(fact)
        rewriting.adopt(search, square)
        if any(isinstance(x, Compare) and x.op == "=" and x in search.theory.assumed for x in search.matrix_facts):
            commute(search, [])
    elif call.function == "expm":
        definite, determinant = search.conclude(spectra.exponential, matrix)
        search.learn(definite)
        search.theory.unfold(*determinant.fields[1:])
    else:
        for equation in search.conclude(spectra.logarithm, matrix):
            rewriting.adopt(search, equation)


def commute(search: Search, others: Sequence[Term]) -> bool:
    """Adopt the equations by which functions of matrices pass one another, and some other letters."""
    functions, count = calls(search.terms_of(), *OF_MATRICES), len(search.oriented)
    passed = [*(call.arg for call in functions), *functions, *others, *map(flipped, others)]
    for v, call in itertools.product(dict.fromkeys(passed), functions):
        for other in _partners(search, call, v, functions) if v != call and v.shape[0] == call.shape[0] else ():
            for equation in search.conclude(spectra.intertwined, call, v, other, effort=QUICK):
                rewriting.adopt(search, equation)
    return len(search.oriented) > count


def _partners(search: Search, call: Apply, v: Term, functions: list[Apply]) -> Iterator[Term]:
    with suppress(*DEAD_END):
        if v.shape[1] == 1 and (ratio := search.ratio(call.arg @ v, v)) is not None:
            yield search.reader.scalar(ratio)
    yield from (other.arg for other in functions if other.function == call.function and other.shape[0] == v.shape[1])


def facts(search: Search, call: Apply, strict: bool) -> Iterator[Relation]:
    """What a scalar letter satisfies on its own."""
    function, matrix, conclude = call.function, call.arg, search.conclude
    if function in ENDS:
        zero = n.as_term(0)
        if search.shows(pd(matrix) if strict else psd(matrix), SOLVER):
            yield from conclude(spectra.bounded, eigmin(matrix), zero, strict, effort=QUICK)
        if not strict:
            yield from conclude(spectra.rayleigh, call)[1:]
            yield from conclude(spectra.of_two, matrix) if matrix.shape[0] == 2 else []
    elif function == "spectral" and not strict:
        yield from conclude(norms.nonnegative, matrix)
    elif function in NORMS and not strict:
        for fact in conclude(norms.compared, matrix)[1:2]:
            if search.theory.arithmetic(
                call >= 0, [fact, *[Apply("norm", matrix) >= 0] * search.shows(Apply("norm", matrix) >= 0)], 200
            ):
                yield call >= 0
    elif function in NORMS and search.shows(Apply("norm", matrix) > 0, SOLVER):
        known = [*conclude(norms.compared, matrix), *conclude(norms.nonnegative, matrix), Apply("norm", matrix) > 0]
        yield from [call > 0] if search.theory.arithmetic(call > 0, known, 600) else []
