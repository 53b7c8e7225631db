// Predicted seconds on this kind of machine. They come from counts and fixed rates, never from the clock, so the same
// run makes the same choice. They are good to a factor of two or so.
#pragma once

#include <optional>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

template <class T>
class Costs {
 public:
  // A must outlive it, and keep its pattern.
  Costs(const Matrix<T>& A, const OptionReader& options);

  double of_iteration(Ksp method, Pc preconditioner) const;
  double of_threshold_ilu() const;

  // Collective. It orders the matrix on its first call, so compare with least_of_factors() before. It is infinite if
  // the factors are sure not to fit.
  double of_direct_solver();
  double least_of_factors() const;

 private:
  const Matrix<T>& A_;
  OptionReader options_;
  double cores_;
  std::optional<double> direct_;
};

}  // namespace krait::detail
