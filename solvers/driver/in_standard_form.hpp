#pragma once

#include "linalg/form/standard_form.hpp"
#include "linalg/matrix/transpose.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// The transpose of InStandardForm below: w = f M_S^T r, and z = w + z0, where z0 solves the identity rows for r - A^T
// w.
template <class T>
class TransposedInStandardForm final : public Preconditioner<T> {
 public:
  // Collective. The form and the standard form must outlive its use.
  TransposedInStandardForm(Matrix<T>& A, const RowForm<T>& form, const StandardForm<T>& standard,
                           std::shared_ptr<Preconditioner<T>> transposed_M)
      : Preconditioner<T>(A),
        form_(form),
        standard_(standard),
        transpose_(cached_transpose(A).shared_from_this()),
        M_(std::move(transposed_M)),
        rest_(make_buffer<T>(A.device(), A.local_rows(), "a preconditioner")) {}

  void apply(const T* r, T* z) const override {
    Device& device = this->device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    M_->apply(r, z);
    standard_.scale(form_, z);
    transpose_->apply(z, rest_.data());
    ops.waxpy(device, array_of(rest_), T{-1}, rest_.data(), r);
    form_ops<T>(device).solve_identities(device, as_matrix(*transpose_)->view(), form_.rows(), rest_.data(),
                                         rest_.data());
    ops.add_to(device, {z, this->local_rows()}, T{1}, rest_.data());
  }

  std::vector<LinearOperator<T>*> children() const override { return {transpose_.get(), M_.get()}; }

 private:
  const RowForm<T>& form_;
  const StandardForm<T>& standard_;
  std::shared_ptr<LinearOperator<T>> transpose_;
  std::shared_ptr<Preconditioner<T>> M_;
  Buffer<T> rest_;
};

// Preconditions A with a preconditioner M_S built from its standard form S, whose row factors are f. Solving the
// identity rows gives z0, and then z = z0 + M_S f (r - A z0).
template <class T>
class InStandardForm final : public Preconditioner<T> {
 public:
  // Collective. `form` is that of the request's matrix.
  InStandardForm(const PreconditionerType<T>& type, const PreconditionerRequest<T>& request, RowForm<T> form)
      : Preconditioner<T>(request.A), A_(*request.A.source_matrix()), form_(std::move(form)) {
    standard_.follow(A_, form_);
    M_ = type.make({*standard_.matrix(), request.options, request.rounding});
    of_pattern_ = standard_.matrix()->version();
    for (Buffer<T>* vector : {&fixed_, &rest_})
      *vector = make_buffer<T>(A_.device(), A_.local_rows(), "a preconditioner");
  }

  bool update(const LinearOperator<T>& /*A*/) override {
    const RowFactors factors = standard_.factors();
    if (!StandardForm<T>::is_hidden_in(A_, form_)) return false;
    standard_.follow(A_, form_);
    // Recorded kernels hold the factors' values, and the address of the symmetrising ones.
    if (factors != standard_.factors() || factors.symmetrise) this->advance_version();
    return of_pattern_ == standard_.matrix()->version() && M_->update(*standard_.matrix());
  }

  void apply(const T* r, T* z) const override {
    Device& device = this->device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    form_ops<T>(device).solve_identities(device, A_.view(), form_.rows(), r, fixed_.data());
    A_.apply(fixed_.data(), rest_.data());
    ops.waxpy(device, array_of(rest_), T{-1}, rest_.data(), r);
    standard_.scale(form_, rest_.data());
    M_->apply(rest_.data(), z);
    ops.waxpy(device, {z, this->local_rows()}, T{1}, fixed_.data(), z);
  }

  std::shared_ptr<Preconditioner<T>> transposed() override {
    auto M = M_->for_transpose_of(*standard_.matrix());
    return M ? std::make_shared<TransposedInStandardForm<T>>(A_, form_, standard_, std::move(M)) : nullptr;
  }

  std::vector<LinearOperator<T>*> children() const override { return {&A_, M_.get()}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  std::string describe() const override { return "built from the matrix in standard form\n" + M_->describe(); }

 private:
  Matrix<T>& A_;
  std::shared_ptr<LinearOperator<T>> owner_ = A_.shared_from_this();
  RowForm<T> form_;
  StandardForm<T> standard_;
  std::shared_ptr<Preconditioner<T>> M_;
  Stamp of_pattern_;
  Buffer<T> fixed_, rest_;
};

}  // namespace krait::detail
