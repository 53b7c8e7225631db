// What a Krylov method and a preconditioner must offer. builtins.cpp lists them.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "exec/backends.hpp"
#include "linalg/dense/dense.hpp"
#include "linalg/matrix/matrix.hpp"
#include "solvers/interface/iteration.hpp"
#include "solvers/interface/settings.hpp"

namespace krait::detail {

// What the solver lends a Krylov method. None of it moves while the method lives.
template <class T>
struct KrylovSystem {
  const LinearOperator<T>& A;
  const LinearOperator<T>& M;  // The preconditioner, as an approximate inverse.
  Variant variant;
  Iteration<Real<T>>& iteration;
  T* rhs;   // The method may overwrite it.
  T* work;  // The method's own during a step, and the solver's between steps. It holds a column or a row.
  const LinearOperator<T>* adjoint;  // For Needs::adjoint.
  bool estimates_spectrum;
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
  const LinearOperator<T>& M;  // Built from A.
  int steps;
  bool is_hermitian;
};

// A fixed number of a method's steps, with no test: linear in b, and fit for a recorded loop. The first two are
// collective.
template <class T>
class Smoother {
 public:
  virtual ~Smoother() = default;

  // Comes first, and again after new values. It changes no kernel that run() launches.
  virtual void prepare(Iterate<T> scratch) = 0;

  virtual void run(const T* b, Iterate<T>& iterate, Start start) const = 0;

  // Not collective. The same steps, prepared, on the wide forms of its maps.
  virtual std::unique_ptr<Smoother> make_wide(const LinearOperator<T>& A, const LinearOperator<T>& M) const = 0;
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

template <class T>
struct PreconditionerRequest {
  const LinearOperator<T>& A;
  const OptionReader& options;
  Rounding rounding;

  // For a preconditioner that multiplies by it.
  std::shared_ptr<LinearOperator<T>> shared() const {
    return std::const_pointer_cast<LinearOperator<T>>(A.shared_from_this());
  }

  // For a preconditioner that needs entries.
  const Matrix<T>& matrix(std::string_view type) const {
    if (as_matrix(A)) return *as_matrix(A);
    throw Error("-" + options.prefix() + "pc_type " + std::string(type) +
                " needs the entries of a matrix, and this operator is " + A.type());
  }
};

template <class T>
struct PreconditionerType {
  std::string_view name;
  OptionTable options = {};

  // Collective. What it makes should offer refresh(). Either throws Error::Kind::preconditioner_failed if the matrix's
  // values do not allow it.
  std::function<std::shared_ptr<LinearOperator<T>>(const PreconditionerRequest<T>& request)> make;

  // Under which the solvers inside it take their options.
  std::span<const std::string_view> inner_prefixes = {};

  bool solves_directly = false;         // So one application is enough on multigrid's coarsest level.
  bool takes_single_precision = false;  // Whether multigrid may build it from a level that is stored in floats.
  bool may_pivot_on_rounding = false;   // On a singular matrix, which throws x far along the null space.
  bool is_users = false;
};

// What -pc_type none makes, for a place that has no matrix to build it from.
template <class T>
std::shared_ptr<LinearOperator<T>> identity(const Layout& layout);

template <class T>
struct Methods {
  std::vector<KrylovType<T>> krylov;
  std::vector<PreconditionerType<T>> preconditioners;
};

// The names and options of all methods, built in or registered, whatever the back end and the scalar.
const Methods<double>& catalogue();

// Its entry there. Any other name, as of a user's operator, gets one with every trait at its default.
const PreconditionerType<double>& preconditioner_traits(std::string_view name);

// The methods that estimate the spectrum, as in "a, b and c".
std::string spectrum_estimators(std::string_view conjunction);

// These throw if the method was registered for other scalars only.
template <class T>
const KrylovType<T>& find_krylov(Backend backend, std::string_view name);
template <class T>
const PreconditionerType<T>& find_preconditioner(Backend backend, std::string_view name);

// The name must have passed the options' check.
template <class Type>
const Type& find_type(const std::vector<Type>& types, std::string_view name) {
  return *std::find_if(types.begin(), types.end(), [&](const Type& type) { return type.name == name; });
}

template <class Type>
std::string joined_names(const std::vector<Type>& types) {
  std::string names;
  for (const Type& type : types) names.append(names.empty() ? "" : "|").append(type.name);
  return names;
}

}  // namespace krait::detail
