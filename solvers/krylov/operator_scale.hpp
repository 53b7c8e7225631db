#pragma once

#include "linalg/arrays/vector_ops.hpp"
#include "solvers/interface/krylov_method.hpp"

namespace krait::detail {

// Collective. Without a preconditioner, |A v|^2 can overflow or underflow even if A v does not. Returns a power of two
// near |v| / |A v| to multiply A by, or 1 if there is a preconditioner.
template <class T>
Real<T> operator_scale(const KrylovSystem<T>& system, const LinearOperator<T>& A, Array<T> v, T* scratch) {
  if (!system.is_unpreconditioned) return 1;
  A.apply(v.data, scratch);
  return 1 / power_of_two_near(two_norm<T>(A.device(), {{scratch, A.local_rows()}}) / two_norm(A.device(), {v}));
}

}  // namespace krait::detail
