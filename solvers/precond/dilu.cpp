// Diagonal ILU (Pommerell, 1992), in the order of a colouring: (E + L) E^-1 (E + U), with A's own L and U, and the
// diagonal E that gives the product A's diagonal.
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> dilu() {
  const auto make = [](const PreconditionerRequest<T>& request) {
    return incomplete_factors(request, {.name = "dilu", .elimination = {Elimination::Rule::dilu}, .is_coloured = true});
  };
  return {.name = "dilu", .options = factor_options(), .make = make, .takes_single_precision = true};
}

KRAIT_INSTANTIATE_FUNCTION(dilu)

}  // namespace krait::detail
