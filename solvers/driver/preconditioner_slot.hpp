#pragma once

#include <memory>
#include <optional>

#include "solvers/interface/solver_spec.hpp"

namespace krait::detail {

// Holds a preconditioner, and keeps it up to date with its matrix. A slot is also the implementation of the public
// Preconditioner, and solvers that are given one share it.
template <class T>
class PreconditionerSlot final : public Preconditioner<T> {
 public:
  // For the spec's -pc_type, which refresh() builds. Neither constructor is collective.
  PreconditionerSlot(std::shared_ptr<LinearOperator<T>> matrix, const SolverSpec& spec, Rounding rounding,
                     std::shared_ptr<LinearOperator<T>> system = nullptr)
      : Preconditioner<T>(*matrix),
        matrix_(std::move(matrix)),
        system_(system ? std::move(system) : matrix_),
        spec_(spec),
        rounding_(rounding) {}

  // For an operator of the user's.
  explicit PreconditionerSlot(std::shared_ptr<LinearOperator<T>> given);

  // Collective. Builds, updates or rebuilds the preconditioner as needed. An existing one is kept with `reuses`,
  // and while a solve holds the slot.
  void refresh(bool reuses);

  // Null before the first refresh(), and after a failed build.
  Preconditioner<T>* get() const { return built_.get(); }

  // Collective, after refresh(). The transposed preconditioner, or if it has none, one built from the transposed
  // matrix.
  std::shared_ptr<LinearOperator<T>> kept_transpose();

  Stamp updated_at() const { return updated_at_; }
  const LinearOperator<T>& matrix() const { return *matrix_; }
  std::optional<Pc> pc() const { return spec_ ? spec_->preconditioner : std::nullopt; }

  void apply(const T* r, T* z) const override { precondition(*built_, r, z); }
  void prepare() override { refresh(false); }
  std::vector<LinearOperator<T>*> children() const override { return {get()}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }
  bool looks_positive_definite() const override { return built_->is_definite_for(*matrix_); }
  std::shared_ptr<Preconditioner<T>> transposed() override {
    return built_ ? built_->for_transpose_of(*matrix_) : nullptr;
  }
  Matrix<T>* source_matrix() const override { return matrix_->source_matrix(); }
  std::string type() const override { return pc() ? std::string(name(*pc())) : matrix_->type(); }
  std::string describe() const override { return built_ ? built_->describe() : "it could not be built"; }

 private:
  std::shared_ptr<Preconditioner<T>> build() const;

  Stamp version_of_matrix() const { return std::max(matrix_->version(), system_->hints_version()); }

  std::shared_ptr<LinearOperator<T>> matrix_, system_ = matrix_;
  std::optional<SolverSpec> spec_;
  Rounding rounding_ = Rounding::refused;
  std::shared_ptr<Preconditioner<T>> built_, transpose_;
  Stamp of_pattern_ = 0, of_values_ = 0, updated_at_ = 0;
};

// A user's function, matrix or Preconditioner, taken as an approximate inverse.
template <class T>
std::shared_ptr<Preconditioner<T>> as_preconditioner(std::shared_ptr<LinearOperator<T>> inverse);

}  // namespace krait::detail
