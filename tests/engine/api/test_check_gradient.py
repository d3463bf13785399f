import numpy as np
import pytest

import descent_lab


def test_check_gradient():
    def cost(w, b):
        return np.sum(np.exp(w) * b) + b**2

    at = np.array([0, 2]), 3
    right = descent_lab.check_gradient(
        cost, lambda w, b: (np.exp(w) * b, np.exp(w).sum() + 2 * b), at
    )
    assert right and right.nudged == pytest.approx([3, 3 * np.e**2, 7 + np.e**2])
    wrong = descent_lab.check_gradient(cost, lambda w, b: (np.exp(w) * b, np.exp(w).sum() + b), at)
    assert not wrong and wrong.agrees == [True, True, False] and "wrong" in repr(wrong)
    assert descent_lab.check_gradient(lambda v: v**2, lambda v: 2 * v, 0)
    with pytest.raises(ValueError, match="1 parts"):
        descent_lab.check_gradient(sum, lambda v: 1.0, [1, 2])
