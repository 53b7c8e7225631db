#include "solvers/driver/method_choice.hpp"

#include "linalg/layout/layout_checks.hpp"

namespace krait::detail {

Rounding rounding_for(const SolverSpec& spec) {
  const auto choice = choice_of(spec.method.value_or(Ksp::gmres), spec);
  return (choice ? choice : choice_of(Ksp::cg, spec)).value().variant.rounding;
}

template <class T>
void require_square(const LinearOperator<T>& A, std::string_view who) {
  if (A.rows().size() != A.columns().size()) {
    fail("{} needs a square matrix, but this one is {} x {}", who, A.rows().size(), A.columns().size());
  }
  require_same_layout(who, "the matrix's rows", A.rows(), "its columns", A.columns());
}

template <class T>
void require_shape(const SolverSpec& spec, const LinearOperator<T>& A) {
  if (spec.needs() == Needs::adjoint) {
    if (!as_matrix(A))
      fail("-{}ksp_type {} needs a matrix to transpose, and this operator is {}", spec.options.prefix(),
           name(spec.method.value()), A.type());
  } else if (A.rows().size() != A.columns().size()) {
    fail("a Solver needs a square matrix, but this one is {} x {}; -ksp_type lsqr takes any shape", A.rows().size(),
         A.columns().size());
  } else {
    require_square(A, "a Solver");
  }
}

template <class T>
std::vector<MethodChoice> choose_methods(const SolverSpec& spec, const LinearOperator<T>& A, const Preconditioner<T>& M,
                                         const LinearOperator<T>& source) {
  if (spec.method) return {choice_of(*spec.method, spec).value()};
  std::vector<MethodChoice> choices;
  const auto offer = [&](Ksp method) {
    if (const auto choice = choice_of(method, spec)) choices.push_back(*choice);
  };
  const bool is_definite = M.is_definite_for(source);
  if (is_definite && A.looks_positive_definite()) offer(Ksp::cg);
  if (is_definite && as_matrix(A) && as_matrix(A)->properties().hermitian && !spec.wants_spectrum) offer(Ksp::minres);
  offer(M.traits().is_nonlinear && choice_of(Ksp::fgmres, spec) ? Ksp::fgmres : Ksp::gmres);
  if (choices.empty()) offer(Ksp::cg);
  return choices;
}

KRAIT_INSTANTIATE_FUNCTION(require_square)
KRAIT_INSTANTIATE_FUNCTION(require_shape)
KRAIT_INSTANTIATE_FUNCTION(choose_methods)

}  // namespace krait::detail
