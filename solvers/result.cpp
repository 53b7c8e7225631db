#include <krait/result.hpp>

#include "solvers/interface/outcome.hpp"

namespace krait {

std::string_view name(Reason reason) {
  switch (reason) {
    case Reason::iterating: return "CONVERGED_ITERATING";
    case Reason::converged_rtol_normal_equations: return "CONVERGED_RTOL_NORMAL_EQUATIONS";
    case Reason::converged_atol_normal_equations: return "CONVERGED_ATOL_NORMAL_EQUATIONS";
    case Reason::converged_rtol: return "CONVERGED_RTOL";
    case Reason::converged_atol: return "CONVERGED_ATOL";
    case Reason::converged_its: return "CONVERGED_ITS";
    case Reason::converged_happy_breakdown: return "CONVERGED_HAPPY_BREAKDOWN";
    case Reason::converged_user: return "CONVERGED_USER";
    case Reason::diverged_null: return "DIVERGED_NULL";
    case Reason::diverged_its: return "DIVERGED_ITS";
    case Reason::diverged_dtol: return "DIVERGED_DTOL";
    case Reason::diverged_breakdown: return "DIVERGED_BREAKDOWN";
    case Reason::diverged_breakdown_bicg: return "DIVERGED_BREAKDOWN_BICG";
    case Reason::diverged_nonsymmetric: return "DIVERGED_NONSYMMETRIC";
    case Reason::diverged_indefinite_pc: return "DIVERGED_INDEFINITE_PC";
    case Reason::diverged_nanorinf: return "DIVERGED_NANORINF";
    case Reason::diverged_indefinite_mat: return "DIVERGED_INDEFINITE_MAT";
    case Reason::diverged_pc_failed: return "DIVERGED_PC_FAILED";
    case Reason::diverged_user: return "DIVERGED_USER";
  }
  return "UNKNOWN";
}

bool Result::converged() const { return impl_->has_converged(); }
Reason Result::reason() const { return impl_->reason; }
int Result::iterations() const { return impl_->iterations; }
const std::vector<double>& Result::residual_history() const { return impl_->history; }
double Result::residual_norm() const { return impl_->residual_norm; }
double Result::relative_residual() const { return impl_->relative_residual; }
double Result::scaled_residual() const { return impl_->scaled_residual; }
bool Result::true_residual_met() const { return impl_->true_residual_met; }
const std::string& Result::explanation() const { return impl_->explanation; }
const std::string& Result::options() const { return impl_->options; }
const std::vector<Attempt>& Result::attempts() const { return impl_->attempts; }
const std::vector<std::complex<double>>& Result::eigenvalues() const { return impl_->spectrum.eigenvalues; }
double Result::condition_estimate() const { return impl_->spectrum.condition; }

}  // namespace krait
