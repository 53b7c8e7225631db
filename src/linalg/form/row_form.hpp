// Analyses a matrix's rows: which only fix an unknown (Dirichlet or penalty rows), and how the others are scaled and
// signed. docs/solving.md explains what this is used for.
#pragma once

#include <array>
#include <optional>

#include "linalg/form/form_ops.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// The 2-norm of a residual or a right-hand side, under several row weightings.
struct Norms {
  double plain = 0;
  double reduced = 0;  // Without the rows that fix an unknown.
  double scaled = 0;   // With each row divided by its size.

  // The reduced norm under the symmetrising row factors, if there are any; otherwise the scaled norm.
  double symmetrised = 0;
};

// Two work vectors that the callee may overwrite: one as long as x, and one as long as b.
template <class T>
using Scratch = std::array<Array<T>, 2>;

// All that changes it or reads a vector is collective.
template <class T>
class RowForm {
 public:
  void analyse(const Matrix<T>& A);

  // For least squares, where no row holds exactly: only the sizes.
  void measure(const Matrix<T>& A);

  // For an operator without entries: only the sizes, roughly, from three products.
  void estimate(const LinearOperator<T>& A, Scratch<T> scratch);

  // Follows analyse(), which searches only if some rows dwarf others. Returns whether it found row factors that make
  // the matrix symmetric with a positive diagonal.
  bool look_for_symmetry(const Matrix<T>& A);

  // Skips the analysis, and treats all rows as evenly scaled.
  void leave_even(const LinearOperator<T>& A);

  const RowSummary& summary() const { return summary_; }
  const Links& links() const { return links_; }
  const ConstraintSums& constraints() const { return constraints_; }  // Of a saddle point.
  RowsView rows() const {
    return {count_, facts_.data(), sizes_.data(), symmetrising_ ? symmetrising_->data() : nullptr};
  }

  bool has_fixed_rows() const { return summary_.has(RowKind::identity) || summary_.has(RowKind::penalty); }
  bool is_symmetrisable() const { return symmetrising_.has_value(); }
  bool is_saddle_point() const { return summary_.has(RowKind::multiplier) && !links_.joins_multipliers; }

  // Whether there are empty rows, and all of their columns are empty too.
  bool has_unused_unknowns() const { return summary_.has(RowKind::empty) && !links_.reads_empty_rows; }

  // The ratio of the largest size to the least, among the rows that fix no unknown.
  double spread() const { return summary_.of_free.most.value / summary_.of_free.least.value; }

  Norms norms(Weighed<T> v) const;

  // A penalty on a combination of unknowns, such as a normal component, fixes none of them but still inflates b. If
  // such rows dominate b, this estimates its norm without the penalty. Otherwise it returns the reduced norm.
  double norm_without_penalties(const Matrix<T>& A, const T* b, const Norms& of_b);

  // The tags of A's columns, valid until its next halo exchange or the next use of spare(), which holds them.
  ColumnTags<T> column_tags(const Matrix<T>& A);

  // A work vector as long as b.
  Array<T> spare();

 private:
  void make_room(const LinearOperator<T>& A);
  void classify(const Matrix<T>& A, RowLimits limits);
  void summarise();

  Device* device_ = nullptr;
  Local count_ = 0;
  bool has_room_ = false;
  Buffer<RowFacts> facts_;
  Buffer<double> sizes_;
  std::optional<Buffer<double>> symmetrising_;
  std::optional<Buffer<T>> spare_;
  RowSummary summary_;
  Links links_;
  ConstraintSums constraints_;
  bool is_even_ = true;  // If so, all the Norms are equal.
};

// Collective. Returns x with its ghost values, which are valid until the matrix's next halo exchange.
template <class T>
Ghosted<T> with_ghosts(const Matrix<T>& A, const T* x) {
  A.halo().reserve_on_all(A.device().comm(), sizeof(T));
  return {x, A.halo().run(x)};
}

}  // namespace krait::detail
