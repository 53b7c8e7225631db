#pragma once

#include "kernels/split_factors.hpp"

namespace krait::detail::KRAIT_BACKEND {

// Incomplete factorisation and triangular solves in the natural order, which on the CPU is work for one thread.
template <class T>
class OrderedSweeps {
 public:
  static constexpr const char* description = "one thread sweeps the rows in order";

  OrderedSweeps(Executor& exec, const BlockView& F) : exec_(exec), factors_(exec, F) {}

  void eliminate(const FactorView<T>& F) {
    exec_.once([F] {
      for (Local row = 0; row < F.rows; ++row) F.eliminate(row, Updates::all);
    });
  }

  void take(const FactorView<T>& F) { factors_.take(F); }

  // It may work in place.
  void solve(const T* b, T* x) const {
    exec_.once([b, x, F = factors_.view()] {
      for (Local row = 0; row < F.L.rows; ++row) F.forward({}, row, b, x);
      for (Local row = F.L.rows - 1; row >= 0; --row) F.backward({}, row, x);
    });
  }

 private:
  Executor& exec_;
  SplitFactors<T> factors_;
};

}  // namespace krait::detail::KRAIT_BACKEND
