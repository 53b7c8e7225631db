#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "exec/buffer.hpp"
#include "kernels/csr.hpp"

namespace krait::detail {

// The rows of a slice share a warp on the GPU.
constexpr Local slice_rows = 32;

// The most diagonals that a matrix is stored by.
constexpr int most_diagonals = 128;

// The facts about a block from which its storage format is chosen.
struct Structure {
  Local reach = 0;                 // The bandwidth: the largest |column - row|.
  std::int64_t slice_entries = 0;  // The entries if each slice's rows were padded to its longest.
  bool hermitian = false;          // Bit for bit; only looked at if there are diagonals.
  std::vector<Local> diagonals;    // Each column - row that occurs, rising; empty if there are too many.
  std::shared_ptr<const Buffer<Local>> tile_columns;  // Null unless it is made of tiles; see tiles.hpp.
  std::weak_ptr<void>* sliced_columns = nullptr;      // Lets the matrices on one pattern share them.
};

// What -mat_spmv_format asks for. A format that cannot hold a matrix falls back on the automatic choice,
// except that blocks fall back on teams, which make no copy either.
enum class Format { automatic, diagonals, blocks, sliced, teams, csr };

constexpr bool reads_csr(Format format) {
  return format == Format::blocks || format == Format::teams || format == Format::csr;
}

// The base of the formats that read the CSR arrays in place; see local_spmv.hpp.
template <class T>
struct CsrInPlace {
  CsrInPlace(Device& /*device*/, const CsrView<T>& /*A*/, const Structure& /*structure*/) {}

  static bool can_hold(const BlockView& /*A*/, const Structure& /*structure*/) { return true; }
  static bool refresh(Device& /*device*/, const CsrView<T>& /*A*/) { return true; }
  static std::size_t bytes(const CsrView<T>& A) { return A.bytes(); }
};

}  // namespace krait::detail
