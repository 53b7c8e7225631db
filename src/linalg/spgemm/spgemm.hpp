// The product of two distributed matrices, for portable sources. All is collective.
#pragma once

#include "kernels/spgemm.hpp"
#include "linalg/assembly/spgemm_plan.hpp"
#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// It makes the plan, unless that exists. On several ranks B grows by the rows of others, so it is taken over.
template <class T>
GhostedCsr<T> spgemm(SpgemmPlan& plan, const GhostedCsr<T>& A, GhostedCsr<T> B,
                     ColumnOrder order = ColumnOrder::rising);

template <class T>
GhostedCsr<T> spgemm(const GhostedCsr<T>& A, GhostedCsr<T> B) {
  SpgemmPlan plan;
  return spgemm(plan, A, std::move(B));
}

// The conjugate transpose.
template <class T>
Entries<T> adjoint(const Entries<T>& A);

}  // namespace krait::detail::KRAIT_BACKEND
