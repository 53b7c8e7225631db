#pragma once

#include "linalg/linear_map.hpp"
#include "linalg/vector/vector_ops.hpp"

namespace krait::detail {

// Collective. The squares of A's products can overflow or underflow where A itself is far from that. A preconditioner
// brings them near 1; without one, a method multiplies A by this power of two, near |v| / |A v|.
template <class T>
Real<T> inverse_gain(const LinearMap<T>& A, const LinearMap<T>& M, Array<T> v, T* scratch) {
  if (M.type() != "none") return 1;
  A.apply(v.data, scratch);
  return 1 / power_of_two_near(two_norm<T>(A.device(), {{scratch, A.local_rows()}}) / two_norm(A.device(), {v}));
}

}  // namespace krait::detail
