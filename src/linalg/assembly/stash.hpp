#pragma once

#include <exception>
#include <krait/indices.hpp>
#include <optional>
#include <span>
#include <vector>

#include "linalg/assembly/blocks.hpp"
#include "linalg/assembly/host_values.hpp"

namespace krait::detail {

// The merged result of all set() or add() calls between two assemblies, for this rank's rows.
template <class T>
struct Patch {
  MergedRows<T> rows;
  std::optional<Insertion> how;  // None if no rank gave anything.
  Buffer<T>
      standing;  // If not empty, the local block's updated values, on the host; `rows` then has only the other entries.
};

// Records a rank's set() and add() calls until assembly, like PETSc's stash. A vector counts as a one-column matrix.
template <class T>
class Stash {
 public:
  // `owner` names the class in messages.
  Stash(const char* owner, const Layout& rows, Range columns);

  // Reassembly: values go straight into a host copy of this block, which must not change until finish().
  void build_on(const CsrView<T>& local_block) { local_block_ = local_block; }

  // Not collective, so throwing would affect only this rank. The first error is saved, and finish() throws it on all.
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
  ItemsByRank<Entry<T>> foreign_;
  std::vector<std::size_t> own_rows_, kept_columns_;  // Positions within the current block.
  std::optional<CsrView<T>> local_block_;

  std::optional<HostValues<T>> standing_;
  std::vector<Local> local_columns_, missing_;
};

}  // namespace krait::detail
