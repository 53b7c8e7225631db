// Arithmetic in one form for real and complex scalars, for the host and for kernels.
#pragma once

#include <cmath>
#include <concepts>
#include <krait/types.hpp>
#include <limits>

#include "exec/scalar_list.hpp"

namespace krait::detail {

template <class T>
constexpr bool is_complex = !std::floating_point<T>;

template <class T>
constexpr Real<T> epsilon = std::numeric_limits<Real<T>>::epsilon();
template <class T>
constexpr Real<T> infinity = std::numeric_limits<Real<T>>::infinity();

template <class T>
using Single = std::conditional_t<is_complex<T>, Complex<float>, float>;

// Below this, a sum of squares may have lost terms to underflow.
template <class T>
constexpr Real<T> least_safe_square = std::numeric_limits<Real<T>>::min() / (epsilon<T> * epsilon<T>);

template <std::floating_point R>
KRAIT_INLINE R conj(R x) {
  return x;
}

template <std::floating_point R>
KRAIT_INLINE R real(R x) {
  return x;
}

template <std::floating_point R>
KRAIT_INLINE R imag(R /*x*/) {
  return 0;
}

template <std::floating_point R>
KRAIT_INLINE R abs(R x) {
  return std::fabs(x);
}

// |x|^2
template <std::floating_point R>
KRAIT_INLINE R abs2(R x) {
  return x * x;
}

template <class T>
KRAIT_INLINE bool is_finite(T x) {
  return abs(real(x)) < infinity<T> && abs(imag(x)) < infinity<T>;
}

// x / |x|, and 1 for 0.
template <class T>
KRAIT_INLINE T sign(T x) {
  return x == T{} ? T{1} : x / abs(x);
}

// To another precision.
template <class To, class From>
KRAIT_INLINE To converted(From x) {
  if constexpr (is_complex<To>) {
    return To(Real<To>(real(x)), Real<To>(imag(x)));
  } else {
    return To(x);
  }
}

template <class Number>
KRAIT_INLINE Number larger(Number a, Number b) {
  return a < b ? b : a;
}

template <class Number>
KRAIT_INLINE Number smaller(Number a, Number b) {
  return b < a ? b : a;
}

// A power of two near x, whose inverse exists too: dividing by it changes no digit. It is 1 for 0, NaN and infinity.
template <std::floating_point R>
KRAIT_INLINE R power_of_two_near(R x) {
  if (x == 0 || !is_finite(x)) return 1;
  constexpr int limit = std::numeric_limits<R>::max_exponent - 2;
  return std::ldexp(R{1}, smaller(larger(std::ilogb(x), -limit), limit));
}

}  // namespace krait::detail
