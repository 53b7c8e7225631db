#pragma once

#include <krait/types.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace krait {

/// Why a solve stopped, with the values of PETSc's KSPConvergedReason.
enum class Reason {
  iterating = 0,
  converged_rtol = 2,
  converged_atol = 3,
  converged_its = 4,
  converged_happy_breakdown = 7,
  converged_user = 8,
  diverged_null = -2,
  diverged_its = -3,
  diverged_dtol = -4,
  diverged_breakdown = -5,
  diverged_breakdown_bicg = -6,
  diverged_nonsymmetric = -7,
  diverged_indefinite_pc = -8,
  diverged_nanorinf = -9,
  diverged_indefinite_mat = -10,
  diverged_pc_failed = -11,
  diverged_user = -12,
};

/// PETSc's name, such as "CONVERGED_RTOL".
std::string_view name(Reason reason);

namespace detail {
struct Outcome {
  Reason reason = Reason::iterating;
  int iterations = 0;
  std::vector<double> history;
  double residual_norm = 0;
  double relative_residual = 0;
  double true_target = 0;
  bool true_residual_met = false;
  std::string explanation;
};
}  // namespace detail

/// The outcome of one solve, the same on every rank.
class [[nodiscard]] Result {
 public:
  /// The method's verdict, in its own norm. See true_residual_met().
  bool converged() const { return static_cast<int>(impl_.reason) > 0; }
  Reason reason() const { return impl_.reason; }
  int iterations() const { return impl_.iterations; }

  /// The monitored norms: one before the first iteration, and one after each.
  const std::vector<double>& residual_history() const { return impl_.history; }

  /// |b - A x|, recomputed from the matrix's CSR arrays for the x that was returned.
  double residual_norm() const { return impl_.residual_norm; }

  /// residual_norm() / |b|. For b = 0, it is relative to the residual of the guess.
  double relative_residual() const { return impl_.relative_residual; }

  /// Whether the recomputed residual meets -ksp_rtol or -ksp_atol. A named method can converge in its preconditioned
  /// norm while this is false.
  bool true_residual_met() const { return impl_.true_residual_met; }

  /// What went wrong and what to try, after a failure, or when the true residual is more than ten times the
  /// tolerance. Empty otherwise.
  const std::string& explanation() const { return impl_.explanation; }

 private:
  friend struct detail::Access;
  explicit Result(detail::Outcome impl) : impl_(std::move(impl)) {}

  detail::Outcome impl_;
};

}  // namespace krait
