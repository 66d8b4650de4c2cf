"""Every axiom, with its source. A certificate can apply these and no others.

A source says where to look. The section numbers have not been checked against the books.
"""

from collections.abc import Callable
from typing import NamedTuple

from rpsym.kernel.inference import Inference
from rpsym.kernel.rules import calculus, expectation, functions, integrability, laws, matrices, order, ranks, structure

Rule = Callable[..., Inference]


class Axiom(NamedTuple):
    rule: Rule
    source: str


def name_of(rule: Rule) -> str:
    return f"{rule.__module__.rpartition('.')[2]}.{rule.__name__}"


_LOGIC = "Classical logic"
_DEFINITION = "The definition of"
_ABRAMOWITZ = "Abramowitz and Stegun, Handbook of Mathematical Functions (1964)"
_BILLINGSLEY = "Billingsley, Probability and Measure, 3rd edition (1995)"
_FANG = "Fang, Kotz and Ng, Symmetric Multivariate and Related Distributions (1990)"
_HOEFFDING = "Hoeffding, Probability inequalities for sums of bounded random variables (1963), proof of theorem 2"
_HORN = "Horn and Johnson, Matrix Analysis, 2nd edition (2013)"
_MATHAI = "Mathai and Provost, Quadratic Forms in Random Variables (1992)"
_OKAMOTO = "Okamoto, Distinctness of the eigenvalues of a quadratic form in a multivariate sample (1973), the lemma"
_PENROSE = "Penrose, A generalized inverse for matrices (1955)"
_RUDIN = "Rudin, Principles of Mathematical Analysis, 3rd edition (1976)"
_VON_ROSEN = "von Rosen, Moments for the inverted Wishart distribution (1988)"

_SOURCES: dict[Rule, str] = {
    structure.instance: f"{_LOGIC}: universal instantiation",
    structure.cases: f"{_LOGIC}: the excluded middle",
    structure.aside: f"{_LOGIC}: a side proof with no hypothesis",
    structure.parts_exist: f"{_DEFINITION} existence",
    structure.equal_entrywise: f"{_DEFINITION} equality of matrices",
    structure.equal_by_norm: f"{_HORN}, section 5.1: an inner product is definite",
    structure.unequal_by_norm: f"{_HORN}, section 5.1: an inner product is definite",
    structure.norm_of_unequal: f"{_HORN}, section 5.1: an inner product is definite",
    structure.summed: f"{_RUDIN}, chapter 1: the laws of an ordered field",
    structure.summand_at_most_sum: f"{_RUDIN}, chapter 1: the laws of an ordered field",
    matrices.inverse_equations: f"{_DEFINITION} the inverse",
    matrices.pseudoinverse_equations: f"{_PENROSE}, theorem 1",
    matrices.pseudoinverse_is: f"{_PENROSE}, theorem 1",
    matrices.spectral_equations: f"{_HORN}, section 4.1: the spectral theorem",
    matrices.determinant_of_multiple: f"{_HORN}, section 0.3",
    matrices.determinant_of_product: f"{_HORN}, section 0.3",
    matrices.determinant_by_entries: f"{_HORN}, section 0.3",
    matrices.determinant_of_positive_diagonal: f"{_HORN}, section 0.3",
    matrices.determinant_of_update: f"{_HORN}, section 0.8: Schur complements",
    matrices.determinant_nonzero: f"{_HORN}, section 0.5",
    matrices.determinant_and_rank: f"{_HORN}, section 0.5",
    order.identity: f"{_HORN}, section 7.1",
    order.diagonal: f"{_HORN}, section 7.1",
    order.congruence: f"{_HORN}, section 7.1",
    order.summation: f"{_HORN}, section 7.1",
    order.definite_is_invertible: f"{_HORN}, section 7.1",
    order.invertible_is_definite: f"{_HORN}, section 7.1",
    order.symmetric: f"{_DEFINITION} a semidefinite and a definite matrix",
    order.by_quadratic_form: f"{_DEFINITION} a semidefinite and a definite matrix",
    order.quadratic_form: f"{_DEFINITION} a semidefinite and a definite matrix",
    order.cauchy_schwarz: f"{_HORN}, section 5.1",
    order.trace_of_product: f"{_HORN}, sections 7.1 and 7.2",
    order.determinant_sign: f"{_HORN}, sections 7.1 and 7.2",
    order.log_determinant_tangent: f"{_HORN}, section 7.6: log det is concave",
    order.determinant_order: f"{_HORN}, section 7.7",
    ranks.bounds: f"{_HORN}, section 0.4",
    ranks.of_gram: f"{_HORN}, section 0.4",
    ranks.of_product: f"{_HORN}, section 0.4",
    ranks.of_sum: f"{_HORN}, section 0.4",
    ranks.of_nonzero: f"{_HORN}, section 0.4",
    ranks.invertible_by_rank: f"{_HORN}, section 0.5",
    ranks.as_trace: f"{_PENROSE}: A pinv(A) is an idempotent of the rank of A",
    ranks.generic: _OKAMOTO,
    functions.root_equations: f"{_RUDIN}, theorem 1.21",
    functions.root_is: f"{_RUDIN}, theorem 1.21",
    functions.root_of_degree: f"{_RUDIN}, theorem 1.21",
    functions.exp_of_sum: f"{_RUDIN}, theorem 8.6",
    functions.exp_positive: f"{_RUDIN}, theorem 8.6",
    functions.exp_of_log: f"{_DEFINITION} the logarithm",
    functions.log_is: f"{_DEFINITION} the logarithm",
    functions.exp_bounds: f"{_RUDIN}, theorem 5.15: Taylor's remainder",
    functions.log_bounds: f"{_ABRAMOWITZ}, section 25.4: the remainders of two quadrature rules",
    functions.power_of_positive: f"{_DEFINITION} a power",
    functions.power_of_nonnegative: f"{_DEFINITION} a power",
    functions.integer_power: f"{_DEFINITION} a power",
    functions.power_of_zero: f"{_DEFINITION} a power",
    functions.power_of_sum: f"{_RUDIN}, chapters 1 and 8: the laws of exponents",
    functions.power_of_product: f"{_RUDIN}, chapters 1 and 8: the laws of exponents",
    functions.power_nonzero: f"{_RUDIN}, chapters 1 and 8: the laws of exponents",
    calculus.gradient: f"{_RUDIN}, chapter 9: the derivative as a linear map, and the chain rule",
    calculus.minimum_at: f"{_DEFINITION} a minimum",
    calculus.minimum_at_most: f"{_DEFINITION} a minimum",
    calculus.minimum_at_least: f"{_DEFINITION} a minimum",
    calculus.minimum_at_vertex: f"{_DEFINITION} a minimum, by the argument in the rule's docstring",
    expectation.linearity: f"{_BILLINGSLEY}, section 16",
    expectation.pointwise: f"{_BILLINGSLEY}, section 16",
    expectation.fubini: f"{_BILLINGSLEY}, section 18",
    expectation.cauchy_schwarz: f"{_BILLINGSLEY}, section 21",
    expectation.jensen: f"{_BILLINGSLEY}, section 21",
    integrability.by_moments: f"{_BILLINGSLEY}, section 21: moments, and products of independent variables",
    integrability.by_square: f"{_BILLINGSLEY}, section 21: moments, and products of independent variables",
    integrability.tonelli: f"{_BILLINGSLEY}, section 18",
    integrability.dominated_like: f"{_DEFINITION} a bound on growth",
    integrability.dominated_by_square: f"{_HORN}, section 5.4: all norms in finite dimension are equivalent",
    integrability.dominated_between: f"{_HORN}, section 5.4: all norms in finite dimension are equivalent",
    laws.renamed: f"{_BILLINGSLEY}, section 21: a mean depends only on the law",
    laws.invariance: f"{_BILLINGSLEY}, section 21: a mean depends only on the law",
    laws.two_signs: f"{_BILLINGSLEY}, section 21: a mean depends only on the law",
    laws.isotropy: f"{_FANG}, chapter 2, with Schur's lemma",
    laws.gaussian_split: f"{_BILLINGSLEY}, section 29: a normal law is fixed by its mean and covariance",
    laws.gaussian_exponential: f"{_MATHAI}, chapter 3: moment generating functions",
    laws.chi_square_exponential: f"{_MATHAI}, chapter 3: moment generating functions",
    laws.gaussian_bell: f"{_MATHAI}, chapter 3: moment generating functions",
    laws.gaussian_direction: f"{_FANG}, chapter 2: length and direction are independent",
    laws.inverse_norm_moment: f"{_FANG}, chapter 2: length and direction are independent",
    laws.signs_are_subgaussian: _HOEFFDING,
    laws.gaussian_polynomial_nonzero: _OKAMOTO,
    laws.inverse_wishart: _VON_ROSEN,
}
AXIOMS = {name_of(rule): Axiom(rule, source) for rule, source in _SOURCES.items()}
