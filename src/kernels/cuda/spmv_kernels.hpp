#pragma once

#include <optional>
#include <string>

#include "kernels/cuda/cusparse_spmv.hpp"
#include "kernels/cuda/diagonal_rows.hpp"
#include "kernels/cuda/sliced.hpp"
#include "kernels/cuda/team_kernels.hpp"

namespace krait::detail::cuda {

template <class T>
TeamRows<T> csr_rows(const CsrView<T>& A, const T* x) {
  return {A, x};
}

// As for_each_row and sum_rows, but for the rows that wait.
template <class Source, class T, class Each>
void for_each_ready_row(Executor& exec, const Source& source, Waiting<T> waiting, Each each) {
  for_each_row(exec, source, UnlessWaiting<void, T, Each>{waiting, each});
}

template <class Terms, class Source, class T, class Each, class Then>
void sum_ready_rows(Executor& exec, const Source& source, Waiting<T> waiting, Each each, Then then,
                    PartialSum<Terms> partial) {
  sum_rows<Terms>(exec, source, UnlessWaiting<Terms, T, Each>{waiting, each}, then, partial);
}

// The product of a rank's local block with a vector: by diagonals or slices, one thread a row, or else on the CSR
// arrays, by teams or by cuSPARSE.
template <class T>
class LocalSpmv {
 public:
  LocalSpmv(Executor& exec, const CsrView<T>& A, const Structure& structure, Format format) : A_(A) {
    if (format == Format::automatic || (format == Format::diagonals && !Diagonals<T>::can_hold(structure))) {
      format = choose(A, structure);
    }
    if (format == Format::diagonals) {
      diagonals_.emplace(exec, A, structure);
    } else if (format == Format::sliced) {
      sliced_.emplace(exec, A, structure);
    } else if (format == Format::csr && A.entries > 0) {
      cusparse_.emplace(exec, A);
    }
  }

  // Takes new values on the same pattern. Returns false if the format cannot hold them.
  bool refresh(Executor& exec) {
    if (sliced_) sliced_->refresh(exec, A_);
    return !diagonals_ || diagonals_->refresh(exec, A_);
  }

  const std::optional<Diagonals<T>>& diagonals() const { return diagonals_; }
  bool is_mirrored() const { return diagonals_ && diagonals_->view().mirrored; }

  // Calls use(source) with the source of the rows of A x. It may compute them into `scratch` first.
  template <class Use>
  void with_rows(const T* x, T* scratch, const Use& use) const {
    if (sliced_) return sliced_->with_rows(x, use);
    if (!diagonals_) return with_csr_rows(x, scratch, use);
    if (is_mirrored()) return use(DiagonalRows<T, true>{A_.rows, x, diagonals_->view()});
    use(DiagonalRows<T, false>{A_.rows, x, diagonals_->view()});
  }

  // The same, from the CSR arrays themselves. Once a solve, a plain kernel costs less than starting cuSPARSE.
  template <class Use>
  void with_csr_rows(const T* x, T* scratch, const Use& use) const {
    if (cusparse_) return with_cusparse_rows(x, scratch, use);
    use(csr_rows(A_, x));
  }

  std::string name() const {
    if (diagonals_) return diagonals_->name();
    return sliced_ ? sliced_->name() : cusparse_ ? "CSR, by cuSPARSE" : "CSR, by teams";
  }

  // The bytes of the matrix that a product reads.
  std::size_t bytes() const { return diagonals_ ? diagonals_->bytes() : sliced_ ? sliced_->bytes() : A_.bytes(); }

 private:
  // With one thread a row, a product lasts at least as long as its longest row, and a warp as long as its own.
  // The benchmark's "formats" table measures where cuSPARSE overtakes.
  static Format choose(const CsrView<T>& A, const Structure& structure) {
    if (Diagonals<T>::pays(A, structure)) return Format::diagonals;
    const bool has_long_row = A.longest_row > 100 + A.entries / 60000;
    const bool is_uneven = structure.slice_entries > 7 * std::int64_t{A.entries} + 1000000;
    return has_long_row || is_uneven ? Format::csr : Format::sliced;
  }

  template <class Use>
  void with_cusparse_rows(const T* x, T* scratch, const Use& use) const {
    cusparse_->multiply(x, scratch);
    use(StoredRows<T>{A_.rows, scratch});
  }

  CsrView<T> A_;
  std::optional<Diagonals<T>> diagonals_;
  std::optional<Sliced<T>> sliced_;
  std::optional<CusparseSpmv<T>> cusparse_;
};

}  // namespace krait::detail::cuda
