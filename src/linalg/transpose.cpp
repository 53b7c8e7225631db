#include "linalg/transpose.hpp"

#include "exec/scalar_list.hpp"
#include "linalg/assembly/input.hpp"

namespace krait::detail {
namespace {

// A's entries, with their indices swapped, are a COO pattern, for which A's values are in order.
template <class T>
std::shared_ptr<Matrix<T>> transposed_pattern(const Matrix<T>& A) {
  Device& device = A.device();
  const Offset count = A.pattern().entries();
  Buffer<Index> rows, columns;
  device.comm().agree([&] {
    rows = Buffer<Index>(device, count, "a transpose");
    columns = Buffer<Index>(device, count, "a transpose");
    pattern_ops(device).list_entries(device, A.view(), rows.data(), columns.data());
  });
  auto transpose = std::make_shared<Matrix<T>>(A.columns(), A.rows());
  set_plan(*transpose, plan_coo(A.columns(), A.rows(), Coordinates{count, indices_of(columns), indices_of(rows)}));
  device.comm().agree([&] { transpose->source().value().plan.exchange.reserve(sizeof(T)); });
  return transpose;
}

template <class T>
void copy_values(const Matrix<T>& A, Matrix<T>& transpose) {
  transpose.source().value().plan.run(A.device(), A.values().data(), transpose.values().data());
  transpose.values_changed();
}

}  // namespace

template <class T>
std::shared_ptr<Matrix<T>> transpose_of(const Matrix<T>& A) {
  const Event event(A.device(), "MatTranspose");
  std::shared_ptr<Matrix<T>> transpose = transposed_pattern(A);
  copy_values(A, *transpose);
  transpose->source().reset();
  return transpose;
}

template <class T>
Matrix<T>& kept_transpose(Matrix<T>& A) {
  auto& [transpose, of_values] = A.transposed();
  if (of_values == A.values_version()) return *transpose;
  const Event event(A.device(), "MatTranspose");
  if (!transpose) transpose = transposed_pattern(A);
  copy_values(A, *transpose);
  of_values = A.values_version();
  return *transpose;
}

#define KRAIT_INSTANTIATE(T)                                          \
  template std::shared_ptr<Matrix<T>> transpose_of(const Matrix<T>&); \
  template Matrix<T>& kept_transpose(Matrix<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
