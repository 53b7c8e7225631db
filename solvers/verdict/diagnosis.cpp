#include "solvers/verdict/diagnosis.hpp"

#include <algorithm>
#include <cmath>

namespace krait::detail {

template <class T>
const Reading& Diagnosis<T>::reading() const {
  if (!reading_) reading_ = solve_.check.read_in_full(solve_.x.data, solve_.scratch[1]);
  return *reading_;
}

template <class T>
Prospect Diagnosis<T>::prospect() const {
  const bool has_solved_the_rest = outcome_.scaled_residual <= solve_.settings.rtol && first_empty_row();
  if (part_in_null_space() || has_solved_the_rest || is_at_rounding_level() || is_partly_supported())
    return Prospect::beyond_help;
  if (has_run_off()) return Prospect::singular;
  return tolerance_.has_run_off(reading()) && !is_least_squares_problem() ? Prospect::start_afresh : Prospect::go_on;
}

template <class T>
bool Diagnosis<T>::has_stalled() const {
  const std::vector<double>& history = outcome_.history;
  const auto middle = history.begin() + std::ssize(history) / 2;
  return history.size() >= 20 &&
         *std::min_element(middle, history.end()) > 0.9 * *std::min_element(history.begin(), middle);
}

// Random signs keep a row's terms from cancelling, so they give the size of those terms.
template <class T>
double Diagnosis<T>::norm_of_product_with_ones(Signs signs) const {
  Device& device = solve_.A.device();
  const auto [v, product] = solve_.scratch;
  vector_ops<T>(device).fill(device, v, T{1});
  if (signs == Signs::random) vector_ops<T>(device).scramble_signs(device, v, solve_.A.rows().first());
  solve_.A.apply(v.data, product.data);
  return two_norm(device, {product});
}

template <class T>
bool Diagnosis<T>::is_at_rounding_level() const {
  return tolerance_.is_all_rounding(reading()) &&
         solve_.check.is_sound(reading(), solve_.x, solve_.M, outcome_.preconditioner, solve_.scratch);
}

template <class T>
bool Diagnosis<T>::has_run_off() const {
  return outcome_.has_run_off || (tolerance_.is_all_rounding(reading()) && !is_at_rounding_level());
}

template <class T>
bool Diagnosis<T>::is_partly_supported() const {
  if (!matrix_ || is_least_squares_problem() || !matrix_->properties().hermitian) return false;
  const double part = part_along_free_translations(*matrix_, solve_.check.equations().form(), solve_.b, solve_.scratch);
  return part > tolerance_.plain_target() && part > 100 * epsilon<T> * solve_.check.b_norm();
}

template <class T>
bool Diagnosis<T>::maps_constants_to_zero() const {
  if (outcome_.reason == Reason::diverged_its && !has_stalled() && outcome_.relative_residual < 1) return false;
  return norm_of_product_with_ones(Signs::plain) < 100 * epsilon<T> * norm_of_product_with_ones(Signs::random) &&
         !is_at_rounding_level();
}

template <class T>
std::optional<double> Diagnosis<T>::part_in_null_space() const {
  if (matrix_) return tolerance_.is_inconsistent() ? std::optional(tolerance_.yardstick().null_part) : std::nullopt;

  // Nothing tells whether a function is Hermitian, so the check has not looked.
  Device& device = solve_.A.device();
  double part = 0;
  for (const T* q : solve_.A.null_space().basis) {
    part = std::hypot(part, double{abs(global_sum(device, vector_ops<T>(device).dot(device, solve_.b, q)))});
  }
  if (!(part > tolerance_.plain_target() && part > 100 * epsilon<T> * solve_.check.b_norm())) return std::nullopt;
  return part;
}

template <class T>
std::optional<Index> Diagnosis<T>::first_empty_row() const {
  const RowForm<T>& form = solve_.check.equations().form();
  if (!form.summary().has(RowKind::empty)) return std::nullopt;
  const Array<T> marks = solve_.scratch[1];
  Device& device = solve_.A.device();
  form_ops<T>(device).indicate(device, form.rows(), RowKind::empty, 0, 1, marks.data);
  std::vector<T> is_empty(marks.size), b(marks.size);
  device.copy(is_empty.data(), marks.data, marks.size * sizeof(T));
  device.copy(b.data(), solve_.b.data, marks.size * sizeof(T));
  device.wait();
  Smallest<Index> first;
  for (Local row = 0; row < marks.size; ++row) {
    if (is_empty[row] != T{} && b[row] != T{}) first += {matrix_->users_row(matrix_->rows().first() + row)};
  }
  const Index row = device.comm().allreduce(first).value;
  return row < top<Index> ? std::optional(row) : std::nullopt;
}

template <class T>
std::optional<Index> Diagnosis<T>::first_row_not_finite(const Layout& layout, Array<T> v) const {
  Device& device = device_of(layout.context());
  const Local at = vector_ops<T>(device).first_not_finite(device, v);
  const Index own = matrix_ ? matrix_->users_row(layout.first() + at) : layout.first() + at;
  const Index row = device.comm().allreduce(Smallest<Index>{at < v.size ? own : layout.size()}).value;
  return row < layout.size() ? std::optional(row) : std::nullopt;
}

template <class T>
bool Diagnosis<T>::is_least_squares_problem() const {
  return about(solve_.choice.method).needs == Needs::adjoint;
}

KRAIT_INSTANTIATE_CLASS(Diagnosis)

}  // namespace krait::detail
