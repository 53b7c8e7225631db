#pragma once

#include <memory>

#include "linalg/arrays/vector_ops.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// Collective. Removes v's component in `space`. It can be recorded in a CUDA graph.
template <class T>
void remove_span(Device& device, const Subspace<T>& space, Array<T> v, const Buffer<T>& coefficient) {
  for (const T* q : space.basis) vector_ops<T>(device).remove_component(device, v, q, coefficient.data());
}

// Applies M and projects out the matrix's null space, so that x gains no component in it.
template <class T>
class Projected final : public Preconditioner<T> {
 public:
  Projected(Preconditioner<T>& M, Subspace<T> null_space)
      : Preconditioner<T>(M.rows(), M.columns()),
        M_(M),
        null_space_(std::move(null_space)),
        coefficient_(this->device(), 1, "a null space") {}

  void apply(const T* r, T* z) const override {
    M_.apply(r, z);
    remove_span(this->device(), null_space_, {z, this->local_rows()}, coefficient_);
  }

  std::vector<LinearOperator<T>*> children() const override { return {&M_}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }

 private:
  Preconditioner<T>& M_;
  Subspace<T> null_space_;
  Buffer<T> coefficient_;
};

}  // namespace krait::detail
