#pragma once

#include <memory>
#include <optional>

#include "solvers/driver/least_squares.hpp"
#include "solvers/driver/preconditioner_slot.hpp"
#include "solvers/interface/operators.hpp"
#include "solvers/interface/outcome.hpp"

namespace krait::detail {

// A solver's place in the tree of nested solvers.
template <class T>
struct Nesting {
  enum class Role {
    outermost,  // A failed preconditioner is reported in the result, and not thrown.
    inner,      // It is applied to a residual, and starts from zero.
    smoother,   // It improves a guess.
  };

  Role role = Role::outermost;
  Rounding rounding = Rounding::refused;  // This and is_hermitian apply only to fixed steps.
  bool is_hermitian = false;
  Iterate<T> scratch = {};  // Work vectors for a smoother's set-up.
};

// A Krylov method, and the vectors and the loop that it works with.
template <class T>
struct Workspace {
  Buffer<T> rhs, vector, coefficient;
  Iteration<Real<T>> iteration;
  std::unique_ptr<KrylovMethod<T>> method = nullptr;
};

// PETSc's KSP: a Krylov method and its preconditioner, kept up to date with their matrices. It is a Preconditioner
// itself, so solvers can nest. Everything except the constructors and accessors is collective.
template <class T>
class KrylovSolver final : public Preconditioner<T> {
 public:
  // The spec names a preconditioner, unless one is given.
  KrylovSolver(Operators<T> operators, SolverSpec spec, Nesting<T> nesting = {});

  // Copies a solver that is set up, with substitutes for A and M. M must outlive the copy, which needs no set_up().
  KrylovSolver(const KrylovSolver& model, std::shared_ptr<LinearOperator<T>> A, Preconditioner<T>& M);

  // Call it before the first solve, and after the matrices have changed.
  void set_up(bool reuses_preconditioner = false);

  // Switches to the next method of choose_methods(), if there is one. set_up() must follow.
  bool has_next_method() const { return tried_methods_ + 1 < methods_.size(); }
  bool is_at_first_method() const { return tried_methods_ == 0; }
  void turn_to_next_method() { ++tried_methods_; }

  // Use as an inner solver or a smoother.

  void solve(const T* b, Iterate<T>& iterate, Start start) const;
  void apply(const T* b, T* x) const override;
  void prepare() override;
  bool update(const LinearOperator<T>& /*A*/) override { return set_up(), true; }
  void note_solve(int iterations, double reduction) override;
  std::vector<LinearOperator<T>*> children() const override;
  OperatorTraits own_traits() const override;
  std::string describe() const override;

  // For Passes, which runs the method.
  Workspace<T>& workspace() const { return *work_; }
  Array<T> residual() const { return array_of(work_->rhs); }
  Array<T> solution() const { return {work_->vector.data(), static_cast<Local>(A_->columns().local_size())}; }
  Scratch<T> scratch() const { return {solution(), residual()}; }  // They are free between solves.

  const SolverSpec& spec() const { return spec_; }
  const MethodChoice& choice() const { return choice_; }
  const std::shared_ptr<LinearOperator<T>>& matrix() const { return A_; }
  const PreconditionerSlot<T>& slot() const { return *slot_; }
  Preconditioner<T>& preconditioner() const { return *M_; }  // As the method applies it.
  const std::optional<Failure>& failure() const { return failure_; }
  LeastSquares<T>* least_squares() const { return least_squares_.get(); }
  std::string as_options() const;

 private:
  using Role = typename Nesting<T>::Role;

  bool has_fixed_steps() const { return nesting_.role != Role::outermost && spec_.has_fixed_steps(); }
  bool applies_once() const { return nesting_.role == Role::inner && spec_.method == Ksp::preonly; }
  void update_preconditioner(bool reuses);
  void use(Preconditioner<T>& M);
  void allocate();

  std::shared_ptr<LinearOperator<T>> A_;
  SolverSpec spec_;
  Settings settings_;  // For its solves as a part of a preconditioner.
  Nesting<T> nesting_;
  std::unique_ptr<LeastSquares<T>> least_squares_;
  std::shared_ptr<PreconditionerSlot<T>> slot_;
  std::optional<Failure> failure_;
  Stamp failed_on_ = 0, of_version_ = 0, of_values_ = 0;
  std::shared_ptr<Preconditioner<T>> identity_, projected_;
  Preconditioner<T>* M_ = nullptr;
  std::vector<MethodChoice> methods_;
  std::size_t tried_methods_ = 0;
  MethodChoice choice_{};

  // smoother_ is used for a fixed number of steps, and work_ otherwise.
  std::unique_ptr<Smoother<T>> smoother_;
  std::unique_ptr<Workspace<T>> work_;
  Buffer<T> spare_;
};

}  // namespace krait::detail
