"""Sparse linear solvers and algebraic multigrid, on a GPU if there is one.

>>> x = krait.solve(A, b, rtol=1e-8)

A is a sparse matrix of SciPy's, CuPy's or PyTorch's. `Solver` keeps the set-up for further solves, `preconditioner`
serves other libraries' methods, and `krait.torch.solve` has gradients.
"""

from krait._context import release_memory
from krait._core import version as __version__
from krait._errors import ConvergenceError, Error, InputError, OutOfMemoryError
from krait._files import read_matrix, read_system, read_vector, write_matrix, write_vector
from krait._preconditioner import preconditioner
from krait._result import Result
from krait._solver import Solver, solve

__all__ = [
    "ConvergenceError",
    "Error",
    "InputError",
    "OutOfMemoryError",
    "Result",
    "Solver",
    "__version__",
    "preconditioner",
    "read_matrix",
    "read_system",
    "read_vector",
    "release_memory",
    "solve",
    "write_matrix",
    "write_vector",
]
