#include "exec/scalar_list.hpp"
#include "kernels/survey.hpp"
#include "linalg/matrix_analysis.hpp"
#include "linalg/product.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// A rank's whole rows, over both blocks.
template <class T>
class WholeRows {
 public:
  explicit WholeRows(const Matrix<T>& A)
      : local_(A.blocks().local.view()),
        remote_(A.blocks().remote.view()),
        boundary_rows_(A.blocks().boundary_rows.data()),
        shift_(A.rows().first() - A.columns().first()) {}

  KRAIT_INLINE T diagonal(Local row) const {
    const Index column = row + shift_;
    return column >= 0 && column < local_.cols ? local_.at(row, Local(column)) : T{};
  }

  // Calls visit(value, is_on_diagonal) for each entry.
  template <class Visit>
  KRAIT_KERNEL_INLINE void each(Local row, Visit visit) const {
    for (Offset k = local_.offsets[row]; k < local_.offsets[row + 1]; ++k) {
      visit(local_.values[k], local_.columns[k] == row + shift_);
    }
    const Local at = find(boundary_rows_, 0, remote_.rows, row);
    if (at < 0) return;
    for (Offset k = remote_.offsets[at]; k < remote_.offsets[at + 1]; ++k) visit(remote_.values[k], false);
  }

  KRAIT_INLINE Index length(Local row) const {
    const Local at = find(boundary_rows_, 0, remote_.rows, row);
    return local_.length(row) + (at < 0 ? 0 : remote_.length(at));
  }

 private:
  CsrView<T> local_;
  CsrView<T> remote_;
  const Local* boundary_rows_;
  Index shift_;
};

template <class T>
class Ops final : public MatrixOps<T> {
 public:
  using R = Real<T>;

  Structure survey(const Matrix<T>& A) const override {
    return KRAIT_BACKEND::survey(executor(A.device()), A.blocks().local.view());
  }

  std::unique_ptr<Product<T>> make_product(const Matrix<T>& A, Format format) const override {
    return std::make_unique<MatrixProduct<T>>(A, format);
  }

  void diagonal(const Matrix<T>& A, T* diagonal) const override {
    const WholeRows<T> rows(A);
    executor(A.device())
        .for_each(
            A.local_rows(), KRAIT_LAMBDA(Local i) { diagonal[i] = rows.diagonal(i); });
  }

  RowCensus census(const Matrix<T>& A) const override {
    const WholeRows<T> rows(A);
    Executor& exec = executor(A.device());
    return exec.reduce<RowCensus>(
        A.local_rows(), KRAIT_LAMBDA(Local i) {
          const Index length = rows.length(i);
          const T diagonal = rows.diagonal(i);
          return RowCensus{{length}, {length}, real(diagonal) > 0 ? 1 : 0, diagonal != T{} ? 1 : 0};
        });
  }

  Largest<R> largest_row_sum(const Matrix<T>& A) const override {
    const WholeRows<T> rows(A);
    Executor& exec = executor(A.device());
    return exec.reduce<Largest<R>>(
        A.local_rows(), KRAIT_LAMBDA(Local i) {
          R sum = 0;
          rows.each(i, [&](T value, bool /*is_on_diagonal*/) { sum += abs(value); });
          return Largest<R>{sum};
        });
  }

  void row_scales(const Matrix<T>& A, R* scales) const override {
    const WholeRows<T> rows(A);
    executor(A.device())
        .for_each(
            A.local_rows(), KRAIT_LAMBDA(Local i) {
              R scale = 0;
              rows.each(i, [&](T value, bool is_on_diagonal) {
                if (!is_on_diagonal) scale = larger(scale, abs(value));
              });
              scales[i] = scale;
            });
  }

  bool has_local_asymmetry(const Matrix<T>& A, Symmetry kind, const R* scales) const override {
    const CsrView<T> block = A.blocks().local.view();
    const EntryWalk walk(block.rows, block.entries, A.structure().longest_row);
    Executor& exec = executor(A.device());
    return exec.reduce<Local>(
               walk.items(), KRAIT_LAMBDA(Local item) {
                 const Local row = walk.row(item);
                 bool agrees = true;
                 walk.each(block, item, [&](Local column, T value) {
                   agrees = agrees &&
                            mirror_within_rounding(kind, value, block.at(column, row), scales[row], scales[column]);
                 });
                 return agrees ? 0 : 1;
               }) > 0;
  }
};

}  // namespace

#define KRAIT_INSTANTIATE(T) KRAIT_PROVIDE_TABLE(MatrixOps<T>, Ops<T>())
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
