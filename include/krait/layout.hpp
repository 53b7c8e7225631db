#pragma once

#include <krait/context.hpp>
#include <krait/types.hpp>
#include <memory>
#include <vector>

namespace krait {

/// How rows are shared out: each rank owns one contiguous range, which may be empty, in rank order.
/// A rank owns at most 2^31 - 1024 rows. Every rank knows all ranges, so only making a Layout is collective.
class Layout {
 public:
  /// Collective. The even split: the first size % ranks ranks own one row more than the others. With a block size, such
  /// as the unknowns of one node, the same rule splits the blocks. Throws if the ranks disagree on either size.
  Layout(const Context& context, Index size, int block_size = 1);

  /// Collective. Each rank says how many rows it owns: a multiple of the block size.
  static Layout from_local_size(const Context& context, Index local_size, int block_size = 1);

  /// A move copies too, so no Layout is ever empty.
  Layout(const Layout& other) = default;
  Layout& operator=(const Layout& other) = default;

  /// The Context, the rows of all ranks, and the unknowns of one node.
  const Context& context() const { return context_; }
  Index size() const { return starts_->back(); }
  int block_size() const { return block_size_; }

  /// This rank owns the rows from first() up to, but not including, first() + local_size().
  Index first() const;
  Index local_size() const;

  /// The rank that owns a row. Throws if there is no such row.
  int owner(Index row) const;

  /// Whether both have the same Context and the same ranges. The block size does not count.
  bool operator==(const Layout& other) const;

 private:
  Layout(const Context& context, std::vector<Index> starts, int block_size);

  Context context_;
  std::shared_ptr<const std::vector<Index>> starts_;
  int block_size_;
};

}  // namespace krait
