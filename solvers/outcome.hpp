#pragma once

#include <complex>
#include <krait/result.hpp>
#include <string>
#include <vector>

namespace krait::detail {

// What a Result holds.
struct Outcome {
  // Why the reason is DIVERGED_ITS, if it is.
  enum class Limit { iterations, patience, time };

  bool has_converged() const { return static_cast<int>(reason) > 0; }
  bool has_failed() const { return static_cast<int>(reason) < 0; }

  Reason reason = Reason::iterating;
  int iterations = 0;
  std::vector<double> history;
  double residual_norm = 0;
  double relative_residual = 0;
  double true_reference = 0;
  double true_target = 0;
  bool true_residual_met = false;
  bool user_has_stopped = false;
  Limit limit = Limit::iterations;
  std::string failure;  // Of the preconditioner.
  std::string explanation;
  std::string options;
  std::vector<Attempt> attempts;
  std::vector<std::complex<double>> eigenvalues;
  double condition = 0;
};

}  // namespace krait::detail
