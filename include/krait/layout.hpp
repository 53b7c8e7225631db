#pragma once

#include <krait/context.hpp>
#include <krait/types.hpp>
#include <memory>
#include <vector>

namespace krait {

/// How rows are shared out: each rank owns one contiguous range, which may be empty, in rank order.
/// A rank owns at most 2^31 - 1024 rows.
class Layout {
 public:
  /// Collective. The even split: the first size % ranks ranks own one row more than the others.
  Layout(const Context& context, Index size);

  /// Collective. Each rank says how many rows it owns.
  static Layout from_local_size(const Context& context, Index local_size);

  const Context& context() const { return context_; }
  Index size() const { return starts_->back(); }

  /// This rank owns the rows from first() up to, but not including, first() + local_size().
  Index first() const;
  Index local_size() const;

  /// The rank that owns a row.
  int owner(Index row) const;

  /// Whether both have the same Context and the same ranges.
  bool operator==(const Layout& other) const;

 private:
  Layout(Context context, std::vector<Index> starts);

  Context context_;
  std::shared_ptr<const std::vector<Index>> starts_;
};

}  // namespace krait
