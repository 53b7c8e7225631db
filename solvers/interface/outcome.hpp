#pragma once

#include <krait/result.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/failure.hpp"
#include "linalg/dense/dense.hpp"
#include "solvers/interface/builtins.hpp"

namespace krait::detail {

// What a Result holds.
struct Outcome {
  // Which limit caused DIVERGED_ITS.
  enum class Limit { iterations, patience, time };

  bool has_converged() const { return static_cast<int>(reason) > 0; }
  bool has_failed() const { return static_cast<int>(reason) < 0; }

  Reason reason = Reason::iterating;
  int iterations = 0;
  std::vector<double> history;
  double residual_norm = 0;
  double relative_residual = 0;
  double scaled_residual = 0;
  double distance = 0;  // See Tolerance.
  bool true_residual_met = false;
  bool was_refined = false;    // The check has changed x or the reason.
  bool was_overruled = false;  // The method's own test was met, but the check of the true residual failed.
  bool has_run_off = false;    // x grew so large that rounding error accounts for a large residual.
  bool user_has_stopped = false;
  Limit limit = Limit::iterations;
  std::optional<Failure> failure;
  std::optional<Pc> preconditioner;  // Empty for an operator of the user's.
  std::string explanation;
  std::string options;
  std::vector<Attempt> attempts;
  Spectrum spectrum;
};

}  // namespace krait::detail
