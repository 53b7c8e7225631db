#include "solvers/verdict/normal_equations.hpp"

namespace krait::detail {

template <class T>
NormalEquations<T>::NormalEquations(const Matrix<T>& adjoint) : adjoint_(adjoint) {
  columns_.measure(adjoint);
  for (Buffer<T>* vector : {&product_, &terms_})
    *vector = make_buffer<T>(adjoint.device(), adjoint.local_rows(), "LSQR's vectors");
}

// Rounding noise is removed entry by entry, so that a large row's noise cannot hide the other rows. Scaling by a power
// of two keeps the products in range.
template <class T>
NormalResidual NormalEquations<T>::residual(Equations<T>& equations, Array<T> b, const T* x, Array<T> r) const {
  Device& device = adjoint_.device();
  const FormOps<T>& ops = form_ops<T>(device);
  const Array<T> noise = equations.rounding(b, x, r.data), rest = equations.spare(1);
  device.copy(rest.data, r.data, r.size * sizeof(T));
  ops.trim(device, rest, 1, noise.data);
  const Real<T> unit = power_of_two_near(two_norm(device, {rest}));
  vector_ops<T>(device).scale(device, rest, 1 / unit);

  adjoint_.apply(rest.data, product_.data());
  ops.magnitudes(device, adjoint_.view(), with_ghosts<T>(adjoint_, noise.data), nullptr, 1 / double{unit},
                 terms_.data());
  ops.trim(device, array_of(product_), 2, terms_.data());
  ops.magnitudes(device, adjoint_.view(), with_ghosts<T>(adjoint_, rest.data), nullptr, 1, terms_.data());
  return {unit * columns_.norms({product_.data()}).scaled, unit * columns_.norms({terms_.data()}).scaled};
}

template <class T>
double spread_of_columns(const Matrix<T>& A) {
  Matrix<T> adjoint(A.columns(), A.rows());
  adjoint.replace(A.ops().adjoint(A.entries()));
  RowForm<T> columns;
  columns.measure(adjoint);
  return columns.spread();
}

KRAIT_INSTANTIATE_CLASS(NormalEquations)
KRAIT_INSTANTIATE_FUNCTION(spread_of_columns)

}  // namespace krait::detail
