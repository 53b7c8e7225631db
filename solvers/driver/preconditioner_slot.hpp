#pragma once

#include <memory>
#include <optional>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// Holds a preconditioner, and keeps it up to date with its matrix. Several solvers may share a slot.
template <class T>
class PreconditionerSlot {
 public:
  // For the spec's -pc_type, which update() builds. Neither constructor is collective.
  PreconditionerSlot(std::shared_ptr<LinearOperator<T>> matrix, const SolverSpec& spec, Rounding rounding)
      : matrix_(std::move(matrix)), spec_(spec), rounding_(rounding) {}

  // For an operator of the user's.
  explicit PreconditionerSlot(std::shared_ptr<LinearOperator<T>> given);

  // Collective. Builds, updates or rebuilds the preconditioner as needed. With `reuses`, an existing one is kept.
  void update(bool reuses = false);

  // Null before the first update(), and after a failed build.
  Preconditioner<T>* get() const { return built_.get(); }

  Stamp updated_at() const { return updated_at_; }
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
  Stamp of_pattern_ = 0, of_values_ = 0, updated_at_ = 0;
};

// The implementation of the public Preconditioner. Solvers that are given one share its slot.
template <class T>
class SharedPreconditioner final : public Preconditioner<T> {
 public:
  explicit SharedPreconditioner(std::shared_ptr<PreconditionerSlot<T>> shared)
      : Preconditioner<T>(shared->matrix()), slot(std::move(shared)) {}

  void apply(const T* r, T* z) const override { precondition(*slot->get(), r, z); }
  void prepare() override { slot->update(); }
  std::vector<LinearOperator<T>*> children() const override { return {slot->get()}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  bool looks_positive_definite() const override { return slot->get()->is_definite_for(slot->matrix()); }
  Matrix<T>* source_matrix() const override { return slot->matrix().source_matrix(); }
  std::string type() const override { return slot->type_name(); }
  std::string describe() const override { return slot->describe(); }

  const std::shared_ptr<PreconditionerSlot<T>> slot;
};

// A user's function, matrix or Preconditioner, taken as an approximate inverse.
template <class T>
std::shared_ptr<Preconditioner<T>> as_preconditioner(std::shared_ptr<LinearOperator<T>> inverse);

}  // namespace krait::detail
