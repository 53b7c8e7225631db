#pragma once

#include <memory>
#include <string>
#include <vector>

#include "solvers/driver/krylov_solver.hpp"
#include "solvers/verdict/diagnosis.hpp"

namespace krait::detail {

// Solves with one Scheme after another, each from the best x so far, and stays with the one that works. Where the user
// has named the preconditioner, its ladder has one rung. All that changes it is collective.
template <class T>
class Climber {
 public:
  // The equations outlive it. It serves for as long as they give methods the same operators.
  Climber(Equations<T>& equations, OptionReader options);

  bool is_stale() const { return operators_.A != equations_.for_methods().A; }

  // Moves to the first rung whose preconditioner can be built, or to the last.
  void set_up(const Settings& settings);

  // After set_up().
  Outcome solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline, Task<T> task);

  // The same for several with no callbacks, on the present rung. One that is still to be solved by itself has no
  // Outcome.
  std::vector<std::optional<Outcome>> solve_abreast(const Settings& settings, const Deadline& deadline,
                                                    std::span<const Task<T>> tasks);

  // If the last solve failed on every rung, the next starts from the top.
  void forget_failure();

  const Scheme<T>& scheme() const { return *scheme_; }
  const std::vector<Attempt>& attempts() const { return attempts_; }

 private:
  // An x that was put aside.
  struct Kept {
    Buffer<T> x;
    double distance;
  };

  void step_onto(std::size_t rung, const Settings& settings);
  void pass_failed_rungs(const Settings& settings);
  bool move_on(const Outcome& outcome, Prospect prospect, Settings& settings);
  Check<T> check_for(const Settings& settings, bool has_own_test, Task<T> task) const;
  void conclude(Outcome& outcome, const Settings& given, const Check<T>& check, Task<T> task);
  Solve<T> ended(const Outcome& outcome, const Settings& settings, const Check<T>& check, Task<T> task) const;

  Equations<T>& equations_;
  Operators<T> operators_;
  OptionReader options_;
  Request request_;
  std::vector<std::string> rungs_;
  Stamp rungs_of_ = 0;
  std::size_t rung_ = 0;
  std::size_t rungs_left_ = 0;            // For this solve.
  std::optional<std::size_t> slow_rung_;  // The first that stagnated in this solve.
  bool has_failed_ = false;
  bool attempts_are_reported_ = false;
  std::vector<Attempt> attempts_;
  std::unique_ptr<Scheme<T>> scheme_;
};

}  // namespace krait::detail
