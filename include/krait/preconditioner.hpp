#pragma once

#include <krait/operator.hpp>
#include <krait/options.hpp>
#include <string>

namespace krait {

/// An approximate inverse of a matrix, to apply directly or to share among solvers. A Solver makes its own otherwise.
/// It keeps the matrix alive, and follows its changes.
template <class T>
class Preconditioner : public Operator<T> {
 public:
  /// Collective. Builds the one that -pc_type names, or Krait's first choice. `defaults` and `prefix` work as for a
  /// Solver. Throws Error::Kind::preconditioner_failed if the matrix does not allow it, as at a zero pivot.
  explicit Preconditioner(const Operator<T>& A, const Options& defaults = {}, const std::string& prefix = {});

  /// Not collective. Such as "jacobi".
  std::string type() const;

  /// Not collective. Its lines in a Solver's view.
  std::string view() const;

  /// Collective. Takes the matrix's changes now, and not in the next apply(). It throws as the constructor does.
  void set_up();

  /// Collective. y = M^T x. Multigrid, direct solvers and diagonals reuse their set-up; others are built from A^T.
  /// So a one-sided method, such as restricted asm, keeps its side: it suits A^T, but is not the exact transpose.
  void apply_transpose(const Vector<T>& x, Vector<T>& y) const;
};

}  // namespace krait
