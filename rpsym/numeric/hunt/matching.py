"""Move a symbol so that a matrix in which it is affine takes a wanted value, as far as the symbol reaches into it."""

from rpsym.numeric.arithmetic import matrices, scalars, spaces
from rpsym.numeric.arithmetic.kinds import Scalar
from rpsym.numeric.arithmetic.limits import Undecided
from rpsym.numeric.arithmetic.matrices import Matrix
from rpsym.numeric.arithmetic.polynomials import Polynomial
from rpsym.numeric.evaluate.minima import quadratic
from rpsym.numeric.evaluate.scope import Scope
from rpsym.terms import nodes as n
from rpsym.terms.notation import Notation
from rpsym.terms.traversal import walk


def matched(scope: Scope, symbol: n.Symbol, term: n.Term, wanted: Matrix) -> Matrix:
    """A value of the symbol at which those entries of the term that depend on it are as wanted."""
    now, level, work = scope.value(symbol), scope.level + 1, scope.run.work
    shape = len(now), len(now[0])
    groups = spaces.coordinates(symbol, *shape)

    def moved(steps: list[Scalar]) -> Matrix:
        return matrices.add(now, spaces.assembled(groups, steps, *shape))

    unknown = moved([Polynomial.variable(k, level, work) for k in range(len(groups))])
    gaps = list(matrices.flat(matrices.subtract(scope.within({symbol: unknown}).value(term), wanted)))
    work.spend(len(gaps) * (5 + len(groups) ** 2 / 4))
    planes = [quadratic.affine(x, level, len(groups)) for x in gaps]
    solved = quadratic.solutions([x for x in planes if not all(map(scalars.is_zero, x.slope))], len(groups))
    if not solved:
        raise Undecided("the symbol cannot give the term this value")
    return moved(solved[0])


def under_norms(relation: n.Relation, symbol: n.Symbol) -> list[n.Term]:
    """The terms under a norm in which the symbol stands beside others, as in the distance |A - B|."""
    found = []
    for part in walk(relation):
        match part:
            case n.Apply("norm" | "spectral" | "nuclear", arg) | Notation("l1" | "sup", (arg,)):
                if arg != symbol and symbol in arg.free and not arg.indices and set(arg.free) <= set(relation.free):
                    found.append(arg)
    return found
