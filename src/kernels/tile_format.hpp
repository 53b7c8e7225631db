// The storage format for a matrix of tiles: one index for each, beside the values of the CSR arrays.
#pragma once

#include <memory>
#include <string>

#include "kernels/structure.hpp"
#include "kernels/tiles.hpp"

namespace krait::detail::KRAIT_BACKEND {

template <class T>
struct TileRows {
  using Value = T;
  Local rows;
  CsrView<T> A;
  const Local* columns;
  const T* x;

  // For the CPU; the GPU's kernel is in tile_rows.hpp.
  void fill(Local first, Local count, T* out) const {
    for (Local row = first - first % tile_size; row < first + count; row += tile_size) {
      const Local length = A.length(row);
      const Local* column = columns + A.offsets[row] / tile_entries;
      const T* values = A.values + A.offsets[row];
      T sums[tile_size] = {};
      for (Local at = 0; at < length; at += tile_size) {
        const T* part = x + *column++ * tile_size;
        __builtin_prefetch(values + tile_size * at + 512);
        for (int r = 0; r < tile_size; ++r) {
          const T* a = values + r * length + at;
          sums[r] += a[0] * part[0] + a[1] * part[1] + a[2] * part[2];
        }
      }
      for (int r = 0; r < tile_size; ++r) {
        if (row + r >= first && row + r < first + count) out[row + r - first] = sums[r];
      }
    }
  }
};

template <class T>
class TileFormat {
 public:
  static constexpr Format format = Format::blocks;

  static bool can_hold(const BlockView& /*A*/, const Structure& structure) { return structure.tile_columns != nullptr; }

  // A product lasts at least as long as one warp takes for the longest row.
  static bool pays(const BlockView& A, const Structure& /*structure*/) {
    return A.longest_row < 3000 + A.entries / 4000;
  }

  TileFormat(Executor& /*exec*/, const CsrView<T>& /*A*/, const Structure& structure)
      : columns_(structure.tile_columns) {}
  static bool refresh(Executor& /*exec*/, const CsrView<T>& /*A*/) { return true; }

  template <class Use>
  void with_rows(const CsrView<T>& A, const T* x, T* /*scratch*/, const Use& use) const {
    use(TileRows<T>{A.rows, A, columns_->data(), x});
  }

  static std::string name() { return "blocks of 3 x 3"; }
  std::size_t bytes(const CsrView<T>& A) const {
    return A.entries * sizeof(T) + columns_->bytes() + A.rows * sizeof(Offset);
  }

 private:
  std::shared_ptr<const Buffer<Local>> columns_;
};

}  // namespace krait::detail::KRAIT_BACKEND
