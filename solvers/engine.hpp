#pragma once

#include <array>
#include <krait/result.hpp>
#include <memory>

#include "linalg/vector_ops.hpp"
#include "solvers/choice.hpp"
#include "solvers/methods.hpp"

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

  // Not collective. Both maps are prepared.
  Engine(const LinearMap<T>& A, const LinearMap<T>& M, const Choice& choice, const OptionReader& options);

  const Choice& choice() const { return choice_; }
  bool is_stale() const { return A_.version() != matrix_version_ || M_.version() != preconditioner_version_; }

  // Free between solves.
  std::array<Array<T>, 2> scratch() const { return {array_of(rhs_), array_of(work_)}; }

  // Collective. What to solve on in place of x: x itself, or if the user's code runs during the solve, a copy. So a
  // callback that throws leaves x as it was.
  Array<T> stand_in_for(Array<T> x, const Settings& settings, const Callbacks& callbacks);

  // Collective. Fills in all but the explanation.
  Outcome solve(const Settings& settings, const Callbacks& callbacks, Array<T> b, Array<T> x);

 private:
  // The residual in rhs_, as the method is to see it.
  struct Scaled {
    R unit;
    R norm;  // In the monitored norm, and in multiples of the unit.
  };

  R load_residual(Array<T> b, const T* x, const Buffer<T>& residual) const;
  R load_start(const Settings& settings, Array<T> b, Array<T> x, R b_norm) const;
  Scaled scale_residual(R two_norm) const;
  Reason run_pass(const Settings& settings, Scaled residual, double target, double divergence);
  R try_solution(Array<T> b, Array<T> x, const Buffer<T>& residual);
  typename Iteration<R>::Monitor monitor(const Settings& settings, const Callbacks& callbacks, Array<T> b, Array<T> x,
                                         R b_norm);

  const LinearMap<T>& A_;
  const LinearMap<T>& M_;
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
  Buffer<T> stand_in_;
  Iteration<R> iteration_;
  std::unique_ptr<KrylovMethod<T>> method_;
  R unit_ = 1;
  bool x_counts_ = false;  // Until it does, x stands for zero.
  bool user_has_stopped_ = false;
};

}  // namespace krait::detail
