#pragma once

#include <cstddef>

#include "exec/portable.hpp"

namespace krait::detail {

// The most scalars that another sum can add to a Projection's message, to save one of its own.
constexpr int most_riders = 2;

// The first `*count` of some vectors that lie in one array. The count is in back-end memory, so that one recording of
// a kernel serves a growing basis. The kernels that read one may compute in a higher precision than it is stored in.
template <class T>
struct BasisView {
  T* data;
  std::size_t stride;
  Local rows;
  const int* count;

  KRAIT_INLINE T* column(int c) const { return data + c * stride; }
};

}  // namespace krait::detail
