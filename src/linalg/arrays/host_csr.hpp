// A rank's rows on the host, with global columns, on their way into a matrix.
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

void check_entry_count(Index entries);

template <class T>
struct HostCsr {
  std::vector<Index> offsets;
  Buffer<Index> columns;
  Buffer<T> values;

  // Turns `offsets`, which holds each row's length one place late, into offsets, and makes room for the entries.
  void allocate(Device& device);
};

}  // namespace krait::detail
