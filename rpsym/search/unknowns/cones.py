"""Guess, in floating point, nonnegative multipliers and semidefinite matrices that solve linear equations."""

from dataclasses import dataclass
from typing import Any

Array = Any
_SLACK = 2e-7
_LARGEST = 1e4
_SPARSITY = 3e-6


@dataclass(frozen=True)
class Cone:
    """The unknowns by number. The `signed` ones are nonnegative, and each block is a symmetric matrix of them."""

    signed: frozenset[int]
    blocks: tuple[tuple[tuple[int, ...], ...], ...]

    def diagonal(self) -> dict[int, tuple[int, ...]]:
        """Each unknown on a diagonal, with its row."""
        return {row[k]: row for block in self.blocks for k, row in enumerate(block)}


def forced(a: Array, b: Array, cone: Cone, live: set[int]) -> set[int]:
    """The live unknowns, without those that an equation between nonnegative terms forces to be zero."""
    import numpy as np

    rows, live = cone.diagonal(), set(live)
    while True:
        live -= {k for pivot, row in rows.items() if pivot not in live for k in row}
        order = sorted(live)
        part, signed = a[:, order], np.array([k in cone.signed or k in rows for k in order], dtype=bool)
        alike = ((part > 0).any(axis=1) != (part < 0).any(axis=1)) & ~(part[:, ~signed] != 0).any(axis=1)
        lone = (part != 0).sum(axis=1) == 1
        dead = (part[(b == 0) & (alike | lone)] != 0).any(axis=0)
        if not dead.any():
            return live
        live -= {k for k, is_dead in zip(order, dead, strict=True) if is_dead}


def is_free(a: Array, live: set[int]) -> dict[int, bool]:
    """Whether the equations leave each unknown some freedom."""
    import numpy as np
    from scipy.linalg import null_space

    order = sorted(live)
    part = a[:, order]
    null = (
        null_space(part / np.maximum(np.abs(part).max(axis=0, initial=0), 1e-300), rcond=1e-10)
        if order
        else np.zeros((0, 0))
    )
    return {k: bool(np.abs(row).max(initial=0) > 1e-8) for k, row in zip(order, null, strict=True)}


def solved(a: Array, b: Array, cone: Cone, live: set[int]) -> dict[int, float] | None:
    """A solution in which the other unknowns are zero, up to rounding. It is sparse, if that costs nothing."""
    import clarabel
    import numpy as np
    from scipy.linalg import svd
    from scipy.sparse import csc_matrix

    order = sorted(live)
    place, count = {k: at for at, k in enumerate(order)}, len(order)
    if not count:
        return None if b.any() else {}
    part = a[:, order]
    scale = np.maximum(np.abs(part).max(axis=1), 1e-300)
    part, target = part / np.maximum(scale, np.abs(b))[:, None], b / np.maximum(scale, np.abs(b))
    # The solver wants independent equations.
    u, sizes, _ = svd(part, full_matrices=False, lapack_driver="gesvd")
    basis = u[:, sizes > 1e-10 * sizes[0]]
    if np.abs(target - basis @ (basis.T @ target)).max() > 1e-8:
        return None
    one = np.eye(count + 1)  # The last unknown is the slack, which is added to every diagonal.
    signed = [place[k] for k in order if k in cone.signed]
    cost = one[-1] + _SPARSITY * one[signed].sum(axis=0)
    rows = [np.hstack([basis.T @ part, np.zeros((basis.shape[1], 1))]), -one[[*signed, count]], one[signed]]
    sides = [basis.T @ target, np.zeros(len(signed) + 1), np.full(len(signed), _LARGEST)]
    cones = [clarabel.ZeroConeT(basis.shape[1]), clarabel.NonnegativeConeT(2 * len(signed) + 1)]
    for block in cone.blocks:
        kept = [k for k, row in enumerate(block) if row[k] in live]
        pairs = [(i, j) for j in kept for i in kept if i <= j]
        entries = [one[place[block[i][j]]] if block[i][j] in live else 0 * one[0] for i, j in pairs]
        if kept:
            rows.append(
                -np.array([x + one[-1] if i == j else 2**0.5 * x for x, (i, j) in zip(entries, pairs, strict=True)])
            )
            sides.append(np.zeros(len(pairs)))
            cones.append(clarabel.PSDTriangleConeT(len(kept)))
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_iter = False, 60
    problem = csc_matrix((count + 1, count + 1)), cost, csc_matrix(np.vstack(rows)), np.concatenate(sides), cones
    try:
        found = clarabel.DefaultSolver(*problem, settings).solve()
    except BaseException as error:  # The solver reports a numerical failure as a panic, which is no Exception.
        if type(error).__name__ != "PanicException":
            raise
        return None
    x = np.array(found.x)
    if "Infeasible" in str(found.status) or not x[-1] < _SLACK or not np.abs(part @ x[:-1] - target).max() < 1e-6:
        return None
    return dict(zip(order, map(float, x), strict=False))
