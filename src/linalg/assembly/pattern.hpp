// The sparsity pattern of a distributed matrix. As in PETSc's MPIAIJ, a rank holds a local (diagonal) block, and a
// remote (off-diagonal) block whose column indices number the ghosts. An entry's "place" is its position in the
// matrix's single array of values, which holds the local block's and then the remote block's.
#pragma once

#include <krait/layout.hpp>
#include <memory>
#include <vector>

#include "kernels/csr.hpp"
#include "linalg/arrays/exchange.hpp"

namespace krait::detail {

// Pattern::boundary_before has one entry per this many rows, to shorten the search for a row's remote entries.
constexpr Local rows_of_a_group = 16;

// Both blocks, as kernels see them. A column c >= 0 is local, and a negative one stands for ghost ~c.
struct PatternView {
  Local rows;
  Offset entries;
  Local longest_row;  // An upper bound.
  BlockView local;
  BlockView remote;
  const Local* boundary_rows;
  const Local* boundary_before;
  const Index* ghosts;
  Index first_row;
  Index first_column;

  // The number of earlier rows that have remote entries. remote_row() gives this row's index in `remote`, or -1.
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

  // Calls visit(place, column) for a row's entries. Thread `turn` of `turns` that share the row gets every turns-th.
  template <class Visit>
  KRAIT_KERNEL_INLINE void each(Local row, Visit visit) const {
    for (Offset k = local.offsets[row]; k < local.offsets[row + 1]; ++k) visit(k, local.columns[k]);
    each_remote(row, visit, 0, 1);
  }

  // The same for one in `turns` of its entries in the remote block.
  template <class Visit>
  KRAIT_KERNEL_INLINE void each_remote(Local row, Visit visit, Local turn, Local turns) const {
    const Local at = remote_row(row);
    if (at < 0) return;
    for (Offset k = remote.offsets[at] + turn; k < remote.offsets[at + 1]; k += turns) {
      visit(local.entries + k, ~remote.columns[k]);
    }
  }

  // The place of the entry in a global column, or -1. A correct `guess` saves the search.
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

// A vector with its ghost values, indexed by the columns of a PatternView.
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
    return {rows, cols, checked_count(std::ssize(columns)), longest_row, offsets.data(), columns.data()};
  }
};

// Immutable, so matrices can share it.
struct Pattern {
  Layout rows;
  Layout columns;
  BlockPattern local = {};
  BlockPattern remote = {};            // Only the rows that have off-rank columns.
  Buffer<Local> boundary_rows = {};    // The local row of each row of `remote`.
  Buffer<Local> boundary_before = {};  // Boundary rows before each group of rows; two extra entries end it.
  Buffer<Index> ghosts = {};
  Exchange halo = {};
  Index nonzeros = 0;  // Summed over all ranks.

  struct {
    std::vector<Local> boundary_rows;
    std::vector<Offset> remote_offsets{0};
    std::vector<Index> ghosts;
  } on_host = {};

  Index most_entries = 0, most_ghosts = 0;  // Maxima over all ranks.
  mutable std::weak_ptr<void> sliced_columns = {};

  Offset entries() const { return checked_count(std::ssize(local.columns) + std::ssize(remote.columns)); }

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
