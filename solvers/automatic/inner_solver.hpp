#pragma once

#include "solvers/automatic/candidates.hpp"
#include "solvers/driver/krylov_solver.hpp"

namespace krait::detail {

// Collective. A solver inside a preconditioner, which still needs its set_up(). With no -ksp_type it applies its own
// preconditioner once, unless a tolerance or a limit asks for more. With no -pc_type it takes Krait's first choice.
template <class T>
std::shared_ptr<KrylovSolver<T>> inner_solver(Operators<T> operators, const OptionReader& options, Rounding rounding) {
  const auto was_given = [&](std::string_view name) { return options.get(settings_options(), name).was_given(); };
  const bool iterates = was_given("ksp_rtol") || was_given("ksp_atol") || was_given("ksp_max_it");
  const SolverSpec spec(iterates ? options : options.with_defaults(Defaults().set(parameter::ksp_type, Ksp::preonly)));
  const Matrix<T>* source = as_matrix(*operators.source);
  const Nesting<T> nesting{Nesting<T>::Role::inner, rounding, source && source->properties().hermitian};
  return std::make_shared<KrylovSolver<T>>(operators, with_first_candidate(spec, *operators.source), nesting);
}

}  // namespace krait::detail
