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
#include "linalg/linear_map.hpp"
#include "solvers/iteration.hpp"
#include "solvers/settings.hpp"

namespace krait::detail {

// What the solver lends a Krylov method. None of it moves while the method lives.
template <class T>
struct KrylovSystem {
  const LinearMap<T>& A;
  const LinearMap<T>& M;  // The preconditioner, as an approximate inverse.
  Variant variant;
  Iteration<Real<T>>& iteration;
  T* rhs;   // The method may overwrite it.
  T* work;  // The method's own during a step, and the solver's between steps.
};

// Solves A x = rhs from x = 0. The solver takes care of a guess, of scaling, and of the true residual.
template <class T>
class KrylovMethod {
 public:
  virtual ~KrylovMethod() = default;

  // Collective. Iterates until the Progress has a reason.
  virtual void solve() = 0;

  // Collective. Writes the present x to `work`, between steps or after the last.
  virtual void form_solution() = 0;
};

template <class T>
struct KrylovType {
  std::string_view name;
  std::span<const Variant> variants;  // The first that fits a request is taken.
  OptionTable options;

  // Not collective.
  std::function<std::unique_ptr<KrylovMethod<T>>(const KrylovSystem<T>& system, const OptionReader& options)> make;
};

template <class T>
struct PreconditionerType {
  std::string_view name;
  OptionTable options;

  // Collective. What it makes should offer refresh().
  std::function<std::shared_ptr<LinearMap<T>>(const LinearMap<T>& A, const OptionReader& options)> make;

  // Whether it is Hermitian and positive definite when its matrix is, as CG needs.
  bool keeps_definiteness = false;
};

template <class T>
struct Methods {
  std::vector<KrylovType<T>> krylov;
  std::vector<PreconditionerType<T>> preconditioners;
};

// The names and options of all methods, built in or registered, whatever the back end and the scalar.
const Methods<double>& catalogue();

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
