// A rank's rows on the host, with global column indices, as input to a matrix.
#pragma once

#include <krait/layout.hpp>
#include <vector>

#include "exec/buffer.hpp"

namespace krait::detail {

template <class T>
struct Entry {
  Index row;
  Index column;
  T value;
};

template <class T>
struct HostCsr {
  std::vector<Index> offsets;
  Buffer<Index> columns;
  Buffer<T> values;

  // Given row i's length in offsets[i + 1], computes the offsets and allocates the entries.
  void allocate(Device& device);
};

}  // namespace krait::detail
