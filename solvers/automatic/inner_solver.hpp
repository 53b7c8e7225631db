// Solvers inside a preconditioner, chosen by options under a prefix. All that changes them is collective.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "solvers/driver/krylov_solver.hpp"

namespace krait::detail {

// Whether it is a polynomial in M A of a fixed degree: linear, with no test, and fit for a recorded loop. Any other
// method runs as a solve of its own, for which the host waits.
bool runs_fixed_steps(const Request& request);

template <class T>
class NestedSolver {
 public:
  using Map = std::shared_ptr<LinearOperator<T>>;

  // The options name a -pc_type, which is built from `source`.
  NestedSolver(Map A, Map source, const OptionReader& options, Rounding rounding, bool is_hermitian);

  // The wide form of one that is prepared and can be recorded, from that of its matrix. It can only run.
  NestedSolver(const NestedSolver& narrow, Map wide_matrix);

  // Comes first, and again after the matrix has new values. `scratch` is overwritten.
  void prepare(Iterate<T> scratch);

  // In place of that, for fixed steps that are never run.
  void prepare_preconditioner();

  void run(const T* b, Iterate<T>& iterate, Start start) const;

  const LinearOperator<T>& preconditioner() const { return scheme_ ? scheme_->applied() : *applied_; }
  Stamp version() const { return std::max(A_->version(), preconditioner().version()); }
  bool can_be_recorded() const { return !scheme_ && A_->can_be_recorded() && M_->can_be_recorded(); }
  bool varies() const { return scheme_ || A_->varies() || M_->varies(); }
  bool keeps_definiteness() const { return !varies() && M_->keeps_definiteness(); }
  std::string options() const;

 private:
  Map A_;
  OptionReader options_;
  Settings settings_;

  // Either these three, or the last.
  Map M_, applied_;
  std::unique_ptr<Smoother<T>> smoother_;
  std::unique_ptr<Scheme<T>> scheme_;
};

// A NestedSolver that starts from zero, as a map.
template <class T>
class InnerSolver final : public LinearOperator<T> {
 public:
  using Map = std::shared_ptr<LinearOperator<T>>;

  // With no -ksp_type it applies the preconditioner once, unless a tolerance or a limit asks for more. With no -pc_type
  // it takes Krait's first choice.
  InnerSolver(Map A, Map source, const OptionReader& options, Rounding rounding);

  // Comes first, and again after the matrix has new values.
  void prepare() override;

  void apply(const T* b, T* x) const override;

  std::string type() const override { return "ksp"; }
  std::string describe() const override;
  Stamp version() const override { return solver_->version(); }
  bool can_be_recorded() const override { return solver_->can_be_recorded(); }
  bool varies() const override { return solver_->varies(); }
  bool keeps_definiteness() const override { return solver_->keeps_definiteness(); }
  bool rounds() const override { return solver_->preconditioner().rounds(); }
  bool launches_many_kernels() const override { return true; }

 private:
  std::unique_ptr<NestedSolver<T>> solver_;
  bool applies_once_ = false;
  Buffer<T> spare_;
};

// What a preconditioner that is made of InnerSolvers has from them.
template <class T>
class Composite : public LinearOperator<T> {
 public:
  using LinearOperator<T>::LinearOperator;

  bool can_be_recorded() const override { return !traits_.waits; }
  bool varies() const override { return traits_.varies; }
  bool rounds() const override { return traits_.rounds; }
  bool keeps_definiteness() const override { return !traits_.loses_definiteness; }
  bool launches_many_kernels() const override { return true; }

 protected:
  // Collective, after they are prepared. Returns whether they launch what they did at the last call, on all ranks.
  bool take_traits(const std::vector<std::shared_ptr<InnerSolver<T>>>& solvers, bool is_symmetric) {
    Traits found{.loses_definiteness = !is_symmetric};
    Stamp latest = 0;
    for (const auto& solver : solvers) {
      found += {!solver->can_be_recorded(), solver->varies(), solver->rounds(), !solver->keeps_definiteness()};
      latest = std::max(latest, solver->version());
    }
    found.has_changed = std::exchange(version_of_solvers_, latest) != latest;
    traits_ = this->device().comm().combine(found);
    return !traits_.has_changed;
  }

 private:
  struct Traits {
    bool waits = false, varies = false, rounds = false, loses_definiteness = false, has_changed = false;

    void operator+=(const Traits& other) {
      waits |= other.waits, varies |= other.varies, rounds |= other.rounds;
      loses_definiteness |= other.loses_definiteness, has_changed |= other.has_changed;
    }
  };

  Traits traits_;
  Stamp version_of_solvers_ = 0;
};

}  // namespace krait::detail
