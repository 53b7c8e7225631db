#include "linalg/transpose.hpp"

#include "exec/scalar_list.hpp"
#include "linalg/assembly/input.hpp"

namespace krait::detail {
namespace {

// A's entries, with their indices swapped, are a COO pattern, for which A's values are in order.
Plan plan_transpose(const Pattern& A, std::size_t value_bytes) {
  Device& device = device_of(A.rows.context());
  Buffer<Index> rows, columns;
  device.comm().agree([&] {
    rows = Buffer<Index>(device, A.entries(), "a transpose");
    columns = Buffer<Index>(device, A.entries(), "a transpose");
    pattern_ops(device).list_entries(device, A.view(), rows.data(), columns.data());
  });
  Plan plan = plan_coo(A.columns, A.rows, Coordinates{A.entries(), indices_of(columns), indices_of(rows)});
  device.comm().agree([&] { plan.values.exchange.reserve(value_bytes); });
  return plan;
}

}  // namespace

template <class T>
Entries<T> transposed(const Entries<T>& A) {
  Device& device = device_of(A.pattern->rows.context());
  const Event event(device, "MatTranspose");
  const Plan plan = plan_transpose(*A.pattern, sizeof(T));
  Entries<T> result{plan.pattern};
  device.comm().agree([&] { result.values = Buffer<T>(device, plan.values.size, "a transpose"); });
  plan.values.run(device, A.values.data(), result.values.data());
  return result;
}

template <class T>
Matrix<T>& kept_transpose(Matrix<T>& A) {
  auto& [transpose, of_values] = A.transposed();
  if (of_values == A.values_version()) return *transpose;
  const Event event(A.device(), "MatTranspose");
  if (!transpose) {
    auto made = std::make_shared<Matrix<T>>(A.columns(), A.rows());
    set_plan(*made, plan_transpose(A.pattern(), sizeof(T)));
    transpose = std::move(made);
  }
  transpose->source().value().plan.run(A.device(), A.values().data(), transpose->values().data());
  transpose->values_changed();
  of_values = A.values_version();
  return *transpose;
}

#define KRAIT_INSTANTIATE(T)                         \
  template Entries<T> transposed(const Entries<T>&); \
  template Matrix<T>& kept_transpose(Matrix<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
