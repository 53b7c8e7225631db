#pragma once

#include "linalg/matrix/transpose.hpp"
#include "solvers/driver/in_standard_form.hpp"
#include "solvers/system/presolved_solver.hpp"

namespace krait::detail {

// Solves with the transpose of a matrix that is not symmetric, by the transpose of the preconditioner that A has. Where
// that has none, or Krait chose it and it fails, A^T gets a set-up of its own. All is collective.
template <class T>
class TransposedSolver {
 public:
  // `forward` is set up, and is the same in every call.
  Outcome solve(const PresolvedSolver<T>& forward, const SolverSpec& spec, Settings settings, Task<T> task) {
    const KrylovSolver<T>& solver = forward.fallback->solver();
    const std::shared_ptr<Matrix<T>> transpose = transpose_with_hints(*forward.operators.A->source_matrix());
    if (const Stamp latest =
            std::max({last_change(*transpose), last_change(solver.slot()), solver.slot().updated_at()});
        of_forward_ != latest) {
      reusing_.reset();
      if (auto M = transposed_preconditioner(forward)) reusing_.emplace(Operators<T>{transpose, nullptr, std::move(M)});
      of_forward_ = latest;
    }
    if (reusing_) {
      const bool may_fall_back = solver.spec().krait_chose_preconditioner;
      Settings limited = settings;
      if (may_fall_back) limited.max_it = std::min(settings.max_it, patience);
      Outcome outcome = run(*reusing_, solver.spec(), limited, task);
      if (outcome.has_converged() || outcome.user_has_stopped || outcome.limit == Outcome::Limit::time ||
          !may_fall_back)
        return outcome;
      reusing_.reset();
      settings.has_guess = false;
    }
    const std::shared_ptr<LinearOperator<T>>& P = forward.operators.source;
    const auto source = P && as_matrix(*P) ? transpose_with_hints(*P->source_matrix()) : transpose;
    if (!own_ || own_->operators.A != transpose || own_->operators.source != source)
      own_.emplace(Operators<T>{transpose, source});
    return run(*own_, spec, settings, task);
  }

 private:
  // The transposed preconditioner may take so many iterations before it is given up.
  static constexpr int patience = 1000;

  static Outcome run(PresolvedSolver<T>& solver, const SolverSpec& spec, const Settings& settings, Task<T> task) {
    solver.forget_failure();
    solver.set_up(spec, settings);
    return solver.fallback->solve(settings, task);
  }

  static std::shared_ptr<Preconditioner<T>> transposed_preconditioner(const PresolvedSolver<T>& forward) {
    const KrylovSolver<T>& solver = forward.fallback->solver();
    if (solver.failure() || solver.least_squares()) return nullptr;
    auto M = solver.slot().get()->for_transpose_of(solver.slot().matrix());
    if (!M || !forward.equations.standard()) return M;
    return std::make_shared<TransposedInStandardForm<T>>(
        *forward.operators.A->source_matrix(), forward.equations.form(), *forward.equations.standard(), std::move(M));
  }

  Stamp of_forward_ = 0;
  std::optional<PresolvedSolver<T>> reusing_, own_;
};

}  // namespace krait::detail
