// Measures how nearly x minimises |b - A x|, in a way that the units of its entries do not change.
#pragma once

#include "solvers/verdict/equations.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

// All is collective.
template <class T>
class NormalEquations {
 public:
  // It is prepared, and outlives this unchanged.
  explicit NormalEquations(const Matrix<T>& adjoint);

  // For r = b - A x.
  NormalResidual residual(Equations<T>& equations, Array<T> b, const T* x, Array<T> r) const;

 private:
  const Matrix<T>& adjoint_;
  RowForm<T> columns_;
  Buffer<T> product_, terms_;
};

// The ratio of the largest column's size to the least one's.
template <class T>
double spread_of_columns(const Matrix<T>& A);

}  // namespace krait::detail
