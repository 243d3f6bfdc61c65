import numpy as np
import pytest

from pydiar import _core


@pytest.mark.parametrize("size", [1, 2, 33, 215])
def test_the_inverse_cholesky_factor_equals_numpys(size):
    rng = np.random.default_rng(size)
    rows = rng.standard_normal((50, size)) * np.geomspace(1e-3, 1e3, size)
    scatter = rows.T @ rows
    scatter += 0.06 * np.diag(np.diag(scatter))  # the least that whitening adds
    sigmas = np.sqrt(np.diag(scatter))
    expected = np.linalg.inv(np.linalg.cholesky(scatter))
    np.testing.assert_allclose(
        _core.inverse_cholesky(scatter) * sigmas, expected * sigmas, atol=1e-4
    )


def test_a_matrix_that_is_not_positive_definite_is_refused():
    with pytest.raises(ValueError, match="positive definite"):
        _core.inverse_cholesky(np.array([[1, 2], [2, 1]]))
