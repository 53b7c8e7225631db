// Numerical probes of a solve that has ended. They steer the Climber, and explanation.hpp puts them into words.
#pragma once

#include <array>
#include <optional>
#include <string>

#include "linalg/vector/vector_ops.hpp"
#include "solvers/choosing/choice.hpp"
#include "solvers/outcome.hpp"

namespace krait::detail {

// A solve that has ended.
template <class T>
struct Solve {
  const LinearMap<T>& A;
  const LinearMap<T>& M;
  Array<T> b;
  Array<T> x;
  std::array<Array<T>, 2> scratch;
  const Choice& choice;
  const Settings& settings;
  const std::string& prefix;
  const Outcome& outcome;
};

enum class Prospect {
  go_on,
  start_afresh,  // x has run off along a null space, so far that its rounding alone would miss the tolerance.
  beyond_help,   // No other method could do better: b is inconsistent, or rounding has set in.
};

// All but has_stalled() is collective, and may overwrite the solve's scratch vectors.
template <class T>
class Diagnosis {
 public:
  explicit Diagnosis(const Solve<T>& solve) : solve_(solve), outcome_(solve.outcome), matrix_(as_matrix(solve.A)) {}

  // After a failure.
  Prospect prospect() const;

  bool has_stalled() const;
  bool is_at_rounding_level() const;
  bool maps_constants_to_zero() const;

  // The norm of b's part in the declared null space, if that is too large for the tolerance.
  std::optional<double> part_in_null_space() const;

  // Rows are numbered as the user knows them.
  std::optional<Index> first_empty_row() const;
  std::optional<Index> first_row_not_finite(const Layout& layout, Array<T> v) const;

 private:
  enum class Signs { plain, random };

  double product_norm(const T* x, Signs signs) const;
  bool annihilates_constants() const;
  bool has_part_along_constants() const;
  bool is_least_squares_problem() const;

  Solve<T> solve_;
  const Outcome& outcome_;
  const Matrix<T>* matrix_;
};

}  // namespace krait::detail
