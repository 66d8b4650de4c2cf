"""The range of a sum of squares whose terms lie in [0, 1] and add up to d."""

from setting import d, i, p

from rpsym import Derivation, Eq, Min, Sum, argmin, ones, vector

t = vector("t", p)
squares = Sum(t[i] ** 2, i)
feasible = [Eq(Sum(t[i], i), d), t[i] >= 0, t[i] <= 1]

proof = Derivation("The range of τ")

with proof.theorem("Sums of squares", kind="lemma") as state, proof.assuming(*feasible):
    upper = proof.claim(squares <= d, name="upper", why="no square exceeds its base")
    lower = proof.claim(squares >= d**2 / p, name="lower", why="Cauchy-Schwarz")
    state(lower, upper)

with proof.theorem("The minimum", kind="lemma") as state, proof.assuming(d <= p):
    minimum = Min(squares, t, subject_to=feasible)
    proof.text("The lower bound is attained:")
    found = proof.derive(minimum, name="least")
    least = proof.claim(Eq(minimum, d**2 / p), name="as-printed", by=[found])
    proof.text("Cauchy-Schwarz is tight only at a constant vector, so")
    state(least, proof.claim(Eq(argmin(squares, t, subject_to=feasible), d / p * ones(p)), name="flat"))

if __name__ == "__main__":
    proof.main()
