#pragma once

#include <memory>

#include "solvers/automatic/fallback_solver.hpp"

namespace krait::detail {

// A system's equations, and the FallbackSolver on their presolved form.
template <class T>
struct PresolvedSolver {
  explicit PresolvedSolver(const Operators<T>& given) : operators(given), equations(given) {}

  // Collective.
  void set_up(const SolverSpec& spec, const Settings& settings) {
    equations.follow(treatment_for(spec, settings, operators));
    if (!fallback || fallback->is_stale()) fallback = std::make_unique<FallbackSolver<T>>(equations, spec);
    fallback->set_up(settings);
  }

  void forget_failure() {
    if (fallback) fallback->forget_failure();
  }

  Operators<T> operators;
  Equations<T> equations;
  std::unique_ptr<FallbackSolver<T>> fallback;  // Null until it is set up.
};

}  // namespace krait::detail
