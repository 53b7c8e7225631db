#include "solvers/driver/method_choice.hpp"

#include <fmt/format.h>

#include "exec/scalar_list.hpp"
#include "linalg/layout/layout_checks.hpp"

namespace krait::detail {
namespace {

std::optional<Variant> variant_for(std::string_view ksp_type, std::optional<Side> side, std::optional<NormType> norm) {
  const std::span<const Variant> variants = find_type(catalogue().krylov, ksp_type).variants;
  for (const Variant variant : variants) {
    // The test is off only on request, or where the method has none.
    const bool norm_fits = norm ? variant.norm == *norm : variant.norm != NormType::none || variants.size() == 1;
    if (norm_fits && variant.side == side.value_or(variant.side)) return variant;
  }
  return std::nullopt;
}

// Krait's own choice monitors the true residual, unless the request rules that out.
std::optional<Choice> automatic(std::string_view ksp_type, const Request& request) {
  auto variant = variant_for(ksp_type, request.side, request.norm.value_or(NormType::unpreconditioned));
  if (!variant) variant = variant_for(ksp_type, request.side, request.norm);
  return variant ? std::optional(Choice{ksp_type, *variant, true, request.wants_spectrum}) : std::nullopt;
}

std::string spelled(std::optional<Side> side, std::optional<NormType> norm) {
  std::vector<std::string> parts;
  if (side) parts.push_back(fmt::format("-ksp_pc_side {}", name(*side)));
  if (norm) parts.push_back(fmt::format("-ksp_norm_type {}", name(*norm)));
  return fmt::format("{}", fmt::join(parts, " "));
}

}  // namespace

void check(const Request& request) {
  if (request.ksp_type.empty()) {
    if (automatic("cg", request) || automatic("gmres", request)) return;
    fail("no Krylov method runs with {}", spelled(request.side, request.norm));
  }
  if (request.wants_spectrum && !find_type(catalogue().krylov, request.ksp_type).estimates_spectrum) {
    fail("-ksp_type {} does not estimate eigenvalues; {} do", request.ksp_type, spectrum_estimators("and"));
  }
  if (variant_for(request.ksp_type, request.side, request.norm)) return;
  std::vector<std::string> offers;
  for (const Variant variant : find_type(catalogue().krylov, request.ksp_type).variants) {
    offers.push_back(fmt::format("{} with {}", name(variant.side), name(variant.norm)));
  }
  fail("-ksp_type {} does not run with {}; its sides and norms are: {}", request.ksp_type,
       spelled(request.side, request.norm), fmt::join(offers, ", "));
}

Rounding rounding_for(const Request& request) {
  if (!request.ksp_type.empty()) return variant_for(request.ksp_type, request.side, request.norm).value().rounding;
  const auto gmres = automatic("gmres", request);
  return (gmres ? gmres : automatic("cg", request)).value().variant.rounding;
}

Needs needs_of(const Request& request) {
  return request.ksp_type.empty() ? Needs::nothing : find_type(catalogue().krylov, request.ksp_type).needs;
}

template <class T>
Treatment treatment_for(const Request& request, const Settings& settings, const Operators<T>& operators,
                        bool has_own_test) {
  if (needs_of(request) == Needs::adjoint) return Treatment::least_squares;
  const bool chooses = request.ksp_type.empty() || (request.pc_type.empty() && operators.source);
  const bool norms_are_users =
      has_own_test || request.norm == NormType::none || request.wants_spectrum || settings.test == Checking::petsc;
  if (!request.presolves.value_or(chooses && !norms_are_users)) return Treatment::as_written;

  // A preconditioner of the user's is made for the matrix as it is written.
  const bool is_built_in = request.pc_type.empty() || !preconditioner_traits(request.pc_type).is_users;
  return operators.source && as_matrix(*operators.source) && is_built_in ? Treatment::standard : Treatment::fixed_first;
}

Rigour rigour_for(const Request& request, const Settings& settings, const Choice& choice, bool has_own_test) {
  if (has_own_test || request.norm == NormType::none || settings.test == Checking::petsc) return Rigour::none;
  if (choice.is_automatic || settings.test == Checking::strict) return Rigour::strict;
  const bool claims_nothing = applies_once(choice.ksp_type) && !preconditioner_traits(request.pc_type).solves_directly;
  return claims_nothing ? Rigour::none : Rigour::usual;
}

template <class T>
void require_square(const LinearOperator<T>& A, std::string_view who) {
  if (A.rows().size() != A.columns().size()) {
    fail("{} needs a square matrix, but this one is {} x {}", who, A.rows().size(), A.columns().size());
  }
  require_same_layout(who, "the matrix's rows", A.rows(), "its columns", A.columns());
}

template <class T>
void require_shape(const Request& request, const LinearOperator<T>& A) {
  if (needs_of(request) == Needs::adjoint) {
    if (!as_matrix(A))
      fail("-ksp_type {} needs a matrix to transpose, and this operator is {}", request.ksp_type, A.type());
  } else if (A.rows().size() != A.columns().size()) {
    fail("a Solver needs a square matrix, but this one is {} x {}; -ksp_type lsqr takes any shape", A.rows().size(),
         A.columns().size());
  } else {
    require_square(A, "a Solver");
  }
}

template <class T>
std::vector<Choice> choose_methods(const Request& request, const LinearOperator<T>& A, const LinearOperator<T>& M) {
  if (!request.ksp_type.empty()) {
    const std::string_view ksp_type = find_type(catalogue().krylov, request.ksp_type).name;
    return {{ksp_type, variant_for(ksp_type, request.side, request.norm).value(), false, request.wants_spectrum}};
  }
  std::vector<Choice> choices;
  const auto offer = [&](std::string_view ksp_type) {
    if (const auto choice = automatic(ksp_type, request)) choices.push_back(*choice);
  };
  if (M.looks_positive_definite() && A.looks_positive_definite()) offer("cg");
  const bool is_hermitian = as_matrix(A) && M.looks_positive_definite() && as_matrix(A)->properties().hermitian;
  if (is_hermitian && !request.wants_spectrum) offer("minres");
  offer(M.varies() && automatic("fgmres", request) ? "fgmres" : "gmres");
  if (choices.empty()) offer("cg");
  return choices;
}

#define KRAIT_INSTANTIATE(T)                                                                    \
  template void require_square(const LinearOperator<T>&, std::string_view);                     \
  template Treatment treatment_for(const Request&, const Settings&, const Operators<T>&, bool); \
  template void require_shape(const Request&, const LinearOperator<T>&);                        \
  template std::vector<Choice> choose_methods(const Request&, const LinearOperator<T>&, const LinearOperator<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
