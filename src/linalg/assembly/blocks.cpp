#include "linalg/assembly/blocks.hpp"

#include <omp.h>

#include <algorithm>
#include <bit>
#include <numeric>

namespace krait::detail {
namespace {

constexpr const char* for_waiting = "the values that wait for assembly";

template <class Block>
struct Piece {
  const Block* block;
  Local row;

  std::span<const Index> columns() const { return {block->indices + block->rows, std::size_t(block->columns)}; }
};

// A row's distinct columns, found by hashing, and the slot among them that each contribution goes to.
class RowShape {
 public:
  // Allocates everything up front, since an OpenMP thread must not throw.
  explicit RowShape(std::size_t most_contributions) {
    table_.reserve(std::bit_ceil(2 * most_contributions));
    columns_.reserve(most_contributions);
    slots_.reserve(most_contributions);
    ranks_.reserve(most_contributions);
  }

  template <class Pieces>
  void find(const Pieces& pieces, std::size_t contributions) {
    table_.assign(std::bit_ceil(2 * contributions), -1);
    const std::size_t mask = table_.size() - 1;
    columns_.clear();
    slots_.resize(contributions);
    Local* slot = slots_.data();
    for (const auto& piece : pieces) {
      for (const Index column : piece.columns()) {
        std::size_t at = (std::uint64_t(column) * 0x9e3779b97f4a7c15 >> 32) & mask;
        while (table_[at] >= 0 && columns_[table_[at]].column != column) at = (at + 1) & mask;
        if (table_[at] < 0) {
          table_[at] = static_cast<Local>(columns_.size());
          columns_.push_back({column, table_[at]});
        }
        *slot++ = table_[at];
      }
    }
  }

  void count(Range own_columns) {
    own_ = static_cast<Local>(
        std::ranges::count_if(columns_, [&](const Found& found) { return own_columns.owns(found.column); }));
  }

  // The rank's own columns come first.
  void sort(Range own_columns) {
    count(own_columns);
    std::ranges::sort(columns_, {}, [&](const Found& found) {
      return own_columns.owns(found.column) ? found.column - own_columns.whole : found.column;
    });
    ranks_.resize(columns_.size());
    for (Local rank = 0; rank < size(); ++rank) ranks_[columns_[rank].slot] = rank;
    for (Local& slot : slots_) slot = ranks_[slot];
  }

  Local size() const { return static_cast<Local>(columns_.size()); }
  Local own() const { return own_; }
  Index column(Local slot) const { return columns_[slot].column; }
  const Local* slots() const { return slots_.data(); }

 private:
  struct Found {
    Index column;
    Local slot;
  };

  std::vector<Local> table_;
  std::vector<Found> columns_;
  std::vector<Local> slots_;
  std::vector<Local> ranks_;
  Local own_ = 0;
};

// The blocks' rows, grouped by matrix row and in block order within each group.
template <class Block>
class PiecesByRow {
 public:
  PiecesByRow(Device& device, const std::vector<Block>& blocks, Local rows) : ends_(rows), contributions_(rows) {
    for (const Block& block : blocks) {
      for (const Index row : std::span(block.indices, block.rows)) {
        ++ends_[row];
        contributions_[row] += block.columns;
      }
    }
    pieces_ = Buffer<Piece<Block>>(device, std::reduce(ends_.begin(), ends_.end()), for_waiting, Memory::host);
    std::exclusive_scan(ends_.begin(), ends_.end(), ends_.begin(), std::size_t{0});
    for (const Block& block : blocks) {
      for (Local at = 0; at < block.rows; ++at) pieces_.data()[ends_[block.indices[at]]++] = {&block, at};
    }
    const std::size_t most = rows > 0 ? std::ranges::max(contributions_) : 0;
    checked_count(Index(most));
    const int threads = pieces_.size() < 10000 ? 1 : device.threads();
    for (int thread = 0; thread < threads; ++thread) shapes_.emplace_back(most);
  }

  std::span<const Piece<Block>> operator[](Local row) const {
    return {pieces_.data() + (row == 0 ? 0 : ends_[row - 1]), pieces_.data() + ends_[row]};
  }

  // Calls use(row, shape) for each row. The rows of one node come from the same blocks, so they reuse one shape.
  template <class Finish, class Use>
  void for_each_shape(const Finish& finish, const Use& use) {
    const auto rows = static_cast<Local>(ends_.size());
#pragma omp parallel num_threads(shapes_.size())
    {
      RowShape& shape = shapes_[omp_get_thread_num()];
      Local shaped = -1;
#pragma omp for schedule(static)
      for (Local row = 0; row < rows; ++row) {
        constexpr auto block = &Piece<Block>::block;
        if (shaped < 0 || !std::ranges::equal((*this)[row], (*this)[shaped], {}, block, block)) {
          shape.find((*this)[row], contributions_[row]);
          finish(shape);
          shaped = row;
        }
        use(row, shape);
      }
    }
  }

 private:
  struct alignas(64) ThreadsShape : RowShape {
    using RowShape::RowShape;
  };

  std::vector<std::size_t> ends_;
  std::vector<std::size_t> contributions_;
  Buffer<Piece<Block>> pieces_;
  std::vector<ThreadsShape> shapes_;
};

}  // namespace

template <class T>
typename Blocks<T>::Block Blocks<T>::append(Local rows, Local columns) {
  const std::size_t index_bytes = (std::size_t(rows) + columns) * sizeof(Index);
  const std::size_t value_bytes = std::size_t(rows) * columns * sizeof(T);
  const std::size_t bytes = index_bytes + (value_bytes + sizeof(Index) - 1) / sizeof(Index) * sizeof(Index);
  if (bytes > free_.size()) {
    const std::size_t page = std::size_t{1} << std::min<std::size_t>(12 + 2 * pages_.size(), 25);
    pages_.emplace_back(*device_, std::max(page, bytes), for_waiting, Memory::host);
    free_ = {pages_.back().data(), pages_.back().size()};
  }
  blocks_.push_back(
      {reinterpret_cast<Index*>(free_.data()), reinterpret_cast<T*>(free_.data() + index_bytes), rows, columns});
  free_ = free_.subspan(bytes);
  return blocks_.back();
}

template <class T>
MergedRows<T> Blocks<T>::merge(Local rows, Range own_columns, Insertion how) const {
  PiecesByRow<Block> pieces(*device_, blocks_, rows);
  MergedRows<T> merged;
  std::vector<Offset>& offsets = merged.offsets;
  std::vector<Offset> foreign_offsets(std::size_t(rows) + 1);
  offsets.resize(foreign_offsets.size());
  pieces.for_each_shape([&](RowShape& shape) { shape.count(own_columns); },
                        [&](Local row, const RowShape& shape) {
                          offsets[row + 1] = shape.own();
                          foreign_offsets[row + 1] = shape.size() - shape.own();
                        });
  checked_count(std::accumulate(offsets.begin(), offsets.end(), Index{0}) +
                std::accumulate(foreign_offsets.begin(), foreign_offsets.end(), Index{0}));
  merged.longest_row = std::ranges::max(offsets);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  std::partial_sum(foreign_offsets.begin(), foreign_offsets.end(), foreign_offsets.begin());
  merged.columns = Buffer<Local>(*device_, offsets.back(), "a matrix", Memory::host);
  merged.foreign.resize(foreign_offsets.back());
  merged.values = Buffer<T>(*device_, offsets.back() + foreign_offsets.back(), "a matrix", Memory::host);
  pieces.for_each_shape(
      [&](RowShape& shape) { shape.sort(own_columns); },
      [&](Local row, const RowShape& shape) {
        const Local own = shape.own();
        const Offset first_own = offsets[row], first_foreign = offsets.back() + foreign_offsets[row];
        const auto entry = [=, values = merged.values.data()](Local slot) -> T& {
          return values[slot < own ? first_own + slot : first_foreign + (slot - own)];
        };
        for (Local slot = 0; slot < own; ++slot) {
          merged.columns.data()[first_own + slot] = static_cast<Local>(shape.column(slot) - own_columns.first);
        }
        for (Local slot = own; slot < shape.size(); ++slot) {
          merged.foreign[foreign_offsets[row] + (slot - own)] = {0, row, shape.column(slot)};
        }
        for (Local slot = 0; slot < shape.size(); ++slot) entry(slot) = T{};
        const Local* slot = shape.slots();
        for (const auto& [block, row_in_block] : pieces[row]) {
          for (const T value : std::span(block->values + std::size_t(row_in_block) * block->columns, block->columns)) {
            T& sum = entry(*slot++);
            sum = how == Insertion::add ? sum + value : value;
          }
        }
      });
  return merged;
}

KRAIT_INSTANTIATE_CLASS(Blocks)

}  // namespace krait::detail
