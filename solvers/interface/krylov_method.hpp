// What a Krylov method must offer.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "linalg/dense/dense.hpp"
#include "solvers/interface/iteration.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// One way to run a method: where the preconditioner stands, and which norm is monitored.
struct Variant {
  Side side;
  NormType norm;
  Rounding rounding = Rounding::refused;
  NormType formula = norm;  // What the norm of that name is, for this method.

  bool operator==(const Variant&) const = default;
};

// What the solver lends a Krylov method. None of it moves while the method lives.
template <class T>
struct KrylovSystem {
  const LinearOperator<T>& A;
  const Preconditioner<T>& M;
  Variant variant;
  Iteration<Real<T>>& iteration;
  T* rhs;   // The method may overwrite it.
  T* work;  // The method's own during a step, and the solver's between steps. It holds a column or a row.
  const LinearOperator<T>* adjoint;  // For Needs::adjoint.
  const Stamp& values_version;       // Rises when A or M takes new values.
  bool estimates_spectrum;
  bool is_unpreconditioned;
};

// Solves A x = rhs from x = 0. The solver takes care of a guess, of scaling, and of the true residual.
template <class T>
class KrylovMethod {
 public:
  virtual ~KrylovMethod() = default;

  // Collective. Iterates until the ConvergenceTest has a reason.
  virtual void solve() = 0;

  // Collective. Writes the present x to `work`, between steps or after the last.
  virtual void form_solution() = 0;

  // Of the preconditioned operator, after a solve that was asked to estimate it.
  virtual Spectrum spectrum() const { return {}; }
};

template <template <class> class Method, class T>
std::unique_ptr<KrylovMethod<T>> make_without_options(const KrylovSystem<T>& system, const OptionReader& /*options*/) {
  return std::make_unique<Method<T>>(system);
}

// A smoother's x, and an array as long. A step may write its result into the spare one, and swap the two.
template <class T>
struct Iterate {
  T* x;
  T* spare;
};

enum class Start { zero, guess };

template <class T>
struct SmootherSystem {
  const LinearOperator<T>& A;
  const Preconditioner<T>& M;  // Built from A.
  int steps;
  bool is_hermitian;
};

// A fixed number of a method's steps, with no convergence test. It is linear in b, and a Loop can record it.
template <class T>
class Smoother {
 public:
  virtual ~Smoother() = default;

  // Collective, like run(). Comes first, and again after new values. It changes no kernel that run() launches.
  virtual void prepare(Iterate<T> scratch) = 0;

  virtual void run(const T* b, Iterate<T>& iterate, Start start) const = 0;

  // Not collective. The same steps, prepared, on the multi-vector forms of its operators.
  virtual std::unique_ptr<Smoother> with_operators(const LinearOperator<T>& A, const Preconditioner<T>& M) const = 0;
};

// What a method asks of its system.
enum class Needs {
  nothing,
  definite,   // A and M are Hermitian and definite.
  hermitian,  // A is Hermitian, and M is positive definite too.
  adjoint,    // A is a matrix of any shape, and M is built from A^H A.
};

// Where a method allows for a preconditioner that varies.
enum class Flexible { never, from_right, always };

template <class T>
struct KrylovType {
  std::string_view name;
  std::span<const Variant> variants;  // The first that fits a request is taken.
  OptionTable options = {};

  // Not collective.
  std::function<std::unique_ptr<KrylovMethod<T>>(const KrylovSystem<T>& system, const OptionReader& options)> make;

  // Not collective. Null for a method whose steps depend on its data.
  std::function<std::unique_ptr<Smoother<T>>(const SmootherSystem<T>& system, const OptionReader& options)>
      make_smoother = nullptr;

  Needs needs = Needs::nothing;
  bool estimates_spectrum = false;
  bool can_pause = true;  // Whether other solves may run while it waits for a product.
  Flexible flexible = Flexible::never;
};

}  // namespace krait::detail
