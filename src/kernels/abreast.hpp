#pragma once

#include "exec/terms.hpp"

namespace krait::detail {

// One entry of each of so many vectors that lie side by side, aligned for a GPU's widest load.
template <class T, int count>
struct alignas(16) Abreast : Sums<T, count> {
  KRAIT_INLINE friend Abreast operator*(T factor, Abreast entries) {
    for (T& entry : entries.terms) entry *= factor;
    return entries;
  }
};

}  // namespace krait::detail
