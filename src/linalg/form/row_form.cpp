#include "linalg/form/row_form.hpp"

#include "linalg/form/symmetrising.hpp"

namespace krait::detail {
namespace {

constexpr const char* of_row_form = "a matrix's analysis";

// A weaker penalty changes the solution by a percent, and so is part of the problem.
constexpr double penalty_limit = 0.01;

// Dropping entries this small perturbs the residual by as little, which a further pass corrects.
constexpr double identity_limit = 1e-8;

// Rows whose sizes are within this factor count as evenly scaled. Estimated sizes scatter, so their limit is wider.
constexpr double even_spread = 2;
constexpr double even_estimated_spread = 30;

// No entry can dwarf a row unless the sizes spread this far.
constexpr double wide_spread = 100;

}  // namespace

template <class T>
void RowForm<T>::leave_even(const LinearOperator<T>& A) {
  device_ = &A.device();
  count_ = A.local_rows();
  summary_ = {};
  links_ = {};
  symmetrising_.reset();
  is_even_ = true;
}

template <class T>
void RowForm<T>::make_room(const LinearOperator<T>& A) {
  leave_even(A);
  if (has_room_) return;
  device_->comm().share_errors([&] {
    facts_ = Buffer<RowFacts>(*device_, count_, of_row_form);
    sizes_ = Buffer<double>(*device_, count_, of_row_form);
  });
  has_room_ = true;
}

template <class T>
void RowForm<T>::summarise() {
  summary_ = device_->comm().allreduce(form_ops<T>(*device_).summarise(*device_, rows()));
  is_even_ = !has_fixed_rows() && !summary_.has(RowKind::empty) &&
             !(spread() > even_spread && is_finite(summary_.of_free.most.value));
}

template <class T>
void RowForm<T>::classify(const Matrix<T>& A, RowLimits limits) {
  form_ops<T>(*device_).classify(*device_, A.view(), limits, rows());
  summarise();
}

template <class T>
Array<T> RowForm<T>::spare() {
  if (!spare_) spare_ = make_buffer<T>(*device_, count_, of_row_form);
  return array_of(*spare_);
}

template <class T>
ColumnTags<T> RowForm<T>::column_tags(const Matrix<T>& A) {
  T* tags = spare().data;
  form_ops<T>(*device_).tag(*device_, rows(), tags);
  return {with_ghosts(A, tags)};
}

template <class T>
void RowForm<T>::analyse(const Matrix<T>& A) {
  const Event event(A.device(), "MatForm");
  make_room(A);
  const FormOps<T>& ops = form_ops<T>(*device_);
  const auto follow_links = [&] { links_ = device_->comm().allreduce(ops.links(*device_, A.view(), column_tags(A))); };
  classify(A, {std::max<double>(epsilon<T>, identity_limit), penalty_limit, true});

  // If every row is strongly dominant, as with a short time step, none is a boundary row.
  const bool has_free_rows = summary_.has(RowKind::ordinary) || summary_.has(RowKind::multiplier);
  const bool is_finite_matrix = is_finite(summary_.of_free.most.value + summary_.of_identities.most.value);
  if (!has_free_rows || !is_finite_matrix) return classify(A, {});
  if (summary_.kinds == 1U << static_cast<unsigned>(RowKind::ordinary) && spread() < wide_spread) return;

  follow_links();
  if (links_.leans_on_identities) {
    // Unknowns in very different units can make entries look negligible that are not.
    classify(A, {0, penalty_limit, true});
    follow_links();
  }
  if (is_saddle_point()) {
    const ColumnTags<T> tags = column_tags(A);
    constraints_ = device_->comm().allreduce(ops.constraint_sums(*device_, A.view(), tags));
    // A multiplier has units of its own, so its coefficients tell nothing of a row's size.
    ops.size_without_multipliers(*device_, A.view(), tags, rows());
    summarise();
  }
  if (links_.dwarfs_a_row) symmetrising_ = symmetrising_factors(A, facts_, sizes_, Diagonal::any);
}

template <class T>
bool RowForm<T>::look_for_symmetry(const Matrix<T>& A) {
  if (links_.dwarfs_a_row) return false;
  symmetrising_ = symmetrising_factors(A, facts_, sizes_, Diagonal::positive);
  return is_symmetrisable();
}

template <class T>
void RowForm<T>::measure(const Matrix<T>& A) {
  make_room(A);
  classify(A, {});
}

template <class T>
void RowForm<T>::estimate(const LinearOperator<T>& A, Scratch<T> scratch) {
  make_room(A);
  const FormOps<T>& ops = form_ops<T>(*device_);
  const auto [probe, product] = scratch;
  facts_.zero();
  sizes_.zero();
  for (int seed = 0; seed < 3; ++seed) {
    ops.fill_probe(*device_, probe, A.columns().first(), seed);
    A.apply(probe.data, product.data);
    ops.raise_sizes(*device_, product.data, rows());
  }
  summarise();

  // The smallest estimate may be small by chance, so use a harmonic mean instead.
  vector_ops<T>(*device_).fill(*device_, product, T{1});
  const Norms of_ones = norms({product.data});
  is_even_ = is_even_ || summary_.of_free.most.value * of_ones.scaled < even_estimated_spread * of_ones.plain;
}

template <class T>
Norms RowForm<T>::norms(Weighed<T> v) const {
  const double plain = two_norm<T>(*device_, {{const_cast<T*>(v.values), rows().count}});
  if (is_even_ || plain == 0 || !is_finite(plain)) return {plain, plain, plain, plain};

  const FormOps<T>& ops = form_ops<T>(*device_);
  const Communicator& comm = device_->comm();
  const auto is_safe = [](double square) { return square >= least_safe_square<double> && is_finite(square); };
  Weightings<double> units{1, 1, 1}, squares = comm.allreduce(ops.squares(*device_, rows(), v, units));
  if (!is_safe(squares.reduced) || !is_safe(squares.scaled) || !is_safe(squares.symmetrised)) {
    const Weightings<Largest<double>> largest = comm.allreduce(ops.largest(*device_, rows(), v));
    units = {power_of_two_near(largest.reduced.value), power_of_two_near(largest.scaled.value),
             power_of_two_near(largest.symmetrised.value)};
    squares = comm.allreduce(ops.squares(*device_, rows(), v, units));
  }
  return {plain, has_fixed_rows() ? units.reduced * std::sqrt(squares.reduced) : plain,
          units.scaled * std::sqrt(squares.scaled), units.symmetrised * std::sqrt(squares.symmetrised)};
}

// The factor 0.1 assumes that a row's coupling to the boundary is about a tenth of its size.
template <class T>
double RowForm<T>::norm_without_penalties(const Matrix<T>& A, const T* b, const Norms& of_b) {
  const double ratio = summary_.has_heavy_diagonal ? stiff_diagonal_ratio : stiff_ratio;
  const bool is_in_heavy_rows = of_b.reduced > ratio * summary_.of_free.least.value * of_b.scaled;
  if (is_even_ || !is_in_heavy_rows || links_.dwarfs_a_row) return of_b.reduced;
  const Sums<double, 2> squares = device_->comm().allreduce(
      form_ops<T>(*device_).stiff_squares(*device_, A.view(), column_tags(A), b, of_b.reduced));
  return squares[0] > 0.5 ? 0.1 * std::sqrt(squares[1] / squares[0]) * of_b.reduced : of_b.reduced;
}

KRAIT_INSTANTIATE_CLASS(RowForm)

}  // namespace krait::detail
