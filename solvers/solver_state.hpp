#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "exec/event_log.hpp"
#include "solvers/automatic/fallback_solver.hpp"
#include "solvers/driver/repartitioned.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {

// What a Solver holds.
template <class T>
struct SolverState {
  Operators<T> operators;
  OptionReader options;
  Settings settings;
  Callbacks callbacks = {};
  std::unique_ptr<Repartitioned<T>> system = nullptr;  // These are null until it is set up.
  std::unique_ptr<Equations<T>> equations = nullptr;
  std::unique_ptr<Climber<T>> climber = nullptr;
  Buffer<T> stand_in = {};
  bool is_solving = false;

  LinearOperator<T>& matrix() const { return *operators.A; }
  const Scheme<T>& scheme() const { return climber->scheme(); }
  std::string view() const { return view_of(*climber, settings) + equations->describe() + system->describe(); }

  // Undoes set_up(). The Climber goes first, since it works on the system's operators.
  void tear_down() {
    climber.reset();
    equations.reset();
    system.reset();
  }

  // Collective.
  void set_up() {
    LinearOperator<T>& A = matrix();
    LinearOperator<T>& other = operators.source ? *operators.source : *operators.given;
    const Event event(A.device(), "KSPSetUp");
    A.device().comm().share_errors([&] {
      A.require_assembled("Solver");
      other.require_assembled("Solver");
    });
    A.notice_changes();
    if (&other != &A) other.notice_changes();
    if (!system || system->is_stale()) {
      tear_down();
      system = std::make_unique<Repartitioned<T>>(operators);
      equations = std::make_unique<Equations<T>>(system->operators());
    }
    system->follow_values();
    equations->follow(treatment_for(Request(options), settings, operators, callbacks.stopping_test != nullptr));
    if (climber && climber->is_stale()) climber.reset();
    if (!climber) climber = std::make_unique<Climber<T>>(*equations, options);
    climber->set_up(settings);
  }

  // Collective.
  std::vector<Outcome> solve(std::span<const Task<T>> tasks) {
    const Deadline deadline(settings.max_seconds);
    std::vector<std::optional<Outcome>> found(tasks.size());
    if (tasks.size() > 1) found = solve_abreast(deadline, tasks);
    std::vector<Outcome> outcomes;
    for (const auto& [b, x] : tasks) {
      std::optional<Outcome>& outcome = found[outcomes.size()];
      outcomes.push_back(outcome ? std::move(*outcome) : solve_alone(deadline, b, x));
    }
    return outcomes;
  }

  std::vector<std::optional<Outcome>> solve_abreast(const Deadline& deadline, std::span<const Task<T>> tasks) {
    if (climber) climber->forget_failure();
    set_up();
    const bool is_watched = settings.prints_norms || settings.prints_true_residuals || runs_users_code();
    if (is_watched || system->moves_rows()) return std::vector<std::optional<Outcome>>(tasks.size());
    const Event event(matrix().device(), "KSPSolve");
    return climber->solve_abreast(settings, deadline, tasks);
  }

  Outcome solve_alone(const Deadline& deadline, Array<T> b, Array<T> x) {
    if (climber) climber->forget_failure();
    set_up();
    Device& device = matrix().device();
    const Event event(device, "KSPSolve");
    const Solving solving(*this);
    const Array<T> solution = stand_in_for(x);
    Outcome outcome = system->around(b, solution, settings.has_guess, [&](Array<T> own_b, Array<T> own_x) {
      return climber->solve(settings, callbacks, deadline, {own_b, own_x});
    });
    if (x.data != solution.data) {
      device.copy(x.data, solution.data, x.size * sizeof(T));
      device.wait();
    }
    return outcome;
  }

  // Keeps callbacks from changing what a solve rests on.
  class Solving {
   public:
    explicit Solving(SolverState& state) : state_(state), matrix_(state.matrix()) { state.is_solving = true; }
    Solving(const Solving&) = delete;
    Solving& operator=(const Solving&) = delete;
    ~Solving() { state_.is_solving = false; }

   private:
    SolverState& state_;
    typename LinearOperator<T>::Hold matrix_;
  };

  bool runs_users_code() const {
    return !matrix().can_be_recorded() || !scheme().applied().can_be_recorded() || callbacks.monitor ||
           callbacks.stopping_test;
  }

  // Collective. What to solve on in place of x: x itself, or if the user's code may run during the solve, a copy. So a
  // callback that throws leaves x as it was.
  Array<T> stand_in_for(Array<T> x) {
    if (!runs_users_code()) return x;
    Device& device = matrix().device();
    device.comm().share_errors([&] {
      if (stand_in.size() == 0) stand_in = Buffer<T>(device, x.size, "a solver's vectors");
    });
    if (settings.has_guess) device.copy(stand_in.data(), x.data, stand_in.bytes());
    return array_of(stand_in);
  }
};

}  // namespace krait::detail
