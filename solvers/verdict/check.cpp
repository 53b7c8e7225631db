#include "solvers/verdict/check.hpp"

#include <limits>

#include "solvers/interface/catalogue.hpp"

namespace krait::detail {
namespace {

// Replaces zero norms, which cannot serve as a reference.
Norms unless_zero(Norms norms, Norms instead) {
  return {norms.plain != 0 ? norms.plain : instead.plain, norms.reduced != 0 ? norms.reduced : instead.reduced,
          norms.scaled != 0 ? norms.scaled : instead.scaled,
          norms.symmetrised != 0 ? norms.symmetrised : instead.symmetrised};
}

}  // namespace

// The residual's norms once the fixed unknowns are set. The residual is left in scratch[1].
template <class T>
Norms Check<T>::residual_once_imposed(Point guess, Scratch<T> scratch) const {
  Device& device = equations_.written().device();
  const auto [x, r] = scratch;
  guess ? device.copy(x.data, *guess, x.size * sizeof(T)) : device.zero(x.data, x.size * sizeof(T));
  equations_.impose(b_, x.data, r.data);
  const bool is_zero = !guess && max_norm(device, {x}) == 0;  // As with homogeneous boundary conditions.
  is_zero ? device.copy(r.data, b_.data, r.size * sizeof(T)) : equations_.residual(b_, x.data, r.data);
  return equations_.form().norms({r.data, b_.data});
}

template <class T>
Yardstick Check<T>::yardstick_for(const Settings& settings, Rigour rigour, Array<T> x, Scratch<T> scratch) {
  equations_.probe(scratch, rigour != Rigour::none);
  const RowForm<T>& form = equations_.form();
  Norms as_given = plain_b_ = form.norms({b_.data});
  b_norm_ = as_given.plain;

  // The reference is the right-hand side after eliminating the fixed unknowns.
  Norms left = form.has_fixed_rows() ? residual_once_imposed(std::nullopt, scratch) : as_given;
  const Array<T> load = form.has_fixed_rows() ? scratch[1] : b_;
  double null_part = equations_.null_vectors().norm_of_part(load);
  if (!(null_part > 100 * epsilon<T> * left.reduced)) null_part = 0;
  left.reduced = equations_.norm_without_penalties(load.data, left);

  // If that is zero, the guess's residual is the reference.
  const bool improves_on_guess = settings.improves_on_guess() && rigour != Rigour::none;
  std::optional<Norms> of_guess;
  if (improves_on_guess || (settings.has_guess && left.reduced == 0)) {
    of_guess = residual_once_imposed(x.data, scratch);
    left = unless_zero(left, *of_guess);
    if (b_norm_ == 0 && form.has_fixed_rows()) equations_.residual(b_, x.data, scratch[1].data);
    if (b_norm_ == 0) as_given = form.norms({scratch[1].data});
  }
  left.plain = as_given.reduced = as_given.plain;
  const Norms of_b = unless_zero(left, as_given);
  const bool is_skewed =
      form.links().dwarfs_a_row || of_b.plain > 100 * of_b.reduced || of_b.reduced > 100 * of_b.plain;
  return {of_b,       improves_on_guess ? of_guess : std::nullopt, null_part, is_skewed,
          epsilon<T>, std::numeric_limits<Real<T>>::min()};
}

template <class T>
Reading Check<T>::read(Point x, Array<T> r, Depth depth) const {
  Device& device = equations_.written().device();
  const RowForm<T>& form = equations_.form();
  x ? equations_.residual(b_, *x, r.data) : device.copy(r.data, b_.data, r.size * sizeof(T));
  const Norms norms = x ? form.norms({r.data, b_.data}) : plain_b_;
  Reading reading{norms, norms.scaled};
  if (!is_finite(norms.plain)) return reading;
  if (tolerance_.minds_null_part()) {
    const Array<T> rest = equations_.spare();
    device.copy(rest.data, r.data, r.size * sizeof(T));
    equations_.null_vectors().remove_from(rest);
    reading.residual = form.norms({rest.data, b_.data});
    reading.residual.plain = norms.plain;
  }
  if (x && depth == Depth::verdict && tolerance_.judge(reading, Stage::going_on) == Verdict::missed) {
    reading.rounding = form.norms({equations_.rounding(b_, *x, r.data).data});
  }
  return reading;
}

template <class T>
Reading Check<T>::read_in_full(const T* x, Array<T> r) const {
  Reading reading = read(x, r, Depth::norms);
  reading.rounding = equations_.form().norms({equations_.rounding(b_, x, r.data).data});
  return reading;
}

template <class T>
void Check<T>::prepare(const Reading& reading, Point x, Array<T> r) const {
  Device& device = equations_.written().device();
  const FormOps<T>& ops = form_ops<T>(device);
  if (x && tolerance_.hides_light_rows(reading)) {
    ops.trim(device, r, Tolerance::settled_roundings, equations_.rounding(b_, *x, r.data).data);
  }
  if (equations_.form().has_fixed_rows()) ops.trim_fixed(device, equations_.form().rows(), b_.data, r.data);
  if (tolerance_.minds_null_part()) equations_.null_vectors().remove_from(r);
  equations_.scale(r.data);
}

// For a Hermitian matrix: whether x.b is below the rounding error in x.Ax, both in the presolved system.
template <class T>
bool Check<T>::is_null_vector(Array<T> x, Scratch<T> scratch) const {
  const Matrix<T>* A = as_matrix(*equations_.for_methods().A);
  if (!A || !A->properties().hermitian) return false;
  Device& device = A->device();
  const VectorOps<T>& ops = vector_ops<T>(device);
  const Array<T> load = scratch[1];
  residual_once_imposed(std::nullopt, scratch);
  equations_.scale(load.data);
  const double energy = abs(global_sum(device, ops.dot(device, x, load.data)));
  const Array<T> noise = equations_.rounding(b_, x.data, load.data);
  equations_.scale(noise.data);
  ops.multiply(device, noise, noise.data, x.data);
  return energy < 0.25 * global_sum(device, ops.sum_of_magnitudes(device, noise));
}

template <class T>
bool Check<T>::is_sound(const Reading& reading, Array<T> x, const LinearOperator<T>& M, std::optional<Pc> type,
                        Scratch<T> scratch) const {
  // A huge x leaves a large rounding error in the residual. In single precision any x does, so the limit is looser.
  const PreconditionerType<double>& traits = about(type);
  const double distance = tolerance_.distance(reading);
  const double limit = sizeof(Real<T>) == sizeof(float) ? 0.2 : traits.solves_directly ? 1e-2 : 1e-4;
  if (distance < std::sqrt(epsilon<T>)) return true;
  if (!(distance < limit) || is_null_vector(x, scratch)) return false;
  if (!traits.may_pivot_on_rounding) return true;

  // With a factorisation, M r estimates the error. After a pivot that is only rounding error, it is as large as x.
  Device& device = M.device();
  const auto [correction, r] = scratch;
  prepare(read(x.data, r, Depth::norms), x.data, r);
  M.apply(r.data, correction.data);
  return two_norm(device, {correction}) < 0.01 * two_norm(device, {x});
}

KRAIT_INSTANTIATE_CLASS(Check)

}  // namespace krait::detail
