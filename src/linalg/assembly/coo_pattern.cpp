#include <algorithm>
#include <bit>

#include "exec/runtime.hpp"
#include "linalg/arrays/host_csr.hpp"
#include "linalg/arrays/users_array.hpp"
#include "linalg/assembly/plan.hpp"

namespace krait::detail {
namespace {

constexpr std::string_view call = "COO pattern";

EntryCensus checked_census(Device& device, const Layout& rows, const Layout& columns, const Coordinates& A) {
  const EntryCensus census = pattern_ops(device).census(device, A, Range(rows), Range(columns));
  if (const Offset k = census.first_out_of_range.value; k < A.count) {
    const auto base = static_cast<int>(A.rows.base);
    const std::string where = fmt::format("{}, entry {}", call, k + base);
    const Index row = read_given(device, A.rows, k);
    if (row - base >= rows.size()) fail_out_of_range(where, "row", row, rows.size(), base);
    fail_out_of_range(where, "column", read_given(device, A.columns, k), columns.size(), base);
  }
  return census;
}

// The keys of this rank's entries, and then of those that it has received.
Buffer<std::uint64_t> keys_of(Device& device, const Layout& rows, const Coordinates& A,
                              const ItemsByRank<PlacedEntry>& received, int column_bits) {
  if (std::bit_width(std::uint64_t(rows.local_size())) + column_bits > 64) {
    fail("{}: a rank's {} rows times the matrix's columns pass 2^63: use more ranks", call, rows.local_size());
  }
  std::vector<std::uint64_t> further;
  for (const auto& [rank, entries] : received) {
    for (const PlacedEntry& entry : entries)
      further.push_back(key_of(entry.row - rows.first(), entry.column, column_bits));
  }
  checked_count(A.count + std::ssize(further));
  Buffer<std::uint64_t> keys(device, A.count + further.size(), "a matrix's pattern");
  pattern_ops(device).make_keys(device, A, Range(rows), column_bits, keys.data());
  device.copy(keys.data() + A.count, further.data(), further.size() * sizeof(std::uint64_t));
  return keys;
}

}  // namespace

// The sort is stable, so duplicates are summed in input order: the owner's first, then the other ranks' in rank order.
Plan plan_coo(const Layout& rows, const Layout& columns, const Coordinates& entries) {
  Device& device = device_of(rows.context());
  const PatternOps& ops = pattern_ops(device);
  EntryCensus census;
  ItemsByRank<PlacedEntry> outgoing;
  ItemsByRank<Local> sent;
  device.comm().share_errors([&] {
    census = checked_census(device, rows, columns, entries);
    std::vector<PlacedEntry> foreign = ops.foreign_entries(device, entries, Range(rows), census.foreign).download();
    std::ranges::sort(foreign, {}, &PlacedEntry::place);
    for (const PlacedEntry& entry : foreign) {
      const int owner = rows.owner(entry.row);
      outgoing[owner].push_back(entry);
      sent[owner].push_back(entry.place);
    }
  });
  const ItemsByRank<PlacedEntry> received = device.comm().sparse_alltoall(outgoing);

  AssemblyMap values{entries.count};
  Distinct distinct;
  GlobalRows sorted{};
  device.comm().share_errors([&] {
    values.exchange = Exchange(device, sent, routes_of(received));
    const auto column_bits = static_cast<int>(std::bit_width(std::uint64_t(std::max<Index>(columns.size() - 1, 0))));
    const auto row_count = static_cast<Local>(rows.local_size());
    Buffer<std::uint64_t> keys = keys_of(device, rows, entries, received, column_bits);
    values.order = device.sort(keys, column_bits, Index{row_count} + 1);
    const Offset kept = static_cast<Offset>(keys.size()) - census.ignored - census.foreign;
    distinct = ops.distinct(device, keys.data(), kept, row_count, column_bits);
    values.size = static_cast<Offset>(distinct.columns.size());
    if (values.size < kept) values.starts = std::move(distinct.starts);
    sorted = {row_count, values.size, ops.longest_row(device, distinct.offsets.data(), row_count),
              distinct.offsets.data(), indices_of(distinct.columns)};
    census = ops.census(device, sorted, Range(columns));
  });
  Plan split = plan_sorted(rows, columns, std::move(distinct.offsets), sorted, census.foreign, Ownership::copy);
  values.places = std::move(split.values.places);
  return {split.pattern, std::move(values)};
}

Plan plan_coo(const Layout& rows, const Layout& columns, const CooPattern& pattern) {
  Device& device = device_of(rows.context());
  Buffer<std::byte> copy_of_rows, copy_of_columns;
  Coordinates entries{};
  device.comm().share_errors([&] {
    const auto& [given_rows, given_columns, space, base] = pattern;
    if (given_rows.size() != given_columns.size())
      fail("{}: {} rows, but {} columns", call, given_rows.size(), given_columns.size());
    entries = {checked_count(std::ssize(given_rows)), reach(device, "COO rows", given_rows, space, base, copy_of_rows),
               reach(device, "COO columns", given_columns, space, base, copy_of_columns)};
  });
  return plan_coo(rows, columns, entries);
}

}  // namespace krait::detail
