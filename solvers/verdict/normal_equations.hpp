// Measures how nearly x minimises |b - A x|, by a norm of A^H r that does not depend on the scaling of the columns.
#pragma once

#include "solvers/verdict/equations.hpp"
#include "solvers/verdict/tolerance.hpp"

namespace krait::detail {

// All is collective.
template <class T>
class NormalEquations {
 public:
  // The adjoint must be prepared, and stay unchanged while this object lives.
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
