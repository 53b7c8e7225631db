#include "linalg/arrays/host_csr.hpp"

#include <numeric>

#include "exec/scalar_list.hpp"

namespace krait::detail {

template <class T>
void HostCsr<T>::allocate(Device& device) {
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  checked_count(offsets.back());
  columns = Buffer<Index>(device, offsets.back(), "a matrix", Memory::host);
  values = Buffer<T>(device, offsets.back(), "a matrix", Memory::host);
}

#define KRAIT_INSTANTIATE(T) template struct HostCsr<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
