// Incomplete Cholesky (Meijerink and van der Vorst, 1977), computed as an ILU whose pivots have one sign. Both factors,
// L and D L^H, are stored, so that both triangular solves run along rows.
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> icc() {
  return {"icc", factor_options(), [](const PreconditionerRequest<T>& request) {
            return incomplete_factors(request, {.name = "icc",
                                                .elimination = {Elimination::Rule::ilu},
                                                .shift = Shift::positive_definite,
                                                .is_hermitian = true});
          }};
}

KRAIT_INSTANTIATE_FUNCTION(icc)

}  // namespace krait::detail
