#pragma once

#include <algorithm>

#include "core/fail.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Not collective. Downloads only the requested rows. T is the public scalar type.
template <class T>
HostRows<T> read_rows(const Matrix<Value<T>>& A, Index first, Index count) {
  const Index begin = first - A.rows().first();
  if (count < 0 || begin < 0 || count > A.local_rows() - begin) {
    fail("CsrMatrix::read_rows: {} rows from row {} on were asked for, but this rank owns {} from row {} on", count,
         first, A.local_rows(), A.rows().first());
  }
  const Pattern& pattern = A.pattern();
  const auto& [boundary_rows, remote_offsets, ghosts] = pattern.on_host;
  const auto boundary_at = [&](Index row) {
    return std::ranges::lower_bound(pattern.on_host.boundary_rows, row) - pattern.on_host.boundary_rows.begin();
  };

  const std::vector<Offset> offsets = pattern.local.offsets.download(begin, count + 1);
  const std::vector<Local> own_columns = pattern.local.columns.download(offsets[0], offsets[count] - offsets[0]);
  const auto own_values = A.values().download(offsets[0], own_columns.size());
  auto boundary = boundary_at(begin);
  const Offset first_remote = remote_offsets[boundary];
  const std::vector<Local> remote_columns =
      pattern.remote.columns.download(first_remote, remote_offsets[boundary_at(begin + count)] - first_remote);
  const auto remote_values = A.values().download(A.local().entries + first_remote, remote_columns.size());

  // Merge the two blocks: in global order, a row's local columns lie between its lower and higher remote ones.
  HostRows<T> rows{{0}};
  const Index first_column = A.columns().first();
  const auto put = [&](Index column, Value<T> value) {
    rows.columns.push_back(column);
    rows.values.push_back(outward<T>(value));
  };
  for (Offset row = 0, own = 0, remote = 0; row < count; ++row) {
    const bool has_remote = boundary < std::ssize(boundary_rows) && boundary_rows[boundary] == begin + row;
    const Offset remote_end = has_remote ? remote_offsets[++boundary] - first_remote : remote;
    for (; remote < remote_end && ghosts[remote_columns[remote]] < first_column; ++remote)
      put(ghosts[remote_columns[remote]], remote_values[remote]);
    for (; own < offsets[row + 1] - offsets[0]; ++own) put(first_column + own_columns[own], own_values[own]);
    for (; remote < remote_end; ++remote) put(ghosts[remote_columns[remote]], remote_values[remote]);
    rows.offsets.push_back(std::ssize(rows.columns));
  }
  return rows;
}

}  // namespace krait::detail
