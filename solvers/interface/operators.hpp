#pragma once

#include <memory>

#include "linalg/arrays/vector_ops.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// What a solver works on. One of the last two is null.
template <class T>
struct Operators {
  std::shared_ptr<LinearOperator<T>> A;
  std::shared_ptr<LinearOperator<T>> source;           // What -pc_type is built from.
  std::shared_ptr<LinearOperator<T>> given = nullptr;  // The user's own preconditioner.
};

// A right-hand side, and the place for its solution.
template <class T>
struct Task {
  Array<T> b, x;
};

}  // namespace krait::detail
