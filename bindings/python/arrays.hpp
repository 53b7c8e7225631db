// Flat, contiguous arrays as the package's Python code hands them over. Nothing is copied.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/complex.h>

#include <krait/krait.hpp>
#include <vector>

namespace krait::python {

namespace nb = nanobind;

using Array = nb::ndarray<nb::ro, nb::c_contig>;

inline MemorySpace space_of(const Array& array) {
  return array.device_type() == nb::device::cpu::value ? MemorySpace::host : MemorySpace::device;
}

inline IndexSpan indices_in(const Array& array) {
  if (array.dtype() == nb::dtype<std::int32_t>()) return {static_cast<const std::int32_t*>(array.data()), array.size()};
  if (array.dtype() == nb::dtype<std::int64_t>()) return {static_cast<const std::int64_t*>(array.data()), array.size()};
  throw Error("indices must be int32 or int64");
}

template <class T>
std::span<const T> values_in(const Array& array) {
  if (array.dtype() != nb::dtype<T>()) throw Error("an array is not of the matrix's scalar type");
  return {static_cast<const T*>(array.data()), array.size()};
}

// Collective. Krait writes only to those that the package has made for a result.
template <class T>
Vector<T> vector_on(const Layout& layout, const Array& array) {
  layout.context().agree([&] {
    if (std::ssize(values_in<T>(array)) == layout.local_size()) return;
    throw Error("a vector has " + std::to_string(array.size()) + " entries, and the matrix needs " +
                std::to_string(layout.local_size()));
  });
  return Vector<T>::borrow(layout, const_cast<T*>(values_in<T>(array).data()), space_of(array));
}

template <class T>
std::vector<Vector<T>> vectors_on(const Layout& layout, const std::vector<Array>& arrays) {
  std::vector<Vector<T>> vectors;
  vectors.reserve(arrays.size());
  for (const Array& array : arrays) vectors.push_back(vector_on<T>(layout, array));
  return vectors;
}

// A NumPy array that owns the items. It needs the GIL.
template <class Item>
nb::object to_numpy(std::vector<Item> items) {
  auto* owned = new std::vector<Item>(std::move(items));
  const nb::capsule owner(owned, [](void* held) noexcept { delete static_cast<std::vector<Item>*>(held); });
  return nb::ndarray<nb::numpy, Item>(owned->data(), {owned->size()}, owner).cast();
}

}  // namespace krait::python
