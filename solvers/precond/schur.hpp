// The Schur complement S = A11 - A10 A00^-1 A01 of a matrix with two fields.
#pragma once

#include <memory>

#include "linalg/matrix/edits.hpp"
#include "linalg/spgemm/cached_spgemm.hpp"
#include "linalg/spgemm/selection.hpp"

namespace krait::detail {

template <class T>
struct TwoByTwo {
  std::shared_ptr<Matrix<T>> A00, A01, A10, A11;
};

// Applies S matrix-free, with an inner solver for A00^-1.
template <class T>
class SchurComplement final : public LinearOperator<T> {
 public:
  SchurComplement(TwoByTwo<T> blocks, std::shared_ptr<LinearOperator<T>> inverse)
      : LinearOperator<T>(blocks.A11->rows(), blocks.A11->columns()),
        blocks_(std::move(blocks)),
        inverse_(std::move(inverse)),
        u_(this->device(), blocks_.A00->local_rows(), "a Schur complement"),
        v_(this->device(), blocks_.A00->local_rows(), "a Schur complement"),
        w_(this->device(), this->local_rows(), "a Schur complement") {}

  const TwoByTwo<T>& blocks() const { return blocks_; }
  std::string type() const override { return "schurcomplement"; }
  Matrix<T>* source_matrix() const override { return blocks_.A00.get(); }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }

  std::vector<LinearOperator<T>*> children() const override {
    return {inverse_.get(), blocks_.A01.get(), blocks_.A10.get(), blocks_.A11.get()};
  }

  void prepare() override {
    for (const auto& block : {blocks_.A01, blocks_.A10, blocks_.A11}) block->prepare();
  }

  void apply(const T* x, T* y) const override {
    blocks_.A01->apply(x, u_.data());
    inverse_->apply(u_.data(), v_.data());
    blocks_.A10->apply(v_.data(), w_.data());
    blocks_.A11->apply(x, y);
    vector_ops<T>(this->device()).waxpy(this->device(), {y, this->local_rows()}, T{-1}, w_.data(), y);
  }

 private:
  TwoByTwo<T> blocks_;
  std::shared_ptr<LinearOperator<T>> inverse_;
  Buffer<T> u_, v_, w_;
};

enum class Weights { diagonal, none };

// PETSc's selfp: the sparse approximation A11 - A10 W A01, where W is diag(A00)^-1 or the identity. A11 may be null.
// All members are collective.
template <class T>
class SparseSchurComplement {
 public:
  explicit SparseSchurComplement(TwoByTwo<T> blocks, Weights weights = Weights::diagonal)
      : blocks_(std::move(blocks)),
        weights_(weights),
        inverse_(diagonal_matrix<T>(blocks_.A00->rows())),
        S_(diagonal_matrix<T>(blocks_.A10->rows())) {
    S_->use_format(Format::automatic);
    S_->drop_caches();
  }

  const std::shared_ptr<Matrix<T>>& matrix() const { return S_; }
  const T* weights() const { return inverse_->values().data(); }

  // Computes the values. Call it before use, and after the blocks have changed.
  void refresh() {
    Device& device = S_->device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    device.comm().share_errors([&] {
      if (weights_ == Weights::none) return;
      const Buffer<T> diagonal(device, inverse_->local_rows(), "a Schur complement");
      blocks_.A00->ops().diagonal(*blocks_.A00, diagonal.data());
      ops.fill(device, array_of(inverse_->values()), T{1});
      ops.divide(device, array_of(inverse_->values()), inverse_->values().data(), diagonal.data());
    });
    ops.fill(device, array_of(S_->values()), T{});
    merge(*S_, T{-1}, outer_(blocks_.A10->entries(), inner_(inverse_->entries(), blocks_.A01->entries())),
          Insertion::add);
    if (blocks_.A11) merge(*S_, T{1}, blocks_.A11->entries(), Insertion::add);
  }

 private:
  TwoByTwo<T> blocks_;
  Weights weights_;
  std::shared_ptr<Matrix<T>> inverse_, S_;
  CachedSpgemm<T> inner_, outer_;
};

}  // namespace krait::detail
