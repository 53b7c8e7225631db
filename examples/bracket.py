"""A curved steel bracket under a known stress, with quadratic elements from scikit-fem.

The mesh is unstructured, and the nodes' coordinates are all that multigrid is told about it.
"""

import krait
import numpy as np
import scipy.spatial
import skfem
from skfem.models.elasticity import lame_parameters, linear_elasticity

# A Delaunay mesh of jittered points in a rectangle, bent into a quarter of a ring.
along, across = np.meshgrid(np.linspace(0, 4, 81), np.linspace(0, 1, 21))
along[1:-1, 1:-1] += np.random.default_rng(0).uniform(-0.015, 0.015, (19, 79))
across[1:-1, 1:-1] += np.random.default_rng(1).uniform(-0.015, 0.015, (19, 79))
flat = np.column_stack([along.ravel(), across.ravel()])
angle, radius = flat[:, 0] * np.pi / 8, 2 + flat[:, 1]
triangles = scipy.spatial.Delaunay(flat).simplices
mesh = skfem.MeshTri(np.array([radius * np.cos(angle), radius * np.sin(angle)]), triangles.T.copy())

basis = skfem.Basis(mesh, skfem.ElementVector(skfem.ElementTriP2()))
K = linear_elasticity(*lame_parameters(210e9, 0.3)).assemble(basis)
nodes = basis.doflocs[:, ::2].T

# This displacement needs no body force, and the elements can represent it. It is imposed on the boundary.
x, y = nodes.T
exact = 1e-4 * np.column_stack([x**2 - y**2, -2 * x * y]).ravel()
A, b = skfem.enforce(K, np.zeros(basis.N), x=exact, D=basis.get_dofs())

result = krait.Solver(A, coordinates=nodes, rtol=1e-10).solve(b)
error = np.abs(result.x - exact).max() / np.abs(exact).max()
print(f"{result}\nThe relative error is {error:.1e}.")
if not error < 1e-7:
    raise SystemExit("That is too large.")
