// Incomplete LU with levels of fill (Meijerink and van der Vorst, 1977; Watts, 1981).
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {

template <class T>
PreconditionerType<T> ilu() {
  return {"ilu", factor_options(), [](const PreconditionerRequest<T>& request) {
            return incomplete_factors(request, {"ilu", {Elimination::Rule::ilu}});
          }};
}

KRAIT_INSTANTIATE_FUNCTION(ilu)

}  // namespace krait::detail
