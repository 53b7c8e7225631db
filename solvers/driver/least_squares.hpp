#pragma once

#include <optional>

#include "linalg/matrix/input.hpp"
#include "linalg/matrix/transpose.hpp"
#include "linalg/spgemm/cached_spgemm.hpp"
#include "linalg/spgemm/selection.hpp"
#include "solvers/verdict/normal_equations.hpp"

namespace krait::detail {

// Computes diag(A^H A) without forming A^H A, which a single dense row of A would make dense.
template <class T>
Entries<T> diagonal_of_normal_matrix(const Matrix<T>& A, const Matrix<T>& adjoint) {
  Device& device = A.device();
  const VectorOps<T>& ops = vector_ops<T>(device);
  Matrix<T> squares(A.columns(), A.rows());
  squares.replace(transposed(A.entries()));
  ops.multiply(device, array_of(squares.values()), squares.values().data(), adjoint.values().data());
  squares.use_format(Format::teams);
  squares.prepare();
  const auto ones = diagonal_matrix<T>(A.rows()), result = diagonal_matrix<T>(A.columns());
  squares.apply(ones->values().data(), result->values().data());
  return copy_of_entries(*result);
}

// The matrices that LSQR needs beside A: its adjoint, and A^H A to build a preconditioner from.
template <class T>
struct LeastSquares {
  std::shared_ptr<Matrix<T>> adjoint, normal;
  std::optional<NormalEquations<T>> check = {};
  Stamp of_matrix = 0;

  // Collective. Jacobi reads only the diagonal of A^H A.
  void update(const Matrix<T>& A, std::optional<Pc> preconditioner) {
    if (of_matrix == last_change(A)) return;
    check.reset();
    adjoint->replace(A.ops().adjoint(A.entries()));
    adjoint->prepare();
    if (normal && preconditioner != Pc::none) {
      normal->replace(preconditioner == Pc::jacobi ? diagonal_of_normal_matrix(A, *adjoint)
                                                   : CachedSpgemm<T>()(adjoint->entries(), A.entries()));
    }
    of_matrix = last_change(A);
  }
};

}  // namespace krait::detail
