// The one summary of a matrix that all of Krait's choices read.
#pragma once

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

struct MatrixFacts {
  Index rows;
  Index nonzeros;
  int ranks;
  int block_size;
  bool is_on_gpu;
  bool has_fields;
  bool has_near_null_space;  // The user has given one.
  int near_null_vectors;     // Those, or else a null space of several vectors.
  bool is_finite;
  bool is_hermitian;
  bool has_full_diagonal;
  bool looks_definite;        // It is Hermitian, and its diagonal has one sign.
  bool is_strongly_dominant;  // So Jacobi is enough.
  bool is_like_m_matrix;      // Off-diagonal entries oppose the diagonal, and are not much larger together.
  bool is_one_sided;          // Couplings mostly go one way, as under pure transport.
  bool is_network;            // Rows have few entries.

  // Otherwise multigrid has only constants to guess at the errors that its smoother leaves.
  bool has_known_near_null_space() const { return is_like_m_matrix || near_null_vectors > 0; }

  // As for central differences of strong convection, where smoothed prolongation and long steps are both unstable.
  bool needs_cautious_multigrid() const { return !is_hermitian && !has_known_near_null_space(); }
};

// Collective.
template <class T>
MatrixFacts facts_of(const Matrix<T>& A);

}  // namespace krait::detail
