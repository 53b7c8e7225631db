// The interface of a Krylov method.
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
  NormType formula = norm;  // The norm that this method actually computes under that name.

  bool operator==(const Variant&) const = default;
};

// What the solver provides to a Krylov method. These addresses stay valid for the method's lifetime.
template <class T>
struct KrylovSystem {
  const LinearOperator<T>& A;
  const Preconditioner<T>& M;
  const LinearOperator<T>& source;  // What M was built from.
  Variant variant;
  Iteration<Real<T>>& iteration;
  T* rhs;   // The method may overwrite it.
  T* work;  // Scratch for the method in a step, and for the solver between steps. It is as long as b or x.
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

// A smoother's x and a spare array of the same length. A step may write to the spare one and swap the two.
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

  // Collective. Call it before run(), and again after new values. It does not change the kernels that run() launches.
  virtual void prepare(Iterate<T> scratch) = 0;

  virtual void run(const T* b, Iterate<T>& iterate, Start start) const = 0;

  // Not collective. Returns a prepared copy that applies the given multi-vector operators.
  virtual std::unique_ptr<Smoother> with_operators(const LinearOperator<T>& A, const Preconditioner<T>& M) const = 0;
};

enum class Needs {
  nothing,
  definite,   // A and M are Hermitian and definite.
  hermitian,  // A is Hermitian, and M is positive definite too.
  adjoint,    // A is a matrix of any shape, and M is built from A^H A.
};

// When a method tolerates a preconditioner that varies between applications.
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
