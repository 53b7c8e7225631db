#pragma once

#include <memory>

#include "solvers/automatic/fallback_solver.hpp"
#include "solvers/driver/repartitioned.hpp"
#include "solvers/report/view.hpp"

namespace krait::detail {

// What a Solver holds, and the steps around each of its solves. set_up() and the solves are collective.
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
  const Context& context() const { return matrix().rows().context(); }
  Device& device() const { return matrix().device(); }
  void tear_down() { fallback.reset(), equations.reset(), split.reset(); }

  void set_up() {
    const auto& [A, source, given] = operators;
    const Event event(device(), "KSPSetUp");
    std::vector<Matrix<T>*> matrices{A->source_matrix(), (source ? source : given)->source_matrix()};
    if (matrices[1] == matrices[0]) matrices.pop_back();
    std::erase(matrices, nullptr);
    device().comm().share_errors([&] {
      for (const Matrix<T>* one : matrices) one->require_assembled("Solver");
    });
    for (Matrix<T>* one : matrices) one->notice_changes();
    if (!split || split->is_stale()) {
      tear_down();
      split = std::make_unique<Repartitioned<T>>(operators);
      equations = std::make_unique<Equations<T>>(split->operators());
    }
    settings.callbacks = &callbacks;
    split->follow_values();
    equations->follow(treatment_for(spec, settings, operators));
    if (!fallback || fallback->is_stale()) fallback = std::make_unique<FallbackSolver<T>>(*equations, spec);
    fallback->set_up(settings);
  }

  // Solves the tasks together if it can, and then one by one those that are left. Every task gets an Outcome.
  std::vector<std::optional<Outcome>> solve_all(std::span<const Task<T>> tasks) {
    settings.deadline = Deadline(settings.max_seconds);
    std::vector<std::optional<Outcome>> outcomes(tasks.size());
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      if (outcomes[k]) continue;
      if (fallback) fallback->forget_failure();
      set_up();
      const Event event(device(), "KSPSolve");
      const bool is_watched = settings.prints_iterations() || runs_users_code();
      if (k == 0 && tasks.size() > 1 && !is_watched && !split->moves_rows())
        outcomes = fallback->solve_together(settings, tasks);
      if (!outcomes[k]) outcomes[k] = solve_one(tasks[k]);
    }
    return outcomes;
  }

  // Where the user's code may run, it solves on a copy of x, so that a callback that throws leaves x as it was.
  Outcome solve_one(Task<T> task) {
    const typename LinearOperator<T>::Hold hold(matrix());
    const std::unique_ptr<bool, void (*)(bool*)> solving(&(is_solving = true), [](bool* flag) { *flag = false; });
    Array<T> x = task.x;
    if (runs_users_code()) {
      x = array_of(x_copy ? *x_copy : x_copy.emplace(make_buffer<T>(device(), x.size, "a solver's vectors")));
      if (settings.has_guess) device().copy(x.data, task.x.data, x.size * sizeof(T));
    }
    Outcome outcome = fallback->solve(settings, split->move_there({task.b, x}, settings.has_guess));
    split->move_back(x);
    if (x.data != task.x.data) device().copy(task.x.data, x.data, x.size * sizeof(T));
    if (x.data != task.x.data || split->moves_rows()) device().wait();
    return outcome;
  }

  bool runs_users_code() const {
    return settings.has_callbacks() || fallback->solver().preconditioner().traits().needs_host ||
           matrix().traits().needs_host;
  }

  std::string view() const {
    const KrylovSolver<T>& solver = fallback->solver();
    return view_of_method(context(), solver.spec(), solver.choice(), settings, solver.as_options(),
                          fallback->attempts()) +
           view_of_operators<T>(solver.spec(), solver.slot(), *solver.matrix()) + equations->describe() +
           split->describe();
  }
};

}  // namespace krait::detail
