// Vector's algebra. Its storage is in vector_memory.cpp.
#include <algorithm>
#include <krait/vector.hpp>

#include "linalg/arrays/public_values.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/vector/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

// What every Vector operation starts with: takes the thread lock, and checks the operands' layouts.
template <class T>
struct Call {
  Call(const Vector<T>& vector, const char* name)
      : layout(vector.layout()),
        turn(layout.context()),
        name(name),
        device(device_of(layout.context())),
        v(array_of(vector)) {}

  Value<T>* operand(const Vector<T>& other) const {
    require_same_layout(name, "the vector", layout, "its operand", other.layout());
    return array_of(other).data;
  }

  std::vector<Value<T>*> operands(const typename Vector<T>::List& others) const {
    std::vector<Value<T>*> pointers;
    pointers.reserve(others.size());
    for (const Vector<T>& other : others) pointers.push_back(operand(other));
    return pointers;
  }

  template <class Operation, class... Arguments>
  auto run(Operation operation, const Arguments&... arguments) const {
    return (vector_ops<Value<T>>(device).*operation)(device, v, arguments...);
  }

  const Layout& layout;
  Turn turn;
  const char* name;
  Device& device;
  Array<Value<T>> v;
};

}  // namespace

template <class T>
Vector<T> Vector<T>::clone() const {
  const Turn turn(layout().context());
  Vector copy(layout());
  copy.copy_from(*this);
  return copy;
}

template <class T>
void Vector<T>::fill(T value) {
  const Call call(*this, "Vector::fill");
  call.run(&VectorOps<Value<T>>::fill, inward(value));
  changed(*this);
}

template <class T>
void Vector<T>::copy_from(const Vector& x) {
  const Call call(*this, "Vector::copy_from");
  if (const auto* from = call.operand(x); from != call.v.data) call.device.copy(call.v.data, from, impl_->bytes());
  changed(*this);
}

template <class T>
void Vector<T>::scale(T alpha) {
  const Call call(*this, "Vector::scale");
  call.run(&VectorOps<Value<T>>::scale, inward(alpha));
  changed(*this);
}

template <class T>
void Vector<T>::axpy(T alpha, const Vector& x) {
  const Call call(*this, "Vector::axpy");
  const auto* operand = call.operand(x);
  if (operand == call.v.data) return waxpy(alpha, x, x);  // A BLAS may assume that its arrays are distinct.
  call.run(&VectorOps<Value<T>>::axpy, inward(alpha), operand);
  changed(*this);
}

template <class T>
void Vector<T>::aypx(T alpha, const Vector& x) {
  const Call call(*this, "Vector::aypx");
  call.run(&VectorOps<Value<T>>::waxpy, inward(alpha), call.v.data, call.operand(x));
  changed(*this);
}

template <class T>
void Vector<T>::waxpy(T alpha, const Vector& x, const Vector& y) {
  const Call call(*this, "Vector::waxpy");
  call.run(&VectorOps<Value<T>>::waxpy, inward(alpha), call.operand(x), call.operand(y));
  changed(*this);
}

template <class T>
void Vector<T>::multi_axpy(const std::vector<T>& alphas, const List& xs) {
  const Call call(*this, "Vector::multi_axpy");
  if (alphas.size() != xs.size()) fail("{}: {} factors were given for {} vectors", call.name, alphas.size(), xs.size());
  std::vector<Value<T>*> pointers = call.operands(xs);

  // The kernel overwrites this vector in several passes, so terms in which it is its own operand are applied first.
  std::vector<T> weights = alphas;
  T own_weight{};
  bool is_own_operand = false;
  for (std::size_t k = xs.size(); k-- > 0;) {
    if (pointers[k] != call.v.data) continue;
    is_own_operand = true;
    own_weight += weights[k];
    weights.erase(weights.begin() + k);
    pointers.erase(pointers.begin() + k);
  }
  if (is_own_operand) scale(T{1} + own_weight);
  call.run(&VectorOps<Value<T>>::multi_axpy, inward(std::span<const T>(weights)), pointers);
  changed(*this);
}

template <class T>
void Vector<T>::pointwise_multiply(const Vector& x, const Vector& y) {
  const Call call(*this, "Vector::pointwise_multiply");
  call.run(&VectorOps<Value<T>>::multiply, call.operand(x), call.operand(y));
  changed(*this);
}

template <class T>
void Vector<T>::pointwise_divide(const Vector& x, const Vector& y) {
  const Call call(*this, "Vector::pointwise_divide");
  call.run(&VectorOps<Value<T>>::divide, call.operand(x), call.operand(y));
  changed(*this);
}

template <class T>
T Vector<T>::dot(const Vector& y) const {
  const Call call(*this, "Vector::dot");
  return outward<T>(global_sum(call.device, call.run(&VectorOps<Value<T>>::dot, call.operand(y))));
}

template <class T>
std::vector<T> Vector<T>::multi_dot(const List& ys) const {
  const Call call(*this, "Vector::multi_dot");
  std::vector<T> dots(ys.size());
  call.run(&VectorOps<Value<T>>::multi_dot, call.operands(ys), std::span(inward(dots.data()), dots.size()));
  call.device.comm().sum(as_reals(dots.data(), dots.size()));
  return dots;
}

template <class T>
Real<T> Vector<T>::norm(VectorNorm type) const {
  const Call call(*this, "Vector::norm");
  if (type == VectorNorm::one) return global_sum(call.device, call.run(&VectorOps<Value<T>>::sum_of_magnitudes));
  return type == VectorNorm::two ? two_norm(call.device, {call.v}) : max_norm(call.device, {call.v});
}

template <class T>
T Vector<T>::sum() const {
  const Call call(*this, "Vector::sum");
  return outward<T>(global_sum(call.device, call.run(&VectorOps<Value<T>>::sum)));
}

template <class T>
Real<T> Vector<T>::min() const {
  const Call call(*this, "Vector::min");
  return call.device.comm().allreduce(call.run(&VectorOps<Value<T>>::smallest)).value;
}

template <class T>
Real<T> Vector<T>::max() const {
  const Call call(*this, "Vector::max");
  return call.device.comm().allreduce(call.run(&VectorOps<Value<T>>::largest)).value;
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, Vector)

}  // namespace krait
