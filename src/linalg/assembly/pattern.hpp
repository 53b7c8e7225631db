// Where a matrix has entries. A rank's rows are a local block, and a remote block whose columns count the ghosts.
// An entry's place is its position in the matrix's one array of values: those of the local block, then the remote's.
#pragma once

#include <krait/layout.hpp>
#include <vector>

#include "kernels/csr.hpp"
#include "linalg/arrays/exchange.hpp"

namespace krait::detail {

// The search for a row's remote entries starts from an index of such groups.
constexpr Local rows_of_a_group = 16;

// A rank's whole rows, as kernels see them. A column c >= 0 is the rank's own, and any other is ghost ~c.
struct PatternView {
  Local rows;
  Offset entries;
  Local longest_row;  // Or a little more.
  BlockView local;
  BlockView remote;
  const Local* boundary_rows;
  const Local* boundary_before;
  const Index* ghosts;
  Index first_row;
  Index first_column;

  // How many rows before this one have remote entries; and its own row of `remote`, or -1.
  KRAIT_INLINE Local remote_rows_before(Local row) const {
    if (remote.rows == 0) return 0;
    const Local* group = boundary_before + row / rows_of_a_group;
    return first_at_least(boundary_rows, group[0], group[1], row);
  }

  KRAIT_INLINE Local remote_row(Local row) const {
    const Local at = remote_rows_before(row);
    return at < remote.rows && boundary_rows[at] == row ? at : -1;
  }

  KRAIT_INLINE Index global(Local column) const { return column >= 0 ? first_column + column : ghosts[~column]; }

  KRAIT_INLINE Index length(Local row) const {
    const Local at = remote_row(row);
    return local.length(row) + (at < 0 ? 0 : remote.length(at));
  }

  // Calls visit(place, column) for a row's entries, or for one in every `turns` of them.
  template <class Visit>
  KRAIT_KERNEL_INLINE void each(Local row, Visit visit, Local turn = 0, Local turns = 1) const {
    for (Offset k = local.offsets[row] + turn; k < local.offsets[row + 1]; k += turns) visit(k, local.columns[k]);
    const Local at = remote_row(row);
    if (at < 0) return;
    for (Offset k = remote.offsets[at] + turn; k < remote.offsets[at + 1]; k += turns) {
      visit(local.entries + k, ~remote.columns[k]);
    }
  }

  // Of the entry in a global column, or -1. A right guess spares the search.
  KRAIT_INLINE Offset place(Local row, Index column, Offset guess = -1) const {
    if (const Index own = column - first_column; own >= 0 && own < local.cols) {
      const Offset begin = local.offsets[row], end = local.offsets[row + 1];
      if (guess >= begin && guess < end && local.columns[guess] == own) return guess;
      return find(local.columns, begin, end, Local(own));
    }
    const Local at = remote_row(row), ghost = find(ghosts, 0, remote.cols, column);
    const Offset k = at < 0 ? -1 : find(remote.columns, remote.offsets[at], remote.offsets[at + 1], ghost);
    return k < 0 ? -1 : local.entries + k;
  }

  KRAIT_INLINE Offset diagonal_place(Local row) const { return place(row, first_row + row); }
};

template <class T>
struct MatrixView : PatternView {
  T* values;

  KRAIT_INLINE T diagonal(Local row) const {
    const Offset k = diagonal_place(row);
    return k < 0 ? T{} : values[k];
  }
};

// A vector's entry for a column of a PatternView.
template <class T>
struct Ghosted {
  const T* own = nullptr;
  const T* ghosts = nullptr;

  KRAIT_INLINE T operator[](Local column) const { return column >= 0 ? own[column] : ghosts[~column]; }
};

struct BlockPattern {
  Local rows = 0;
  Local cols = 0;
  Local longest_row = 0;
  Buffer<Offset> offsets;
  Buffer<Local> columns;

  BlockView view() const {
    return {rows, cols, static_cast<Offset>(columns.size()), longest_row, offsets.data(), columns.data()};
  }
};

// It never changes, so matrices can share it.
struct Pattern {
  Layout rows;
  Layout columns;
  BlockPattern local = {};
  BlockPattern remote = {};            // Only the rows that have such entries.
  Buffer<Local> boundary_rows = {};    // The local row of each row of `remote`.
  Buffer<Local> boundary_before = {};  // How many of those come before each group, and two more.
  Buffer<Index> ghosts = {};
  Exchange halo = {};
  Index nonzeros = 0;  // On all ranks.

  struct {
    std::vector<Local> boundary_rows;
    std::vector<Offset> remote_offsets{0};
    std::vector<Index> ghosts;
  } on_host = {};

  Index most_entries = 0, most_ghosts = 0;  // Of any rank.

  Offset entries() const { return static_cast<Offset>(local.columns.size() + remote.columns.size()); }

  PatternView view() const {
    return {local.rows,
            entries(),
            local.longest_row + remote.longest_row,
            local.view(),
            remote.view(),
            boundary_rows.data(),
            boundary_before.data(),
            ghosts.data(),
            rows.first(),
            columns.first()};
  }
};

}  // namespace krait::detail
