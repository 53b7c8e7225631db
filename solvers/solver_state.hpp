// What a Solver holds, and the steps around each of its solves. All but view_of() is collective.
#pragma once

#include <memory>

#include "solvers/automatic/fallback_solver.hpp"
#include "solvers/driver/repartitioned.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {

template <class T>
struct SolverState {
  Operators<T> operators;
  SolverSpec spec;
  Settings settings;
  Callbacks callbacks = {};

  // Null until it is set up. Each works on the operators of the one before.
  std::unique_ptr<Repartitioned<T>> split = nullptr;
  std::unique_ptr<Equations<T>> equations = nullptr;
  std::unique_ptr<FallbackSolver<T>> fallback = nullptr;

  std::optional<Buffer<T>> x_copy = {};
  bool is_solving = false;

  LinearOperator<T>& matrix() const { return *operators.A; }
  void tear_down() { fallback.reset(), equations.reset(), split.reset(); }
};

template <class T>
void set_up(SolverState<T>& state) {
  const auto& [A, source, given] = state.operators;
  const Event event(A->device(), "KSPSetUp");
  Matrix<T>* matrices[] = {A->source_matrix(), (source ? source : given)->source_matrix()};
  if (matrices[1] == matrices[0]) matrices[1] = nullptr;
  A->device().comm().share_errors([&] {
    for (const Matrix<T>* matrix : matrices) matrix ? matrix->require_assembled("Solver") : void();
  });
  for (Matrix<T>* matrix : matrices) matrix ? matrix->notice_changes() : void();
  if (!state.split || state.split->is_stale()) {
    state.tear_down();
    state.split = std::make_unique<Repartitioned<T>>(state.operators);
    state.equations = std::make_unique<Equations<T>>(state.split->operators());
  }
  state.settings.callbacks = &state.callbacks;
  state.split->follow_values();
  state.equations->follow(treatment_for(state.spec, state.settings, state.operators));
  if (state.fallback && state.fallback->is_stale()) state.fallback.reset();
  if (!state.fallback) state.fallback = std::make_unique<FallbackSolver<T>>(*state.equations, state.spec);
  state.fallback->set_up(state.settings);
}

template <class T>
bool runs_users_code(const SolverState<T>& state) {
  return state.settings.has_callbacks() || state.fallback->solver().preconditioner().traits().needs_host ||
         state.matrix().traits().needs_host;
}

// Where the user's code may run, it solves on a copy of x, so that a callback that throws leaves x as it was.
template <class T>
Outcome solve_one(SolverState<T>& state, Task<T> task) {
  Device& device = state.matrix().device();
  const typename LinearOperator<T>::Hold hold(state.matrix());
  const std::unique_ptr<bool, void (*)(bool*)> solving(&(state.is_solving = true), [](bool* flag) { *flag = false; });
  Array<T> x = task.x;
  if (runs_users_code(state)) {
    x = array_of(state.x_copy ? *state.x_copy
                              : state.x_copy.emplace(make_buffer<T>(device, x.size, "a solver's vectors")));
    if (state.settings.has_guess) device.copy(x.data, task.x.data, x.size * sizeof(T));
  }
  Outcome outcome =
      state.fallback->solve(state.settings, state.split->move_there({task.b, x}, state.settings.has_guess));
  state.split->move_back(x);
  if (x.data != task.x.data) device.copy(task.x.data, x.data, x.size * sizeof(T));
  if (x.data != task.x.data || state.split->moves_rows()) device.wait();
  return outcome;
}

template <class T>
std::vector<Outcome> solve_all(SolverState<T>& state, std::span<const Task<T>> tasks) {
  state.settings.deadline = Deadline(state.settings.max_seconds);
  std::vector<std::optional<Outcome>> found(tasks.size());
  std::vector<Outcome> outcomes;
  for (std::size_t k = 0; k < tasks.size(); ++k) {
    if (!found[k]) {
      if (state.fallback) state.fallback->forget_failure();
      set_up(state);
      const Event event(state.matrix().device(), "KSPSolve");
      const bool is_watched = state.settings.prints_iterations() || runs_users_code(state);
      if (k == 0 && tasks.size() > 1 && !is_watched && !state.split->moves_rows())
        found = state.fallback->solve_together(state.settings, tasks);
      if (!found[k]) found[k] = solve_one(state, tasks[k]);
    }
    outcomes.push_back(std::move(found[k].value()));
  }
  return outcomes;
}

// The text of -ksp_view.
template <class T>
std::string view_of(const SolverState<T>& state) {
  const KrylovSolver<T>& solver = state.fallback->solver();
  return view_of_method(state.matrix().rows().context(), solver.spec(), solver.choice(), state.settings,
                        solver.as_options(), state.fallback->attempts()) +
         view_of_operators<T>(solver.spec(), solver.slot(), *solver.matrix()) + state.equations->describe() +
         state.split->describe();
}

}  // namespace krait::detail
