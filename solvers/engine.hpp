#pragma once

#include <array>
#include <memory>

#include "linalg/vector/vector_ops.hpp"
#include "solvers/choosing/choice.hpp"
#include "solvers/methods.hpp"
#include "solvers/outcome.hpp"

namespace krait::detail {

// The user's functions that watch a solve. Either may be empty.
struct Callbacks {
  std::function<void(int iteration, double norm)> monitor;
  std::function<Reason(int iteration, double norm)> stopping_test;
};

// A solver that is set up. It has a Krylov method solve for the correction to x, in units in which no square overflows
// or underflows, and judges the new x by its true residual. The method never sees b or x, so its recorded kernels
// serve any.
template <class T>
class Engine {
 public:
  using R = Real<T>;

  // Not collective. The maps are prepared.
  Engine(const LinearMap<T>& A, const LinearMap<T>& M, const LinearMap<T>* adjoint, const Choice& choice,
         const OptionReader& options);

  const Choice& choice() const { return choice_; }
  bool is_stale() const { return A_.version() != matrix_version_ || M_.version() != preconditioner_version_; }

  // Where A is a stand-in: the map that true residuals are to come from.
  void check_with(const LinearMap<T>& original) { checked_ = &original; }

  // Free between solves: a vector like x, and one like b.
  std::array<Array<T>, 2> scratch() const { return {solution(), array_of(rhs_)}; }

  // Collective. Fills in all that concerns this method alone.
  Outcome solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline, Array<T> b, Array<T> x);

  // Collective, inside a preconditioner: one run, after which no residual is recomputed.
  Outcome solve_inner(const Settings& settings, Array<T> b, Array<T> x);

 private:
  // The residual in rhs_, as the method is to see it.
  struct Scaled {
    R unit;
    R norm;  // In the monitored norm, and in multiples of the unit.
  };

  // Where a solve starts.
  struct Opening {
    Scaled residual;
    R true_norm;
    double reference;  // For the monitored norm.
    double true_reference;
  };

  Array<T> solution() const { return {work_.data(), static_cast<Local>(A_.columns().local_size())}; }
  Opening open(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline, Array<T> b, Array<T> x);
  void close(Outcome& outcome, const Settings& settings, R true_norm, double true_reference, double true_target);
  void form_solution(Array<T> x);
  R load_residual(Array<T> b, const T* x, const Buffer<T>& residual) const;
  R load_start(const Settings& settings, Array<T> b, Array<T> x, R b_norm) const;
  Scaled scale_residual(R true_norm) const;
  Reason run_pass(const Settings& settings, Scaled residual, double target, double divergence);
  R try_solution(Array<T> b, Array<T> x, const Buffer<T>& residual);
  typename Iteration<R>::Monitor monitor(const Settings& settings, const Callbacks& callbacks, Array<T> b, Array<T> x,
                                         R b_norm);

  const LinearMap<T>& A_;
  const LinearMap<T>& M_;
  const LinearMap<T>* checked_ = &A_;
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
  R unit_ = 1;
  bool x_counts_ = false;  // Until it does, x stands for zero.
  bool user_has_stopped_ = false;
};

}  // namespace krait::detail
