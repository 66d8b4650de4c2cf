import numpy as np
import pytest

from rpsym.numeric.arithmetic.sampled import _inverse


@pytest.mark.parametrize("size", [1, 2, 5])
def test_all_draws_are_inverted_as_numpy_inverts_each(size):
    draws = np.random.default_rng(0).standard_normal((7, 16, size + 3, size))
    square = draws[..., :size, :]
    for a in (draws.swapaxes(-1, -2) @ draws, square, square + square.swapaxes(-1, -2)):
        before = a.copy()
        assert np.allclose(_inverse(a), np.linalg.inv(a), rtol=1e-9)
        assert (a == before).all()


def test_a_singular_draw_is_refused():
    with pytest.raises(np.linalg.LinAlgError):
        _inverse(np.array([[[2.0, 1], [1, 2]], [[1, 1], [1, 1]]]))
