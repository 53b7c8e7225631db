#include <krait/preconditioner.hpp>

#include "exec/scalar_list.hpp"
#include "linalg/arrays/public_values.hpp"
#include "solvers/automatic/candidates.hpp"
#include "solvers/driver/method_choice.hpp"
#include "solvers/driver/preconditioner_slot.hpp"
#include "solvers/option_list.hpp"

namespace krait {
namespace {

template <class T>
std::shared_ptr<detail::LinearOperator<detail::Value<T>>> build(const Operator<T>& A, const Options& defaults,
                                                                const std::string& prefix) {
  const detail::Turn turn(A.context());
  const auto& map = detail::operator_of(A);
  detail::require_square(*map, "a Preconditioner");
  A.context().agree([&] { map->require_assembled("Preconditioner"); });
  map->notice_changes();
  detail::require_same_solver_options(A.context(), defaults, prefix);
  std::optional<detail::OptionReader> options;
  A.context().agree([&] { options = detail::solver_option_reader(A.context(), defaults, prefix); });
  return map->device().comm().abort_on_lone_error([&] {
    auto M = detail::following(map, detail::with_preconditioner(*options, *map), detail::Rounding::refused);
    M->prepare();
    return M;
  });
}

}  // namespace

template <class T>
Preconditioner<T>::Preconditioner(const Operator<T>& A, const Options& defaults, const std::string& prefix)
    : Operator<T>(build(A, defaults, prefix)) {}

template <class T>
std::string Preconditioner<T>::type() const {
  return detail::operator_of(*this)->type();
}

#define KRAIT_INSTANTIATE(T) template class Preconditioner<T>;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
