#pragma once

#include <cstdint>
#include <type_traits>

namespace krait {

/// A global row or column, counted from 0, or a number of them.
using Index = std::int64_t;

/// Where an array of the user's lives.
enum class MemorySpace { host, device };

namespace detail {
struct Access;

template <class T>
struct RealOf {
  using type = T;
};

template <class T>
requires requires { typename T::value_type; }
struct RealOf<T> : RealOf<typename T::value_type> {};

template <class R>
struct Complex;

// The type that the library computes with for a user's scalar: itself, or for std::complex, a twin that GPUs can use.
template <class T>
using Value = std::conditional_t<std::is_floating_point_v<T>, T, Complex<typename RealOf<T>::type>>;
}  // namespace detail

/// The type of a scalar's magnitude.
template <class T>
using Real = typename detail::RealOf<T>::type;

}  // namespace krait
