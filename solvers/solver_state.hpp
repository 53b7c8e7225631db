#pragma once

#include <memory>

#include "linalg/gather/gathered_matrix.hpp"
#include "solvers/driver/gathered_preconditioner.hpp"
#include "solvers/system/system_solver.hpp"

namespace krait::detail {

// What a Solver holds.
template <class T>
struct SolverState {
  Operators<T> operators;
  SolverSpec spec;
  Settings settings;
  Callbacks callbacks = {};
  const std::atomic<bool>* interrupt = nullptr;
  std::unique_ptr<SystemSolver<T>> solver = nullptr;  // Null until it is needed.
  bool is_gathered = false, is_solving = false;

  LinearOperator<T>& matrix() const { return *operators.A; }
  const Context& context() const { return matrix().rows().context(); }
  Device& device() const { return matrix().device(); }

  // Collective. Starts the clock, takes the matrices as they now are, and decides where to solve.
  SystemSolver<T>& begin() {
    settings.deadline = Deadline(settings.max_seconds, interrupt);
    settings.callbacks = &callbacks;
    const auto& [A, source, given] = operators;
    std::vector<Matrix<T>*> matrices{A->source_matrix(), (source ? source : given)->source_matrix()};
    if (matrices[1] == matrices[0]) matrices.pop_back();
    std::erase(matrices, nullptr);
    device().comm().share_errors([&] {
      for (const Matrix<T>* one : matrices) one->require_assembled("Solver");
    });
    for (Matrix<T>* one : matrices) one->notice_changes();
    const bool gathers = source && can_be_gathered(*A) && suits_drivers(spec, *source);
    if (std::exchange(is_gathered, gathers) != gathers || !solver)
      solver = gathers ? gathered_solver(operators) : resident_solver(operators);
    return *solver;
  }
};

}  // namespace krait::detail
