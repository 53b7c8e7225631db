// Vector's storage and host views. Its algebra is in vector.cpp.
#include <complex>
#include <krait/vector.hpp>

#include "linalg/arrays/public_values.hpp"
#include "linalg/arrays/users_array.hpp"
#include "linalg/vector/vector_data.hpp"

namespace krait {
namespace {

using namespace detail;

// Backs a host view with entries that the host can read: on a GPU, a copy.
template <class T>
class HostAccess {
 public:
  enum Mode { read, write };

  HostAccess(std::shared_ptr<VectorData<T>> data, Mode mode) : data_(std::move(data)), mode_(mode) {
    Device& device = data_->device();
    if (!device.computes_in_host_memory() && !data_->is_mirrored()) {
      copy_ = Buffer<T>(device, data_->layout.local_size(), "a host view", Memory::host);
      device.copy(copy_.data(), data_->entries, copy_.bytes());
      device.wait();
    }
    if (data_->is_at_home_on_card()) copy_across(device, data_->entries, data_->users_array, data_->bytes());
    if (mode_ == write) data_->is_open_for_writing = true;
  }
  HostAccess(const HostAccess&) = delete;
  HostAccess& operator=(const HostAccess&) = delete;

  ~HostAccess() {
    if (mode_ == read) return;
    const bool goes_to_card = data_->is_at_home_on_card();
    Device& device = goes_to_card ? data_->device().card() : data_->device();
    T* to = goes_to_card ? data_->users_array : data_->entries;
    // If another thread holds the lock, the copy is deferred, and so is the later release of both arrays.
    device.turns().do_or_leave([&device, to, from = entries(), bytes = goes_to_card ? data_->bytes() : copy_.bytes()] {
      try {
        device.copy(to, from, bytes);
      } catch (const Error&) {
        return;  // A copy fails only after a fatal GPU error, which the next call reports.
      }
    });
    data_->is_open_for_writing = false;
  }

  T* entries() const {
    if (copy_.size() > 0) return copy_.data();
    return data_->is_mirrored() && !data_->is_at_home_on_card() ? data_->users_array : data_->entries;
  }

 private:
  std::shared_ptr<VectorData<T>> data_;
  Mode mode_;
  Buffer<T> copy_;
};

// The user may write through a device pointer at any time, so from now on the GPU has the true entries.
template <class T>
void move_to_card(VectorData<T>& data) {
  const Turn turn(data.layout.context());
  data.on_card = Buffer<T>(data.device().card(), data.layout.local_size(), "a Vector");
  copy_across(data.device(), data.on_card.data(), data.entries, data.bytes());
  data.users_array = data.on_card.data();
}

template <class Entry, class T>
HostView<Entry> open_view(const Vector<T>& vector) {
  const Turn turn(vector.layout().context());
  using Held = HostAccess<Value<T>>;
  const auto size = static_cast<std::size_t>(data_of(vector).layout.local_size());
  const auto held = std::make_shared<Held>(Access::impl(vector), std::is_const_v<Entry> ? Held::read : Held::write);
  return Access::wrap<HostView<Entry>>(std::span(reinterpret_cast<Entry*>(held->entries()), size), held);
}

}  // namespace

template <class T>
Vector<T>::Vector(const Layout& layout) {
  const Turn turn(layout.context());
  layout.context().agree([&] {
    impl_ = std::make_shared<VectorData<Value<T>>>(VectorData<Value<T>>{layout});
    impl_->owned = Buffer<Value<T>>(impl_->device(), layout.local_size(), "a Vector");
    impl_->owned.zero();
    impl_->entries = impl_->owned.data();
  });
}

template <class T>
Vector<T>::Vector(const Layout& layout, std::span<const T> local_values) : Vector(layout) {
  set_local_values(local_values);
}

template <class T>
Vector<T> Vector<T>::borrow(const Layout& layout, T* local_values, MemorySpace space) {
  const Turn turn(layout.context());
  const auto data = std::make_shared<VectorData<Value<T>>>(VectorData<Value<T>>{layout});
  layout.context().agree([&] {
    if (layout.local_size() == 0) return;
    Device& device = data->device();
    check_users_array(device, "Vector::borrow", space, local_values);
    if (space == MemorySpace::device && !is_aligned_for_libraries(local_values)) {
      fail("Vector::borrow: a device array must be aligned to the {} bytes of an entry", sizeof(T));
    }
    data->entries = data->users_array = inward(local_values);
    if (kernels_can_reach(device, space)) return;
    data->owned = Buffer<Value<T>>(device, layout.local_size(), "a copy of an array");
    data->entries = data->owned.data();
  });
  return Vector(data);
}

template <class T>
const Layout& Vector<T>::layout() const {
  if (!impl_) fail("this Vector was moved from");
  return impl_->layout;
}

template <class T>
const T* Vector<T>::data() const {
  VectorData<Value<T>>& data = data_of(*this);
  Device& device = data.device();
  if (device.group() && !data.users_array) move_to_card(data);
  if (data.users_array && data.is_mirrored() == !device.group())
    fail("Vector::data: this Vector borrows a host array, so it has none on the GPU");
  return reinterpret_cast<const T*>(data.home());
}

template <class T>
HostView<const T> Vector<T>::read_on_host() const {
  return open_view<const T>(*this);
}

template <class T>
HostView<T> Vector<T>::write_on_host() {
  return open_view<T>(*this);
}

template <class T>
std::vector<T> Vector<T>::local_values() const {
  const Turn turn(layout().context());
  const HostView<const T> view = read_on_host();
  return {view.begin(), view.end()};
}

template <class T>
void Vector<T>::set_local_values(std::span<const T> local_values) {
  const Turn turn(layout().context());
  layout().context().agree([&] {
    data_of(*this);
    if (std::ssize(local_values) != layout().local_size()) {
      fail("{} values were given for the {} rows of a Vector that this rank owns", local_values.size(),
           layout().local_size());
    }
  });
  const auto& data = data_of(*this);
  data.device().copy(data.entries, local_values.data(), data.bytes());
  data.device().wait();  // A copy from pinned memory is asynchronous, and the caller may reuse its array.
  changed(*this);
}

#define KRAIT_INSTANTIATE(T)                                            \
  template Vector<T>::Vector(const Layout&);                            \
  template Vector<T>::Vector(const Layout&, std::span<const T>);        \
  template Vector<T> Vector<T>::borrow(const Layout&, T*, MemorySpace); \
  template const Layout& Vector<T>::layout() const;                     \
  template const T* Vector<T>::data() const;                            \
  template HostView<const T> Vector<T>::read_on_host() const;           \
  template HostView<T> Vector<T>::write_on_host();                      \
  template std::vector<T> Vector<T>::local_values() const;              \
  template void Vector<T>::set_local_values(std::span<const T>);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
