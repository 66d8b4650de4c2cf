"""Print the seconds that one library takes, after its imports, for the closed form of E tr((G G' A)^k).

python benchmarks/moment.py rpsym|tensorgrad K
"""

import sys
import time
from importlib import import_module

# The moments at p = d = 3 and A = I, where the trace is that of a power of a Wishart matrix.
KNOWN = {3: 603}


def with_rpsym(k: int) -> float:
    from rpsym import E, derive, dims, evaluate, gaussian, matrix, tr

    for module in ("sympy", "rpsym.check.verdicts", "rpsym.search.closed_form"):
        import_module(module)
    p, d = dims("p d")
    G, A = gaussian("G", p, d), matrix("A", p, p)
    start = time.perf_counter()
    result = derive(E(tr((G @ G.T @ A) ** k)))
    seconds = time.perf_counter() - start
    if "E(" in str(result):
        sys.exit(f"No closed form was found: {result}")
    if k in KNOWN and evaluate(result, {p: 3, d: 3, A: [[1, 0, 0], [0, 1, 0], [0, 0, 1]]}) != KNOWN[k]:
        sys.exit(f"The closed form is wrong: {result}")
    return seconds


def with_tensorgrad(k: int) -> float:
    from tensorgrad import Expectation, Product, Variable, symbols

    p, d = symbols("p d")
    G, A = Variable("G", i=p, j=d), Variable("A", i=p, j=p)
    start = time.perf_counter()
    factors = []
    for m in range(k):
        factors += [G.rename(i=f"a{m}", j=f"b{m}"), G.rename(i=f"c{m}", j=f"b{m}")]
        factors.append(A.rename(i=f"c{m}", j=f"a{(m + 1) % k}"))
    Expectation(Product(factors), G).full_simplify()
    return time.perf_counter() - start


if __name__ == "__main__":
    print({"rpsym": with_rpsym, "tensorgrad": with_tensorgrad}[sys.argv[1]](int(sys.argv[2])))
