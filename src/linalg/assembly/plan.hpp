// Turns CSR, BSR or COO indices into a Pattern, and an AssemblyMap from the user's order of values to its entries.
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

enum class Ownership { copy, borrow, borrow_constant };

struct CsrIndices {
  IndexSpan offsets;
  IndexSpan columns;
  std::size_t value_count;
  MemorySpace space = MemorySpace::host;
  int base = 0;
};

struct SplitIndices {
  CsrIndices diagonal, off_diagonal;
  IndexSpan ghosts;
};

// These check their input, and are collective.
Plan plan_csr(const Layout& rows, const Layout& columns, const CsrIndices& arrays, Ownership ownership);
Plan plan_split_csr(const Layout& rows, const Layout& columns, const SplitIndices& arrays);
Plan plan_bsr(const Layout& rows, const Layout& columns, const CsrIndices& arrays, BlockOrder order);
Plan plan_coo(const Layout& rows, const Layout& columns, const CooPattern& pattern);
Plan plan_coo(const Layout& rows, const Layout& columns, const Coordinates& entries);

// Not collective. Checks the pointer and the base, and makes the indices readable by kernels, in `copy` if necessary.
Indices reach(Device& device, std::string_view what, IndexSpan indices, MemorySpace space, int base,
              Buffer<std::byte>& copy);

// Reads one index without subtracting the base, for an error message.
Index read_given(Device& device, Indices indices, Offset at);

// Collective. `foreign` holds the entries in other ranks' columns, sorted by local row and then by column.
std::shared_ptr<const Pattern> pattern_of(const Layout& rows, const Layout& columns, BlockPattern local,
                                          const std::vector<PlacedEntry>& foreign);

// Collective, for rows with sorted columns. If no column is foreign, the pattern adopts `offsets`; it also borrows the
// columns if `ownership` allows it and they need no conversion.
Plan plan_sorted(const Layout& rows, const Layout& columns, Buffer<Offset> offsets, const GlobalRows& A, Offset foreign,
                 Ownership ownership);

}  // namespace krait::detail
