"""Checks Krait's files against PETSc and SciPy themselves, in both directions and bit for bit.

    interop.py KRAIT

PETSC_DIR picks the PETSc, and with it the width of the indices and the scalar type.
"""

import json
import os
import subprocess
import sys
import tempfile

import numpy as np
import scipy.io
import scipy.sparse
from petsc4py import PETSc

PROGRAM = os.path.abspath(sys.argv[1])
BITS = 8 * np.dtype(PETSc.IntType).itemsize
ROWS = 60


def krait(*words):
    # This process's MPI has left variables that would make the child a part of its job.
    own = {name: value for name, value in os.environ.items() if not name.startswith(("OMPI_MCA", "PMIX", "ORTE"))}
    return subprocess.run([PROGRAM, *map(str, words)], check=True, stdout=subprocess.PIPE, env=own).stdout


def random_numbers(rng, count):
    numbers = rng.normal(size=count) * 10.0 ** rng.integers(-12, 0, count)
    return numbers * np.exp(1j * rng.normal(size=count)) if PETSc.ScalarType == np.complex128 else numbers


def assert_same(matrix, expected):
    for part in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(matrix, part), getattr(expected, part)), part


def main():
    rng = np.random.default_rng(1)
    matrix = scipy.sparse.random(ROWS, ROWS, 0.1, "csr", random_state=1)
    matrix.data = random_numbers(rng, matrix.nnz)
    matrix = (matrix + 3 * scipy.sparse.identity(ROWS)).tocsr().sorted_indices()
    rhs = random_numbers(rng, ROWS)

    # PETSc dumps a system as it solves it.
    options = PETSc.Options()
    options["ksp_view_mat"] = options["ksp_view_rhs"] = "binary"
    arrays = (matrix.indptr.astype(PETSc.IntType), matrix.indices.astype(PETSc.IntType), matrix.data)
    operator = PETSc.Mat().createAIJ(matrix.shape, csr=arrays)
    solution, b = operator.createVecs()
    b.array[:] = rhs
    solver = PETSc.KSP().create()
    solver.setOperators(operator)
    solver.setTolerances(rtol=1e-13)
    solver.setFromOptions()
    solver.solve(b, solution)
    PETSc.Viewer.BINARY().flush()

    report = json.loads(
        krait("solve", "binaryoutput", "-ksp_rtol", 1e-13, "-o", "x.petsc", "-binary_index_bits", BITS, "-json", "-")
    )
    assert report["converged"] and "max_error" not in report
    assert (PETSc.Vec().load(PETSc.Viewer().createBinary("x.petsc")) - solution).norm() < 1e-11 * solution.norm()

    krait("convert", "binaryoutput", "A.mtx.gz", "-rhs_output", "b.mtx")
    assert_same(scipy.io.mmread("A.mtx.gz").tocsr(), matrix)
    assert np.array_equal(scipy.io.mmread("b.mtx")[:, 0], rhs)

    scipy.io.mmwrite("scipy.mtx", matrix, precision=17)
    krait("convert", "scipy.mtx", "A.petsc", "-binary_index_bits", BITS)
    krait("convert", "binaryoutput", "system.petsc", "-binary_index_bits", BITS)
    for path in ("A.petsc", "system.petsc"):
        viewer = PETSc.Viewer().createBinary(path)
        assert_same(scipy.sparse.csr_matrix(PETSc.Mat().load(viewer).getValuesCSR()[::-1], matrix.shape), matrix)
    assert np.array_equal(PETSc.Vec().load(viewer).array, rhs)
    print(f"PETSc {PETSc.Sys.getVersion()}, {BITS}-bit, {rhs.dtype}, and SciPy {scipy.__version__} agree with Krait.")


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    main()
