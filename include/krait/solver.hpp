#pragma once

#include <atomic>
#include <functional>
#include <krait/operator.hpp>
#include <krait/options.hpp>
#include <krait/result.hpp>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace krait {

namespace detail {
template <class T>
struct SolverState;
}

/// Solves A x = b with a Krylov method and a preconditioner, both chosen by options.
///
/// What the options name means what it means in PETSc. What they leave unnamed, Krait chooses; it then reports
/// convergence only if the true residual meets the tolerance. With no -pc_type it falls back on other preconditioners
/// when one fails, and starts the next solve with the one that worked.
///
/// Each solve takes the matrix as it then is. New values cost a numeric refresh, and a new pattern a new set-up.
/// During a solve, a callback can change neither the Solver nor its matrix.
template <class T>
class Solver {
 public:
  /// Collective. Keeps A alive. A is square, but for -ksp_type lsqr. The context's options override `defaults`; they
  /// are looked up under `prefix`, so with "sys1_" the tolerance is -sys1_ksp_rtol. The names in `defaults` carry no
  /// prefix. Throws for a bad value, an unknown name in `defaults`, and options that contradict each other.
  explicit Solver(const Operator<T>& A, const Options& defaults = {}, const std::string& prefix = {});

  /// A Solver moves, but is not copied.
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// Collective. Changes options, whatever the context's say. A new tolerance or limit keeps the set-up.
  void set_options(const Options& options);

  /// Collective. Preconditions with M, an approximate inverse of A, in place of -pc_type: a function, a matrix,
  /// or a Preconditioner.
  void set_preconditioner(const Operator<T>& M);

  /// Collective. Builds -pc_type from P in place of A, and keeps it up with P's changes.
  void set_preconditioner_matrix(const Operator<T>& P);

  /// Collective. A rank calls its monitor with each monitored norm, from iteration 0 on, or has none if the function is
  /// empty. With a monitor or a stopping test, the host waits for each iteration.
  void set_monitor(const std::function<void(int iteration, double norm)>& monitor);

  /// Collective. Replaces the tests against -ksp_rtol, -ksp_atol and -ksp_divtol; -ksp_max_it still holds. The test
  /// returns Reason::iterating to go on. Rank 0's answer counts for all. Throws if it is empty on some ranks only.
  void set_stopping_test(const std::function<Reason(int iteration, double norm)>& test);

  /// Collective. A solve ends with Reason::diverged_user soon after rank 0's flag turns true, which another thread or a
  /// signal handler may do. Unlike a stopping test, it costs no time. The flag must outlive the Solver; null removes
  /// it.
  void set_interrupt(const std::atomic<bool>* flag);

  /// Collective. Chooses the method, builds the preconditioner and allocates. solve() does so when needed.
  /// A preconditioner that fails, as at a zero pivot, is no error here: the next Result reports it.
  void set_up();

  /// Collective. Starts from zero, or from x under -ksp_initial_guess_nonzero. Failing to converge is no error,
  /// except under -ksp_error_if_not_converged. Throws if A is not assembled, if b and x do not fit it or share memory,
  /// and what a callback has thrown.
  Result solve(const Vector<T>& b, Vector<T>& x);

  /// Collective. Solves for several right-hand sides, each to its own verdict. Where it pays, up to eight at a time
  /// share each pass over the matrix and the multigrid levels. -ksp_max_seconds limits the whole call.
  [[nodiscard]] std::vector<Result> solve(std::span<const Vector<T>> b, std::span<Vector<T>> x);

  /// Collective. Solve A^T x = b and A^H x = b, where A has entries. They reuse the set-up if A is symmetric or
  /// Hermitian, or the preconditioner is multigrid, a direct solver or diagonal. Otherwise A^T gets one of its own.
  Result solve_transpose(const Vector<T>& b, Vector<T>& x);
  Result solve_adjoint(const Vector<T>& b, Vector<T>& x);

  /// Collective: each sets the solver up. The method's and the preconditioner's names, and the text of -ksp_view.
  /// After a solve, they tell of the last that it tried. A function that was given as the preconditioner is "shell",
  /// and a matrix "csr".
  std::string ksp_type();
  std::string pc_type();
  std::string view();

 private:
  std::unique_ptr<detail::SolverState<detail::Value<T>>> impl_;
};

}  // namespace krait
