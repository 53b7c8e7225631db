#include "linalg/assembly/stash.hpp"

#include <algorithm>

#include "exec/runtime.hpp"
#include "linalg/arrays/users_array.hpp"

namespace krait::detail {

template <class T>
Stash<T>::Stash(const char* owner, const Layout& rows, Range columns)
    : owner_(owner),
      rows_(rows),
      first_(rows_.first()),
      end_(first_ + rows_.local_size()),
      columns_(columns),
      own_(device_of(rows_.context())) {}

template <class T>
void Stash<T>::note(Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> values) noexcept {
  if (fault_) return;
  try {
    keep(how, rows, columns, values);
  } catch (...) {
    fault_ = std::current_exception();
  }
}

template <class T>
void Stash<T>::keep(Insertion how, IndexSpan rows, IndexSpan columns, std::span<const T> values) {
  const auto call = [&] { return fmt::format("{}::{}", owner_, how == Insertion::set ? "set" : "add"); };
  if (how_.value_or(how) != how) fail("{}: adding and inserting are mixed; call assemble() between them", call());
  how_ = how;
  if (values.size() != rows.size() * columns.size()) {
    fail("{}: {} values were given for {} x {} indices", call(), values.size(), rows.size(), columns.size());
  }
  checked_count(std::max(std::ssize(rows), std::ssize(columns)));

  kept_columns_.clear();
  for (std::size_t j = 0; j < columns.size(); ++j) {
    if (columns[j] >= columns_.whole) fail_out_of_range(call(), "column", columns[j], columns_.whole);
    if (columns[j] >= 0) kept_columns_.push_back(j);
  }
  own_rows_.clear();
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const Index row = rows[i];
    if (row >= first_ && row < end_) {
      own_rows_.push_back(i);
    } else if (row >= rows_.size()) {
      fail_out_of_range(call(), "row", row, rows_.size());
    } else if (row >= 0) {
      std::vector<Entry<T>>& mail = foreign_[rows_.owner(row)];
      for (const std::size_t j : kept_columns_) mail.push_back({row, columns[j], values[i * columns.size() + j]});
      checked_count(std::ssize(mail));
    }
  }
  if (own_rows_.empty() || kept_columns_.empty()) return;
  if (local_block_) return put_in_place(how, rows, columns, values.data());

  auto [index, value, row_count, column_count] = own_.append(Local(own_rows_.size()), Local(kept_columns_.size()));
  for (const std::size_t i : own_rows_) *index++ = rows[i] - first_;
  for (const std::size_t j : kept_columns_) *index++ = columns[j];
  for (const std::size_t i : own_rows_) {
    const T* given = values.data() + i * columns.size();
    for (const std::size_t j : kept_columns_) *value++ = given[j];
  }
}

template <class T>
void Stash<T>::put_in_place(Insertion how, IndexSpan rows, IndexSpan columns, const T* values) {
  HostValues<T>& standing =
      standing_ ? *standing_ : standing_.emplace(device_of(rows_.context()), local_block_.value());
  local_columns_.resize(columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    local_columns_[j] = columns_.owns(columns[j]) ? static_cast<Local>(columns[j] - columns_.first) : -1;
  }
  for (const std::size_t i : own_rows_) {
    const T* given = values + i * columns.size();
    missing_.clear();
    standing.put(how, static_cast<Local>(rows[i] - first_), local_columns_, given, missing_);
    std::erase_if(missing_, [&](Local j) { return columns[j] < 0; });
    if (missing_.empty()) continue;
    auto [index, value, row_count, column_count] = own_.append(1, static_cast<Local>(missing_.size()));
    *index++ = rows[i] - first_;
    for (const Local j : missing_) {
      *index++ = columns[j];
      *value++ = given[j];
    }
  }
}

// Each run of entries in the same row becomes a block.
template <class T>
void Stash<T>::keep_received(const std::vector<Entry<T>>& entries) {
  for (auto entry = entries.begin(); entry != entries.end();) {
    const auto end = std::find_if(entry, entries.end(), [&](const Entry<T>& other) { return other.row != entry->row; });
    auto [index, value, row_count, column_count] = own_.append(1, static_cast<Local>(end - entry));
    for (*index++ = entry->row - first_; entry != end; ++entry) {
      *index++ = entry->column;
      *value++ = entry->value;
    }
  }
}

template <class T>
Patch<T> Stash<T>::finish() && {
  const Communicator& comm = device_of(rows_.context()).comm();
  comm.share_errors([&] {
    if (fault_) std::rethrow_exception(fault_);
  });
  const int setters = comm.allreduce(how_ == Insertion::set ? 1 : 0);
  const int adders = comm.allreduce(how_ == Insertion::add ? 1 : 0);
  if (setters > 0 && adders > 0) {
    fail("{}::assemble: adding and inserting are mixed: {} rank(s) added and {} set", owner_, adders, setters);
  }
  Patch<T> patch;
  if (setters + adders > 0) patch.how = adders > 0 ? Insertion::add : Insertion::set;
  ItemsByRank<Entry<T>> received = comm.sparse_alltoall(std::exchange(foreign_, {}));
  comm.share_errors([&] {
    for (auto& [rank, entries] : received) keep_received(std::exchange(entries, {}));
    patch.rows = own_.merge(static_cast<Local>(end_ - first_), columns_, patch.how.value_or(Insertion::set));
  });
  if (standing_) patch.standing = std::move(*standing_).values();
  return patch;
}

KRAIT_INSTANTIATE_CLASS(Stash)

}  // namespace krait::detail
