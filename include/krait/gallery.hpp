#pragma once

#include <krait/csr_matrix.hpp>
#include <krait/vector.hpp>
#include <string>

namespace krait {

/// A matrix and a right-hand side.
template <class T>
struct LinearSystem {
  CsrMatrix<T> matrix;
  Vector<T> rhs;
};

/// Collective. A model problem, named as "NAME:n", of which each rank generates its own rows. On an n x n x n grid
/// are poisson, jumps, anisotropic, irregular (n a multiple of 16), convection and elasticity. On an unstructured mesh
/// of 24 n^3 tetrahedra are tet_diffusion, tet_elasticity and tet_convection, with linear elements, and the same names
/// followed by 2, with quadratic ones. Elasticity has a block size of 3, and the rigid-body modes of its nodes as its
/// near-null space. Throws for any other name.
template <class T>
LinearSystem<T> gallery(const Context& context, const std::string& problem);

}  // namespace krait
