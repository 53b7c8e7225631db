#include "linalg/arrays/host_csr.hpp"

#include <numeric>

#include "core/fail.hpp"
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

#define KRAIT_INSTANTIATE(T) template struct HostCsr<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
