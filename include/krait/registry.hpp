// Methods from outside the library, which -ksp_type and -pc_type then choose by name.
//
// Register a name on every rank, for each scalar type that it serves, before any thread uses a Solver. It lasts until
// the process ends. Registering is not collective, and throws unless the name is free, and of letters, digits and
// underscores.
#pragma once

#include <functional>
#include <krait/csr_matrix.hpp>
#include <string>

namespace krait {

/// What a Krylov method is given: it solves A x = b, from x = 0. The Solver sees to the guess, to scaling and to the
/// true residual, so b and x are not the caller's.
template <class T>
struct KrylovProblem {
  const Operator<T>& A;
  const Operator<T>& M;  ///< The preconditioner, an approximate inverse of A.
  const Vector<T>& b;
  Vector<T>& x;

  /// Collective. Call it with |b - A x| before the first iteration and after each, and return once it gives false.
  /// It runs the monitors and the stopping test. Returning earlier is a breakdown.
  std::function<bool(double residual_norm)> goes_on;

  const std::string& prefix;  ///< Of the method's own options, if it reads any from the Context.
};

/// `solve` is collective.
template <class T>
void register_krylov_method(const std::string& name, std::function<void(const KrylovProblem<T>&)> solve);

/// `build` is collective, and returns an approximate inverse of the matrix.
template <class T>
void register_preconditioner(const std::string& name,
                             std::function<Operator<T>(const CsrMatrix<T>& A, const std::string& prefix)> build);

}  // namespace krait
