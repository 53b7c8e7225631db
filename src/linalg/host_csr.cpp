#include "linalg/host_csr.hpp"

#include <numeric>

#include "core/fail.hpp"
#include "exec/runtime.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail {

void check_entry_count(Index entries) {
  if (entries > most_local_items) {
    fail("a rank would hold {} entries of a matrix, and the limit is {}: use more ranks", entries, most_local_items);
  }
}

template <class T>
void HostCsr<T>::allocate(Device& device) {
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  check_entry_count(offsets.back());
  columns = Buffer<Index>(device, offsets.back(), "a matrix", Memory::host);
  values = Buffer<T>(device, offsets.back(), "a matrix", Memory::host);
}

template <class T>
HostCsr<T> group_by_row(const Layout& rows, const std::vector<std::vector<Entry<T>>>& batches) {
  const Index first = rows.first();
  HostCsr<T> csr{std::vector<Index>(rows.local_size() + 1), {}, {}};
  for (const auto& batch : batches) {
    for (const Entry<T>& entry : batch) ++csr.offsets[entry.row - first + 1];
  }
  csr.allocate(device_of(rows.context()));
  std::vector<Offset> next(csr.offsets.begin(), csr.offsets.end());
  for (const auto& batch : batches) {
    for (const Entry<T>& entry : batch) {
      const Offset to = next[entry.row - first]++;
      csr.columns.data()[to] = entry.column;
      csr.values.data()[to] = entry.value;
    }
  }
  return csr;
}

#define KRAIT_INSTANTIATE(T)  \
  template struct HostCsr<T>; \
  template HostCsr<T> group_by_row(const Layout&, const std::vector<std::vector<Entry<T>>>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
