// From a rank's rows on the host, with global columns, to its blocks on the back end. Nothing here is collective.
#pragma once

#include <krait/csr_matrix.hpp>
#include <vector>

#include "kernels/csr.hpp"

namespace krait::detail {

template <class T>
struct Entry {
  Index row;
  Index column;
  T value;
};

// A rank's rows, split by who owns the column.
template <class T>
struct Blocks {
  CsrBlock<T> local;
  CsrBlock<T> remote;           // Only the rows that have such entries. Its columns count the ghosts.
  Buffer<Local> boundary_rows;  // The local row of each row of `remote`.
};

template <class T>
struct Assembled {
  Blocks<T> blocks;
  std::vector<Index> ghosts;
};

// Checks the arrays, sorts each row and sums its repeats.
template <class T>
Assembled<T> assemble(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays);

// CSR arrays that own their memory.
template <class T>
struct HostCsr {
  std::vector<Index> offsets;
  Buffer<Index> columns;
  Buffer<T> values;

  // Turns `offsets`, which holds each row's length one place late, into offsets, and makes room for the entries.
  void allocate(Device& device);

  // With values of the library's type, or of the user's.
  template <class As = T>
  CsrArrays<As> arrays() const {
    return {offsets,
            std::span<const Index>(columns.data(), columns.size()),
            {reinterpret_cast<const As*>(values.data()), values.size()}};
  }
};

// Groups entries of this rank's rows by row, keeping their order within each.
template <class T>
HostCsr<T> group_by_row(const Layout& rows, const std::vector<std::vector<Entry<T>>>& batches);

}  // namespace krait::detail
