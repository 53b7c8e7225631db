// Numerical tests on a finished solve. They guide the FallbackSolver, and supply the evidence for report/explanation.
#pragma once

#include <optional>
#include <string>

#include "linalg/arrays/vector_ops.hpp"
#include "solvers/interface/outcome.hpp"
#include "solvers/verdict/check.hpp"

namespace krait::detail {

template <class T>
struct Solve {
  const LinearOperator<T>& A;  // As the method had it.
  const LinearOperator<T>& M;
  const Check<T>& check;
  Array<T> b;
  Array<T> x;
  Scratch<T> scratch;
  const MethodChoice& choice;
  const Settings& settings;
  const std::string& prefix;
  const Outcome& outcome;
  std::span<const Outcome> attempts;  // With other methods, before this one.
};

enum class Prospect {
  go_on,
  start_afresh,  // x has grown so far along a null space that its rounding error alone exceeds the tolerance.
  singular,      // The whole residual is the rounding error of a huge x. A minimum-residual method avoids that.
  beyond_help,   // No other method could do better: b is inconsistent, or rounding has set in.
};

// All but has_stalled() is collective, and may overwrite the solve's scratch vectors.
template <class T>
class Diagnosis {
 public:
  explicit Diagnosis(const Solve<T>& solve)
      : solve_(solve), outcome_(solve.outcome), tolerance_(solve.check.tolerance()), matrix_(as_matrix(solve.A)) {}

  // After a failure.
  Prospect prospect() const;

  bool has_stalled() const;
  bool is_at_rounding_level() const;
  bool has_run_off() const;
  bool maps_constants_to_zero() const;

  // The norm of b's part in the null space, if that is known, and too large for the tolerance.
  std::optional<double> part_in_null_space() const;

  // Whether b has a component along a rigid translation that the matrix does not resist.
  bool is_partly_supported() const;

  // These return the user's row numbers. An empty row counts only if b is nonzero there.
  std::optional<Index> first_empty_row() const;
  std::optional<Index> first_row_not_finite(const Layout& layout, Array<T> v) const;

 private:
  enum class Signs { plain, random };

  const Reading& reading() const;
  double norm_of_product_with_ones(Signs signs) const;
  bool is_least_squares_problem() const;

  Solve<T> solve_;
  const Outcome& outcome_;
  const Tolerance& tolerance_;
  const Matrix<T>* matrix_;
  mutable std::optional<Reading> reading_;
};

}  // namespace krait::detail
