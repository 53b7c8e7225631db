#pragma once

#include "solvers/automatic/candidates.hpp"
#include "solvers/driver/krylov_solver.hpp"

namespace krait::detail {

// Collective. Creates a solver for use inside a preconditioner; the caller must call set_up(). The default -ksp_type is
// preonly, unless a tolerance or an iteration limit is given. The default -pc_type is the first automatic candidate.
template <class T>
std::shared_ptr<KrylovSolver<T>> inner_solver(const Operators<T>& operators, const OptionReader& options,
                                              Rounding rounding) {
  const auto was_given = [&](std::string_view name) { return options.get(settings_options(), name).was_given(); };
  const bool iterates = was_given("ksp_rtol") || was_given("ksp_atol") || was_given("ksp_max_it");
  const SolverSpec spec(iterates ? options : options.with_defaults(Defaults().set(parameter::ksp_type, Ksp::preonly)));
  const Matrix<T>* source = as_matrix(*operators.source);
  const Nesting<T> nesting{Nesting<T>::Role::inner, rounding, source && source->properties().hermitian};
  return std::make_shared<KrylovSolver<T>>(operators, with_first_candidate(spec, *operators.source), nesting);
}

}  // namespace krait::detail
