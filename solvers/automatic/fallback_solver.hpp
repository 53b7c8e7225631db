#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/progress.hpp"
#include "solvers/automatic/candidates.hpp"
#include "solvers/driver/krylov_solver.hpp"
#include "solvers/verdict/diagnosis.hpp"

namespace krait::detail {

// Tries the candidate preconditioners in turn, each from the best x so far, and keeps the one that converges. If the
// user has named a preconditioner, that is the only candidate. All but the accessors is collective.
template <class T>
class FallbackSolver {
 public:
  // `equations` must outlive this solver, which is stale once they give the methods another matrix.
  FallbackSolver(Equations<T>& equations, SolverSpec spec)
      : equations_(equations), operators_(equations.for_methods()), spec_(std::move(spec)) {}

  bool is_stale() const { return operators_.A != equations_.for_methods().A; }

  // Call it before each solve. If every candidate failed in the last solve, the next starts from the first again.
  void forget_failure();

  // Moves to the first candidate whose preconditioner can be built, or to the last.
  void set_up(const Settings& settings);

  Outcome solve(const Settings& given, Task<T> task);

  // Solves in lockstep with the current candidate. A task that gets no Outcome must still be solved by itself.
  std::vector<std::optional<Outcome>> solve_together(const Settings& given, std::span<const Task<T>> tasks);

  const KrylovSolver<T>& solver() const { return *solver_; }
  std::span<const Outcome> attempts() const { return attempts_; }

 private:
  void take(std::size_t candidate, const Settings& settings);
  void skip_failed_set_ups(const Settings& settings);
  bool fall_back(const Outcome& outcome, Prospect prospect, Settings& settings, const Settings& given);
  Settings start(const Settings& given);
  void set_review(Settings& settings, const Settings& given);
  void follow_values();
  bool ran_out_of_time() const {
    return solver_->failure() && solver_->failure()->cause == Failure::Cause::out_of_time;
  }
  Progress progress(const Settings& settings) const;
  Check<T> check_for(const Settings& settings, Task<T> task) const;
  Solve<T> ended(const Outcome& outcome, const Settings& settings, const Check<T>& check, Task<T> task) const;
  void conclude(Outcome& outcome, const Settings& given, const Check<T>& check, Task<T> task);

  Equations<T>& equations_;
  Operators<T> operators_;
  SolverSpec spec_;
  Candidates<T> candidates_;
  Stamp candidates_of_ = 0;
  std::size_t current_ = 0;
  std::size_t untried_ = 0;                  // In this solve.
  std::optional<std::size_t> slow_;          // The first that stagnated in this solve.
  int changes_to_wait_ = 0, next_wait_ = 0;  // Before the first candidate is tried again.
  bool has_left_first_ = false, has_failed_ = false, attempts_are_reported_ = false;
  std::vector<Outcome> attempts_;
  std::unique_ptr<KrylovSolver<T>> solver_;
};

}  // namespace krait::detail
