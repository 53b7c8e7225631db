// From indices to a Pattern, and to the plan by which values in their order reach its entries.
#pragma once

#include <krait/csr_matrix.hpp>
#include <memory>
#include <string_view>

#include "linalg/assembly/pattern_ops.hpp"

namespace krait::detail {

struct Plan {
  std::shared_ptr<const Pattern> pattern;
  AssemblyMap values;
};

enum class Ownership { copy, borrow };

struct CsrIndices {
  IndexSpan offsets;
  IndexSpan columns;
  std::size_t value_count;
  MemorySpace space = MemorySpace::host;
  int base = 0;
};

// These check their input, and are collective.
Plan plan_csr(const Layout& rows, const Layout& columns, const CsrIndices& arrays, Ownership ownership);
Plan plan_coo(const Layout& rows, const Layout& columns, const CooPattern& pattern);
Plan plan_coo(const Layout& rows, const Layout& columns, const Coordinates& entries);

// The steps that CSR and COO share.

// Not collective. Checks the pointer and the base; `copy` keeps a host array's copy on a GPU.
Indices reach(Device& device, std::string_view what, IndexSpan indices, MemorySpace space, int base,
              Buffer<std::byte>& copy);

// One of them as the user wrote it, for a message.
Index read_given(Device& device, Indices indices, Offset at);

// Collective. From the local block, and the entries in other ranks' columns by rising local row and column.
std::shared_ptr<const Pattern> pattern_of(const Layout& rows, const Layout& columns, BlockPattern local,
                                          const std::vector<PlacedEntry>& foreign);

// Collective. For rows whose columns rise. The pattern keeps `offsets` if no column is foreign, and so it does with
// the columns if it may borrow them and they need no change.
Plan plan_sorted(const Layout& rows, const Layout& columns, Buffer<Offset> offsets, const GlobalRows& A, Offset foreign,
                 Ownership ownership);

}  // namespace krait::detail
