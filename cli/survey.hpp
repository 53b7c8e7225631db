// What info finds in a matrix's rows, beyond what the library tells.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "system.hpp"

namespace cli {

// Not collective. Calls visit(row, columns, values) for each of this rank's rows.
template <class T, class Visit>
void for_each_row(const krait::CsrMatrix<T>& A, const Visit& visit) {
  constexpr krait::Index rows_at_a_time = 1 << 14;
  const krait::Layout& layout = A.row_layout();
  for (krait::Index first = layout.first(), end = first + layout.local_size(); first < end; first += rows_at_a_time) {
    const krait::HostRows<T> rows = A.read_rows(first, std::min(rows_at_a_time, end - first));
    for (krait::Index row = 0; row + 1 < std::ssize(rows.offsets); ++row) {
      const std::size_t begin = rows.offsets[row], length = rows.offsets[row + 1] - begin;
      visit(first + row, std::span(rows.columns).subspan(begin, length), std::span(rows.values).subspan(begin, length));
    }
  }
}

// Counts the square blocks of one size that hold entries, among the block rows that this rank has whole.
class BlockCount {
 public:
  explicit BlockCount(int size) : size_(size) {}

  void add(krait::Index row, std::span<const krait::Index> columns) {
    if (row % size_ == 0) columns_.clear(), has_start_ = true;
    for (const krait::Index column : columns) columns_.push_back(column / size_);
    if (!has_start_ || row % size_ != size_ - 1) return;
    std::ranges::sort(columns_);
    entries_ += double(columns_.size());
    places_ += double(std::unique(columns_.begin(), columns_.end()) - columns_.begin()) * size_ * size_;
  }

  int size() const { return size_; }

  // Collective. The share of the blocks' places that hold entries.
  double fill(const krait::Context& context) const {
    return total(context, entries_) / std::max(total(context, places_), 1.0);
  }

 private:
  int size_;
  bool has_start_ = false;
  std::vector<krait::Index> columns_;
  double entries_ = 0, places_ = 0;
};

struct Survey {
  krait::Index empty_rows = 0;  // With no entry that is not zero.
  krait::Index first_empty_row = 0;
  krait::Index strictly_dominant_rows = 0, dominant_rows = 0;
  krait::Index bandwidth = 0;
  double smallest_row = std::numeric_limits<double>::infinity(), largest_row = 0;  // By their largest entries.
  int block_size = 1;

  template <class T>
  void add(krait::Index row, std::span<const krait::Index> columns, std::span<const T> values) {
    double diagonal = 0, others = 0, size = 0;
    for (std::size_t k = 0; k < columns.size(); ++k) {
      (columns[k] == row ? diagonal : others) += std::abs(values[k]);
      size = std::max<double>(size, std::abs(values[k]));
      bandwidth = std::max(bandwidth, std::abs(columns[k] - row));
    }
    if (size == 0 && empty_rows++ == 0) first_empty_row = row;
    if (size == 0) return;
    const double rounding = 100 * std::numeric_limits<krait::Real<T>>::epsilon() * diagonal;
    strictly_dominant_rows += diagonal > others + rounding ? 1 : 0;
    dominant_rows += diagonal >= others - rounding ? 1 : 0;
    smallest_row = std::min(smallest_row, size), largest_row = std::max(largest_row, size);
  }

  // Collective.
  Survey of_all_ranks(const krait::Context& context) const {
    const auto sum = [&](krait::Index own) { return krait::Index(total(context, double(own))); };
    const double first = -largest(context, empty_rows > 0 ? -double(first_empty_row) : -0x1p62);
    return {sum(empty_rows),
            krait::Index(first),
            sum(strictly_dominant_rows),
            sum(dominant_rows),
            krait::Index(largest(context, double(bandwidth))),
            -largest(context, -smallest_row),
            largest(context, largest_row)};
  }
};

// Collective.
template <class T>
Survey survey_of(const krait::CsrMatrix<T>& A) {
  constexpr int largest_block = 8;
  constexpr double full_enough = 0.8;
  std::vector<BlockCount> blocks;
  for (int size = 2; size <= largest_block; ++size) {
    if (A.rows() % size == 0 && A.columns() % size == 0) blocks.emplace_back(size);
  }
  Survey own;
  A.context().agree([&] {
    for_each_row(A, [&](krait::Index row, std::span<const krait::Index> columns, std::span<const T> values) {
      own.add(row, columns, values);
      for (BlockCount& count : blocks) count.add(row, columns);
    });
  });
  Survey all = own.of_all_ranks(A.context());
  for (const BlockCount& count : blocks) {
    if (count.fill(A.context()) >= full_enough) all.block_size = count.size();
  }
  return all;
}

}  // namespace cli
