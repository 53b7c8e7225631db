// The product of two distributed matrices, for portable sources. All is collective.
#pragma once

#include "kernels/spgemm.hpp"
#include "linalg/algebra/joined.hpp"
#include "linalg/algebra/product_plan.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The symbolic phase, and the numeric.
ProductPlan plan_product(const JoinedPattern& A, const JoinedPattern& B);
template <class T>
Joined<T> multiply(const ProductPlan& plan, const Joined<T>& A, const Joined<T>& B,
                   ColumnOrder order = ColumnOrder::rising);

template <class T>
Joined<T> multiply(const Joined<T>& A, const Joined<T>& B) {
  return multiply(plan_product(A, B), A, B);
}

// The conjugate transpose.
template <class T>
Entries<T> adjoint(const Entries<T>& A);

}  // namespace krait::detail::KRAIT_BACKEND
