#include <krait/preconditioner.hpp>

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
  const auto& source = detail::operator_of(A);
  detail::Matrix<detail::Value<T>>* matrix = source->source_matrix();
  detail::require_square(*source, "a Preconditioner");
  if (matrix) {
    A.context().agree([&] { matrix->require_assembled("Preconditioner"); });
    matrix->notice_changes();
  }
  detail::require_same_solver_options(A.context(), defaults, prefix);
  std::optional<detail::SolverSpec> spec;
  A.context().agree([&] { spec.emplace(detail::solver_option_reader(A.context(), defaults, prefix)); });
  return source->device().comm().abort_on_lone_error([&] {
    auto slot = std::make_shared<detail::PreconditionerSlot<detail::Value<T>>>(
        source, detail::with_first_candidate(spec.value(), *source), detail::Rounding::refused);
    slot->prepare();
    return slot;
  });
}

// Collective.
template <class T>
void bring_up_to_date(detail::LinearOperator<T>& M) {
  if (detail::Matrix<T>* matrix = M.source_matrix()) {
    M.rows().context().agree([&] { matrix->require_assembled("Preconditioner"); });
    matrix->notice_changes();
  }
  M.device().comm().abort_on_lone_error([&] { M.prepare(); });
}

}  // namespace

template <class T>
Preconditioner<T>::Preconditioner(const Operator<T>& A, const Options& defaults, const std::string& prefix)
    : Operator<T>(build(A, defaults, prefix)) {}

template <class T>
std::string Preconditioner<T>::type() const {
  return detail::operator_of(*this)->type();
}

template <class T>
std::string Preconditioner<T>::view() const {
  return detail::operator_of(*this)->describe();
}

template <class T>
void Preconditioner<T>::set_up() {
  const detail::Turn turn(this->context());
  bring_up_to_date(*detail::operator_of(*this));
}

template <class T>
void Preconditioner<T>::apply_transpose(const Vector<T>& x, Vector<T>& y) const {
  const detail::Turn turn(this->context());
  auto& slot = static_cast<detail::PreconditionerSlot<detail::Value<T>>&>(*detail::operator_of(*this));
  bring_up_to_date(slot);
  const auto M = slot.device().comm().abort_on_lone_error([&] { return slot.kept_transpose(); });
  detail::Access::wrap<Operator<T>>(M).apply(x, y);
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, Preconditioner)

}  // namespace krait
