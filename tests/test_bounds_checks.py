"""Under NUMBA_BOUNDSCHECK=1 the vector loads are checked too, so running the tests that way means something."""

import os
import subprocess
import sys

SCRIPT = """
import numba, numpy as np, pytest
from neurograph.engine.lanes import dot, zero_rows
from neurograph.engine.products import multiply_add, multiply_vector_add
from neurograph.engine.transposition import transpose
from neurograph.engine.views import rows_of

@numba.njit
def reach(case, rows, square, narrow, short):
    if case == 0: dot(rows[len(rows) - 1 + short], rows[0])
    if case == 1: rows_of(rows, 1, len(rows) - 1 + short)
    if case == 2: multiply_add(square, square, narrow)
    if case == 3: multiply_vector_add(square, square, narrow.T)
    if case == 4: transpose(square, narrow, None)

(rows,), square = zero_rows([3], np.dtype(float), 8), np.zeros((16, 32))[:, :16]
for case in range(5):
    reach(case, rows, square, square, 0)
    with pytest.raises(IndexError):
        reach(case, rows, square, square[:, :-1], 1)
"""


def test_one_number_too_far_is_caught():
    subprocess.run([sys.executable, "-c", SCRIPT], env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, check=True)
