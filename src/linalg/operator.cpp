#include <krait/operator.hpp>

#include "exec/scalar_list.hpp"
#include "linalg/layout_checks.hpp"
#include "linalg/linear_map.hpp"
#include "linalg/public_values.hpp"
#include "linalg/vector_ops.hpp"

namespace krait {

template <class T>
const Layout& Operator<T>::row_layout() const {
  if (!impl_) detail::fail("this Operator was moved from");
  return impl_->rows();
}

template <class T>
const Layout& Operator<T>::column_layout() const {
  return detail::map_of(*this)->columns();
}

template <class T>
void Operator<T>::apply(const Vector<T>& x, Vector<T>& y) const {
  constexpr const char* call = "Operator::apply";
  detail::require_same_layout(call, "x", x.layout(), "the operator's columns", column_layout());
  detail::require_same_layout(call, "y", y.layout(), "the operator's rows", row_layout());
  if (&x == &y) detail::fail("{}: x and y are the same vector", call);
  impl_->prepare();
  impl_->apply(detail::array_of(x).data, detail::array_of(y).data);
}

#define KRAIT_INSTANTIATE(T) template class Operator<T>;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
