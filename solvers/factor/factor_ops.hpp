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

// Where factors have entries, and how they relate to their matrix. A list that is empty changes nothing.
struct Skeleton {
  BlockPattern pattern;                   // With a whole diagonal.
  Buffer<Offset> places = {};             // Of each entry in the matrix, or -1 for fill.
  Buffer<Local> new_rows = {};            // Where each of the matrix's rows has gone,
  Buffer<Local> new_columns = {};         // and each column, if that is elsewhere.
  std::vector<Local> colour_starts = {};  // Of runs of rows that have no entry for one another, and then their end.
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

// Of a block, for choosing a shift.
struct BlockSizes {
  Largest<double> largest{0};
  Largest<double> excess{0};  // Of a row's other entries over its diagonal, with the sign that was given.

  KRAIT_INLINE void operator+=(const BlockSizes& other) { largest += other.largest, excess += other.excess; }
};

enum class Sweep { symmetric, forward, backward };

struct Elimination {
  enum class Rule { ilu, dilu, sor };

  Rule rule;
  double shift = 0;       // Is added to the diagonal.
  double zero_pivot = 0;  // A pivot is too small at this share of its diagonal entry;
  int sign = 0;           // or if it must have a sign, of the rest of its row of U.
  double omega = 1;
  Sweep sweep = Sweep::symmetric;
};

struct Pivots {
  Smallest<Local> first_bad;  // In the factors' order.
  Local positive = 0;

  KRAIT_INLINE void operator+=(const Pivots& other) { first_bad += other.first_bad, positive += other.positive; }
};

// L and U, ready for solves.
template <class T>
class Factors {
 public:
  virtual ~Factors() = default;

  // From the values of the matrix's block, in back-end memory. Nothing is kept if a pivot is bad.
  virtual Pivots factor(const T* values, const Elimination& how) = 0;

  // From values that are factors already, as in FactorView.
  virtual void take(T* values) = 0;

  // Fit for a recorded loop.
  virtual void solve(const T* b, T* x) const = 0;

  virtual const Skeleton& skeleton() const = 0;
  virtual std::string describe() const = 0;
};

template <class T>
class FactorOps {
 public:
  virtual ~FactorOps() = default;

  virtual PatternGaps gaps(Device& device, const BlockView& A) const = 0;
  virtual BlockSizes sizes(Device& device, const CsrView<T>& A, int sign) const = 0;

  // Reorders a skeleton that is in its matrix's order, colour by colour.
  virtual Skeleton coloured(Device& device, Skeleton skeleton) const = 0;

  virtual std::unique_ptr<Factors<T>> make(Device& device, Skeleton skeleton, Scales<Real<T>> scales) const = 0;
};

template <class T>
const FactorOps<T>& factor_ops(const Device& device) {
  return table<FactorOps<T>>(device.backend());
}

}  // namespace krait::detail
