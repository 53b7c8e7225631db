#pragma once

#include "linalg/arrays/vector_ops.hpp"
#include "solvers/interface/krylov_method.hpp"

namespace krait::detail {

// Collective. The squares of A's products can overflow or underflow where A itself is far from that. A preconditioner
// brings them near 1; without one, a method multiplies A by this power of two, near |v| / |A v|.
template <class T>
Real<T> operator_scale(const KrylovSystem<T>& system, const LinearOperator<T>& A, Array<T> v, T* scratch) {
  if (!system.is_unpreconditioned) return 1;
  A.apply(v.data, scratch);
  return 1 / power_of_two_near(two_norm<T>(A.device(), {{scratch, A.local_rows()}}) / two_norm(A.device(), {v}));
}

}  // namespace krait::detail
