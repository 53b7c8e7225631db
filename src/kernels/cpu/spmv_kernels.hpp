#pragma once

#include <optional>
#include <string>

#include "kernels/cpu/diagonal_rows.hpp"
#include "row_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
struct CsrRows {
  using Value = T;
  Local rows;
  CsrView<T> A;
  const T* x;

  void fill(Local first, Local count, T* out) const {
    // The end of each row is a branch that stalls the stream, unless that is asked for early.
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

// The product of a rank's local block with a vector: by diagonals where that pays, else on the CSR arrays.
template <class T>
class LocalSpmv {
 public:
  LocalSpmv(Executor& exec, const CsrView<T>& A, const Structure& structure, Format format) : A_(A) {
    const bool wanted = format == Format::diagonals || (!reads_csr(format) && Diagonals<T>::pays(A, structure));
    if (!wanted || !Diagonals<T>::can_hold(structure)) return;
    diagonals_.emplace(exec, A, structure);
    bands_ = bands_of(diagonals_->view());
  }

  // Takes new values on the same pattern. Returns false if the format cannot hold them.
  bool refresh(Executor& exec) { return !diagonals_ || diagonals_->refresh(exec, A_); }
  bool is_mirrored() const { return diagonals_ && diagonals_->view().mirrored; }

  // Calls use(source) with the source of the rows of A x. It may compute them into `scratch` first.
  template <class Use>
  void with_rows(const T* x, T* scratch, const Use& use) const {
    if (diagonals_) return use(DiagonalRows<T>{A_.rows, bands_, x, scratch});
    with_csr_rows(x, scratch, use);
  }

  // The same, from the CSR arrays themselves.
  template <class Use>
  void with_csr_rows(const T* x, T* /*scratch*/, const Use& use) const {
    use(csr_rows(A_, x));
  }

  std::string name() const { return diagonals_ ? diagonals_->name() : "CSR"; }

  // The bytes of the matrix that a product reads.
  std::size_t bytes() const { return diagonals_ ? diagonals_->bytes() : A_.bytes(); }

 private:
  CsrView<T> A_;
  std::optional<Diagonals<T>> diagonals_;
  std::vector<Band<T>> bands_;
};

}  // namespace krait::detail::KRAIT_BACKEND
