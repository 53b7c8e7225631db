"""Run it under mpirun too."""

import krait
import numpy as np
import pytest
from conftest import error, grid


@pytest.mark.skipif(not krait._core.has_mpi, reason="this Krait was built without MPI")
@pytest.mark.parametrize("form", ["csr", "coo"])
def test_each_rank_gives_its_rows(form):
    from mpi4py.MPI import COMM_WORLD as world

    A, exact = grid(20, 1), np.linspace(1, 2, 400)
    own = np.array_split(np.arange(400), [150] * (world.size - 1))[world.rank]
    rows = A[own].asformat(form)
    if form == "csr" and world.rank == 0:
        rows = rows[:, ::-1][:, ::-1]
        rows.has_canonical_format = False
    solver = krait.Solver(rows, comm=world, rtol=1e-10, pc_type="fieldsplit", fields=own % 2)
    assert error(solver.solve(rows @ exact).x, exact[own]) < 1e-8
    solver.update(2 * rows.data)
    assert error(solver.solve((A.T @ exact)[own], trans="T").x, exact[own] / 2) < 1e-8
    with pytest.raises(krait.InputError, match="entries"):
        solver.solve(np.ones(len(own) + (world.rank == 0)))
    with pytest.raises(krait.InputError, match="x0"):
        solver.solve(exact[own], x0=np.ones(len(own) + (world.rank == 0)))
