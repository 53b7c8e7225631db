#pragma once

#include <algorithm>
#include <optional>
#include <string>

#include "exec/scalar.hpp"
#include "kernels/diagonals.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
struct CsrRows {
  using Value = T;
  Local rows;
  CsrView<T> A;
  const T* x;

  void fill(Local first, Local count, T* out) const {
    for (Local at = 0; at < count; ++at) out[at] = A.row_times(first + at, x);
  }
};

template <class T>
struct DiagonalRows {
  using Value = T;
  Local rows;
  const DiagonalsView<T>* A;
  const T* x;

  void fill(Local first, Local count, T* __restrict out) const {
    std::fill_n(out, count, T{});
    for (int d = 0; d < A->count; ++d) {
      const T* values = A->values + d * A->stride;
      const std::int64_t step = A->steps[d];
      const auto add = [&](std::int64_t shift, const auto& entry) {
        const std::int64_t end = std::min<std::int64_t>(first + count, rows - shift);
        for (auto i = std::max<std::int64_t>(first, -shift); i < end; ++i) {
          out[i - first] += unless_absent(entry(i), x[i + shift]);
        }
      };
      add(step, [=](std::int64_t i) { return values[i]; });
      if (A->mirrored && step > 0) add(-step, [=](std::int64_t i) { return conj(values[i - step]); });
    }
  }
};

// The product of a rank's local block with a vector: by diagonals where that pays, else on the CSR arrays.
template <class T>
class LocalProduct {
 public:
  LocalProduct(Executor& exec, const CsrView<T>& A, const Structure& structure, Format format) : A_(A) {
    const bool wanted = format == Format::diagonals || (format != Format::csr && Diagonals<T>::pays(A, structure));
    if (wanted && Diagonals<T>::can_hold(structure)) diagonals_.emplace(exec, A, structure);
  }

  // Calls use(source) with the source of the rows of A x. It may compute them into `scratch` first.
  template <class Use>
  void with_rows(const T* x, T* scratch, const Use& use) const {
    if (diagonals_) return use(DiagonalRows<T>{A_.rows, &diagonals_->view(), x});
    with_csr_rows(x, scratch, use);
  }

  // The same, from the CSR arrays themselves.
  template <class Use>
  void with_csr_rows(const T* x, T* /*scratch*/, const Use& use) const {
    use(CsrRows<T>{A_.rows, A_, x});
  }

  std::string name() const { return diagonals_ ? diagonals_->name() : "CSR"; }

  // The bytes of the matrix that a product reads.
  std::size_t bytes() const { return diagonals_ ? diagonals_->bytes() : A_.bytes(); }

 private:
  CsrView<T> A_;
  std::optional<Diagonals<T>> diagonals_;
};

}  // namespace krait::detail::KRAIT_BACKEND
