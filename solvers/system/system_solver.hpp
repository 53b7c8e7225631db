#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "solvers/interface/operators.hpp"
#include "solvers/interface/outcome.hpp"
#include "solvers/interface/settings.hpp"
#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

struct Description {
  std::string ksp_type, pc_type, view;
};

// What does a Solver's work, on operators that are assembled. All but forget_methods() is collective.
template <class T>
class SystemSolver {
 public:
  virtual ~SystemSolver() = default;

  virtual void set_up(const SolverSpec& spec, const Settings& settings) = 0;

  // Call it after a change of the spec. What is known of the matrix is kept.
  virtual void forget_methods() = 0;

  // It sets up first, as needed. If it throws, a task's x is solved or is as it was.
  virtual std::vector<Outcome> solve(const SolverSpec& spec, const Settings& settings, std::span<const Task<T>> tasks,
                                     Orientation orientation) = 0;

  // After set_up().
  virtual Description describe(const Settings& settings) const = 0;
};

// Solves on the ranks that hold the rows.
template <class T>
std::unique_ptr<SystemSolver<T>> resident_solver(const Operators<T>& operators);

// Solves on the drivers of groups, for matrices that can be gathered.
template <class T>
std::unique_ptr<SystemSolver<T>> gathered_solver(const Operators<T>& operators);

}  // namespace krait::detail
