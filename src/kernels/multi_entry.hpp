#pragma once

#include "exec/terms.hpp"

namespace krait::detail {

// One row of `count` interleaved vectors, aligned for a GPU's widest load.
template <class T, int count>
struct alignas(16) MultiEntry : Sums<T, count> {
  KRAIT_INLINE friend MultiEntry operator*(T factor, MultiEntry entries) {
    for (T& entry : entries.terms) entry *= factor;
    return entries;
  }
};

}  // namespace krait::detail
