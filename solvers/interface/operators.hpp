#pragma once

#include <memory>

#include "linalg/arrays/vector_ops.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// The operators of a solver. Exactly one of `source` and `given` is null.
template <class T>
struct Operators {
  std::shared_ptr<LinearOperator<T>> A;
  std::shared_ptr<LinearOperator<T>> source;           // The matrix that -pc_type is built from: PETSc's Pmat.
  std::shared_ptr<LinearOperator<T>> given = nullptr;  // The user's own preconditioner.
};

// Which of A, A^T and A^H a solve is with.
enum class Orientation { plain, transposed, adjoint };

template <class T>
struct Task {
  Array<T> b, x;
};

}  // namespace krait::detail
