#pragma once

#include <cstddef>
#include <memory>

#include "exec/buffer.hpp"
#include "exec/cuda/gpu.hpp"
#include "kernels/factors.hpp"

namespace krait::detail::cuda {

// Incomplete factorisation and triangular solves in the natural order, by cuSPARSE. It ignores the gate.
template <class T>
class OrderedSweeps {
 public:
  static constexpr const char* description = "cuSPARSE sweeps the rows in order";

  OrderedSweeps(Gpu& gpu, const BlockView& F);
  ~OrderedSweeps();

  void eliminate(const FactorView<T>& F);
  void take(const FactorView<T>& F);

  // It may work in place.
  void solve(const T* b, T* x) const;

 private:
  class Triangle;

  Gpu& gpu_;
  Buffer<T> values_, between_;
  std::unique_ptr<Triangle> lower_, upper_;
};

}  // namespace krait::detail::cuda
