#include <algorithm>
#include <tuple>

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
  if (indices.is_wide || indices.base != 0) return pattern_ops(device).narrow(device, indices, count);
  Buffer<Local> given = Buffer<Local>::borrow(device, static_cast<const Local*>(indices.data), count);
  return ownership == Ownership::copy ? given.clone(purpose) : std::move(given);
}

// What error messages call the arrays and their parts.
struct ArrayTerms {
  std::string_view format, row, column, entries;
};
constexpr ArrayTerms csr_terms{"CSR", "row", "column", "values"},
    diagonal_terms{"diagonal CSR", "row", "column", "values"},
    off_diagonal_terms{"off-diagonal CSR", "row", "ghost", "values"},
    bsr_terms{"BSR", "block row", "block column", "blocks"};

// Returns them with the longest row's length. Error messages number rows from the user's index base.
std::pair<Buffer<Offset>, Local> checked_offsets(Device& device, Range rows, const CsrIndices& arrays,
                                                 const ArrayTerms& terms, Ownership ownership) {
  const Local count = rows.count;
  const Index entries = std::ssize(arrays.columns);
  if (count == 0 && arrays.offsets.size() == 0 && entries == 0)
    return {Buffer<Offset>(device, std::vector<Offset>{0}, purpose), 0};
  if (std::ssize(arrays.offsets) != count + 1) {
    fail("{} arrays: {} {}s need {} offsets, but there are {}", terms.format, count, terms.row, count + 1,
         arrays.offsets.size());
  }
  Buffer<std::byte> copy;
  const Indices offsets =
      reach(device, fmt::format("{} offsets", terms.format), arrays.offsets, arrays.space, arrays.base, copy);
  const auto given = [&](Local at) { return read_given(device, offsets, at); };
  const Index first = rows.first + arrays.base;
  const OffsetCensus found = pattern_ops(device).census(device, offsets, count);
  if (found.first != 0)
    fail("{} arrays: the offsets start at {}, not at the index base, {}", terms.format, given(0), arrays.base);
  if (const Local row = found.first_falling_row.value; row < count) {
    fail("{} arrays: the offsets fall from {} to {} in {} {}", terms.format, given(row), given(row + 1), terms.row,
         first + row);
  }
  if (found.last != entries) {
    fail("{} arrays: the offsets end at {} after {} {}, but there are {} {}", terms.format, given(count), terms.row,
         first + count - 1, entries, terms.entries);
  }
  checked_count(entries);
  return {narrowed(device, offsets, count + 1, ownership), Local(found.longest_row.value)};
}

// A user's offsets and columns where kernels can read them. `rows` points into the buffers, or into the user's arrays.
struct CheckedRows {
  Buffer<Offset> offsets;
  Buffer<std::byte> copy_of_columns;
  GlobalRows rows{};
  EntryCensus census;
};

CheckedRows checked_rows(Device& device, Range rows, Range columns, const CsrIndices& arrays, const ArrayTerms& terms,
                         Ownership ownership) {
  const PatternOps& ops = pattern_ops(device);
  CheckedRows checked;
  auto& [offsets, copy, A, census] = checked;
  Local longest_row = 0;
  std::tie(offsets, longest_row) = checked_offsets(device, rows, arrays, terms, ownership);
  A = {rows.count, static_cast<Offset>(arrays.columns.size()), longest_row, offsets.data(),
       reach(device, fmt::format("{} columns", terms.format), arrays.columns, arrays.space, arrays.base, copy)};
  census = ops.census(device, A, columns);
  if (const Offset k = census.first_out_of_range.value; k < A.entries) {
    const std::vector<Offset> starts = offsets.download();
    const Index row = rows.first + (std::ranges::upper_bound(starts, k) - starts.begin()) - 1 + arrays.base;
    fail_out_of_range(fmt::format("{} arrays, {} {}", terms.format, terms.row, row), terms.column,
                      read_given(device, A.columns, k), columns.whole, arrays.base);
  }
  return checked;
}

CheckedRows checked_csr(Device& device, Range rows, Range columns, const CsrIndices& arrays, const ArrayTerms& terms,
                        Ownership ownership = Ownership::copy) {
  if (arrays.columns.size() != arrays.value_count)
    fail("{} arrays: {} columns, but {} values", terms.format, arrays.columns.size(), arrays.value_count);
  return checked_rows(device, rows, columns, arrays, terms, ownership);
}

// On the host, with local rows, and each column as global(column).
template <class Global>
std::vector<PlacedEntry> entries_of(Device& device, const CheckedRows& block, const Global& global) {
  const std::vector<Offset> offsets = block.offsets.download();
  const std::vector<Local> columns =
      narrowed(device, block.rows.columns, block.rows.entries, Ownership::borrow).download();
  std::vector<PlacedEntry> entries;
  entries.reserve(columns.size());
  for (Local row = 0; row < block.rows.rows; ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) entries.push_back({k, row, global(columns[k])});
  }
  return entries;
}

std::vector<PlacedEntry> off_diagonal_entries(Device& device, Range rows, Range columns, const SplitIndices& arrays) {
  const CsrIndices& block = arrays.off_diagonal;
  const IndexSpan ghosts = arrays.ghosts;
  if (block.offsets.size() + block.columns.size() + block.value_count == 0) return {};
  const Local count = checked_count(std::ssize(ghosts));
  if (count == 0 && block.value_count > 0) fail("off-diagonal CSR arrays: {} values, but no ghosts", block.value_count);
  const CheckedRows checked = checked_csr(device, rows, {0, count, count}, block, off_diagonal_terms);
  if (count > 0) check_users_array(device, "ghosts", MemorySpace::host, ghosts.data());
  return entries_of(device, checked, [&](Local at) {
    if (ghosts[at] < block.base || ghosts[at] >= columns.whole + block.base)
      fail_out_of_range("ghosts", "column", ghosts[at], columns.whole, block.base);
    return ghosts[at] - block.base;
  });
}

// Whether they can be a pattern's remote block as they stand.
bool are_foreign_and_sorted(const std::vector<PlacedEntry>& entries, Range own) {
  const auto position = [](const PlacedEntry& entry) { return std::pair(entry.row, entry.column); };
  return std::ranges::none_of(entries, [&](const PlacedEntry& entry) { return own.owns(entry.column); }) &&
         std::ranges::adjacent_find(entries, std::greater_equal(), position) == entries.end();
}

Range range_in_blocks(const Layout& layout) {
  const int size = layout.block_size();
  return {layout.first() / size, static_cast<Local>(layout.local_size() / size), layout.size() / size};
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
  if (!kernels_can_reach(device, arrays.space)) ownership = Ownership::copy;
  CheckedRows given;
  device.comm().share_errors(
      [&] { given = checked_csr(device, Range(rows), Range(columns), arrays, csr_terms, ownership); });
  const GlobalRows& A = given.rows;
  if (device.comm().allreduce(given.census.unsorted > 0 ? 1 : 0) == 0) {
    return plan_sorted(rows, columns, std::move(given.offsets), A, given.census.foreign, ownership);
  }
  Buffer<Local> local_rows;
  device.comm().share_errors([&] { local_rows = pattern_ops(device).row_of_each_entry(device, A); });
  return plan_coo(rows, columns, Coordinates{A.entries, indices_of(local_rows, -rows.first()), A.columns});
}

// Sorted blocks are in a Pattern's own form, so they are only copied. Any others go the way of COO entries.
Plan plan_split_csr(const Layout& rows, const Layout& columns, const SplitIndices& arrays) {
  Device& device = device_of(rows.context());
  const Range own(columns);
  CheckedRows diagonal;
  std::vector<PlacedEntry> foreign;
  Offset count = 0;
  device.comm().share_errors([&] {
    diagonal = checked_csr(device, Range(rows), {0, own.count, own.count}, arrays.diagonal, diagonal_terms);
    foreign = off_diagonal_entries(device, Range(rows), own, arrays);
    count = checked_count(diagonal.rows.entries + std::ssize(foreign));
  });
  const GlobalRows& A = diagonal.rows;
  const bool is_sorted = diagonal.census.unsorted == 0 && are_foreign_and_sorted(foreign, own);
  if (device.comm().allreduce(is_sorted ? 0 : 1) == 0) {
    BlockPattern local{A.rows, own.count, A.longest_row, std::move(diagonal.offsets), {}};
    device.comm().share_errors([&] {
      local.columns = narrowed(device, A.columns, A.entries, Ownership::copy);
      device.wait();  // After this, the user may reuse the index arrays.
    });
    return {pattern_of(rows, columns, std::move(local), foreign), {count, count}};
  }
  std::vector<Index> coo_rows, coo_columns;
  device.comm().share_errors([&] {
    std::vector<PlacedEntry> entries = entries_of(device, diagonal, [&](Local column) { return own.first + column; });
    entries.insert(entries.end(), foreign.begin(), foreign.end());
    for (const PlacedEntry& entry : entries)
      coo_rows.push_back(rows.first() + entry.row), coo_columns.push_back(entry.column);
  });
  return plan_coo(rows, columns, CooPattern{coo_rows, coo_columns});
}

Plan plan_bsr(const Layout& rows, const Layout& columns, const CsrIndices& arrays, BlockOrder order) {
  Device& device = device_of(rows.context());
  const PatternOps& ops = pattern_ops(device);
  const int size = rows.block_size();
  Offset count = 0;
  Buffer<Local> local_rows;
  Buffer<Index> global_columns;
  device.comm().share_errors([&] {
    if (columns.block_size() != size) {
      fail("BSR arrays: blocks must be square, but the block size is {} for the rows and {} for the columns", size,
           columns.block_size());
    }
    const std::size_t values = arrays.value_count, each = std::size_t(size) * size;
    if (values % each != 0 || values / each != arrays.columns.size()) {
      fail("BSR arrays: {} blocks of {} by {} need {} values, but there are {}", arrays.columns.size(), size, size,
           arrays.columns.size() * each, values);
    }
    count = checked_count(Index(values));
    const CheckedRows given =
        checked_rows(device, range_in_blocks(rows), range_in_blocks(columns), arrays, bsr_terms, Ownership::copy);
    const Buffer<Local> block_rows = ops.row_of_each_entry(device, given.rows);
    local_rows = Buffer<Local>(device, count, purpose);
    global_columns = Buffer<Index>(device, count, purpose);
    ops.expand_blocks(device, {given.rows.entries, indices_of(block_rows), given.rows.columns}, size,
                      order == BlockOrder::row_major, local_rows.data(), global_columns.data());
    device.wait();  // After this, the user may reuse the index arrays.
  });
  return plan_coo(rows, columns, Coordinates{count, indices_of(local_rows, -rows.first()), indices_of(global_columns)});
}

}  // namespace krait::detail
