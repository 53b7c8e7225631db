#pragma once

#include <memory>
#include <optional>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// Holds a solver's preconditioner, and knows when that is stale. Several solvers may share one.
template <class T>
class PreconditionerSlot {
 public:
  // For the preconditioner that the spec names, of a matrix that may change. Neither is collective.
  PreconditionerSlot(std::shared_ptr<LinearOperator<T>> matrix, const SolverSpec& spec, Rounding rounding)
      : matrix_(std::move(matrix)), spec_(spec), rounding_(rounding) {}

  // For an operator of the user's.
  explicit PreconditionerSlot(std::shared_ptr<LinearOperator<T>> given);

  // Collective. Builds it, gives it the matrix's new values, or builds it anew. With `reuses`, one that exists stays.
  void update(bool reuses = false);

  // Null before that, and after it has thrown.
  Preconditioner<T>* get() const { return built_.get(); }

  const LinearOperator<T>& matrix() const { return *matrix_; }
  std::optional<Pc> type() const { return spec_ ? spec_->preconditioner : std::nullopt; }
  std::string type_name() const { return type() ? std::string(name(*type())) : matrix_->type(); }
  std::string describe() const { return built_ ? built_->describe() : "it could not be built"; }

 private:
  std::shared_ptr<Preconditioner<T>> build() const;

  std::shared_ptr<LinearOperator<T>> matrix_;
  std::optional<SolverSpec> spec_;
  Rounding rounding_ = Rounding::refused;
  std::shared_ptr<Preconditioner<T>> built_;
  Stamp of_pattern_ = 0, of_values_ = 0;
};

// What a public Preconditioner refers to. A Solver that is given one works on its slot.
template <class T>
class SharedPreconditioner final : public Preconditioner<T> {
 public:
  explicit SharedPreconditioner(std::shared_ptr<PreconditionerSlot<T>> shared)
      : Preconditioner<T>(shared->matrix()), slot(std::move(shared)) {}

  void apply(const T* r, T* z) const override { precondition(*slot->get(), r, z); }
  void prepare() override { slot->update(); }
  std::vector<LinearOperator<T>*> children() const override { return {slot->get()}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  Matrix<T>* source_matrix() const override { return slot->matrix().source_matrix(); }
  std::string type() const override { return slot->type_name(); }
  std::string describe() const override { return slot->describe(); }

  const std::shared_ptr<PreconditionerSlot<T>> slot;
};

// A user's function, matrix or Preconditioner, taken as an approximate inverse.
template <class T>
std::shared_ptr<Preconditioner<T>> as_preconditioner(std::shared_ptr<LinearOperator<T>> inverse);

}  // namespace krait::detail
