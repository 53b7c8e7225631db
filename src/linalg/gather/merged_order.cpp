#include "linalg/gather/merged_order.hpp"

#include <numeric>

namespace krait::detail {

MergedOrder::MergedOrder(const Pattern& A, const GatheredLayout& columns)
    : A_(A.view()), first_column_(columns.first()) {
  for (const Index ghost : A.on_host.ghosts) ghosts_.push_back(columns.renumbered(ghost));
  const auto column_of = [&](Offset k) { return ghosts_[A_.remote.columns[k]]; };
  const bool keeps_order = std::ranges::is_sorted(ghosts_);
  Offset next_local = 0;
  const auto append_local_before = [&](Local row) {
    append(next_local, A_.local.offsets[row] - next_local);
    next_local = A_.local.offsets[row];
  };
  std::vector<Offset> remote;
  for (Local at = 0; at < A_.remote.rows; ++at) {
    remote.resize(A_.remote.length(at));
    std::iota(remote.begin(), remote.end(), A_.remote.offsets[at]);
    if (!keeps_order) std::ranges::sort(remote, {}, column_of);
    for (const Offset k : remote) {
      append_local_before(A_.boundary_rows[at] + (column_of(k) < first_column_ ? 0 : 1));
      append(A_.local.entries + k, 1);
    }
  }
  append_local_before(A_.rows);
}

void MergedOrder::append(Offset place, Offset count) {
  if (count == 0) return;
  const Offset start = runs_.empty() ? 0 : runs_.back().end;
  if (runs_.empty() || runs_.back().shift != place - start || place == A_.local.entries)
    runs_.push_back({start, place - start});
  runs_.back().end += count;
}

void MergedOrder::offsets(std::size_t first, std::span<Offset> to, Offset base) const {
  auto row = static_cast<Local>(first);
  Local at = A_.remote_rows_before(row);
  for (Offset& offset : to) {
    offset = base + A_.local.offsets[row] + (at > 0 ? A_.remote.offsets[at] : 0);
    if (at < A_.remote.rows && A_.boundary_rows[at] == row) ++at;
    ++row;
  }
}

}  // namespace krait::detail
