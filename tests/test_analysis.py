"""Spectra, matrix functions, blocks, Kronecker products and normal densities, as a script uses them."""

import pytest
from vocabulary import NAMES, lines, read, result, split

from rpsym import InputError, block, derive, dims, eye, kron, matrix, pi, vector
from rpsym.check.proving import attempt
from rpsym.kernel.budget import Budget
from rpsym.search.prove import SECONDS, WORK
from rpsym.terms.substitution import substitute

n, p = NAMES["n"], NAMES["p"]

TRUE = lines("""
eigmax(H + K) <= eigmax(H) + eigmax(K)
abs(eigvals(H + K)[i] - eigvals(H)[i]) <= norm(K, 2)
x.T @ inv(M) @ x <= norm(x)**2 / eigmin(M)
tr(H @ S) <= eigmax(H) * tr(S)
norm(A @ B) <= norm(A, 2) * norm(B)
norm(X, "nuc") <= rank(X) * norm(X, 2)
Eq(norm(f @ x.T, "nuc"), norm(f) * norm(x))
Eq(norm(U @ A @ Q.T, 2), norm(A, 2))
norm(inv(J) - inv(J2), 2) <= norm(inv(J), 2) * norm(inv(J2), 2) * norm(J - J2, 2)
norm(A, 2) < 1 => invertible(I - A)
norm(H - M, 2) < eigmin(M) => pd(H)
norm(inv(sqrtm(M)) @ H @ inv(sqrtm(M)) - I, 2) <= s => Loewner(H, (1 + s) * M)
Eq(norm(s * inv(S + s * I), 2), s / (eigmin(S) + s))
Loewner(M, W) => Loewner(logm(M), logm(W))
Eq(tr(inv(M)), Sum(1 / eigvals(M)[i], i))
Eq(eigvals(Q @ H @ Q.T), eigvals(H))
Eq(sqrtm(inv(M)), inv(sqrtm(M)))
Eq(S @ R, R @ S) => Eq(sqrtm(S) @ sqrtm(R), sqrtm(R) @ sqrtm(S))
Eq(expm(H) @ expm(-H), I)
Eq(grad(tr(sqrtm(M)), M), inv(sqrtm(M)) / 2)
abs(x.T @ y) <= norm(x, 1) * norm(y, oo)
norm(x + y, oo) <= norm(x, oo) + norm(y, oo)
Eq(inv(block([[J, B], [0, J2]])), block([[inv(J), -inv(J) @ B @ inv(J2)], [0, inv(J2)]]))
Eq(det(block([[M, x], [x.T, a]])), det(M) * (a - x.T @ inv(M) @ x))
pd(block([[H, B], [B.T, K]])) => pd(K - B.T @ inv(H) @ B)
psd(block([[S, S @ A.T], [A @ S, A @ S @ A.T + R]]))
Eq(block([[block([[X, Y]]), f]]), block([[X, Y, f]]))
Eq(eigmax(block([[0, X], [X.T, 0]])), norm(X, 2))
Eq(det(block([[1, a, a], [a, 1, a], [a, a, 1]])), (1 - a)**2 * (1 + 2 * a))
Eq(eigmax(block([[1, a], [a, 1]])), 1 + abs(a))
Eq(vec(X @ A @ V), kron(V.T, X) @ vec(A))
Eq(kron(kron(A, X), V), kron(A, kron(X, V)))
Eq(inv(kron(S, I) + s * eye(p * p)), kron(inv(S + s * I), I))
Eq(kron(block([[a, b], [c, t]]), A), block([[a * A, b * A], [c * A, t * A]]))
pd(hadamard(M, W))
Ne(x, 0) => Eq(hessian(norm(x), x), (I - x @ x.T / norm(x)**2) / norm(x))
y.T @ x > 0 => Eq(hessian(log(y.T @ x) + ones(p).T @ hadamard(x, x), x), 2 * I - y @ y.T / (y.T @ x)**2)
abs(sigmoid(a) - sigmoid(b)) <= abs(a - b) / 4
log(1 + exp(a)) <= maximum(a, 0) + log(2)
Eq(argmax(mu * log(s) - nu * s, s), mu / nu)
Eq(argmax(-log(det(M)) - tr(inv(M) @ W), M), W)
KL(Normal(x, M), Normal(y, W)) >= 0
Eq(grad(KL(Normal(x, M), Normal(y, W)), M), (inv(W) - inv(M)) / 2)
Eq(E(sigmoid(s * xi)), 1 / 2)
invertible(J + x @ y.T) => Eq(inv(J + x @ y.T), inv(J) - inv(J) @ x @ y.T @ inv(J) / (1 + y.T @ inv(J) @ x))
Eq(inv(M - M @ A.T @ inv(A @ M @ A.T + W) @ A @ M), inv(M) + A.T @ inv(W) @ A)
""")


@pytest.mark.parametrize("line", TRUE)
def test_a_true_claim_has_a_proof_with_no_condition(line):
    assert attempt(*split(line), Budget(WORK, SECONDS)).theorem.statement.conditions == ()


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("Eq(eigmax(A), eigmax(A.T))", "conditional"),
        ("Eq(sqrtm(H) @ sqrtm(H), H)", "conditional"),
        ("Eq(grad(logpdf(Normal(x, S), y), x), inv(S) @ (y - x))", "conditional"),
        ("Eq(sqrtm(H @ H), H)", "refuted"),
        ("Eq(kron(A, B), kron(B, A))", "refuted"),
        ("Eq(block([[X, Y]]), block([[Y, X]]))", "refuted"),
        ("eigvals(H)[i] >= eigvals(H)[j]", "refuted"),
    ],
)
def test_verdicts(line, verdict):
    assert result(line, advise=False).verdict == verdict


def test_a_matrix_that_is_definite_at_one_point_only_has_no_gradient_of_its_density():
    claim, hypotheses = split("pd(A) => Eq(grad(logdet(A), A), inv(A))")
    assert attempt(claim, hypotheses, Budget(WORK // 10, SECONDS)).theorem is None


def test_the_number_pi():
    assert result("Eq(E(maximum(xi, xi2))**2 * 4, 4 / 3)", advise=False).verdict == "refuted"
    assert derive(read("E(maximum(xi, xi2))")) == 1 / NAMES["sqrt"](pi)


@pytest.mark.parametrize(
    ("term", "form"),
    [
        ("block([[ones(n), X]]).T @ block([[ones(n), X]])", "block([[n, ones(n).T @ X], [X.T @ ones(n), X.T @ X]])"),
        ("kron(A, B) @ vec(C)", "vec(B @ C @ A.T)"),
        ("Var(vec(Y.T @ G @ V))", "kron(V.T @ V, Y.T @ Y)"),
        ("Var(sqrtm(S) @ g)", "S"),
        ("grad(tanh(a), a)", "1 - tanh(a)**2"),
        ("eigmax(I - s * H)", "1 - s * eigmin(H)"),
    ],
)
def test_closed_forms(term, form):
    assert str(derive(read(term))) == form


@pytest.mark.parametrize(
    "text",
    [
        "block([[A, x], [y.T, 1]])",
        "kron(A, X) @ vec(B)",
        "norm(x, 1) + norm(A, oo) + norm(A, 2)",
        "hessian(sigmoid(x.T @ y), x) + jacobian(hadamard(x, y), x)",
        "Max(-t**2, t, subject_to=[t >= a]) + argmax(-t**2, t)",
        "KL(Normal(x, M), Normal(y, W)) + logpdf(Normal(a, s), b) + entropy(Normal(x, M))",
    ],
)
def test_a_formula_prints_as_it_was_typed(text):
    assert str(read(text)) == text


def test_a_size_has_one_spelling():
    assert eye(n + p) == eye(p + n)
    assert eye(n * (p + 1)) == eye(n + p * n)
    assert eye(n + p - p) == eye(n)
    assert kron(matrix("A", 2, n + 1), vector("v", p)).shape == matrix("B", 2 * p, 1 + n).shape


def test_a_size_is_replaced_inside_a_sum_of_sizes():
    m = dims("m")
    assert substitute(eye(n + p), {n: m + 1}) == eye(m + p + 1)
    stacked = block([[eye(n)], [eye(n)]])
    assert substitute(stacked, {n: p}) == block([[eye(p)], [eye(p)]])


def test_a_zero_block_takes_its_shape_and_rows_may_be_cut_differently():
    assert read("block([[A, 0], [0, Y]])").shape == matrix("Z", p + n, p + NAMES["m"]).shape
    assert read("block([[A, x], [ones(p + 1).T]])").is_square


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("eye(n - p)", "cannot be a size"),
        ("block([[A, f]])", "write x.T for a row"),
        ("block(A)", "a list of rows"),
        ("norm(A, 3)", "Choose from 1, 2, oo"),
        ("norm(x.T, 1)", "Transpose it"),
        ("hadamard(x, f)", "two of one shape"),
        ("jacobian(A @ A, x)", r"Use grad\(\)"),
        ("Max(a, b)", r"write maximum\(a, b\)"),
        ("sigmoid(x)", r"write entries\(sigmoid"),
        ("eigmax(X)", "eigmax needs a square matrix"),
        ("Normal(x, s)", r"Multiply it by eye\(p\)"),
        ("logpdf(g, x)", r"Write one as Normal"),
        ("KL(Normal(x, M), Normal(a, s))", "does not fit"),
    ],
)
def test_a_mistake_names_its_remedy(text, remedy):
    with pytest.raises(InputError, match=remedy):
        read(text)


def test_a_notation_keeps_the_conditions_of_its_meaning():
    assert result("Eq(0 * logpdf(Normal(0, a), b), 0)").verdict == "conditional"
