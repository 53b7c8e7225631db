// The kernels behind RowForm.
#pragma once

#include "exec/backends.hpp"
#include "exec/terms.hpp"
#include "linalg/arrays/vector_ops.hpp"
#include "linalg/form/rows.hpp"

namespace krait::detail {

// Limits on a row's off-diagonal magnitudes, summed and divided by its diagonal. A negative limit matches no row.
struct RowLimits {
  double identity = -1;
  double penalty = -1;
  bool finds_zeros = false;  // Whether multipliers and empty rows are told from ordinary ones.
};

struct SizeRange {
  Smallest<double> least;
  Largest<double> most{0};

  KRAIT_INLINE void operator+=(const SizeRange& other) { least += other.least, most += other.most; }
};

// Statistics of the rows, each taken by itself.
struct RowSummary {
  SizeRange of_free;  // Of those that are not empty, and fix no unknown.
  SizeRange of_identities;
  unsigned kinds = 0;                               // A bit for each.
  bool has_positive = false, has_negative = false;  // Diagonal entries, in ordinary rows.
  bool has_negative_identity = false;
  bool has_row_sum = false, has_heavy_diagonal = false;  // In an ordinary row; see RowFacts.

  bool has(RowKind kind) const { return (kinds >> static_cast<unsigned>(kind) & 1U) != 0; }

  KRAIT_INLINE void operator+=(const RowSummary& other) {
    of_free += other.of_free, of_identities += other.of_identities;
    kinds |= other.kinds;
    has_positive |= other.has_positive, has_negative |= other.has_negative;
    has_negative_identity |= other.has_negative_identity, has_row_sum |= other.has_row_sum;
    has_heavy_diagonal |= other.has_heavy_diagonal;
  }
};

// For B and B' in [A B'; B 0]: the sum of magnitudes, and a randomly weighted sum of the entries. Transposed positions
// have the same weight.
struct ConstraintSums {
  Sums<double, 2> of_constraints, of_gradients;

  KRAIT_INLINE void operator+=(const ConstraintSums& other) {
    of_constraints += other.of_constraints, of_gradients += other.of_gradients;
  }
};

// Which kinds of rows the nonzero entries couple.
struct Links {
  bool reads_identities = false;     // Another row has an entry in an identity row's column.
  bool leans_on_identities = false;  // Such an entry dwarfs its own row's diagonal.
  bool reads_empty_rows = false;
  bool joins_multipliers = false;
  bool dwarfs_a_row = false;  // Some a_ij is far larger than the whole of row j.

  KRAIT_INLINE void operator+=(const Links& other) {
    reads_identities |= other.reads_identities, leans_on_identities |= other.leans_on_identities;
    reads_empty_rows |= other.reads_empty_rows, joins_multipliers |= other.joins_multipliers;
    dwarfs_a_row |= other.dwarfs_a_row;
  }
};

// A number for each of the Norms but the plain one.
template <class Number>
struct Weightings {
  Number reduced = {}, scaled = {}, symmetrised = {};

  KRAIT_INLINE void operator+=(const Weightings& other) {
    reduced += other.reduced, scaled += other.scaled, symmetrised += other.symmetrised;
  }
};

// A vector to take norms of. If b is given it is a residual, and rounding error in the fixed rows is ignored.
template <class T>
struct Weighed {
  const T* values;
  const T* b = nullptr;
};

// None is collective. A null b stands for zero.
template <class T>
class FormOps {
 public:
  virtual ~FormOps() = default;

  virtual void classify(Device& device, const MatrixView<T>& A, RowLimits limits, RowsView rows) const = 0;
  virtual RowSummary summarise(Device& device, RowsView rows) const = 0;
  virtual void tag(Device& device, RowsView rows, T* tags) const = 0;
  virtual Links links(Device& device, const MatrixView<T>& A, ColumnTags<T> columns) const = 0;
  virtual ConstraintSums constraint_sums(Device& device, const MatrixView<T>& A, ColumnTags<T> columns) const = 0;
  virtual void size_without_multipliers(Device& device, const MatrixView<T>& A, ColumnTags<T> columns,
                                        RowsView rows) const = 0;

  // For matrix-free operators: fill v with random numbers of magnitude 1 to 2; set sizes = max(sizes, |product|).
  virtual void fill_probe(Device& device, Array<T> v, Index first, int seed) const = 0;
  virtual void raise_sizes(Device& device, const T* product, RowsView rows) const = 0;

  virtual Weightings<double> squares(Device& device, RowsView rows, Weighed<T> v, Weightings<double> units) const = 0;
  virtual Weightings<Largest<double>> largest(Device& device, RowsView rows, Weighed<T> v) const = 0;

  // Over the ordinary rows coupled to a much smaller row: sums (b / unit)^2, as it is and rescaled to that row's size.
  virtual Sums<double, 2> stiff_squares(Device& device, const MatrixView<T>& A, ColumnTags<T> columns, const T* b,
                                        double unit) const = 0;

  // r = b - A x;  and terms = factor (|b| + |A| |x|)
  virtual void residual(Device& device, const MatrixView<T>& A, Ghosted<T> x, const T* b, T* r) const = 0;
  virtual void magnitudes(Device& device, const MatrixView<T>& A, Ghosted<T> x, const T* b, double factor,
                          T* terms) const = 0;

  // Solves each row that fixes an unknown for that one, into `solved`; and copies those entries.
  virtual void solve_fixed(Device& device, const MatrixView<T>& A, RowsView rows, Ghosted<T> x, const T* b,
                           T* solved) const = 0;
  virtual void copy_fixed(Device& device, RowsView rows, const T* from, T* to) const = 0;

  // x = b / a_ii in the identity rows, and 0 in all others.
  virtual void solve_identities(Device& device, const MatrixView<T>& A, RowsView rows, const T* b, T* x) const = 0;

  // Zero the entries of r that are only rounding error: in the fixed rows; or wherever |r| <= factor |noise|.
  virtual void trim_fixed(Device& device, RowsView rows, const T* b, T* r) const = 0;
  virtual void trim(Device& device, Array<T> r, double factor, const T* noise) const = 0;

  // Turns a copy of the matrix into the standard form, and a residual into its right-hand side.
  virtual void standardise(Device& device, const MatrixView<T>& A, ColumnTags<T> columns, RowsView rows,
                           RowFactors factors, double diagonal) const = 0;
  virtual void scale(Device& device, RowsView rows, RowFactors factors, T* r) const = 0;

  // Sets v[i] = 1 if row i is of that kind and (first + i) % stride == 0, and 0 otherwise.
  virtual void indicate(Device& device, RowsView rows, RowKind kind, Index first, int stride, T* v) const = 0;
};

template <class T>
const FormOps<T>& form_ops(const Device& device) {
  return table<FormOps<T>>(device.backend());
}

}  // namespace krait::detail
