#include "solvers/report/diagnosis.hpp"

#include <algorithm>
#include <cmath>

#include "exec/scalar_list.hpp"

namespace krait::detail {

// Only a factor with a pivot that is all rounding can bring the residual down and throw x far off at once.
template <class T>
Prospect Diagnosis<T>::prospect() const {
  if (part_in_null_space() || has_part_along_constants()) return Prospect::beyond_help;
  const double terms = product_norm(solve_.x.data, Signs::random);
  const bool has_run_off = terms > 1e4 * outcome_.true_reference && 20 * epsilon<T> * terms > outcome_.true_target;
  const bool has_pivots = preconditioner_traits(solve_.M.type()).may_pivot_on_rounding;
  if (is_at_rounding_level() && !(has_run_off && has_pivots)) return Prospect::beyond_help;
  return has_run_off ? Prospect::start_afresh : Prospect::go_on;
}

template <class T>
bool Diagnosis<T>::has_stalled() const {
  const std::vector<double>& history = outcome_.history;
  const auto middle = history.begin() + std::ssize(history) / 2;
  return history.size() >= 20 &&
         *std::min_element(middle, history.end()) > 0.9 * *std::min_element(history.begin(), middle);
}

// |A v|, for v = x or v = 1, with random signs or without. Random signs keep a row's terms from cancelling, so they
// give the size of those terms.
template <class T>
double Diagnosis<T>::product_norm(const T* x, Signs signs) const {
  Device& device = solve_.A.device();
  const auto [v, product] = solve_.scratch;
  if (x) {
    device.copy(v.data, x, v.size * sizeof(T));
  } else {
    vector_ops<T>(device).fill(device, v, T{1});
  }
  if (signs == Signs::random) vector_ops<T>(device).scramble_signs(device, v, solve_.A.rows().first());
  solve_.A.apply(v.data, product.data);
  return two_norm(device, {product});
}

template <class T>
bool Diagnosis<T>::is_at_rounding_level() const {
  // A huge x from a singular matrix has huge rounding too, but has not brought the residual down.
  return outcome_.relative_residual < std::pow(epsilon<T>, 0.25) &&
         outcome_.residual_norm <= 20 * epsilon<T> * product_norm(solve_.x.data, Signs::random);
}

template <class T>
bool Diagnosis<T>::annihilates_constants() const {
  return product_norm(nullptr, Signs::plain) < 100 * epsilon<T> * product_norm(nullptr, Signs::random);
}

template <class T>
bool Diagnosis<T>::maps_constants_to_zero() const {
  if (outcome_.reason == Reason::diverged_its && !has_stalled() && outcome_.relative_residual < 1) return false;
  return annihilates_constants() && !is_at_rounding_level();
}

template <class T>
bool Diagnosis<T>::has_part_along_constants() const {
  if (!matrix_ || !matrix_->properties().hermitian || !annihilates_constants()) return false;
  Device& device = solve_.A.device();
  const double sum = abs(global_sum(device, vector_ops<T>(device).sum(device, solve_.b)));
  return sum > outcome_.true_target * std::sqrt(double(solve_.A.rows().size()));
}

// For a Hermitian matrix, no x can take that part of b out of the residual.
template <class T>
std::optional<double> Diagnosis<T>::part_in_null_space() const {
  if (!solve_.A.null_space().owner || is_least_squares_problem() || (matrix_ && !matrix_->properties().hermitian))
    return std::nullopt;
  Device& device = solve_.A.device();
  double part = 0;
  for (const T* q : solve_.A.null_space().basis) {
    part = std::hypot(part, double{abs(global_sum(device, vector_ops<T>(device).dot(device, solve_.b, q)))});
  }
  if (!(part > outcome_.true_target && part > 100 * epsilon<T> * two_norm(device, {solve_.b}))) return std::nullopt;
  return part;
}

template <class T>
std::optional<Index> Diagnosis<T>::first_empty_row() const {
  if (!matrix_ || is_least_squares_problem() || matrix_->properties().shortest_row > 0) return std::nullopt;
  const std::vector<Offset> offsets = matrix_->pattern().local.offsets.download();
  const std::vector<Local>& boundary = matrix_->pattern().on_host.boundary_rows;
  Smallest<Index> first;
  for (Local row = 0; row < matrix_->local_rows(); ++row) {
    const bool is_empty = offsets[row] == offsets[row + 1] && !std::ranges::binary_search(boundary, row);
    if (is_empty) first += {matrix_->users_row(matrix_->rows().first() + row)};
  }
  return matrix_->device().comm().combine(first).value;
}

template <class T>
std::optional<Index> Diagnosis<T>::first_row_not_finite(const Layout& layout, Array<T> v) const {
  Device& device = device_of(layout.context());
  const Local at = vector_ops<T>(device).first_not_finite(device, v);
  const Index own = matrix_ ? matrix_->users_row(layout.first() + at) : layout.first() + at;
  const Index row = device.comm().combine(Smallest<Index>{at < v.size ? own : layout.size()}).value;
  return row < layout.size() ? std::optional(row) : std::nullopt;
}

template <class T>
bool Diagnosis<T>::is_least_squares_problem() const {
  return find_type(catalogue().krylov, solve_.choice.ksp_type).needs == Needs::adjoint;
}

#define KRAIT_INSTANTIATE(T) template class Diagnosis<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
