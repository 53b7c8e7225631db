#include "linalg/assembly.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "exec/runtime.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail {
namespace {

constexpr const char* purpose = "a matrix";

// Below this many entries, threads cost more than they save.
constexpr Index least_threaded_entries = 100000;

template <class F>
void for_rows(const Layout& rows, std::size_t entries, const F& f) {
  const int threads = static_cast<Index>(entries) < least_threaded_entries ? 1 : device_of(rows.context()).threads();
  const Index count = rows.local_size();
#pragma omp parallel for schedule(static) num_threads(threads)
  for (Index row = 0; row < count; ++row) f(row);
}

void check_entry_count(Index entries) {
  if (entries > most_local_items) {
    fail("a rank would hold {} entries of a matrix, and the limit is {}: use more ranks", entries, most_local_items);
  }
}

template <class T>
void check_offsets(const Layout& rows, const CsrArrays<T>& arrays) {
  const auto& [offsets, columns, values] = arrays;
  const Index count = rows.local_size();
  if (columns.size() != values.size()) fail("CSR arrays: {} columns, but {} values", columns.size(), values.size());
  if (count == 0 && offsets.size() == 0 && values.empty()) return;
  if (static_cast<Index>(offsets.size()) != count + 1) {
    fail("CSR arrays: {} rows need {} offsets, but there are {}", count, count + 1, offsets.size());
  }
  if (offsets[0] != 0) fail("CSR arrays: the offsets start at {}, not at 0", offsets[0]);
  for (Index row = 0; row < count; ++row) {
    if (offsets[row + 1] >= offsets[row]) continue;
    fail("CSR arrays: the offsets fall from {} to {} in row {}", offsets[row], offsets[row + 1], rows.first() + row);
  }
  if (offsets[count] != std::ssize(values)) {
    fail("CSR arrays: the offsets end at {} after row {}, but there are {} values", offsets[count],
         rows.first() + count - 1, values.size());
  }
  check_entry_count(offsets[count]);
}

// Returns whether the columns of every row rise strictly.
template <class T>
bool check_columns(const Layout& rows, Index column_count, const CsrArrays<T>& arrays) {
  bool rising = true;
  for (Index row = 0; row < rows.local_size(); ++row) {
    Index previous = -1;
    for (Index k = arrays.offsets[row], end = arrays.offsets[row + 1]; k < end; ++k) {
      const Index column = arrays.columns[k];
      if (column < 0 || column >= column_count) {
        fail("CSR arrays: row {} has column {}, outside 0 to {}", rows.first() + row, column, column_count - 1);
      }
      rising = rising && column > previous;
      previous = column;
    }
  }
  return rising;
}

template <class T>
HostCsr<T> sorted_and_summed(const Layout& rows, const CsrArrays<T>& arrays) {
  Device& device = device_of(rows.context());
  const Buffer<Offset> order(device, arrays.values.size(), purpose, Memory::host);
  const auto places_of = [&](Index row) {
    return std::span(order.data() + arrays.offsets[row], order.data() + arrays.offsets[row + 1]);
  };
  HostCsr<T> clean{std::vector<Index>(rows.local_size() + 1), {}, {}};
  for_rows(rows, order.size(), [&](Index row) {
    const std::span places = places_of(row);
    std::iota(places.begin(), places.end(), static_cast<Offset>(arrays.offsets[row]));
    // Repeats keep their order, so that their sum does not depend on the sort.
    std::ranges::sort(places, {}, [&](Offset k) { return std::pair(arrays.columns[k], k); });
    for (std::size_t at = 0; at < places.size(); ++at) {
      if (at == 0 || arrays.columns[places[at]] != arrays.columns[places[at - 1]]) ++clean.offsets[row + 1];
    }
  });
  clean.allocate(device);
  for_rows(rows, order.size(), [&](Index row) {
    Index to = clean.offsets[row] - 1;
    for (const Offset k : places_of(row)) {
      if (to >= clean.offsets[row] && clean.columns.data()[to] == arrays.columns[k]) {
        clean.values.data()[to] += arrays.values[k];
      } else {
        clean.columns.data()[++to] = arrays.columns[k];
        clean.values.data()[to] = arrays.values[k];
      }
    }
  });
  return clean;
}

// The entries whose columns this rank owns.
template <class T>
CsrBlock<T> local_block(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays) {
  Device& device = device_of(rows.context());
  const auto row_count = static_cast<Local>(rows.local_size());
  const auto column_count = static_cast<Local>(columns.local_size());
  const auto for_own_entries = [&, first = columns.first()](Index row, const auto& visit) {
    for (Index k = arrays.offsets[row], end = arrays.offsets[row + 1]; k < end; ++k) {
      const Index column = arrays.columns[k] - first;
      if (column >= 0 && column < column_count) visit(static_cast<Local>(column), arrays.values[k]);
    }
  };
  Buffer<Offset> offset_buffer(device, std::size_t(row_count) + 1, purpose, Memory::host);
  Offset* offsets = offset_buffer.data();
  offsets[0] = 0;
  for_rows(rows, arrays.values.size(), [&](Index row) {
    Offset length = 0;
    for_own_entries(row, [&](Local /*column*/, T /*value*/) { ++length; });
    offsets[row + 1] = length;
  });
  std::partial_sum(offsets, offsets + row_count + 1, offsets);

  Buffer<Local> own_columns(device, offsets[row_count], purpose, Memory::host);
  Buffer<T> own_values(device, offsets[row_count], purpose, Memory::host);
  for_rows(rows, arrays.values.size(), [&](Index row) {
    Offset to = offsets[row];
    for_own_entries(row, [&](Local column, T value) {
      own_columns.data()[to] = column;
      own_values.data()[to++] = value;
    });
  });
  return {row_count, column_count, std::move(offset_buffer).to_backend(purpose),
          std::move(own_columns).to_backend(purpose), std::move(own_values).to_backend(purpose)};
}

// The entries whose columns other ranks own, which are few in a well-ordered matrix.
template <class T>
void add_remote_block(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays, Assembled<T>& result) {
  std::vector<Local> boundary_rows;
  std::vector<Offset> offsets{0};
  std::vector<Index> global_columns;
  std::vector<T> values;
  const Index first = columns.first();
  const Index end = first + columns.local_size();
  const std::size_t count = arrays.values.size() - result.blocks.local.values.size();
  for (Index row = 0; values.size() < count; ++row) {
    for (Index k = arrays.offsets[row]; k < arrays.offsets[row + 1]; ++k) {
      if (arrays.columns[k] >= first && arrays.columns[k] < end) continue;
      global_columns.push_back(arrays.columns[k]);
      values.push_back(arrays.values[k]);
    }
    if (std::ssize(values) == offsets.back()) continue;
    boundary_rows.push_back(static_cast<Local>(row));
    offsets.push_back(static_cast<Offset>(values.size()));
  }

  std::vector<Index>& ghosts = result.ghosts = global_columns;
  std::ranges::sort(ghosts);
  ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
  ghosts.shrink_to_fit();
  std::vector<Local> ghost_columns(count);
  std::ranges::transform(global_columns, ghost_columns.begin(), [&](Index column) {
    return static_cast<Local>(std::ranges::lower_bound(ghosts, column) - ghosts.begin());
  });

  Device& device = device_of(rows.context());
  result.blocks.remote = {static_cast<Local>(boundary_rows.size()), static_cast<Local>(ghosts.size()),
                          Buffer<Offset>(device, offsets, purpose), Buffer<Local>(device, ghost_columns, purpose),
                          Buffer<T>(device, values, purpose)};
  result.blocks.boundary_rows = Buffer<Local>(device, boundary_rows, purpose);
}

template <class T>
Assembled<T> split(const Layout& rows, const Layout& columns, const CsrArrays<T>& clean) {
  Assembled<T> result;
  result.blocks.local = local_block(rows, columns, clean);
  add_remote_block(rows, columns, clean, result);
  return result;
}

}  // namespace

template <class T>
void HostCsr<T>::allocate(Device& device) {
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  check_entry_count(offsets.back());
  columns = Buffer<Index>(device, offsets.back(), purpose, Memory::host);
  values = Buffer<T>(device, offsets.back(), purpose, Memory::host);
}

template <class T>
Assembled<T> assemble(const Layout& rows, const Layout& columns, const CsrArrays<T>& arrays) {
  check_offsets(rows, arrays);
  if (check_columns(rows, columns.size(), arrays)) return split(rows, columns, arrays);
  return split(rows, columns, sorted_and_summed(rows, arrays).arrays());
}

template <class T>
HostCsr<T> group_by_row(const Layout& rows, const std::vector<std::vector<Entry<T>>>& batches) {
  const Index first = rows.first();
  HostCsr<T> csr{std::vector<Index>(rows.local_size() + 1), {}, {}};
  for (const auto& batch : batches) {
    for (const Entry<T>& entry : batch) ++csr.offsets[entry.row - first + 1];
  }
  csr.allocate(device_of(rows.context()));
  std::vector<Offset> next(csr.offsets.begin(), csr.offsets.end());
  for (const auto& batch : batches) {
    for (const Entry<T>& entry : batch) {
      const Offset to = next[entry.row - first]++;
      csr.columns.data()[to] = entry.column;
      csr.values.data()[to] = entry.value;
    }
  }
  return csr;
}

#define KRAIT_INSTANTIATE(T)                                                         \
  template struct HostCsr<T>;                                                        \
  template Assembled<T> assemble(const Layout&, const Layout&, const CsrArrays<T>&); \
  template HostCsr<T> group_by_row(const Layout&, const std::vector<std::vector<Entry<T>>>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
