#pragma once

#include <complex>
#include <krait/types.hpp>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

namespace krait {

namespace detail {
struct Outcome;
}

/// Why a solve stopped, with the values of PETSc's KSPConvergedReason.
enum class Reason {
  iterating = 0,
  converged_rtol_normal_equations = 1,
  converged_rtol = 2,
  converged_atol = 3,
  converged_its = 4,
  converged_happy_breakdown = 7,
  converged_user = 8,
  converged_atol_normal_equations = 9,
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

/// Not collective. PETSc's name, such as "CONVERGED_RTOL", in a string literal.
std::string_view name(Reason reason);

/// A method that Krait chose, and then gave up for another.
struct Attempt {
  std::string options;  ///< They name it.
  Reason reason;
  int iterations;
  double relative_residual;  ///< Of the x that it left; NaN if that is a guess which no method has seen yet.
  std::string remark;        ///< Why it was given up, in words.
  std::vector<double> residual_history;
};

/// The outcome of one solve, the same on every rank. It outlives its Solver, and owns what its functions refer to. None
/// of them is collective, or throws.
class [[nodiscard]] Result {
 public:
  /// A move copies too, so no Result is ever empty.
  Result(const Result& other) = default;
  Result& operator=(const Result& other) = default;

  /// Whether the method's test is met, and the recomputed residual bears that out; see -ksp_convergence_test.
  bool converged() const;
  Reason reason() const;
  int iterations() const;

  /// The monitored norms: one before the first iteration, and one after each.
  const std::vector<double>& residual_history() const;

  /// |b - A x|, recomputed from the matrix's CSR arrays for the x that was returned.
  double residual_norm() const;

  /// residual_norm() / |b|. For b = 0, it is relative to the residual of the guess.
  double relative_residual() const;

  /// The same with each row divided by its size, and relative to what is left of b once the rows that fix an unknown
  /// are solved. It does not depend on the equations' units, or on how the boundary is imposed.
  double scaled_residual() const;

  /// Whether residual_norm() itself meets -ksp_rtol or -ksp_atol. It can be false after convergence: a named method may
  /// miss by ten times, and the scaling of the rows may put it out of reach.
  bool true_residual_met() const;

  /// What went wrong and what to try, after a failure, or when x is more than ten times off the tolerance. Empty
  /// otherwise.
  const std::string& explanation() const;

  /// Options that name the method and the preconditioner, to paste back. They include what Krait chose.
  const std::string& options() const;

  /// What Krait tried before that. The reason, the iterations and the history above are the last method's alone.
  const std::vector<Attempt>& attempts() const;

  /// Under -ksp_compute_eigenvalues, with cg, gmres or fgmres: estimates for the preconditioned matrix, by rising
  /// real part, and its largest singular value over its smallest, which errs low. Otherwise empty, and 0.
  const std::vector<std::complex<double>>& eigenvalues() const;
  double condition_estimate() const;

 private:
  friend struct detail::Access;
  explicit Result(std::shared_ptr<const detail::Outcome> impl) : impl_(std::move(impl)) {}

  std::shared_ptr<const detail::Outcome> impl_;
};

}  // namespace krait
