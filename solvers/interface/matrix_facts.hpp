// The summary of a matrix on which the automatic choices are based.
#pragma once

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

struct MatrixFacts {
  Index rows;
  Index nonzeros;
  Index negligible;  // Of those: zeros, and rounding errors.
  int ranks;
  int block_size;
  bool is_on_gpu;
  int fields;
  bool has_gradient;
  bool has_near_null_space;  // The user has given one.
  int near_null_vectors;     // Its dimension; or else the null space's, if that is 2 or more.
  bool is_finite;
  bool is_hermitian;
  bool is_symmetric;
  bool has_full_diagonal;
  Index negative_diagonals;
  bool looks_definite;        // It is Hermitian, and its diagonal has one sign.
  bool is_strongly_dominant;  // Jacobi is then a sufficient preconditioner.
  bool is_like_m_matrix;      // Off-diagonal entries oppose the diagonal, and are not much larger together.
  bool is_like_diffusion;     // Constants are nearly null vectors, though some couplings may be positive.
  bool is_one_sided;          // Couplings mostly go one way, as under pure transport.
  bool is_network;            // Rows have few entries.
  bool has_hubs;              // A few rows have a great many more than the rest.
  bool has_translations =
      false;  // A constant in one of a node's unknowns is nearly a null vector. Multigrid finds that.

  // If not, multigrid uses the constants, which may represent the smooth error poorly.
  bool has_known_near_null_space() const {
    return is_like_m_matrix || is_like_diffusion || has_translations || near_null_vectors > 0;
  }

  // For example, centrally differenced convection, where smoothed prolongation and over-relaxation are unstable.
  bool needs_cautious_multigrid() const { return !is_hermitian && !has_known_near_null_space(); }
};

// Collective.
template <class T>
MatrixFacts facts_of(const Matrix<T>& A);

}  // namespace krait::detail
