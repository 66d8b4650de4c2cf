"""What a paper calls each axiom, lemma and moment. A name follows "by", and a routine rule is passed over in silence.

A rule is routine if a reader would apply it without being told: logic, a definition, or school algebra. A minor fact is
named only if the proof has nothing else to show.
"""

from collections.abc import Callable
from typing import Any

from rpsym.kernel.axioms import Rule
from rpsym.kernel.rules import (
    calculus,
    conditioning,
    convexity,
    expectation,
    functions,
    integrability,
    laws,
    layouts,
    matrices,
    norms,
    order,
    quantifiers,
    ranges,
    ranks,
    spectra,
    structure,
)
from rpsym.kernel.theory import kind
from rpsym.library import lemmas
from rpsym.records.explanation import Fact
from rpsym.terms.functions import Value
from rpsym.terms.nodes import Relation, Symbol, Term
from rpsym.terms.traversal import constant

_LINEARITY = "linearity of expectation"
_ORDERS = {1: "the mean", 2: "the second moments", 3: "the third moments", 4: "the fourth moments"}


def _of_function(name: str) -> Callable[..., Fact]:
    return lambda value, *_: Fact(name, (value.function.name,))


def _of_symbol(name: str) -> Callable[..., Fact]:
    return lambda _, symbol, *rest: Fact(name, (symbol.name,))


def _convexity(value: Value, y: Term, curvature: Term) -> Fact:
    return Fact("convexity" if constant(curvature) == 0 else "strong convexity", (value.function.name,))


def _wishart(mean: Term, g: Symbol, transposed: bool, a: Term, middle: Term | None, known: bool) -> Fact:
    return Fact("the inverse Wishart mean" if middle is None else "the second inverse Wishart moment")


def _averaged(relation: Relation, over: object) -> Fact:
    return Fact(_LINEARITY, is_minor=True) if kind(relation) == "=" else Fact("monotonicity of expectation")


def _minimum(minimum: Term, point: Term, curvature: Term | None, by_rows: bool) -> Fact:
    return Fact("comparison with every feasible point" if curvature is None else "completing the square")


def _definite_product(a: Term, b: Term, entrywise: bool, strict: bool) -> Fact:
    return Fact("the Schur product theorem" if entrywise else "the spectrum of a Kronecker product")


def _norm_of_combination(norm: str, a: Term, products: tuple[norms.Product, ...]) -> Fact | None:
    laws_used = ["the triangle inequality"] * (len(products) > 1)
    laws_used += ["submultiplicativity"] * any(len(factors) > 1 for _, factors, _ in products)
    return Fact(" with ".join(laws_used)) if laws_used else None


# A name that depends on how its rule is applied is a function of the rule's arguments.
_NAMED: dict[str | Callable[..., Fact | None], tuple[Rule, ...]] = {
    # Matrices
    "the Penrose equations": (matrices.pseudoinverse_equations,),
    "the spectral theorem": (matrices.spectral_equations, spectra.ordered_equations),
    "multiplicativity of the determinant": (
        matrices.determinant_of_product,
        lemmas.determinant_of_inverse,
        lemmas.determinant_of_orthogonal,
        lemmas.determinant_of_similar,
    ),
    "the matrix determinant lemma": (matrices.determinant_of_update,),
    "Leibniz's formula": (matrices.determinant_by_entries,),
    "Schur's determinant formula": (layouts.determinant_by_schur, layouts.determinant_of_triangular),
    "Cauchy-Schwarz": (order.cauchy_schwarz, expectation.cauchy_schwarz, lemmas.within_norms),
    "the sign of the trace of a semidefinite product": (order.trace_of_product,),
    "semidefiniteness of a commuting product": (order.commuting_product,),
    "concavity of the log-determinant": (order.log_determinant_tangent, order.log_determinant_touches),
    "monotonicity of the determinant": (order.determinant_order,),
    "the bound of an eigenvalue by the trace": (lemmas.at_most_trace, spectra.share_of_trace),
    "the rank of a Gram matrix": (ranks.of_gram,),
    "the rank inequalities for a product": (ranks.of_product,),
    "subadditivity of the rank": (ranks.of_sum,),
    _of_symbol("the almost sure full rank"): (ranks.generic,),
    # Spectra and norms
    "Rayleigh's theorem": (spectra.rayleigh, spectra.bounded),
    "Weyl's inequality": (spectra.weyl, norms.singular_values),
    "Ky Fan's maximum principle": (spectra.ky_fan,),
    "the spectral mapping theorem": (
        spectra.of_function,
        spectra.of_inverse,
        spectra.intertwined,
        spectra.exponential,
        spectra.logarithm,
    ),
    "orthogonal invariance": (spectra.rotated, norms.same_singular_values),
    "uniqueness of the semidefinite root": (spectra.root_is,),
    "the exponential law for commuting matrices": (spectra.exp_of_sum,),
    "the Golden-Thompson inequality": (spectra.golden_thompson,),
    "Loewner's theorem": (spectra.monotone,),
    "the reversal of the Loewner order by inversion": (spectra.inverse_reverses,),
    _norm_of_combination: (norms.of_combination,),
    "the definition of the spectral norm": (norms.stretch, norms.by_gram),
    "the norm in terms of eigenvalues": (norms.of_symmetric, norms.of_semidefinite, norms.by_root),
    "the comparison of norms": (norms.compared, norms.by_rank, norms.of_vector),
    "Schur's test": (norms.by_sums,),
    "Hölder's inequality": (norms.dual, norms.nuclear_of_product),
    "the Eckart-Young theorem": (norms.low_rank,),
    "the Neumann series": (norms.neumann,),
    "the spectrum of a block diagonal matrix": (layouts.of_diagonal_blocks,),
    "the spectrum of a symmetric dilation": (layouts.dilation,),
    "the spectrum of a Kronecker product": (layouts.of_kronecker,),
    "the spectrum of a Kronecker sum": (layouts.of_kronecker_sum,),
    "Schur's bounds on a Hadamard product": (layouts.of_hadamard,),
    _definite_product: (layouts.definite_product,),
    # Scalars, sums and calculus
    "Taylor's bound on the exponential": (functions.exp_bounds,),
    "convexity of the exponential": (lemmas.exp_tangent,),
    "concavity of the logarithm": (lemmas.log_tangent, lemmas.log_touches),
    "the rational bounds on the logarithm": (functions.log_bounds,),
    "convexity and smoothness of the logistic loss": (functions.logistic,),
    "the Jaakkola-Jordan bound": (functions.logistic_in_square,),
    "induction": (quantifiers.induction,),
    "telescoping": (ranges.telescoped, ranges.telescopes),
    "the geometric series": (ranges.geometric,),
    "exchanging the order of summation": (ranges.swapped,),
    "the comparison test": (ranges.converges,),
    _minimum: (calculus.minimum_at,),
    "comparison with every feasible point": (calculus.only_minimiser,),
    "completing the square": (calculus.minimum_at_vertex,),
    "the definition of a minimum": (calculus.minimum_at_most, calculus.minimum_at_least),
    "the first-order condition": (calculus.stationary, convexity.stationary, convexity.optimality),
    _convexity: (convexity.above_tangent,),
    _of_function("smoothness"): (convexity.below_parabola, convexity.lipschitz_gradient),
    "co-coercivity": (convexity.interpolation,),
    _of_function("Lipschitz continuity"): (convexity.lipschitz, convexity.bounded_slope),
    _of_function("the bounds on the Hessian"): (convexity.hessian_bounds,),
    "the existence of a strongly convex minimum": (convexity.attained,),
    # Means
    _averaged: (expectation.pointwise, conditioning.pointwise),
    "Tonelli's theorem": (integrability.tonelli,),
    "Jensen's inequality": (expectation.jensen,),
    "domination": (integrability.dominated_by_square, integrability.dominated_between, integrability.by_square),
    "equality in law": (laws.renamed,),
    _of_symbol("the symmetry of the law"): (laws.invariance, laws.symmetrised),
    _of_symbol("isotropy"): (laws.isotropy,),
    _of_symbol("independence of orthogonal parts"): (laws.gaussian_split,),
    _of_symbol("averaging over the two values"): (laws.two_signs,),
    "the Gaussian moment generating function": (laws.gaussian_exponential,),
    "the chi-square moment generating function": (laws.chi_square_exponential,),
    "the Gaussian integral": (laws.gaussian_bell,),
    "independence of a Gaussian's length and direction": (laws.gaussian_direction,),
    "the absolute moments of a normal law": (laws.gaussian_size,),
    "the inverse chi-square mean": (laws.inverse_norm_moment,),
    "Hoeffding's lemma": (laws.signs_are_subgaussian,),
    "the almost sure nonvanishing of a Gaussian polynomial": (laws.gaussian_polynomial_nonzero,),
    _wishart: (laws.inverse_wishart,),
    "taking out what is known": (conditioning.linearity,),
    "the tower rule": (conditioning.tower, conditioning.of_conditional),
    "independence": (conditioning.of_independent, conditioning.unseen, conditioning.separate),
    "independence of uncorrelated Gaussians": (conditioning.uncorrelated,),
    "Gaussian conditioning": (conditioning.regression,),
    _of_symbol("averaging over the values"): (conditioning.uniform,),
}
_MINOR: dict[str, tuple[Rule, ...]] = {
    _LINEARITY: (expectation.linearity,),
    "Fubini's theorem": (expectation.fubini,),
    "differentiation": (calculus.gradient,),
    "comparing term by term": (structure.summed, ranges.termwise, ranges.factorwise),
    "the sign of a quadratic form": (order.quadratic_form,),
    "the definition of the inverse": (matrices.inverse_equations,),
    "the laws of exponents": (functions.exp_of_sum, functions.power_of_sum, functions.power_of_product),
}
NAMES = {rule: name for table in (_NAMED.items(), _MINOR.items()) for name, rules in table for rule in rules}

ROUTINE: tuple[Rule, ...] = (
    calculus.feasible,
    conditioning.functions_of_independent,
    *(convexity.slope_is_gradient, convexity.value_of_argmin),
    *(functions.root_equations, functions.root_is, functions.root_of_degree, functions.exp_positive),
    *(functions.exp_of_log, functions.log_is, functions.power_of_positive, functions.power_of_nonnegative),
    *(functions.integer_power, functions.power_of_zero, functions.ordered_powers, functions.intertwined),
    *(functions.transposed_power, functions.power_nonzero, functions.pi_bounds),
    *(integrability.by_moments, integrability.dominated_like),
    *(layouts.selected, layouts.placed, layouts.split, layouts.regrouped, layouts.norms_of_halves, layouts.paired),
    layouts.associated,
    *(lemmas.exp_of_multiple, lemmas.exp_increases, lemmas.equal_by_logarithms, lemmas.by_squares),
    *(lemmas.squares_in_order, lemmas.within_size, lemmas.invertible_by_determinant, lemmas.has_inverse),
    *(lemmas.inverse_is, lemmas.rank_of_invertible, lemmas.rank_by_left_inverse, lemmas.rank_of_multiple),
    *(lemmas.nonzero_by_rank, lemmas.cancel, lemmas.scaling, lemmas.addition, lemmas.inverse_is_definite),
    lemmas.definite_root,
    *(lemmas.log_of_product, lemmas.log_of_root),
    *(matrices.pseudoinverse_is, matrices.determinant_of_multiple, matrices.determinant_of_positive_diagonal),
    *(matrices.determinant_of_diagonal, matrices.determinant_nonzero, matrices.determinant_and_rank),
    norms.nonnegative,
    *(order.identity, order.diagonal, order.congruence, order.summation, order.definite_is_invertible),
    *(order.invertible_is_definite, order.symmetric, order.by_quadratic_form, order.combination),
    order.determinant_sign,
    *(quantifiers.specialise, quantifiers.generalise, quantifiers.by_position, quantifiers.named_size),
    *(quantifiers.equal_powers, quantifiers.positions, quantifiers.declared),
    *(ranges.terms_exist, ranges.empty, ranges.split, ranges.first, ranges.last, ranges.shifted, ranges.same_terms),
    *(ranges.of_constant, ranges.by_index, ranges.signed, ranges.by_logarithms, ranges.positive_product),
    *(ranks.bounds, ranks.as_trace, ranks.of_nonzero, ranks.invertible_by_rank),
    *(spectra.between_ends, spectra.ends, spectra.ordered, spectra.of_two, spectra.of_affine, spectra.descending),
    *(spectra.of_sorted_diagonal, spectra.of_diagonal, spectra.root_equations, spectra.log_is, spectra.exp_of_log),
    *(spectra.log_determinant, spectra.largest_entry),
    *(structure.instance, structure.cases, structure.aside, structure.parts_exist, structure.equal_entrywise),
    *(structure.equal_by_norm, structure.unequal_by_norm, structure.norm_of_unequal, structure.summand_at_most_sum),
    *(structure.at_largest, structure.at_size),
)


def fact_of(rule: Rule, arguments: tuple[Any, ...]) -> Fact | None:
    """None if the rule is routine."""
    name = NAMES.get(rule)
    if isinstance(name, str):
        return Fact(name, is_minor=name in _MINOR)
    return None if name is None else name(*arguments)


def moment(symbol: Symbol, order: int) -> Fact:
    """What gives the mean of a polynomial of this degree in a random symbol."""
    law = symbol.law and symbol.law.kind
    if order > 2 and law in ("gaussian", "haar"):
        return Fact("Isserlis' theorem" if law == "gaussian" else "the Weingarten formula")
    return Fact(_ORDERS.get(order, "the moments"), (symbol.name,))
