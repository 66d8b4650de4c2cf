"""Functions, sequences and variables of any law, as comments declare them."""

import pytest

from rpsym.paper.read import read_paper
from rpsym.terms.errors import InputError

DECLARED = r"""% rpsym dims d, n
% rpsym index t, T over \mathbb{N}
% rpsym index i over n
% rpsym let L, \mu \in \mathbb{R} positive
% rpsym let f : \mathbb{R}^d \to \mathbb{R} smooth L strongly convex \mu
% rpsym let h_i : \mathbb{R}^d \to \mathbb{R} lipschitz L
% rpsym let \phi : \mathbb{R} \to \mathbb{R}
% rpsym let u, v \in \mathbb{R}^d
% rpsym let s, q, a^t \in \mathbb{R}
% rpsym let z, y, g_t \in \mathbb{R} random
"""
UPPER = r"\[ f(u) \le f(v) + \langle \nabla f(v), u - v \rangle + \frac{L}{%d} \|u - v\|^2 \]"
DOUBLING = "% rpsym assume a^{t+1} = 2 a^t\n"


@pytest.mark.parametrize(
    ("text", "verdict"),
    [
        (UPPER % 2, "proved"),
        (UPPER % 4, "refuted"),
        (r"\[ \sum_{i=1}^n (h_i(u) - h_i(v)) \le n L \|u - v\| \]", "proved"),
        ("% rpsym assume \\phi(s) \\ge s^2 for all s\n" + r"\[ \phi(q + 1) + \phi(q) \ge 4 q \]", "proved"),
        (DOUBLING + r"\[ a^T = 2^T a^0 \]", "proved"),
        (DOUBLING + r"\[ a^{T+1} = 2^T a^0 \]", "refuted"),
        (r"\[ \sum_{t=0}^T (a^{t+1} - a^t) = a^{T+1} - a^0 \]", "proved"),
        (r"\[ \mathbb{E}[z g_t \mid g_t] = g_t \mathbb{E}[z \mid g_t] \]", "proved"),
        (r"\[ \mathbb{E}[z y] = \mathbb{E}[z] \mathbb{E}[y] \]", "refuted"),
        # The paper's own recurrence holds at every step, which a counterexample at one step would miss.
        (r"Let $a^{t+1} = 2 a^t$. Then \[ a^{T+1} = 2^{T+1} a^0 \]", "conditional"),
        (r"Let $\phi$ be convex. Then \[ \phi(s + q) + \phi(s - q) \ge 2 \phi(s) \]", "unknown"),
    ],
)
def test_verdicts(write, check, text, verdict):
    found = check(read_paper(write(DECLARED + text)).steps[-1]).verdict
    assert found == verdict or (verdict, found) == ("conditional", "proved")


@pytest.mark.parametrize(
    ("comment", "message"),
    [
        (r"let p : \mathbb{R} \to \mathbb{R} smooth", "takes a constant"),
        (r"let p : \mathbb{R} \to \mathbb{R} convex L", "takes no constant"),
        (r"let p : \mathbb{R} \to \mathbb{R} smooth M", "M is not declared"),
        (r"let p : \mathbb{R} \to \mathbb{R} strongly", "stands before `convex`"),
        (r"let p : C \to \mathbb{R}", "not a whole real space"),
        (r"let p \to \mathbb{R}", "a name, a colon and two sets"),
        (r"let p : \mathbb{R}^d \to \mathbb{R}^d convex", "only a scalar function"),
        (r"let p_t : \mathbb{R} \to \mathbb{R}", "may have one index"),
        (r"let p_t \in \mathbb{R} gaussian", "takes no named law"),
        (r"assume a^{t+1} \le a^t, t \ge 5", "takes every value"),
    ],
)
def test_a_comment_of_the_wrong_form(write, comment, message):
    with pytest.raises(InputError, match=message) as caught:
        read_paper(write(f"{DECLARED}% rpsym {comment}\n"))
    assert caught.value.line == DECLARED.count("\n") + 1
