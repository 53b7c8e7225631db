"""Run it under mpirun too."""

import krait
import numpy as np
import pytest
import scipy.sparse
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


@pytest.mark.skipif(not krait._core.has_mpi, reason="this Krait was built without MPI")
def test_a_rank_may_have_no_rows_or_another_format():
    from mpi4py.MPI import COMM_WORLD as world

    A, exact = scipy.sparse.kron(grid(10), np.eye(2), format="csr"), np.linspace(1, 2, 200)
    own = np.arange(200 if world.rank == 0 else 0)
    rows = A[own].asformat("csr" if world.rank == 0 else "coo")
    nodes = np.column_stack(np.divmod(own[::2] // 2, 10)).astype(float)
    for hints in ({"coordinates": nodes, "pc_type": "gamg"}, {"fields": {"u": slice(100), "v": slice(100, None)}}):
        x = krait.solve(rows, rows @ exact, comm=world, rtol=1e-10, **hints)
        assert np.allclose(x, exact[own], rtol=1e-7)


@pytest.mark.skipif(not krait._core.has_mpi, reason="this Krait was built without MPI")
@pytest.mark.parametrize("hint", ["fields", "pmat", "null_space", "coordinates"])
def test_a_bad_hint_on_one_rank_raises_on_all(hint):
    from mpi4py.MPI import COMM_WORLD as world

    own = np.array_split(np.arange(100), world.size)[world.rank]
    rows = grid(10)[own]
    good = {"fields": own % 2, "pmat": rows, "null_space": np.ones(len(own)), "coordinates": np.ones((len(own), 2))}
    with pytest.raises(krait.InputError):
        krait.Solver(rows, comm=world, **{hint: np.ones((2, 2, 2)) if world.rank == 0 else good[hint]})
