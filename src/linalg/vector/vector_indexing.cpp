// The members of Vector that reach entries by their global indices.
#include <complex>
#include <krait/vector.hpp>

#include "linalg/arrays/index_map.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/arrays/users_array.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "linalg/vector/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

template <class T>
Stash<Value<T>>& log_of(Vector<T>& v) {
  const Layout& layout = v.layout();
  auto& noted = Access::impl(v)->noted;
  if (!noted) noted = std::make_unique<Stash<Value<T>>>("Vector", layout, Range(0, 1, 1));
  return *noted;
}

}  // namespace

template <class T>
void Vector<T>::set(IndexSpan indices, std::span<const T> values) {
  const Turn turn(layout().context());
  log_of(*this).note(Insertion::set, indices, {0}, inward(values));
}

template <class T>
void Vector<T>::add(IndexSpan indices, std::span<const T> values) {
  const Turn turn(layout().context());
  log_of(*this).note(Insertion::add, indices, {0}, inward(values));
}

template <class T>
void Vector<T>::assemble() {
  const Turn turn(layout().context());
  const Event event(device_of(layout().context()), "VecAssembly");
  Stash<Value<T>> noted = std::move(log_of(*this));
  impl_->noted.reset();
  const Patch<Value<T>> patch = std::move(noted).finish();
  if (!patch.how) return;
  layout().context().agree([&] { data_of(*this); });
  const HostView<T> view = write_on_host();
  const std::vector<Offset>& offsets = patch.rows.offsets;
  for (std::size_t row = 0; row < view.size(); ++row) {
    if (offsets[row + 1] == offsets[row]) continue;
    const T value = outward<T>(patch.rows.values.data()[offsets[row]]);
    view[row] = patch.how == Insertion::add ? view[row] + value : value;
  }
}

template <class T>
void Vector<T>::gather(const IndexMap& map, std::span<T> out, MemorySpace space) const {
  const Turn turn(layout().context());
  constexpr const char* call = "Vector::gather";
  require_same_layout(call, "the vector", layout(), "the map's layout", map.layout());
  Device& device = impl_->device();
  const Event event(device, "VecGather");
  const AssemblyMap& plan = numbering_of(map).plan;
  Buffer<Value<T>> on_backend;
  device.comm().share_errors([&] {
    const auto& data = require_assembled(call, *this);
    if (std::ssize(out) != plan.size)
      fail("{}: there is room for {} entries, but the map has {}", call, out.size(), plan.size);
    if (!out.empty()) check_users_array(device, call, space, out.data());
    if (overlap(out.data(), out.size_bytes(), data.home(), data.bytes()))
      fail("{}: the vector and the result share memory", call);
    if (!kernels_can_reach(device, space)) on_backend = Buffer<Value<T>>(device, out.size(), "gathered entries");
    plan.exchange.reserve(sizeof(T));
  });
  plan.run(device, array_of(*this).data, kernels_can_reach(device, space) ? inward(out.data()) : on_backend.data());
  copy_across(device, out.data(), on_backend.data(), on_backend.bytes());
}

template <class T>
std::vector<T> Vector<T>::gather(IndexSpan indices) const {
  const Turn turn(layout().context());
  std::vector<T> entries(indices.size());
  gather(IndexMap(layout(), indices), entries);
  return entries;
}

#define KRAIT_INSTANTIATE(T)                                                         \
  template void Vector<T>::set(IndexSpan, std::span<const T>);                       \
  template void Vector<T>::add(IndexSpan, std::span<const T>);                       \
  template void Vector<T>::assemble();                                               \
  template void Vector<T>::gather(const IndexMap&, std::span<T>, MemorySpace) const; \
  template std::vector<T> Vector<T>::gather(IndexSpan) const;
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
