// The DIA format: a square matrix with few diagonals, as on a structured grid, is stored without column indices.
// A Hermitian one keeps only its upper triangle, and the product finds the transposed entries in the cache.
#pragma once

#include <cstddef>
#include <string>

#include "exec/buffer.hpp"
#include "executor.hpp"
#include "kernels/csr.hpp"
#include "kernels/structure.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Entry (i, i + steps[d]) is values[d * stride + i], which is 0 where the matrix has none.
template <class T>
struct DiagonalsView {
  Local rows = 0;
  int count = 0;
  bool mirrored = false;
  std::size_t stride = 0;
  T* values = nullptr;
  Local steps[most_diagonals] = {};
};

template <class T>
class Diagonals {
 public:
  static constexpr Format format = Format::diagonals;

  static bool can_hold(const BlockView& /*A*/, const Structure& structure) { return !structure.diagonals.empty(); }

  // Whether the zeros that fill the diagonals cost less than column indices would.
  static bool pays(const BlockView& A, const Structure& structure) {
    const double fill = double(structure.diagonals.size()) * A.rows / A.entries;
    return fill <= (structure.hermitian ? 1.6 : 1.25);
  }

  Diagonals(Executor& exec, const CsrView<T>& A, const Structure& structure);

  // Returns false if only the upper triangle is stored, and the new values are not Hermitian.
  bool refresh(Executor& exec, const CsrView<T>& A);

  const DiagonalsView<T>& view() const { return view_; }
  std::size_t bytes(const CsrView<T>& /*A*/) const { return values_.bytes(); }
  std::string name() const {
    return std::to_string(view_.count) + (view_.mirrored ? " upper" : "") +
           (view_.count == 1 ? " diagonal" : " diagonals");
  }

 private:
  Buffer<T> values_;
  Buffer<Local> steps_;
  DiagonalsView<T> view_;
};

// entry * x, but 0 for a padding zero: times an infinite x, that would give a NaN where CSR gives none.
template <class T>
KRAIT_INLINE T unless_absent(T entry, T x) {
  return entry * (entry == T{} ? T{} : x);
}

}  // namespace krait::detail::KRAIT_BACKEND
