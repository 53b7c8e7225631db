#include "kernels/entry_walk.hpp"
#include "kernels/survey.hpp"
#include "linalg/matrix/analysis.hpp"
#include "linalg/spgemm/spgemm.hpp"
#include "linalg/spmv/spmv.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class BackendMatrixOps final : public MatrixOps<T> {
 public:
  using R = Real<T>;

  bool is_exactly_hermitian(const Matrix<T>& A) const override {
    return KRAIT_BACKEND::is_exactly_hermitian(executor(A.device()), A.local());
  }

  std::unique_ptr<Spmv<T>> make_spmv(const Matrix<T>& A, Format format) const override {
    return std::make_unique<DistributedSpmv<T>>(A, format);
  }

  void diagonal(const Matrix<T>& A, T* diagonal) const override {
    const MatrixView<T> rows = A.view();
    executor(A.device())
        .for_each(
            A.local_rows(), KRAIT_LAMBDA(Local i) { diagonal[i] = rows.diagonal(i); });
  }

  RowCensus census(const Matrix<T>& A) const override {
    const MatrixView<T> rows = A.view();
    Executor& exec = executor(A.device());
    return exec.reduce<RowCensus>(
        A.local_rows(), KRAIT_LAMBDA(Local i) {
          const Index length = rows.length(i);
          const T diagonal = rows.diagonal(i);
          return RowCensus{{length}, {length}, real(diagonal) > 0 ? 1 : 0, diagonal != T{} ? 1 : 0};
        });
  }

  Couplings couplings(const Matrix<T>& matrix, bool is_hermitian) const override {
    const Event event(matrix.device(), "MatCouplings", double(matrix.local().bytes()));
    const MatrixView<T> A = matrix.view();
    const CsrView<T> local = matrix.local();
    const EntryWalk walk(A);
    Executor& exec = executor(matrix.device());
    return exec.reduce<Couplings>(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Local row = walk.row(item);
          const T diagonal = A.diagonal(row), direction = conj(sign(diagonal));
          Couplings found;
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            const double size = abs(A.values[k]);
            found.largest_entry += {size};
            if (column != row) found.total += size;
            if (column != row && real(A.values[k] * direction) > 0) found.positive += size;
            if (is_hermitian || column < 0 || column == row) return;
            found.one_sidedness += abs(A.values[k] - conj(local.at(column, row))) - 1.5 * size;
          });
          const double weight = diagonal == T{} ? 0 : 1 / double{abs(diagonal)};
          if (weight > 0) found.least_diagonal = {abs(diagonal)};
          found.total *= weight;
          found.positive *= weight;
          found.one_sidedness *= weight;
          return found;
        });
  }

  Largest<R> largest_row_sum(const Matrix<T>& A) const override {
    const MatrixView<T> rows = A.view();
    Executor& exec = executor(A.device());
    return exec.reduce<Largest<R>>(
        A.local_rows(), KRAIT_LAMBDA(Local i) {
          R sum = 0;
          rows.each(i, [&](Offset k, Local /*column*/) { sum += abs(rows.values[k]); });
          return Largest<R>{sum};
        });
  }

  Largest<R> largest_coupling_sum(const Matrix<T>& A) const override {
    const MatrixView<T> rows = A.view();
    Executor& exec = executor(A.device());
    return exec.reduce<Largest<R>>(
        A.local_rows(), KRAIT_LAMBDA(Local i) {
          R sum = 0;
          rows.each(i, [&](Offset k, Local column) { sum += column == i ? 0 : abs(rows.values[k]); });
          return Largest<R>{sum / abs(rows.diagonal(i))};
        });
  }

  void row_scales(const Matrix<T>& A, R* scales) const override {
    const MatrixView<T> rows = A.view();
    executor(A.device())
        .for_each(
            A.local_rows(), KRAIT_LAMBDA(Local i) {
              R scale = 0;
              rows.each(i, [&](Offset k, Local column) {
                if (column != i) scale = larger(scale, abs(rows.values[k]));
              });
              scales[i] = scale;
            });
  }

  bool has_local_asymmetry(const Matrix<T>& A, Symmetry kind, const R* scales) const override {
    const CsrView<T> block = A.local();
    const EntryWalk walk(block);
    Executor& exec = executor(A.device());
    return exec.reduce<Local>(
               walk.items(), KRAIT_LAMBDA(Local item) {
                 const Local row = walk.row(item);
                 bool agrees = true;
                 walk.each(block.offsets, item, [&](Offset k) {
                   const Local column = block.columns[k];
                   agrees = agrees && mirror_within_rounding(kind, block.values[k], block.at(column, row), scales[row],
                                                             scales[column]);
                 });
                 return agrees ? 0 : 1;
               }) > 0;
  }

  Entries<T> spgemm(const Entries<T>& A, const Entries<T>& B, SpgemmPlan& plan,
                    std::shared_ptr<const Pattern> planned) const override {
    if (!planned) plan = {};
    const GhostedCsr<T> left = ghosted(A);
    GhostedCsr<T> product = KRAIT_BACKEND::spgemm(plan, left, ghosted(B));
    return planned ? split(std::move(product), std::move(planned)) : split(std::move(product));
  }

  Entries<T> adjoint(const Entries<T>& A) const override { return KRAIT_BACKEND::adjoint(A); }
};

}  // namespace

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, MatrixOps, BackendMatrixOps)

}  // namespace krait::detail::KRAIT_BACKEND
