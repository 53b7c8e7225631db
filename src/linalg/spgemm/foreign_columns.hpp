#pragma once

#include <algorithm>
#include <vector>

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The off-rank indices among column(0), ..., column(count - 1), sorted and unique. Only these are copied to the host.
template <class Column>
std::vector<Index> foreign_columns(Executor& exec, Offset count, Range own, Column column) {
  if (exec.comm().size() == 1) return {};
  const Buffer<Index> found =
      make_buffer<Index>(exec, exec.reduce<Offset>(
                                   count, KRAIT_LAMBDA(Offset k) { return own.owns(column(k)) ? 0 : 1; }));
  Buffer<int> counter = make_buffer<int>(exec, 1);
  counter.zero();
  Index* list = found.data();
  int* listed = counter.data();
  exec.for_each(
      count, KRAIT_LAMBDA(Offset k) {
        if (!own.owns(column(k))) list[atomic_increment(*listed)] = column(k);
      });
  std::vector<Index> ghosts = found.download();
  std::sort(ghosts.begin(), ghosts.end());
  return {ghosts.begin(), std::unique(ghosts.begin(), ghosts.end())};
}

}  // namespace krait::detail::KRAIT_BACKEND
