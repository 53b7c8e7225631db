// What a reduction adds up: any trivially copyable type with +=, whose {} is the identity.
#pragma once

#include <krait/types.hpp>
#include <limits>
#include <span>

#include "exec/portable.hpp"

namespace krait::detail {

// Several sums in one pass and one message.
template <class T, int count>
struct Sums {
  using value_type = T;
  T terms[count] = {};

  KRAIT_INLINE T operator[](int at) const { return terms[at]; }
  KRAIT_INLINE void operator+=(const Sums& other) {
    for (int at = 0; at < count; ++at) terms[at] += other.terms[at];
  }
};

template <class Number>
constexpr Number top = std::numeric_limits<Number>::has_infinity ? std::numeric_limits<Number>::infinity()
                                                                 : std::numeric_limits<Number>::max();

// A maximum and a minimum. Both propagate a NaN, so that it is never hidden.
template <class Number>
struct Largest {
  Number value = -top<Number>;

  KRAIT_INLINE void operator+=(const Largest& other) {
    if (other.value > value || other.value != other.value) value = other.value;
  }
};

template <class Number>
struct Smallest {
  Number value = top<Number>;

  KRAIT_INLINE void operator+=(const Smallest& other) {
    if (other.value < value || other.value != other.value) value = other.value;
  }
};

// Lets a sum span several kernels. Both pointers are into memory that kernels can reach.
template <class Terms>
struct PartialSum {
  const Terms* from = nullptr;  // Is added to this rank's total.
  Terms* to = nullptr;          // If set, gets this rank's total; no message is sent and `then` is not called.
};

// Scalars or Sums as the real numbers that MPI adds.
template <class Terms>
std::span<Real<Terms>> as_reals(Terms* terms, std::size_t count = 1) {
  constexpr std::size_t bytes_each = sizeof(Real<Terms>);
  return {reinterpret_cast<Real<Terms>*>(terms), count * sizeof(Terms) / bytes_each};
}

// Executors keep this much room for each partial result.
constexpr std::size_t largest_terms_bytes = 64;

}  // namespace krait::detail
