#include <cmath>
#include <complex>
#include <krait/null_space.hpp>

#include "core/fail.hpp"
#include "exec/scalar.hpp"
#include "exec/turns.hpp"

namespace krait {
namespace {

// Gram-Schmidt, run twice because one pass leaves the rounding error of what it removed.
template <class T>
void remove_span(const std::vector<Vector<T>>& orthonormal, Vector<T>& v) {
  const detail::Turn turn(v.layout().context());
  for (int pass = 0; pass < 2; ++pass) {
    for (const Vector<T>& q : orthonormal) v.waxpy(-q.dot(v), q, v);
  }
}

template <class T>
std::vector<Vector<T>> orthonormalised(const typename Vector<T>::List& vectors) {
  if (vectors.empty()) detail::fail("a NullSpace needs at least one vector");
  const detail::Turn turn(vectors.front().get().layout().context());
  std::vector<Vector<T>> basis;
  for (const Vector<T>& given : vectors) {
    Vector<T> q = given.clone();
    remove_span(basis, q);
    const Real<T> size = q.norm();
    if (!(size > 100 * detail::epsilon<T> * given.norm())) {
      detail::fail("NullSpace: vector {} is zero, not finite, or a combination of those before it", basis.size());
    }
    q.scale(1 / size);
    basis.push_back(std::move(q));
  }
  return basis;
}

}  // namespace

template <class T>
NullSpace<T>::NullSpace(const typename Vector<T>::List& vectors)
    : impl_(std::make_shared<const std::vector<Vector<T>>>(orthonormalised<T>(vectors))) {}

template <class T>
NullSpace<T> NullSpace<T>::constant(const Layout& layout) {
  const detail::Turn turn(layout.context());
  Vector<T> ones(layout);
  ones.fill(1);
  return NullSpace(typename Vector<T>::List{ones});
}

template <class T>
NullSpace<T> NullSpace<T>::rigid_body_modes(const Vector<T>& coordinates, int dimensions) {
  const Layout& layout = coordinates.layout();
  const detail::Turn turn(layout.context());
  layout.context().agree([&] {
    if (dimensions < 1 || dimensions > 3)
      detail::fail("rigid_body_modes: a body has 1, 2 or 3 dimensions, not {}", dimensions);
    if (layout.local_size() % dimensions != 0) {
      detail::fail("rigid_body_modes: a rank has {} coordinates, which is no multiple of {}", layout.local_size(),
                   dimensions);
    }
  });
  const std::vector<T> at = coordinates.local_values();
  std::vector<Vector<T>> modes;
  const auto add_mode = [&](const auto& set_node) {
    std::vector<T> motion(at.size());
    for (std::size_t node = 0; node < at.size(); node += dimensions) set_node(&at[node], &motion[node]);
    modes.emplace_back(layout, motion);
  };
  for (int i = 0; i < dimensions; ++i) add_mode([i](const T* /*point*/, T* motion) { motion[i] = 1; });
  for (int i = 0; i < dimensions; ++i) {
    for (int j = i + 1; j < dimensions; ++j) {
      add_mode([i, j](const T* point, T* motion) {
        motion[i] = -point[j];
        motion[j] = point[i];
      });
    }
  }
  return NullSpace(typename Vector<T>::List(modes.begin(), modes.end()));
}

template <class T>
const std::vector<Vector<T>>& NullSpace<T>::basis() const {
  if (!impl_) detail::fail("this NullSpace was moved from");
  return *impl_;
}

template <class T>
void NullSpace<T>::remove_from(Vector<T>& v) const {
  remove_span(basis(), v);
}

KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_CLASS_FOR, NullSpace)

}  // namespace krait
