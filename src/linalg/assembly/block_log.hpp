#pragma once

#include <exception>
#include <krait/indices.hpp>
#include <optional>
#include <span>
#include <vector>

#include "linalg/assembly/blocks.hpp"

namespace krait::detail {

// What was set or added between two assemblies, merged, for the rows of this rank.
template <class T>
struct Patch {
  HostCsr<T> rows;
  std::optional<Insertion> how;  // None if no rank gave anything.
};

// The blocks that one rank has set or added since the last assembly, of a matrix, or of a vector as its one column.
template <class T>
class BlockLog {
 public:
  // `owner` names the class in messages.
  BlockLog(const char* owner, Layout rows, Index columns);

  // A throw here would be on one rank only, so the first fault is kept for finish().
  void note(Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> values) noexcept;

  // Collective.
  Patch<T> finish() &&;

 private:
  void keep(Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> values);
  void keep_received(const std::vector<Entry<T>>& entries);

  const char* owner_;
  Layout rows_;
  Index first_, end_;  // Of this rank's rows.
  Index columns_;
  std::optional<Insertion> how_;
  std::exception_ptr fault_;
  Blocks<T> own_;
  Mail<Entry<T>> foreign_;
  std::vector<std::size_t> own_rows_, kept_columns_;  // Places within the block at hand.
};

}  // namespace krait::detail
