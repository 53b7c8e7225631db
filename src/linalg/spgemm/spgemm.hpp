// SpGEMM, the product of two distributed sparse matrices, row by row (Gustavson, 1978). It fetches the rows of B that
// match A's ghost columns, counts each result row's entries (symbolic phase), and then fills them (numeric phase). For
// portable sources only. All functions are collective.
#pragma once

#include "kernels/spgemm.hpp"
#include "linalg/assembly/spgemm_plan.hpp"
#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Builds `plan` on the first call, and reuses it afterwards. It consumes B, to which the fetched rows are appended.
template <class T>
GhostedCsr<T> spgemm(SpgemmPlan& plan, const GhostedCsr<T>& A, GhostedCsr<T> B,
                     ColumnOrder order = ColumnOrder::rising);

template <class T>
GhostedCsr<T> spgemm(const GhostedCsr<T>& A, GhostedCsr<T> B) {
  SpgemmPlan plan;
  return spgemm(plan, A, std::move(B));
}

template <class T>
Entries<T> adjoint(const Entries<T>& A);

}  // namespace krait::detail::KRAIT_BACKEND
