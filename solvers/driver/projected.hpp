#pragma once

#include <memory>

#include "linalg/arrays/vector_ops.hpp"
#include "linalg/operator/linear_operator.hpp"

namespace krait::detail {

// Collective, and fit for a recorded loop.
template <class T>
void remove_span(Device& device, const Subspace<T>& space, Array<T> v, const Buffer<T>& coefficient) {
  for (const T* q : space.basis) vector_ops<T>(device).remove_component(device, v, q, coefficient.data());
}

// A preconditioner whose results lose their part in the matrix's null space, so that x gains none.
template <class T>
class Projected final : public LinearOperator<T> {
 public:
  Projected(std::shared_ptr<LinearOperator<T>> M, Subspace<T> null_space)
      : LinearOperator<T>(M->rows(), M->columns()),
        M_(std::move(M)),
        null_space_(std::move(null_space)),
        coefficient_(this->device(), 1, "a null space") {}

  std::string type() const override { return M_->type(); }
  std::string describe() const override { return M_->describe(); }
  Stamp version() const override { return M_->version(); }
  Stamp values_version() const override { return M_->values_version(); }
  bool looks_positive_definite() const override { return M_->looks_positive_definite(); }
  bool can_be_recorded() const override { return M_->can_be_recorded(); }
  bool varies() const override { return M_->varies(); }
  bool rounds() const override { return M_->rounds(); }
  bool launches_many_kernels() const override { return M_->launches_many_kernels(); }

  void apply(const T* x, T* y) const override {
    M_->apply(x, y);
    remove_span(this->device(), null_space_, {y, this->local_rows()}, coefficient_);
  }

 private:
  std::shared_ptr<LinearOperator<T>> M_;
  Subspace<T> null_space_;
  Buffer<T> coefficient_;
};

}  // namespace krait::detail
