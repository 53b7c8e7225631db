// A back end's kernels for incomplete factorisations of one rank's block. None is collective.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "exec/backends.hpp"
#include "exec/terms.hpp"
#include "kernels/factors.hpp"
#include "linalg/assembly/pattern.hpp"

namespace krait::detail {

// The factors' sparsity pattern, and how it maps to the matrix. An empty list means the identity.
struct FactorPattern {
  BlockPattern pattern;                   // Includes every diagonal entry.
  Buffer<Offset> places = {};             // Each entry's position in the matrix's values, or -1 for fill.
  Buffer<Local> new_rows = {};            // The new index of each row of the matrix.
  Buffer<Local> new_columns = {};         // The same for columns, if they are permuted differently.
  std::vector<Local> colour_starts = {};  // Each colour's first row, then the end. A colour's rows are uncoupled.
};

// The factors are those of diag(rows) A diag(columns).
template <class R>
struct Scales {
  Buffer<R> rows = {}, columns = {};
};

struct PatternGaps {
  Local missing_diagonals = 0;
  Offset missing_mirrors = 0;

  KRAIT_INLINE void operator+=(const PatternGaps& other) {
    missing_diagonals += other.missing_diagonals;
    missing_mirrors += other.missing_mirrors;
  }
};

// Magnitudes from which the diagonal shift is chosen.
struct BlockSizes {
  Largest<double> largest{0};
  Largest<double> excess{0};  // The worst row's sum of off-diagonal magnitudes, minus sign * diagonal.

  KRAIT_INLINE void operator+=(const BlockSizes& other) { largest += other.largest, excess += other.excess; }
};

enum class Sweep { symmetric, forward, backward };

struct Elimination {
  enum class Rule { ilu, dilu, sor };

  Rule rule;
  double shift = 0;       // Added to the diagonal.
  double zero_pivot = 0;  // A pivot fails at or below this fraction of its diagonal entry.
  int sign = 0;           // If not 0, the sign that pivots must have; zero_pivot is then relative to their row of U.
  double omega = 1;
  Sweep sweep = Sweep::symmetric;
};

struct Pivots {
  Smallest<Local> first_bad;  // In the factors' order.
  Local positive = 0;

  KRAIT_INLINE void operator+=(const Pivots& other) { first_bad += other.first_bad, positive += other.positive; }
};

template <class T>
class Factors {
 public:
  virtual ~Factors() = default;

  // Factors the block with these values, which are in back-end memory. A bad pivot discards the result.
  virtual Pivots factor(const T* values, const Elimination& how) = 0;

  // Adopts factors that were computed elsewhere, in FactorView's layout.
  virtual void take(T* values) = 0;

  // May be called inside a recorded loop.
  virtual void solve(const T* b, T* x) const = 0;

  virtual const FactorPattern& factor_pattern() const = 0;
  virtual std::string describe() const = 0;
};

template <class T>
class FactorOps {
 public:
  virtual ~FactorOps() = default;

  virtual PatternGaps gaps(Device& device, const BlockView& A) const = 0;
  virtual BlockSizes sizes(Device& device, const CsrView<T>& A, int sign) const = 0;

  // Permutes a pattern from its matrix's ordering into multicolour ordering.
  virtual FactorPattern coloured(Device& device, FactorPattern factor_pattern) const = 0;

  virtual std::unique_ptr<Factors<T>> make(Device& device, FactorPattern factor_pattern,
                                           Scales<Real<T>> scales) const = 0;
};

template <class T>
const FactorOps<T>& factor_ops(const Device& device) {
  return table<FactorOps<T>>(device.backend());
}

}  // namespace krait::detail
