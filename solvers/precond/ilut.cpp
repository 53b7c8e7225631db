// Threshold ILU for hard matrices (Benzi, Haws and Tuma, 2000). Each rank scales, matches, orders and factors its
// diagonal block on the host; the triangular solves run on the back end.
#include <fmt/format.h>

#include "core/progress.hpp"
#include "solvers/factor/incomplete.hpp"
#include "solvers/factor/preprocessing.hpp"
#include "solvers/factor/threshold.hpp"

namespace krait::detail {
namespace {

constexpr const char* for_threshold = "incomplete factors";

template <class T>
class Threshold final : public Preconditioner<T> {
 public:
  using R = Real<T>;

  Threshold(const Matrix<T>& A, const OptionReader& options) : Preconditioner<T>(A) {
    const HostMatrix<Double<T>> block{downloaded(A.pattern().local),
                                      all_on_host<Double<T>>(A.values().download(0, A.local().entries))};
    const double allowed = options.real_or(factor_options(), "pc_factor_max_fill", 10) * double(block.values.size());
    const auto most_entries = static_cast<Index>(std::clamp<double>(allowed, block.rows(), most_local_items));
    const Preprocessed<Double<T>> B = preprocessed(block, ordering_from(options, Ordering::amd),
                                                   first_shift(options, A.null_space().owner != nullptr));
    const double usual_drop = predicted_work(B.B).entries <= most_entries ? 1e-10 : 1e-5;
    const ThresholdFactors<Double<T>> F =
        threshold_factors(B.B, options.real_or(factor_options(), "pc_factor_drop", usual_drop), most_entries);
    keep(F, B.how);
    description_ = fmt::format(
        "{}{} entries, {:.2g} times the matrix's, after dropping below {:g}; factored on the host; {}",
        A.rows().context().ranks() > 1 ? "of each rank's diagonal block; on this rank, " : "", F.LU.values.size(),
        double(F.LU.values.size()) / std::max(1.0, double(block.values.size())), F.drop, factors_->describe());
  }

  std::string describe() const override { return description_; }
  OperatorTraits own_traits() const override { return {.launches_many_kernels = true}; }
  void apply(const T* b, T* x) const override { factors_->solve(b, x); }

 private:
  void keep(const ThresholdFactors<Double<T>>& F, const ScaledPermutation& how) {
    Device& device = this->device();
    const Local n = F.LU.rows();
    Order columns(n);
    std::vector<R> row_scales(n), column_scales(n);
    for (Local at = 0; at < n; ++at) {
      columns[at] = how.columns[F.columns[at]];
      row_scales[how.rows[at]] = R(how.row_scales[at]);
      column_scales[how.columns[at]] = R(how.column_scales[at]);
    }
    FactorPattern factor_pattern{uploaded(device, F.LU),
                                 {},
                                 {device, inverse(how.rows), for_threshold},
                                 {device, inverse(columns), for_threshold}};
    factors_ =
        factor_ops<T>(device).make(device, std::move(factor_pattern),
                                   {{device, row_scales, for_threshold}, {device, column_scales, for_threshold}});
    factors_->take(Buffer<T>(device, all_on_host<T>(F.LU.values), for_threshold).data());
  }

  std::unique_ptr<Factors<T>> factors_;
  std::string description_;
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_ilut(const PreconditionerRequest<T>& request) {
  const Matrix<T>& A = request.matrix("ilut");
  require_finite(A);
  Progress::stage("Factoring by ILUT");
  return with_shared_errors(A.device(), [&] { return std::make_shared<Threshold<T>>(A, request.options); });
}

}  // namespace

template <class T>
PreconditionerType<T> ilut() {
  return {.name = "ilut", .options = factor_options(), .make = new_ilut<T>, .may_pivot_on_rounding = true};
}

KRAIT_INSTANTIATE_FUNCTION(ilut)

}  // namespace krait::detail
