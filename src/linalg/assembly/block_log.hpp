#pragma once

#include <exception>
#include <krait/indices.hpp>
#include <optional>
#include <span>
#include <vector>

#include "linalg/assembly/blocks.hpp"
#include "linalg/assembly/standing_entries.hpp"

namespace krait::detail {

// What was set or added between two assemblies, merged, for the rows of this rank.
template <class T>
struct Patch {
  MergedRows<T> rows;
  std::optional<Insertion> how;  // None if no rank gave anything.
  Buffer<T>
      standing;  // If not empty: new values of the local block, on the host. `rows` holds only what is not in them.
};

// The blocks that one rank has set or added since the last assembly, of a matrix, or of a vector as its one column.
template <class T>
class BlockLog {
 public:
  // `owner` names the class in messages.
  BlockLog(const char* owner, const Layout& rows, Range columns);

  // For a matrix that has a pattern. Its local block must stay as it is until finish().
  void build_on(const CsrView<T>& local_block) { local_block_ = local_block; }

  // A throw here would be on one rank only, so the first fault is kept for finish().
  void note(Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> values) noexcept;

  // Collective.
  Patch<T> finish() &&;

 private:
  void keep(Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> values);
  void put_in_place(Insertion how, IndexSpan rows, IndexSpan columns, const T* values);
  void keep_received(const std::vector<Entry<T>>& entries);

  const char* owner_;
  Layout rows_;
  Index first_, end_;  // Of this rank's rows.
  Range columns_;
  std::optional<Insertion> how_;
  std::exception_ptr fault_;
  Blocks<T> own_;
  Mail<Entry<T>> foreign_;
  std::vector<std::size_t> own_rows_, kept_columns_;  // Places within the block at hand.
  std::optional<CsrView<T>> local_block_;

  std::optional<StandingEntries<T>> standing_;
  std::vector<Local> local_columns_, missing_;
};

}  // namespace krait::detail
