#pragma once

#include <cstdint>

namespace krait {

/// A global row or column, counted from 0, or a number of them.
using Index = std::int64_t;

namespace detail {
struct Access;

template <class T>
struct RealOf {
  using type = T;
};

template <class T>
requires requires { typename T::value_type; }
struct RealOf<T> : RealOf<typename T::value_type> {};
}  // namespace detail

/// The type of a scalar's magnitude.
template <class T>
using Real = typename detail::RealOf<T>::type;

}  // namespace krait
