#include "solvers/verdict/equations.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace krait::detail {

namespace {

// The search for a symmetrising scaling runs on the host, so skip it for M-matrices, which multigrid handles anyway.
template <class T>
bool may_hide_symmetry(const Matrix<T>& A) {
  return !A.properties().hermitian && !A.couplings().are_like_m_matrix(A.rows().size());
}

}  // namespace

template <class T>
void Equations<T>::standardise() {
  if (StandardForm<T>::differs(form_, *matrix_)) {
    (standard_ ? *standard_ : standard_.emplace()).follow(*matrix_, form_);
  } else {
    standard_.reset();
  }
  for_methods().A->prepare();
}

template <class T>
void Equations<T>::follow(Treatment treatment) {
  if (treatment != treatment_ || followed_ != last_change(written())) follow_matrix(treatment);
  if (!standard_ || written_.source == written_.A) return standard_source_.reset();
  if (!standard_source_) standard_source_.emplace();
  standard_source_->follow_alike(*as_matrix(*written_.source), form_, *standard_);
}

template <class T>
void Equations<T>::follow_matrix(Treatment treatment) {
  followed_.reset();
  treatment_ = treatment;
  is_probed_ = treatment == Treatment::least_squares;
  if (is_probed_) null_vectors_ = {};
  if (!matrix_) {
    form_.leave_even(written());
  } else if (treatment == Treatment::least_squares) {
    form_.measure(*matrix_);
  } else {
    form_.analyse(*matrix_);
  }
  if (matrix_ && treatment == Treatment::standard) {
    standardise();
    if (may_hide_symmetry(*as_matrix(*for_methods().A)) && form_.look_for_symmetry(*matrix_)) standardise();
  } else {
    standard_.reset();
    written_.A->prepare();
  }
  followed_ = last_change(written());
}

template <class T>
void Equations<T>::probe(Scratch<T> scratch, bool is_checked) {
  if (is_checked) spare();  // So that no later solve allocates.

  // A matrix-free operator may have changed without notice.
  if (!matrix_) return is_checked ? form_.estimate(written(), scratch) : form_.leave_even(written());
  if (is_probed_) return;
  null_vectors_.find(*for_methods().A, form_, scratch);
  is_probed_ = true;
}

template <class T>
Operators<T> Equations<T>::for_methods() const {
  if (!standard_) return written_;
  return {standard_->matrix(), (standard_source_ ? *standard_source_ : *standard_).matrix()};
}

template <class T>
std::string Equations<T>::describe() const {
  if (!is_presolved()) return {};
  std::vector<std::string> steps;
  if (form_.has_fixed_rows()) steps.emplace_back("rows that fix an unknown are solved first");
  if (standard_) steps.emplace_back("methods work on a copy of the matrix in standard form");
  return fmt::format("Presolve: {}\n", fmt::join(steps, "; "));
}

template <class T>
void Equations<T>::residual(Array<T> b, const T* x, T* r) const {
  if (matrix_ && standard_) {
    const Event event(device(), "MatMultCSR", double(matrix_->local().bytes()) + passes<T>(3, b.size));
    return form_ops<T>(device()).residual(device(), matrix_->view(), with_ghosts(*matrix_, x), b.data, r);
  }
  matrix_ ? matrix_->spmv().multiply_from_csr(x, r) : written().apply(x, r);
  vector_ops<T>(device()).waxpy(device(), {r, b.size}, T{-1}, r, b.data);
}

template <class T>
Array<T> Equations<T>::rounding(Array<T> b, const T* x, const T* r) {
  const Array<T> noise = spare();
  if (matrix_) {
    form_ops<T>(device()).magnitudes(device(), matrix_->view(), with_ghosts(*matrix_, x), b.data, epsilon<T>,
                                     noise.data);
    return noise;
  }
  // With random signs s, a row's terms do not cancel, so A (s x) estimates their size. A (x + s x) - A x - A (s x) also
  // measures the operator's own error, such as that of a finite-difference Jacobian.
  const VectorOps<T>& ops = vector_ops<T>(device());
  const Array<T> v = spare(1), defect = spare(2);
  ops.assign(device(), v, x);
  ops.scramble_signs(device(), v, written().rows().first());
  written().apply(v.data, noise.data);
  ops.add_to(device(), v, T{1}, x);
  written().apply(v.data, defect.data);
  ops.add_to(device(), defect, T{-1}, noise.data);
  ops.add_to(device(), defect, T{-1}, b.data);
  ops.add_to(device(), defect, T{1}, r);
  ops.waxpy(device(), noise, T{3 * epsilon<T>}, noise.data, defect.data);
  return noise;
}

template <class T>
void Equations<T>::impose(Array<T> b, T* x, T* scratch) const {
  if (!matrix_ || !form_.has_fixed_rows()) return;
  const FormOps<T>& ops = form_ops<T>(device());
  ops.solve_fixed(device(), matrix_->view(), form_.rows(), with_ghosts<T>(*matrix_, x), b.data, scratch);
  ops.copy_fixed(device(), form_.rows(), scratch, x);
}

template <class T>
double Equations<T>::norm_without_penalties(const T* b, const Norms& of_b) {
  return matrix_ && treatment_ != Treatment::least_squares ? form_.norm_without_penalties(*matrix_, b, of_b)
                                                           : of_b.reduced;
}

template <class T>
void Equations<T>::scale(T* r) const {
  if (standard_) standard_->scale(form_, r);
}

template <class T>
Array<T> Equations<T>::spare(std::size_t which) {
  if (which == 0) return form_.spare();
  std::optional<Buffer<T>>& kept = further_spares_.at(which - 1);
  if (kept) return array_of(*kept);
  return array_of(kept.emplace(make_buffer<T>(device(), written().local_rows(), "a solver's vectors")));
}

KRAIT_INSTANTIATE_CLASS(Equations)

}  // namespace krait::detail
