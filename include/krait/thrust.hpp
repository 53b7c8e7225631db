// Thrust on a Vector's entries, for a Context on the GPU. Compile with nvcc. Nothing here is collective.
#pragma once

#include <thrust/complex.h>
#include <thrust/device_ptr.h>
#include <thrust/execution_policy.h>

#include <krait/error.hpp>
#include <krait/vector.hpp>
#include <type_traits>

namespace krait {

/// Runs an algorithm on the Context's stream, in order with Krait's own work.
inline auto thrust_policy(const Context& context) { return thrust::cuda::par_nosync.on(context.stream()); }

/// This rank's entries, between Thrust iterators. Complex ones are thrust::complex, which device code can use.
template <class Entry>
class DeviceRange {
 public:
  DeviceRange(Entry* data, Index size) : first_(data), last_(data + size) {}

  thrust::device_ptr<Entry> begin() const { return first_; }
  thrust::device_ptr<Entry> end() const { return last_; }

 private:
  thrust::device_ptr<Entry> first_, last_;
};

namespace detail {
template <class T>
using ThrustEntry = std::conditional_t<std::is_floating_point_v<T>, T, thrust::complex<Real<T>>>;

template <class Entry, class T>
DeviceRange<Entry> device_range(const Layout& layout, T* data) {
  if (layout.context().backend() != "cuda") throw Error("device_range: this Context does not compute on a GPU");
  return {reinterpret_cast<Entry*>(data), layout.local_size()};
}
}  // namespace detail

/// A view that lasts as long as v. Throws if its Context is on the CPU.
template <class T>
DeviceRange<detail::ThrustEntry<T>> device_range(Vector<T>& v) {
  return detail::device_range<detail::ThrustEntry<T>>(v.layout(), v.data());
}
template <class T>
DeviceRange<const detail::ThrustEntry<T>> device_range(const Vector<T>& v) {
  return detail::device_range<const detail::ThrustEntry<T>>(v.layout(), v.data());
}

}  // namespace krait
