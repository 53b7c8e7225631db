// Recognises the system behind the way in which it is written: which rows only fix an unknown, how large the others
// are, and what signs they were given. docs/solving.md tells what that is for.
#pragma once

#include <array>
#include <optional>

#include "linalg/form/form_ops.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// A vector of the rows' length, measured in several ways.
struct Norms {
  double plain = 0;
  double reduced = 0;  // Without the rows that fix an unknown.
  double scaled = 0;   // With each row divided by its size.

  // Where rows of a symmetric matrix were scaled: the reduced norm with that undone. Otherwise the scaled one.
  double symmetrised = 0;
};

// Free for the callee to overwrite: a vector like x, and one like b.
template <class T>
using Scratch = std::array<Array<T>, 2>;

// All that changes it or reads a vector is collective.
template <class T>
class RowForm {
 public:
  // Of a square matrix.
  void analyse(const Matrix<T>& A);

  // For least squares, where no row holds exactly: only the sizes.
  void measure(const Matrix<T>& A);

  // For an operator without entries: only the sizes, roughly, from three products.
  void estimate(const LinearOperator<T>& A, Scratch<T> scratch);

  // After analyse(), which does so itself only for rows that dwarf others. Returns whether it has found factors that
  // make the matrix symmetric and its diagonal positive.
  bool look_for_symmetry(const Matrix<T>& A);

  // Takes all rows to be alike.
  void leave_even(const LinearOperator<T>& A);

  const RowSummary& summary() const { return summary_; }
  const Links& links() const { return links_; }
  RowsView rows() const {
    return {count_, facts_.data(), sizes_.data(), symmetrising_ ? symmetrising_->data() : nullptr};
  }

  bool has_fixed_rows() const { return summary_.has(RowKind::identity) || summary_.has(RowKind::penalty); }
  bool is_symmetrisable() const { return symmetrising_.has_value(); }
  bool is_saddle_point() const { return summary_.has(RowKind::multiplier) && !links_.joins_multipliers; }

  // Whether a row is empty, and so are the columns of all that are.
  bool has_unused_unknowns() const { return summary_.has(RowKind::empty) && !links_.reads_empty_rows; }

  // The ratio of the largest size to the least, among the rows that fix no unknown.
  double spread() const { return summary_.of_free.most.value / summary_.of_free.least.value; }

  Norms norms(Weighed<T> v) const;

  // A penalty on a combination of unknowns, such as a normal component, fixes none of them, but fills b all the same.
  // If b lies mostly in such rows, this is about the norm that it would have without the penalty; else its reduced one.
  double norm_without_penalties(const Matrix<T>& A, const T* b, const Norms& of_b);

  // Of a matrix with these rows. They are valid until its next halo exchange.
  ColumnTags<T> column_tags(const Matrix<T>& A);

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
  Buffer<T> tags_;
  RowSummary summary_;
  Links links_;
  bool is_even_ = true;  // If so, all norms tell the same.
};

// Collective. x, with the entries that the matrix reads from other ranks. They are valid until its next halo exchange.
template <class T>
Ghosted<T> with_ghosts(const Matrix<T>& A, const T* x) {
  A.halo().reserve_on_all(A.device().comm(), sizeof(T));
  return {x, A.halo().run(x)};
}

}  // namespace krait::detail
