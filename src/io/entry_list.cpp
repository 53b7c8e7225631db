#include "io/entry_list.hpp"

#include <omp.h>

#include <algorithm>
#include <numeric>

#include "exec/runtime.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail {
namespace {

constexpr const char* purpose = "the entries of a file";
constexpr std::size_t largest_chunk = 1 << 20, least_for_threads = 100000;

template <class T>
struct Term {
  Index column;
  Index order;
  T value;
};

// Sorts a row and sums its duplicates. Marks the freed slots at its end with column -1, and returns their number.
template <class T>
Index tidy_row(std::span<Index> columns, T* values, Term<T>* terms) {
  const Index count = std::ssize(columns);
  for (Index k = 0; k < count; ++k) terms[k] = {columns[k], k, values[k]};
  std::sort(terms, terms + count,
            [](const auto& a, const auto& b) { return std::tie(a.column, a.order) < std::tie(b.column, b.order); });
  Index kept = 0;
  for (const Term<T>& term : std::span(terms, count)) {
    if (kept > 0 && columns[kept - 1] == term.column) {
      values[kept - 1] += term.value;
    } else {
      columns[kept] = term.column, values[kept++] = term.value;
    }
  }
  std::ranges::fill(columns.subspan(kept), -1);
  return count - kept;
}

template <class T>
void close_gaps(Device& device, HostCsr<T>& csr, std::size_t kept) {
  const Buffer<Index> columns = std::exchange(csr.columns, {device, kept, purpose, Memory::host});
  const Buffer<T> values = std::exchange(csr.values, {device, kept, purpose, Memory::host});
  for (Index k = 0, to = 0; Index & end : csr.offsets) {
    for (; k < end; ++k) {
      if (columns.data()[k] >= 0)
        csr.columns.data()[to] = columns.data()[k], csr.values.data()[to++] = values.data()[k];
    }
    end = to;
  }
}

template <class T>
void tidy(Device& device, HostCsr<T>& csr) {
  const Index rows = std::ssize(csr.offsets) - 1;
  const int threads = csr.values.size() < least_for_threads ? 1 : device.threads();
  const auto columns_of = [&](Index row) {
    return std::span(csr.columns.data() + csr.offsets[row], csr.columns.data() + csr.offsets[row + 1]);
  };
  const auto is_untidy = [](std::span<Index> row) {
    return std::ranges::adjacent_find(row, std::greater_equal{}) != row.end();
  };
  std::size_t longest = 0;
#pragma omp parallel for num_threads(threads) reduction(max : longest)
  for (Index row = 0; row < rows; ++row)
    longest = std::max(longest, is_untidy(columns_of(row)) ? columns_of(row).size() : 0);
  if (longest == 0) return;

  // Limit the threads, so that their scratch arrays together hold no more terms than the matrix has entries.
  const int sorters = static_cast<int>(std::min<std::size_t>(threads, csr.values.size() / longest));
  const Buffer<Term<T>> terms(device, padded_stride(longest) * sorters, purpose, Memory::host);
  Index repeats = 0;
#pragma omp parallel for num_threads(sorters) reduction(+ : repeats)
  for (Index row = 0; row < rows; ++row) {
    Term<T>* own = terms.data() + padded_stride(longest) * omp_get_thread_num();
    if (is_untidy(columns_of(row))) repeats += tidy_row(columns_of(row), csr.values.data() + csr.offsets[row], own);
  }
  if (repeats > 0) close_gaps(device, csr, csr.values.size() - repeats);
}

// Touches the pages in parallel. Otherwise one thread would take the page faults later, while the others wait for it.
template <class Item>
Buffer<Item> touched_array(Device& device, std::size_t size) {
  constexpr std::size_t in_a_page = 4096 / sizeof(Item);
  Buffer<Item> array(device, size, purpose, Memory::host);
  if (device.threads() == 1 || size < least_for_threads) return array;
#pragma omp parallel for num_threads(device.threads())
  for (std::size_t k = 0; k < size; k += in_a_page) array.data()[k] = Item{};
  return array;
}

}  // namespace

template <class T>
EntryList<T>::EntryList(const Layout& rows)
    : device_(&device_of(rows.context())), first_(rows.first()), rows_(rows.local_size()) {}

template <class T>
typename EntryList<T>::Room EntryList<T>::append(int reader, std::size_t count) {
  Room room;
  if (count == 0) return room;
  if (chunks_.empty() || chunks_.back().size + count > chunks_.back().rows.size()) {
    const std::size_t size = std::max(count, std::min(capacity_, largest_chunk));
    chunks_.push_back(
        {touched_array<Local>(*device_, size), touched_array<Index>(*device_, size), touched_array<T>(*device_, size)});
    capacity_ += size;
  }
  Chunk& chunk = chunks_.back();
  runs_.push_back({reader, chunks_.size() - 1, chunk.size, count});
  const std::size_t at = std::exchange(chunk.size, chunk.size + count);
  room.first_ = first_;
  room.rows_ = chunk.rows.data() + at, room.columns_ = chunk.columns.data() + at,
  room.values_ = chunk.values.data() + at;
  return room;
}

// Permutes one of the chunks' arrays into CSR order. `rows` must already hold each entry's destination.
template <class T>
template <class Item>
Buffer<Item> EntryList<T>::scatter(Buffer<Item> Chunk::*array, std::size_t count) {
  Buffer<Item> sorted(*device_, count, "a matrix", Memory::host);
  for (Chunk& chunk : chunks_) {
    const Buffer<Item> items = std::move(chunk.*array);
#pragma omp parallel for num_threads(device_->threads()) if (chunk.size > least_for_threads)
    for (std::size_t k = 0; k < chunk.size; ++k) sorted.data()[chunk.rows.data()[k]] = items.data()[k];
  }
  return sorted;
}

template <class T>
HostCsr<T> EntryList<T>::to_csr() && {
  std::size_t count = 0;
  for (const Run& run : runs_) count += run.size;
  checked_count(Index(count));
  std::ranges::stable_sort(runs_, {}, &Run::reader);
  const auto rows_of = [&](const Run& run) { return std::span(chunks_[run.chunk].rows.data() + run.first, run.size); };

  // A counting sort: offsets[row + 1] begins as the row's start, and advances to its end as entries are placed.
  HostCsr<T> csr{host_array<Index>(rows_ + 1, "a matrix's rows"), {}, {}};
  for (const Run& run : runs_) {
    for (const Local row : rows_of(run)) ++csr.offsets[row + 1];
  }
  std::exclusive_scan(csr.offsets.begin(), csr.offsets.end(), csr.offsets.begin(), Index{0});
  for (const Run& run : runs_) {
    for (Local& row : rows_of(run)) row = static_cast<Offset>(csr.offsets[row + 1]++);
  }
  csr.values = scatter(&Chunk::values, count);
  csr.columns = scatter(&Chunk::columns, count);
  chunks_.clear();
  tidy(*device_, csr);
  return csr;
}

KRAIT_INSTANTIATE_CLASS(EntryList)

}  // namespace krait::detail
