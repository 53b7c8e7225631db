// Incomplete Cholesky. For a Hermitian matrix, ILU's factors are L and D L^H, so it is ILU with pivots of one sign.
// Keeping both lets each solve run along rows.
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
