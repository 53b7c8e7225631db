#include <algorithm>

#include "exec/runtime.hpp"
#include "linalg/arrays/host_csr.hpp"
#include "linalg/arrays/users_array.hpp"
#include "linalg/assembly/plan.hpp"

namespace krait::detail {
namespace {

constexpr const char* purpose = "a matrix's pattern";

struct Sizes {
  Index entries = 0, most_entries = 0, most_ghosts = 0;

  void operator+=(const Sizes& other) {
    *this = {entries + other.entries, std::max(most_entries, other.most_entries),
             std::max(most_ghosts, other.most_ghosts)};
  }
};

// Converts indices to a pattern's form: 32-bit and 0-based.
Buffer<Local> narrowed(Device& device, Indices indices, Offset count, Ownership ownership) {
  if (ownership == Ownership::borrow && !indices.is_wide && indices.base == 0) {
    return Buffer<Local>::borrow(device, static_cast<const Local*>(indices.data), count);
  }
  return pattern_ops(device).narrow(device, indices, count);
}

// Error messages number rows from the user's index base.
Buffer<Offset> checked_offsets(const Layout& rows, const CsrIndices& arrays, Ownership ownership) {
  Device& device = device_of(rows.context());
  const auto count = static_cast<Local>(rows.local_size());
  const std::size_t entries = arrays.value_count;
  if (arrays.columns.size() != entries) fail("CSR arrays: {} columns, but {} values", arrays.columns.size(), entries);
  if (count == 0 && arrays.offsets.size() == 0 && entries == 0) return {device, std::vector<Offset>{0}, purpose};
  if (std::ssize(arrays.offsets) != count + 1) {
    fail("CSR arrays: {} rows need {} offsets, but there are {}", count, count + 1, arrays.offsets.size());
  }
  Buffer<std::byte> copy;
  const Indices offsets = reach(device, "CSR offsets", arrays.offsets, arrays.space, arrays.base, copy);
  const auto given = [&](Local at) { return read_given(device, offsets, at); };
  const Index first = rows.first() + arrays.base;
  if (given(0) != arrays.base)
    fail("CSR arrays: the offsets start at {}, not at the index base, {}", given(0), arrays.base);
  if (const Local row = pattern_ops(device).first_falling_row(device, offsets, count); row < count) {
    fail("CSR arrays: the offsets fall from {} to {} in row {}", given(row), given(row + 1), first + row);
  }
  if (given(count) - arrays.base != Index(entries)) {
    fail("CSR arrays: the offsets end at {} after row {}, but there are {} values", given(count), first + count - 1,
         entries);
  }
  checked_count(Index(entries));
  return narrowed(device, offsets, count + 1, ownership);
}

// Runs on the host: off-rank columns are few in a well-ordered matrix, and the halo exchange is planned there.
void set_remote_block(Device& device, const std::vector<PlacedEntry>& entries, Pattern& pattern) {
  auto& [boundary_rows, offsets, ghosts] = pattern.on_host;
  for (const PlacedEntry& entry : entries) ghosts.push_back(entry.column);
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  ghosts.shrink_to_fit();

  std::vector<Local> columns;
  Local longest_row = 0;
  for (const PlacedEntry& entry : entries) {
    if (boundary_rows.empty() || boundary_rows.back() != entry.row) {
      boundary_rows.push_back(static_cast<Local>(entry.row));
      offsets.push_back(offsets.back());
    }
    columns.push_back(static_cast<Local>(std::ranges::lower_bound(ghosts, entry.column) - ghosts.begin()));
    ++offsets.back();
    longest_row = std::max(longest_row, offsets.back() - offsets[offsets.size() - 2]);
  }
  pattern.remote = {static_cast<Local>(boundary_rows.size()), static_cast<Local>(ghosts.size()), longest_row,
                    Buffer<Offset>(device, offsets, purpose), Buffer<Local>(device, columns, purpose)};
  pattern.boundary_rows = Buffer<Local>(device, boundary_rows, purpose);
  pattern.boundary_before = pattern_ops(device).index_groups(device, pattern.boundary_rows, pattern.local.rows);
  pattern.ghosts = Buffer<Index>(device, ghosts, purpose);
}

}  // namespace

Indices reach(Device& device, std::string_view what, IndexSpan indices, MemorySpace space, int base,
              Buffer<std::byte>& copy) {
  if (base != 0 && base != 1) fail("{}: the index base must be 0 or 1, not {}", what, base);
  if (indices.size() > 0) check_users_array(device, what, space, indices.data());
  return {on_backend(device, space, indices.data(), indices.size() * indices.bytes_each(), copy),
          indices.bytes_each() == sizeof(std::int64_t), base};
}

Index read_given(Device& device, Indices indices, Offset at) {
  if (indices.is_wide) return device.read(static_cast<const std::int64_t*>(indices.data) + at);
  return device.read(static_cast<const std::int32_t*>(indices.data) + at);
}

std::shared_ptr<const Pattern> pattern_of(const Layout& rows, const Layout& columns, BlockPattern local,
                                          const std::vector<PlacedEntry>& foreign) {
  Device& device = device_of(rows.context());
  std::shared_ptr<Pattern> pattern;
  device.comm().share_errors([&] {
    pattern = std::make_shared<Pattern>(Pattern{rows, columns, std::move(local)});
    if (!foreign.empty()) set_remote_block(device, foreign, *pattern);
  });
  pattern->halo = halo_for(columns, pattern->on_host.ghosts);
  const Sizes all = device.comm().allreduce(Sizes{pattern->entries(), pattern->entries(), pattern->remote.cols});
  pattern->nonzeros = all.entries, pattern->most_entries = all.most_entries, pattern->most_ghosts = all.most_ghosts;
  return pattern;
}

Plan plan_sorted(const Layout& rows, const Layout& columns, Buffer<Offset> offsets, const GlobalRows& A, Offset foreign,
                 Ownership ownership) {
  Device& device = device_of(rows.context());
  const Range own(columns);
  BlockPattern local;
  std::vector<PlacedEntry> foreign_entries;
  AssemblyMap values{A.entries, A.entries};
  device.comm().share_errors([&] {
    if (foreign == 0) {
      const Indices local_columns{A.columns.data, A.columns.is_wide, A.columns.base + own.first};
      local = {A.rows, own.count, A.longest_row, std::move(offsets),
               narrowed(device, local_columns, A.entries, ownership)};
    } else {
      Split split = pattern_ops(device).split(device, A, own);
      const Local longest_row = pattern_ops(device).longest_row(device, split.offsets.data(), A.rows);
      local = {A.rows, own.count, longest_row, std::move(split.offsets), std::move(split.columns)};
      values.places = std::move(split.places);
      foreign_entries = split.foreign.download();
    }
    device.wait();  // After this, the user may reuse the index arrays.
  });
  return {pattern_of(rows, columns, std::move(local), foreign_entries), std::move(values)};
}

Plan plan_csr(const Layout& rows, const Layout& columns, const CsrIndices& arrays, Ownership ownership) {
  Device& device = device_of(rows.context());
  const PatternOps& ops = pattern_ops(device);
  if (!kernels_can_reach(device, arrays.space)) ownership = Ownership::copy;
  Buffer<Offset> offsets;
  Buffer<std::byte> copy;
  GlobalRows A{};
  EntryCensus census;
  device.comm().share_errors([&] {
    offsets = checked_offsets(rows, arrays, ownership);
    const auto count = static_cast<Local>(rows.local_size());
    A = {count, static_cast<Offset>(arrays.value_count), ops.longest_row(device, offsets.data(), count), offsets.data(),
         reach(device, "CSR columns", arrays.columns, arrays.space, arrays.base, copy)};
    census = ops.census(device, A, Range(columns));
    if (const Offset k = census.first_out_of_range.value; k < A.entries) {
      const std::vector<Offset> starts = offsets.download();
      const Index row = rows.first() + (std::ranges::upper_bound(starts, k) - starts.begin()) - 1 + arrays.base;
      fail_out_of_range(fmt::format("CSR arrays, row {}", row), "column", read_given(device, A.columns, k),
                        columns.size(), arrays.base);
    }
  });
  if (device.comm().allreduce(census.unsorted > 0 ? 1 : 0) == 0) {
    return plan_sorted(rows, columns, std::move(offsets), A, census.foreign, ownership);
  }
  Buffer<Local> local_rows;
  device.comm().share_errors([&] { local_rows = ops.row_of_each_entry(device, A); });
  return plan_coo(rows, columns, Coordinates{A.entries, indices_of(local_rows, -rows.first()), A.columns});
}

}  // namespace krait::detail
