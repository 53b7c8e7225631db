#include "kernels/entry_walk.hpp"
#include "kernels/survey.hpp"
#include "linalg/matrix/analysis.hpp"
#include "linalg/matrix/sum_row.hpp"
#include "linalg/spgemm/spgemm.hpp"
#include "linalg/spmv/spmv.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr Offset entries_worth_a_sample = 1 << 21;

// One run of rows in 32.
KRAIT_INLINE bool is_sampled(Local row) { return row / 64 % 32 == 0; }

template <class T>
class BackendMatrixOps final : public MatrixOps<T> {
 public:
  using R = Real<T>;

  bool is_exactly_hermitian(const Matrix<T>& A) const override {
    if (A.local().rows == A.local().cols && sample_differs(A, Symmetry::hermitian, nullptr)) return false;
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
    const bool samples = matrix.pattern().nonzeros > entries_worth_a_sample;
    Executor& exec = executor(matrix.device());
    return exec.reduce<Couplings>(
        walk.items(), KRAIT_LAMBDA(Local item) {
          const Local row = walk.row(item);
          const T diagonal = A.diagonal(row), direction = conj(sign(diagonal));
          Couplings found;
          double largest = 0;
          int zeros = 0;
          walk.each_of_both(A, item, [&](Offset k, Local column) {
            const double size = abs(A.values[k]);
            // Factors of 0 and 1 spare a CPU branches that it cannot predict.
            const int is_coupling = column != row, agrees = real(A.values[k] * direction) > 0;
            largest = larger(largest, size), zeros += int{is_negligible(A.values[k], abs(diagonal))};
            found.total += is_coupling * size;
            found.positive += (is_coupling & agrees) * size;
            if (is_hermitian || column < 0 || column == row || (samples && !is_sampled(row))) return;
            found.asymmetry += abs(A.values[k] - conj(local.at(column, row)));
            found.compared += size;
          });
          found.largest_entry = {std::isnan(found.total) ? found.total : largest}, found.negligible = zeros;
          for (Offset k = local.offsets[row];
               walk.turn(item) == 0 && found.coupled_rows == 0 && k < local.offsets[row + 1]; ++k)
            found.coupled_rows = local.columns[k] != row && local.values[k] != T{} ? 1 : 0;
          if (walk.turn(item) == 0 && A.remote_row(row) >= 0) found.coupled_rows = 1;
          const double weight = diagonal == T{} ? 0 : 1 / double{abs(diagonal)};
          if (weight > 0) found.least_diagonal = {abs(diagonal)};
          found.total *= weight;
          found.positive *= weight;
          found.asymmetry *= weight;
          found.compared *= weight;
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
    for_each_team(
        executor(A.device()), rows.local, KRAIT_LAMBDA(const Team& team, Local i) {
          const auto size = [&](Offset k, Local column) { return Largest<R>{column == i ? 0 : abs(rows.values[k])}; };
          const R scale = sum_row<Largest<R>>(team, rows, i, size).value;
          if (team.leads()) scales[i] = larger(scale, R{0});
        });
  }

  // The search for a mirror image is slow. So a sample goes first, which shows most asymmetry; then the upper triangle;
  // and the lower one only if some of its entries were not met from there.
  bool has_local_asymmetry(const Matrix<T>& A, Symmetry kind, const R* scales) const override {
    if (sample_differs(A, kind, scales)) return true;
    const Sums<Local, 2> upper = compare_mirrors(A, kind, scales, Part::upper);
    return upper[0] > 0 || (upper[1] > 0 && compare_mirrors(A, kind, scales, Part::lower)[0] > 0);
  }

  enum class Part { sample, upper, lower };

  bool sample_differs(const Matrix<T>& A, Symmetry kind, const R* scales) const {
    return A.local().entries > entries_worth_a_sample && compare_mirrors(A, kind, scales, Part::sample)[0] > 0;
  }

  // Counts the items that find a difference, and the entries that are left out less the mirror images that are found.
  Sums<Local, 2> compare_mirrors(const Matrix<T>& A, Symmetry kind, const R* scales, Part part) const {
    const CsrView<T> block = A.local();
    const EntryWalk walk(block);
    Executor& exec = executor(A.device());
    const Local stride = part == Part::sample ? 32 : 1;
    return exec.reduce<Sums<Local, 2>>(
        walk.items() / stride, KRAIT_LAMBDA(Local taken) {
          const Local item = taken / 1024 * 1024 * stride + taken % 1024, row = walk.row(item);
          bool agrees = true;
          Local unmet = 0;
          walk.each(item, [&](Offset k) {
            const Local column = block.columns[k];
            if ((column < row) != (part == Part::lower)) return void(++unmet);
            const Offset mirror = find(block.columns, block.offsets[column], block.offsets[column + 1], row);
            if (mirror >= 0 && column != row) --unmet;
            agrees &= mirror_within_rounding(kind, block.values[k], mirror < 0 ? T{} : block.values[mirror],
                                             scales ? scales[row] : 0, scales ? scales[column] : 0);
          });
          return Sums<Local, 2>{agrees ? 0 : 1, unmet};
        });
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
