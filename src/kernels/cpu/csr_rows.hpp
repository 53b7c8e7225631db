// The CSR format on the CPU.
#pragma once

#include <string>

#include "kernels/structure.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
struct CsrRows {
  using Value = T;
  Local rows;
  CsrView<T> A;
  const T* x;

  void fill(Local first, Local count, T* out) const {
    // The branch at the end of each row stalls the loads, unless later entries are prefetched.
    constexpr int line = 64 / sizeof(T), ahead = 256;
    for (Local at = 0; at < count; ++at) {
      const std::size_t later = std::size_t(A.offsets[first + at]) + ahead;
      __builtin_prefetch(A.values + later), __builtin_prefetch(A.values + later + line);
      __builtin_prefetch(A.columns + later);
      out[at] = A.row_times(first + at, x);
    }
  }
};

template <class T>
CsrRows<T> csr_rows(const CsrView<T>& A, const T* x) {
  return {A.rows, A, x};
}

template <class T>
struct CsrFormat : CsrInPlace<T> {
  using CsrInPlace<T>::CsrInPlace;
  static constexpr Format format = Format::csr;
  static std::string name() { return "CSR"; }

  template <class Use>
  static void with_rows(const CsrView<T>& A, const T* x, T* /*scratch*/, const Use& use) {
    use(csr_rows(A, x));
  }
};

}  // namespace krait::detail::KRAIT_BACKEND
