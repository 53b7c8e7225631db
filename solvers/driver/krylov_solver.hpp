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

// PETSc's KSP: a Krylov method and its preconditioner, kept up to date with their matrices. It is a Preconditioner
// itself, so solvers can nest. Everything except the constructors and accessors is collective.
//
// The method solves A d = r from zero, with r scaled so that no square overflows or underflows. It never sees b or x,
// so one CUDA graph serves all of them. One such run is a pass; a solve is begin(), one or more passes, and end().
template <class T>
class KrylovSolver final : public Preconditioner<T> {
 public:
  using R = Real<T>;

  // The spec names a preconditioner, unless one is given.
  KrylovSolver(Operators<T> operators, SolverSpec spec, Nesting<T> nesting = {});

  // Copies a solver that is set up, with substitutes for A and M. M must outlive the copy, which needs no set_up().
  KrylovSolver(const KrylovSolver& model, std::shared_ptr<LinearOperator<T>> A, Preconditioner<T>& M);

  // Call it before the first solve, and after the matrices have changed.
  void set_up(bool reuses_preconditioner = false);

  // Switches to the next method of choose_methods(), if there is one. set_up() must follow.
  bool has_next_method() const { return tried_methods_ + 1 < methods_.size(); }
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

  // The steps of a solve.

  // The initial norm and the stopping limits of a pass, all in the monitored norm.
  struct Pass {
    R unit = 1;  // residual() has been divided by this.
    double start = 0, target = 0, divergence = 0, atol = 0;
    double normal_rtol = 0;  // For least squares.
  };

  // x is taken as zero until has_x() is set. residual_of(x, r) is for -ksp_monitor_true_residual.
  using Residual = std::function<void(const T* x, T* r)>;
  void begin(const Settings& settings, Array<T> x, double b_norm, const Residual& residual_of) const;
  bool& has_x() const { return work_->has_x; }

  // The monitored norm of b. It overwrites residual().
  double monitored_norm_of(Array<T> b, R plain_norm) const;

  // Scales residual(), and sets the limits relative to `reference`, or if that is 0, to the residual's own norm.
  Pass pass_for(const Settings& settings, R plain_norm, double reference, double atol) const;

  Reason run(const Settings& settings, const Pass& pass) const;

  // Leaves x plus the pass's correction in solution().
  void form_solution(Array<T> x, const Subspace<T>& left_out = {}) const;

  // Fills in the iterations, history and limit. outcome.reason must be set.
  void end(const Settings& settings, Outcome& outcome) const;

  Array<T> residual() const { return array_of(work_->rhs); }
  Array<T> solution() const { return {work_->vector.data(), static_cast<Local>(A_->columns().local_size())}; }
  Scratch<T> scratch() const { return {solution(), residual()}; }  // They are free between solves.
  int iterations() const { return work_->iteration.latest().iterations; }
  Spectrum spectrum() const { return work_->method->spectrum(); }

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

  struct Workspace {
    Buffer<T> rhs, vector, coefficient, monitored_residual;
    Iteration<R> iteration;
    std::unique_ptr<KrylovMethod<T>> method = nullptr;
    R unit = 1;
    bool has_x = false, user_has_stopped = false;
  };

  bool has_fixed_steps() const { return nesting_.role != Role::outermost && spec_.has_fixed_steps(); }
  bool applies_once() const { return nesting_.role == Role::inner && spec_.method == Ksp::preonly; }
  void update_preconditioner(bool reuses);
  void use(Preconditioner<T>& M);
  void allocate();
  Pass scale_residual(R plain_norm) const;
  Reason watch(const Settings& settings, int iteration, double norm, double b_norm) const;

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
  std::unique_ptr<Workspace> work_;
  Buffer<T> spare_;
};

}  // namespace krait::detail
