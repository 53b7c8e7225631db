#pragma once

#include <cmath>

#include "exec/portable.hpp"

namespace krait::detail {

// What the library computes with in place of std::complex, whose arithmetic does not exist in device code. It has the
// same layout and alignment, so a user's array can be read in place.
template <class R>
struct Complex {
  using value_type = R;
  R re;
  R im;

  Complex() = default;
  KRAIT_INLINE constexpr Complex(R real_part, R imaginary_part = 0) : re(real_part), im(imaginary_part) {}

  KRAIT_INLINE friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  KRAIT_INLINE friend bool operator!=(Complex a, Complex b) { return a.re != b.re || a.im != b.im; }
  KRAIT_INLINE friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  KRAIT_INLINE friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  KRAIT_INLINE friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  KRAIT_INLINE friend Complex operator*(Complex a, R b) { return {a.re * b, a.im * b}; }
  KRAIT_INLINE friend Complex operator*(R a, Complex b) { return b * a; }
  KRAIT_INLINE friend Complex operator/(Complex a, R b) { return {a.re / b, a.im / b}; }

  KRAIT_INLINE friend Complex operator*(Complex a, Complex b) {
    return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re};
  }

  // Divides by way of b / |b|, because |b|^2 could overflow or underflow.
  KRAIT_INLINE friend Complex operator/(Complex a, Complex b) {
    const R size = std::hypot(b.re, b.im);
    return a * Complex(b.re / size, -b.im / size) / size;
  }

  KRAIT_INLINE void operator+=(Complex other) { *this = *this + other; }
  KRAIT_INLINE void operator-=(Complex other) { *this = *this - other; }
  KRAIT_INLINE void operator*=(Complex other) { *this = *this * other; }
  KRAIT_INLINE void operator*=(R other) { *this = *this * other; }
};

template <class R>
KRAIT_INLINE Complex<R> conj(Complex<R> x) {
  return {x.re, -x.im};
}

template <class R>
KRAIT_INLINE R real(Complex<R> x) {
  return x.re;
}

template <class R>
KRAIT_INLINE R imag(Complex<R> x) {
  return x.im;
}

template <class R>
KRAIT_INLINE R abs(Complex<R> x) {
  return std::hypot(x.re, x.im);
}

template <class R>
KRAIT_INLINE R abs2(Complex<R> x) {
  return x.re * x.re + x.im * x.im;
}

}  // namespace krait::detail
