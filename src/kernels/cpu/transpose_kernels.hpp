// A counting sort by column, in which each thread takes a range of rows.
#pragma once

#include <algorithm>
#include <utility>

#include "exec/buffer.hpp"
#include "executor.hpp"
#include "kernels/csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Writes the transpose's offsets and columns, and for each of its entries the index of that entry in A.
inline void transpose_block(Executor& exec, const BlockView& A, Offset* offsets, Local* columns, Offset* sources) {
  const int parts = A.entries < 50000 ? 1 : std::clamp(A.entries / A.cols, 1, exec.threads());
  const std::size_t stride = padded_stride(A.cols);
  Buffer<Offset> cursors(exec, stride * parts, "a transpose");
  cursors.zero();
  const auto for_entries = [&](const auto& visit) {
#pragma omp parallel for num_threads(parts)
    for (int part = 0; part < parts; ++part) {
      Offset* cursor = cursors.data() + stride * part;
      const auto start = [&](std::int64_t at) { return static_cast<Local>(A.rows * at / parts); };
      for (Local row = start(part), last = start(part + 1); row < last; ++row) {
        for (Offset k = A.offsets[row], end = A.offsets[row + 1]; k < end; ++k) visit(row, k, cursor[A.columns[k]]++);
      }
    }
  };
  for_entries([](Local /*row*/, Offset /*k*/, Offset /*place*/) {});
  Offset total = offsets[0] = 0;
  for (Local column = 0; column < A.cols; ++column) {
    for (int part = 0; part < parts; ++part) total += std::exchange(cursors.data()[stride * part + column], total);
    offsets[column + 1] = total;
  }
  for_entries([=](Local row, Offset k, Offset place) { columns[place] = row, sources[place] = k; });
}

}  // namespace krait::detail::KRAIT_BACKEND
