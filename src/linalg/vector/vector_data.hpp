#pragma once

#include <krait/vector.hpp>
#include <memory>
#include <string_view>

#include "core/access.hpp"
#include "core/fail.hpp"
#include "exec/runtime.hpp"
#include "linalg/arrays/users_array.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "linalg/assembly/stash.hpp"

namespace krait::detail {

template <class T>
struct VectorData {
  Layout layout;
  T* entries = nullptr;  // In back-end memory: `owned`, or a borrowed array.
  Buffer<T> owned = {};
  T* users_array = nullptr;  // Set if the Vector is borrowed, or has `on_card`.
  Buffer<T> on_card = {};    // On a front, made when the user asks for a device pointer.
  bool is_open_for_writing = false;
  std::unique_ptr<Stash<T>> noted = nullptr;  // From the first set or add until assemble().

  // An array that the back end cannot reach is copied in before each use, and out after each change.
  bool is_mirrored() const { return users_array != nullptr && users_array != entries; }
  bool is_at_home_on_card() const { return is_mirrored() && device().group(); }
  const T* home() const { return users_array ? users_array : entries; }
  std::size_t bytes() const { return layout.local_size() * sizeof(T); }
  Device& device() const { return device_of(layout.context()); }
};

template <class T>
VectorData<Value<T>>& data_of(const Vector<T>& vector) {
  if (!Access::impl(vector)) fail("this Vector was moved from");
  if (Access::impl(vector)->is_open_for_writing) fail("this Vector is in use by a host view that may write to it");
  return *Access::impl(vector);
}

// The entries, up to date on the back end. After writing to them, call changed().
template <class T>
Array<Value<T>> array_of(const Vector<T>& vector) {
  const auto& data = data_of(vector);
  if (data.is_mirrored()) copy_across(data.device(), data.entries, data.users_array, data.bytes());
  return {data.entries, static_cast<Local>(data.layout.local_size())};
}

template <class T>
void changed(Vector<T>& vector) {
  const auto& data = data_of(vector);
  if (data.is_mirrored()) copy_across(data.device(), data.users_array, data.entries, data.bytes());
}

// Not collective. Wraps an internal array as a Vector for the duration of a callback.
template <class T>
Vector<T> lend(const Layout& layout, const Value<T>* entries) {
  using Data = VectorData<Value<T>>;
  return Access::wrap<Vector<T>>(std::make_shared<Data>(Data{layout, const_cast<Value<T>*>(entries)}));
}

// Call after the callback. If that assigned another vector to the lent one, copies its entries back.
template <class T>
void take_back(const Vector<T>& lent, const Layout& layout, Value<T>* entries) {
  if (!(lent.layout() == layout)) fail("a callback replaced its output with a vector of another layout");
  if (data_of(lent).noted) fail("a callback set or added values of its output, but did not assemble them");
  const auto [now, size] = array_of(lent);
  if (now != entries) device_of(layout.context()).copy(entries, now, size * sizeof(T));
}

// These two may throw on some ranks only, so call them inside share_errors().

template <class T>
const VectorData<Value<T>>& require_assembled(std::string_view call, const Vector<T>& vector) {
  if (data_of(vector).noted) fail("{}: a Vector has values that were set or added, but not assembled", call);
  return data_of(vector);
}

template <class T>
void require_apart(std::string_view call, std::string_view names, const Vector<T>& a, const Vector<T>& b) {
  if (&a == &b) fail("{}: {} are the same vector", call, names);
  const auto &left = require_assembled(call, a), &right = require_assembled(call, b);
  if (overlap(left.home(), left.bytes(), right.home(), right.bytes())) fail("{}: {} share memory", call, names);
}

}  // namespace krait::detail
