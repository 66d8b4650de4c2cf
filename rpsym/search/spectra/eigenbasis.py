"""Functions of one symmetric matrix become functions of its eigenvalues, on the side."""

from collections.abc import Iterator
from functools import partial

from rpsym.kernel.rules import matrices, spectra, structure
from rpsym.search.matrices import definite
from rpsym.search.notation.words import summands, written_factors
from rpsym.search.spectra import functions
from rpsym.search.state import Search, calls
from rpsym.terms.nodes import Compare, Relation, Symbol, Term
from rpsym.terms.traversal import walk

_MOST_MATRICES = 2


def is_likely(search: Search, goal: Relation) -> bool:
    """Whether the goal has one matrix in it, and a function of that which algebra cannot look into."""
    symbols = [x for x in goal.free if isinstance(x, Symbol) and 1 not in x.shape]
    deep = calls(list(walk(goal)), "expm", "logm", "spectrum")
    return len(symbols) == 1 and bool(deep) and isinstance(goal, Compare) and goal.op != "!="


def attempts(search: Search, goal: Relation) -> Iterator[object]:
    letters = search.letters_of(goal)
    if calls(letters, "eigenvectors", "eigenvalues", "eigenbasis") or search.memory.get(("eigenbasis", goal)):
        return
    search.memory["eigenbasis", goal] = True
    spectral = calls(list(walk(goal, *letters)), *functions.ALL)
    inside = [call.arg for call in (*calls(letters, "inv", "det", "pinv"), *spectral)]
    roots = [root for root in calls(spectral, "sqrtm") if not calls(list(walk(root)), "expm", "logm")]
    candidates = [*roots, *(part for matrix in inside for _, part in summands(matrix))]
    candidates += [*letters, *(part for matrix in definite.known(search) for _, part in summands(matrix))]
    if spectral:
        candidates.sort(key=lambda matrix: len(written_factors(matrix)[1]))
    tried: list[Term] = []
    for candidate in candidates:
        matrix = search.reader.product(written_factors(candidate)[1])
        plain = not (calls([matrix], "inv", "pinv", "expm", "logm") or matrix.indices or matrix.randoms)
        if (
            plain
            and matrix.is_square
            and not matrix.is_scalar
            and len(tried) < _MOST_MATRICES
            and not search.is_diagonal(matrix)
            and search.same(matrix, matrix.T)
            and not any(search.same(matrix, other) for other in tried)
        ):
            tried.append(matrix)
            with search.preparing(partial(diagonalise, matrix=matrix, goal=goal if spectral else None)):
                done = search.apply(structure.aside, goal)
            yield done


def diagonalise(search: Search, matrix: Term, goal: Relation | None = None) -> None:
    """With a goal, the eigenvalues are in order."""
    search.undecided.clear()
    search.apply(matrices.spectral_equations if goal is None else spectra.ordered_equations, matrix)
    search.theory.reconsider()
    # Its functions wait on one another's domains, so a second pass simplifies more.
    if goal is not None and not search.theory.holds(goal):
        search.forget_failures()
        search.theory.reconsider()
