#pragma once

#include <memory>
#include <optional>

#include "solvers/driver/least_squares.hpp"
#include "solvers/driver/preconditioner_slot.hpp"
#include "solvers/interface/operators.hpp"
#include "solvers/interface/outcome.hpp"

namespace krait::detail {

// Where a solver stands.
template <class T>
struct Nesting {
  enum class Role {
    outermost,  // A preconditioner that fails is then a result, not an error.
    inner,      // It is applied to a residual, and starts from zero.
    smoother,   // It improves a guess.
  };

  Role role = Role::outermost;
  Rounding rounding = Rounding::refused;  // These two count for fixed steps only.
  bool is_hermitian = false;
  Iterate<T> scratch = {};  // A smoother's set-up borrows it.
};

// A Krylov method with its preconditioner, kept up with their matrices: PETSc's KSP. It is a preconditioner itself, and
// so nests anywhere. All but the constructors and the questions is collective.
//
// A method solves A d = r from zero, in units in which no square overflows or underflows. It never sees b or x, so its
// recorded kernels serve any. One such run is a pass, and a solve is begin(), one or more passes, and end().
template <class T>
class KrylovSolver final : public Preconditioner<T> {
 public:
  using R = Real<T>;

  // The spec names a preconditioner, unless one is given.
  KrylovSolver(Operators<T> operators, SolverSpec spec, Nesting<T> nesting = {});

  // The same method as one that is set up, on stand-ins for its operators, which outlive it. It needs no set_up().
  KrylovSolver(const KrylovSolver& model, std::shared_ptr<LinearOperator<T>> A, Preconditioner<T>& M);

  // Comes first, and again after the matrices have changed.
  void set_up(bool reuses_preconditioner = false);

  // Turns to the method in reserve, if there is one. set_up() must follow.
  bool turn_to_next_method() { return tried_methods_ + 1 < methods_.size() && ++tried_methods_ > 0; }

  // As a part of a preconditioner.

  void solve(const T* b, Iterate<T>& iterate, Start start) const;
  void apply(const T* b, T* x) const override;
  void prepare() override;
  bool update(const LinearOperator<T>& /*A*/) override { return set_up(), true; }
  void note_solve(int iterations, double reduction) override;
  std::vector<LinearOperator<T>*> children() const override;
  OperatorTraits own_traits() const override;
  std::string describe() const override;

  // Pass by pass.

  // What a pass starts from, and stops at. The norms are the monitored ones.
  struct Pass {
    R unit = 1;  // residual() has been divided by this.
    double start = 0, target = 0, divergence = 0, atol = 0;
    double normal_rtol = 0;  // For least squares.
  };

  // Until has_x() is set, x stands for zero. residual_of(x, r) serves the monitor.
  using Residual = std::function<void(const T* x, T* r)>;
  void begin(const Settings& settings, Array<T> x, double b_norm, const Residual& residual_of) const;
  bool& has_x() const { return work_->has_x; }

  // The monitored norm of b. It overwrites residual().
  double monitored_norm_of(Array<T> b, R plain_norm) const;

  // Scales residual(), and sets PETSc's limits against `reference`, or if that is 0, against the residual itself.
  Pass pass_for(const Settings& settings, R plain_norm, double reference, double atol) const;

  Reason run(const Settings& settings, const Pass& pass) const;

  // Leaves x plus the pass's correction in solution().
  void form_solution(Array<T> x, const Subspace<T>& left_out = {}) const;

  // Completes an outcome that has its reason.
  void end(const Settings& settings, Outcome& outcome) const;

  Array<T> residual() const { return array_of(work_->rhs); }
  Array<T> solution() const { return {work_->vector.data(), static_cast<Local>(A_->columns().local_size())}; }
  Scratch<T> scratch() const { return {solution(), residual()}; }  // They are free between solves.
  int iterations() const { return work_->iteration.latest().iterations; }
  Spectrum spectrum() const { return work_->method->spectrum(); }

  // Questions.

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

  // The first for fixed steps, and else the second.
  std::unique_ptr<Smoother<T>> smoother_;
  std::unique_ptr<Workspace> work_;
  Buffer<T> spare_;
};

}  // namespace krait::detail
