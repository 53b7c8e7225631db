#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "linalg/assembly/pattern.hpp"
#include "linalg/gather/gathered_layout.hpp"

namespace krait::detail {

// Reads a pattern on the host as one CSR matrix, with each row's columns rising in the drivers' numbering. Most entries
// follow each other in the local block, so the order is kept as a short list of runs. Nothing here is collective.
class MergedOrder {
 public:
  MergedOrder(const Pattern& A, const GatheredLayout& columns);

  // Each writes the items from `first` on. The offsets start at `base`, and leave out the last.
  void offsets(std::size_t first, std::span<Offset> to, Offset base) const;

  template <class Column>
  void columns(std::size_t first, std::span<Column> to) const {
    for_each_run(first, to, [&](Offset place, std::span<Column> part) {
      if (place < A_.local.entries) {
        const auto renumbered = [shift = Column(first_column_)](Local column) { return column + shift; };
        std::ranges::transform(std::span(A_.local.columns + place, part.size()), part.begin(), renumbered);
      } else {
        for (Column& column : part) column = Column(ghosts_[A_.remote.columns[place++ - A_.local.entries]]);
      }
    });
  }

  template <class T>
  void values(std::size_t first, std::span<T> to, const T* stored) const {
    for_each_run(first, to,
                 [&](Offset place, std::span<T> part) { std::copy_n(stored + place, part.size(), part.data()); });
  }

 private:
  // Entries that follow each other in both orders, within one block.
  struct Run {
    Offset end;    // In the merged order.
    Offset shift;  // From there to the places.
  };

  void append(Offset place, Offset count);

  template <class Item, class Copy>
  void for_each_run(std::size_t first, std::span<Item> to, const Copy& copy) const {
    auto at = static_cast<Offset>(first);
    for (auto run = std::ranges::upper_bound(runs_, at, {}, &Run::end); !to.empty(); at = run++->end) {
      const std::size_t count = std::min<std::size_t>(run->end - at, to.size());
      copy(at + run->shift, to.first(count));
      to = to.subspan(count);
    }
  }

  PatternView A_;
  Index first_column_;
  std::vector<Index> ghosts_;
  std::vector<Run> runs_;
};

}  // namespace krait::detail
