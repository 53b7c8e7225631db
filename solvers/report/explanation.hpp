#pragma once

#include <array>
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

// Collective. What went wrong, the evidence, and what to try; empty if nothing did.
template <class T>
std::string explain(const Solve<T>& solve);

enum class Prospect {
  go_on,
  start_afresh,  // x has run off along a null space, so far that its rounding alone would miss the tolerance.
  beyond_help,   // No other method could do better: b is inconsistent, or rounding has set in.
};

// Collective, after a failure.
template <class T>
Prospect prospect_of(const Solve<T>& solve);

}  // namespace krait::detail
