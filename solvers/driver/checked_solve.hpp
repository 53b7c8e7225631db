#pragma once

#include <memory>
#include <optional>

#include "linalg/arrays/vector_ops.hpp"
#include "solvers/driver/method_choice.hpp"
#include "solvers/interface/methods.hpp"
#include "solvers/interface/outcome.hpp"
#include "solvers/verdict/check.hpp"
#include "solvers/verdict/normal_equations.hpp"

namespace krait::detail {

// The user's functions that watch a solve. Either may be empty.
struct Callbacks {
  std::function<void(int iteration, double norm)> monitor;
  std::function<Reason(int iteration, double norm)> stopping_test;
};

// A solver that is set up. It has a Krylov method solve for the correction to x, in units in which no square overflows
// or underflows, and again for as long as the Check asks for. The method never sees b or x, so its recorded kernels
// serve any.
template <class T>
class Engine {
 public:
  using R = Real<T>;

  // Not collective. The maps are prepared.
  Engine(const LinearOperator<T>& A, const LinearOperator<T>& M, const LinearOperator<T>* adjoint, const Choice& choice,
         const OptionReader& options);

  const Choice& choice() const { return choice_; }
  bool is_stale() const { return A_.version() != matrix_version_ || M_.version() != preconditioner_version_; }

  // They are free between solves.
  Scratch<T> scratch() const { return {solution(), array_of(rhs_)}; }

  // Collective. Fills in all that concerns this method alone.
  Outcome solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline, const Check<T>& check,
                Task<T> task);

  // Collective, inside a preconditioner: one run, after which no residual is recomputed.
  Outcome solve_inner(const Settings& settings, Array<T> b, Array<T> x);

 private:
  // The residual in rhs_, as the method is to see it.
  struct Scaled {
    R unit;
    R norm;  // In the monitored norm, and in multiples of the unit.

    double size() const { return double{unit} * norm; }
  };

  // What one run of the method starts from, and stops at.
  struct Pass {
    Scaled residual;
    double target;
    double divergence;
    double atol;
    double normal_rtol;  // For least squares.
  };

  Array<T> solution() const { return {work_.data(), static_cast<Local>(A_.columns().local_size())}; }
  typename Check<T>::Point point(Array<T> x) const { return x_counts_ ? std::optional(x.data) : std::nullopt; }
  Scaled scale_residual(R plain_norm) const;
  double monitored_norm_of(Array<T> b, R plain_norm) const;
  Reading read_start(const Settings& settings, const Check<T>& check, Task<T> task);
  Pass first_pass(const Settings& settings, const Check<T>& check, Task<T> task, Reading& start);
  Pass pass_from(const Settings& settings, const Check<T>& check, const Reading& start, Array<T> x,
                 double margin) const;
  Reason run(const Settings& settings, const Pass& pass);
  void form_solution(Array<T> x, const NullVectors<T>* left_out = nullptr);
  Reading read(const Check<T>& check, Array<T> b, const T* x);
  Reading try_solution(const Check<T>& check, Task<T> task, Reason reason);
  void close(Outcome& outcome, const Settings& settings);
  void begin(const Settings& settings, typename Iteration<R>::Monitor monitor, const Deadline& deadline);

  using Residual = std::function<void(const T* x, T* r)>;
  typename Iteration<R>::Monitor monitor(const Settings& settings, const Callbacks& callbacks, Array<T> x,
                                         double b_norm, const Residual& residual_of);

  const LinearOperator<T>& A_;
  const LinearOperator<T>& M_;
  const LinearOperator<T>* adjoint_;
  Choice choice_;
  std::string prefix_;
  Stamp matrix_version_;
  Stamp preconditioner_version_;
  Device& device_;
  const VectorOps<T>& ops_;
  Buffer<T> rhs_;
  Buffer<T> work_;
  Buffer<T> coefficient_;
  Buffer<T> monitored_residual_;
  Iteration<R> iteration_;
  std::unique_ptr<KrylovMethod<T>> method_;
  std::optional<NormalEquations<T>> normal_equations_;
  R unit_ = 1;
  bool x_counts_ = false;  // Until it does, x stands for zero.
  bool user_has_stopped_ = false;
};

}  // namespace krait::detail
