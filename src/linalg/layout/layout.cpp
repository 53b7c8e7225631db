#include <algorithm>
#include <krait/layout.hpp>
#include <numeric>
#include <span>

#include "core/fail.hpp"
#include "exec/portable.hpp"
#include "exec/runtime.hpp"

namespace krait {
namespace {

std::vector<Index> starts_of(const std::vector<Index>& sizes) {
  for (std::size_t rank = 0; rank < sizes.size(); ++rank) {
    if (sizes[rank] < 0) detail::fail("Layout: rank {} is given a negative size, {}", rank, sizes[rank]);
    if (sizes[rank] > detail::most_local_items) {
      detail::fail("rank {} would own {} rows, and the limit is {}: use more ranks", rank, sizes[rank],
                   detail::most_local_items);
    }
  }
  std::vector<Index> starts(sizes.size() + 1, 0);
  std::partial_sum(sizes.begin(), sizes.end(), starts.begin() + 1);
  return starts;
}

template <class Number>
void require_agreement(const Context& context, const char* what, Number number) {
  const detail::Communicator& comm = *detail::runtime(context).comm;
  if (comm.all_equal(number)) return;
  const auto [least, most] = std::ranges::minmax(comm.allgather(number));
  detail::fail("Layout: the ranks disagree on the {}, which runs from {} to {}", what, least, most);
}

void require_whole_blocks(const Context& context, std::span<const Index> sizes, int block_size) {
  require_agreement(context, "block size", block_size);
  if (block_size < 1) detail::fail("Layout: the block size must be at least 1, not {}", block_size);
  for (const Index size : sizes) {
    if (size % block_size != 0) detail::fail("Layout: {} rows are no multiple of the block size, {}", size, block_size);
  }
}

std::vector<Index> even_sizes(const Context& context, Index size, int block_size) {
  const detail::Turn turn(context);
  require_agreement(context, "size", size);
  if (size < 0) detail::fail("Layout: the size is negative, {}", size);
  require_whole_blocks(context, {&size, 1}, block_size);
  const int ranks = context.ranks();
  const Index blocks = size / block_size;
  std::vector<Index> sizes(ranks);
  for (int rank = 0; rank < ranks; ++rank)
    sizes[rank] = block_size * (blocks / ranks + (rank < blocks % ranks ? 1 : 0));
  return sizes;
}

}  // namespace

Layout::Layout(const Context& context, std::vector<Index> starts, int block_size)
    : context_(context),
      starts_(std::make_shared<const std::vector<Index>>(std::move(starts))),
      block_size_(block_size) {}

Layout::Layout(const Context& context, Index size, int block_size)
    : Layout(context, starts_of(even_sizes(context, size, block_size)), block_size) {}

Layout Layout::from_local_size(const Context& context, Index local_size, int block_size) {
  const detail::Turn turn(context);
  const std::vector<Index> sizes = detail::runtime(context).comm->allgather(local_size);
  require_whole_blocks(context, sizes, block_size);
  return {context, starts_of(sizes), block_size};
}

Index Layout::first() const { return (*starts_)[context_.rank()]; }

Index Layout::local_size() const { return (*starts_)[context_.rank() + 1] - first(); }

int Layout::owner(Index row) const {
  if (row < 0 || row >= size()) detail::fail("Layout::owner: row {} is outside a layout of {} rows", row, size());
  return static_cast<int>(std::ranges::upper_bound(*starts_, row) - starts_->begin()) - 1;
}

bool Layout::operator==(const Layout& other) const {
  return &detail::runtime(context_) == &detail::runtime(other.context_) &&
         (starts_ == other.starts_ || *starts_ == *other.starts_);
}

}  // namespace krait
