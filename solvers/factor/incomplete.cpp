#include "solvers/factor/incomplete.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "linalg/matrix/input.hpp"
#include "solvers/factor/levels.hpp"

namespace krait::detail {
namespace {

constexpr const char* of_factors = "incomplete factors";

using Rule = Elimination::Rule;

template <class T>
class Incomplete final : public Preconditioner<T> {
 public:
  Incomplete(const LinearOperator<T>& A, OptionReader options, const Recipe& recipe)
      : Preconditioner<T>(A), options_(std::move(options)), recipe_(recipe) {
    if (recipe.elimination.rule == Rule::sor) return;
    const OptionTable table = factor_options();
    if (recipe.elimination.rule == Rule::ilu)
      levels_ = static_cast<int>(options_.integer_or(table, "pc_factor_levels", 0));
    if (!recipe.is_coloured) ordering_ = ordering_from(options_, Ordering::natural);
    recipe_.shift = shift_from(options_, recipe.shift, A.null_space().owner != nullptr);
    recipe_.elimination.zero_pivot = options_.real_or(table, "pc_factor_zeropivot", 100 * double{epsilon<T>});
    first_shift_ = options_.real_or(table, "pc_factor_shift_amount", 1e-8);
  }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& A = *as_matrix(source);
    Device& device = A.device();
    require_finite(A);
    if (recipe_.is_hermitian) require_hermitian(A, options_, recipe_.name, "ilu");
    if (!factors_) pattern_ = lasting_pattern(A);
    const bool needs_sign = recipe_.shift == Shift::positive_definite;
    const int sign = !needs_sign                                                                    ? 0
                     : A.properties().positive_diagonals == 0 && A.properties().zero_diagonals == 0 ? -1
                                                                                                    : 1;
    Local faults = 0;
    device.comm().share_errors([&] {
      if (!factors_) factors_ = factor_ops<T>(device).make(device, factor_pattern(), {});
      faults = A.local_rows() - factor(A, sign).positive + (is_symmetric_ ? 0 : 1);
    });
    is_definite_ = device.comm().allreduce(faults > 0 ? 1 : 0) == 0 && recipe_.elimination.sweep == Sweep::symmetric;
    return true;
  }

  void apply(const T* b, T* x) const override { factors_->solve(b, x); }

  OperatorTraits own_traits() const override {
    return {.keeps_definiteness = is_definite_, .launches_many_kernels = true};
  }

  std::string describe() const override {
    const bool has_ranks = this->rows().context().ranks() > 1;
    std::string text = has_ranks ? "of each rank's diagonal block; on this rank, " : "";
    if (recipe_.elimination.rule == Rule::ilu) text += fmt::format("{} levels of fill, ", levels_);
    text += fmt::format("{} entries; {}", factors_->factor_pattern().pattern.columns.size(), factors_->describe());
    if (shift_ != 0) text += fmt::format("; the diagonal is shifted by {:.3g}", shift_);
    return text + (was_on_host_ ? "; the pattern was found on the host" : "");
  }

 private:
  FactorPattern factor_pattern() {
    Device& device = this->device();
    const BlockPattern& A = pattern_->local;
    const PatternGaps gaps = factor_ops<T>(device).gaps(device, A.view());
    const bool adds_mirrors = recipe_.is_hermitian && gaps.missing_mirrors > 0;
    is_symmetric_ = gaps.missing_mirrors == 0 || adds_mirrors;
    was_on_host_ = levels_ > 0 || ordering_ != Ordering::natural || gaps.missing_diagonals > 0 || adds_mirrors;
    FactorPattern result{{A.rows, A.cols, A.longest_row,
                          Buffer<Offset>::borrow(device, A.offsets.data(), A.offsets.size()),
                          Buffer<Local>::borrow(device, A.columns.data(), A.columns.size())}};
    if (was_on_host_) {
      const HostPattern given = downloaded(A);
      const Order order = order_of(given, ordering_);
      const HostMatrix<Offset> F = with_fill(permuted(given, order, order), levels_, adds_mirrors);
      result = {uploaded(device, F), Buffer<Offset>(device, F.values, of_factors)};
      if (ordering_ != Ordering::natural) result.new_rows = Buffer<Local>(device, inverse(order), of_factors);
    }
    return recipe_.is_coloured ? factor_ops<T>(device).coloured(device, std::move(result)) : std::move(result);
  }

  // Retries with growing shifts. For definiteness they are PETSc's: 1/2, 3/4, ... of what gives diagonal dominance.
  Pivots factor(const Matrix<T>& A, int sign) {
    Elimination how = recipe_.elimination;
    how.sign = sign;
    std::optional<BlockSizes> sizes;
    for (int retry = 1;; ++retry) {
      const Pivots pivots = factors_->factor(A.values().data(), how);
      shift_ = how.shift;
      if (pivots.first_bad.value >= A.local_rows()) return pivots;
      if (recipe_.shift == Shift::none || retry > 6) fail_at(A, pivots.first_bad.value);
      if (!sizes) sizes = factor_ops<T>(A.device()).sizes(A.device(), A.local(), sign);
      const double least = first_shift_ * sizes->largest.value;
      how.shift = sign == 0
                      ? least * std::pow(10, retry - 1)
                      : sign * std::max(1.1 * sizes->excess.value, least) * (retry == 6 ? 1 : 1 - std::pow(0.5, retry));
    }
  }

  [[noreturn]] void fail_at(const Matrix<T>& A, Local at) const {
    const std::vector<Local> new_rows = factors_->factor_pattern().new_rows.download();
    const Index local = new_rows.empty() ? at : std::ranges::find(new_rows, at) - new_rows.begin();
    const Index row = A.users_row(A.rows().first() + local);
    const bool relaxes = recipe_.elimination.rule == Rule::sor;
    throw FailedSetUp({relaxes ? Failure::Cause::zero_diagonal : Failure::Cause::incomplete_pivot, {.row = row}});
  }

  OptionReader options_;
  Recipe recipe_;
  int levels_ = 0;
  Ordering ordering_ = Ordering::natural;
  double first_shift_ = 0, shift_ = 0;
  bool was_on_host_ = false, is_symmetric_ = false, is_definite_ = false;
  std::shared_ptr<const Pattern> pattern_;  // The factors may borrow it.
  std::unique_ptr<Factors<T>> factors_;
};

}  // namespace

template <class T>
std::shared_ptr<Preconditioner<T>> incomplete_factors(const PreconditionerRequest<T>& request, const Recipe& recipe) {
  const Matrix<T>& A = request.matrix(recipe.name);
  auto M = std::make_shared<Incomplete<T>>(A, request.options, recipe);
  M->update(A);
  return M;
}

HostPattern downloaded(const BlockPattern& block) { return {block.offsets.download(), block.columns.download()}; }

BlockPattern uploaded(Device& device, const HostPattern& pattern) {
  Local longest = 0;
  for (Local row = 0; row < pattern.rows(); ++row)
    longest = std::max(longest, static_cast<Local>(pattern.row(row).size()));
  return {pattern.rows(), pattern.rows(), longest, Buffer<Offset>(device, pattern.offsets, of_factors),
          Buffer<Local>(device, pattern.columns, of_factors)};
}

KRAIT_INSTANTIATE_FUNCTION(incomplete_factors)

}  // namespace krait::detail
