"""Solves through the plug-in from petsc4py, with whatever scalar and index types its PETSc has. Run it under mpirun."""

import numpy as np
from petsc4py import PETSc

n = 5000
wind = 0.3j if np.issubdtype(PETSc.ScalarType, np.complexfloating) else 0.3
A = PETSc.Mat().createAIJ([n, n], nnz=(3, 2))
for row in range(*A.getOwnershipRange()):
    A.setValues(row, [row - 1, row, row + 1 if row + 1 < n else -1], [-1 - wind, 2.5 + wind, -1])
A.assemble()
x, b = A.createVecs()
exact = x.duplicate()
exact.setRandom()

for kind in ("ksp", "pc"):
    ksp = PETSc.KSP().create()
    ksp.setOperators(A)
    (ksp if kind == "ksp" else ksp.pc).setType("krait")
    ksp.setTolerances(rtol=1e-11)
    for multiply, solve in [(A.mult, ksp.solve), (A.multTranspose, ksp.solveTranspose)]:
        A.shift(0.1)
        multiply(exact, b)
        solve(b, x)
        error = (x - exact).norm() / exact.norm()
        PETSc.Sys.Print(f"PETSc {PETSc.Sys.getVersion()}, {np.dtype(PETSc.ScalarType)}, {kind}: error {error:.1e}")
        assert ksp.reason > 0 and error < 1e-8
