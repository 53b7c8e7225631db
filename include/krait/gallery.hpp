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

/// Collective. A model problem on an n x n x n grid, named as "NAME:n", of which each rank generates its own rows.
/// The names are poisson, jumps, anisotropic, irregular (n a multiple of 16), convection and elasticity.
/// The last has a block size of 3, and the rigid-body modes of its nodes as its near-null space. Throws for
/// any other name.
template <class T>
LinearSystem<T> gallery(const Context& context, const std::string& problem);

}  // namespace krait
