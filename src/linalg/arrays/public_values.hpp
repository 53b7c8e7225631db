// Casts between the public scalar types and the internal ones. Only complex types differ, and their layout is the same.
#pragma once

#include <bit>
#include <complex>
#include <span>
#include <vector>

#include "exec/scalar.hpp"

namespace krait::detail {

template <class T>
Value<T> inward(T value) {
  return std::bit_cast<Value<T>>(value);
}

template <class T>
Value<T>* inward(T* values) {
  return reinterpret_cast<Value<T>*>(values);
}

template <class T>
const Value<T>* inward(const T* values) {
  return reinterpret_cast<const Value<T>*>(values);
}

template <class T>
std::span<const Value<T>> inward(std::span<const T> values) {
  return {inward(values.data()), values.size()};
}

template <class T>
T outward(Value<T> value) {
  return std::bit_cast<T>(value);
}

}  // namespace krait::detail
