// The set-up primitives of a back end that computes on the host.
#include <algorithm>
#include <numeric>
#include <vector>

#include "core/fail.hpp"
#include "exec/buffer.hpp"

namespace krait::detail {

Local checked_count(std::int64_t count, const char* what) {
  if (count > most_local_items)
    fail("a rank would hold {} {}, and the limit is {}: use more ranks", count, what, most_local_items);
  return static_cast<Local>(count);
}

Offset Device::counts_to_offsets(Offset* counts, Local n) {
  scan(counts, n);
  return checked_count(static_cast<std::uint32_t>(read(counts + n)));
}

void Device::scan(Offset* counts, Local n) {
  std::int64_t total = 0;
  for (Local at = 0; at < n; ++at) total += std::exchange(counts[at], static_cast<Offset>(total));
  counts[n] = checked_count(total);
}

// A counting sort by group, and then a comparison sort of each: groups are a matrix's rows, and so are short.
Buffer<Offset> Device::sort(Buffer<std::uint64_t>& keys, int low_bits, std::int64_t groups) {
  const std::span<const std::uint64_t> key(keys.data(), checked_count(std::ssize(keys)));
  std::vector<Offset> ends(groups);
  for (const std::uint64_t each : key) ++ends[each >> low_bits];
  std::exclusive_scan(ends.begin(), ends.end(), ends.begin(), 0);
  Buffer<Offset> order(*this, key.size(), "a sort");
  for (Offset at = 0; at < std::ssize(key); ++at) order.data()[ends[key[at] >> low_bits]++] = at;

  Buffer<std::uint64_t> sorted(*this, key.size(), "a sort");
#pragma omp parallel for schedule(static, 1024) num_threads(threads()) if (groups > 1024)
  for (std::int64_t group = 0; group < groups; ++group) {
    const Offset begin = group == 0 ? 0 : ends[group - 1];
    std::ranges::sort(order.data() + begin, order.data() + ends[group], {},
                      [&](Offset at) { return std::pair(key[at], at); });
    for (Offset to = begin; to < ends[group]; ++to) sorted.data()[to] = key[order.data()[to]];
  }
  keys = std::move(sorted);
  return order;
}

}  // namespace krait::detail
