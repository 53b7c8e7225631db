#include <krait/operator.hpp>

#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/matrix/matrix.hpp"
#include "linalg/vector/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

// An operator that the user's function applies.
template <class T>
class Callback final : public LinearOperator<Value<T>> {
 public:
  Callback(const Layout& rows, const Layout& columns, typename Operator<T>::Function function)
      : LinearOperator<Value<T>>(rows, columns), function_(std::move(function)) {
    if (!function_) fail("an Operator needs a function");
    require_same_context("Operator", "its rows", rows, "its columns", columns);
  }

  std::string type() const override { return "shell"; }
  OperatorTraits own_traits() const override { return {.needs_host = true}; }

  void apply(const Value<T>* x, Value<T>* y) const override {
    const Event event(this->device(), "UserOperator");
    const Device::Gate open(this->device(), nullptr);  // The user's calls, an inner solve among them, must all run.
    this->device().comm().share_errors_or_abort([&] {
      Vector<T> output = lend<T>(this->rows(), y);
      const NoTraps::Pause users_traps;
      function_(lend<T>(this->columns(), x), output);
      take_back(output, this->rows(), y);
    });
  }

 private:
  typename Operator<T>::Function function_;
};

template <class T>
Subspace<Value<T>> subspace_of(const NullSpace<T>& space, const char* call, const Layout& columns) {
  require_same_layout(call, "its vectors", space.basis().front().layout(), "the operator's columns", columns);
  Subspace<Value<T>> subspace{{}, Access::impl(space)};
  for (const Vector<T>& q : space.basis()) subspace.basis.push_back(array_of(q).data);
  return subspace;
}

template <class T>
std::optional<NullSpace<T>> handle_of(const Subspace<Value<T>>& subspace) {
  if (!subspace.owner) return std::nullopt;
  return Access::wrap<NullSpace<T>>(std::static_pointer_cast<const std::vector<Vector<T>>>(subspace.owner));
}

}  // namespace

template <class T>
Operator<T>::Operator(const Layout& rows, const Layout& columns, Function function)
    : impl_(std::make_shared<Callback<T>>(rows, columns, std::move(function))) {}

template <class T>
const Layout& Operator<T>::row_layout() const {
  if (!impl_) fail("this Operator was moved from");
  return impl_->rows();
}

template <class T>
const Layout& Operator<T>::column_layout() const {
  return operator_of(*this)->columns();
}

template <class T>
void Operator<T>::apply(const Vector<T>& x, Vector<T>& y) const {
  const Turn turn(context());
  constexpr const char* call = "Operator::apply";
  require_same_layout(call, "x", x.layout(), "the operator's columns", column_layout());
  require_same_layout(call, "y", y.layout(), "the operator's rows", row_layout());
  Matrix<Value<T>>* source = impl_->source_matrix();
  context().agree([&] {
    if (source) source->require_assembled(call);
    require_apart(call, "x and y", x, y);
  });
  impl_->device().comm().abort_on_lone_error([&] {
    if (source) source->notice_changes_once_a_solve();
    impl_->prepare();
    impl_->apply(array_of(x).data, data_of(y).entries);
  });
  changed(y);
}

template <class T>
void Operator<T>::set_null_space(const NullSpace<T>& space) {
  const Turn turn(context());
  operator_of(*this)->change_hints().null_space = subspace_of(space, "Operator::set_null_space", column_layout());
}

template <class T>
void Operator<T>::set_near_null_space(const NullSpace<T>& space) {
  const Turn turn(context());
  operator_of(*this)->change_hints().near_null_space =
      subspace_of(space, "Operator::set_near_null_space", column_layout());
}

template <class T>
std::optional<NullSpace<T>> Operator<T>::null_space() const {
  return handle_of<T>(operator_of(*this)->null_space());
}

template <class T>
std::optional<NullSpace<T>> Operator<T>::near_null_space() const {
  return handle_of<T>(operator_of(*this)->near_null_space());
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, Operator)

}  // namespace krait
