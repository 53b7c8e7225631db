// The declared or detected null space of a Hermitian matrix. b's component in it remains in the residual for any x.
#pragma once

#include "linalg/form/row_form.hpp"

namespace krait::detail {

enum class NullKind {
  none,
  declared,
  constants,       // As under pure Neumann conditions.
  floating_parts,  // The same, on some parts that are not connected to the rest.
  translations,    // As of a solid with no supports; with its rotations, if the near-null space has them.
  multipliers,     // Constant on the Lagrange multipliers, like the pressure of an enclosed flow.
};

template <class T>
class NullVectors {
 public:
  // Collective. Finds nothing unless A is a Hermitian matrix. `form` is the analysis of its rows.
  void find(const LinearOperator<T>& A, const RowForm<T>& form, Scratch<T> scratch);

  // Collective. Searches on the host for floating parts, at most once per find(). Returns whether the null space grew.
  bool find_floating_parts(const LinearOperator<T>& A);

  NullKind kind() const { return kind_; }
  const Subspace<T>& space() const { return space_; }

  // Both are collective.
  double norm_of_part(Array<T> v) const;
  void remove_from(Array<T> v) const;

 private:
  NullKind guess(const Matrix<T>& A, const RowForm<T>& form, Scratch<T> scratch);
  bool try_indicators(const Matrix<T>& A, const RowForm<T>& form, RowKind kind, int stride, Scratch<T> scratch);
  void take_vectors(std::size_t count, Local rows);

  Device* device_ = nullptr;
  NullKind kind_ = NullKind::none;
  bool has_looked_further_ = false;
  Subspace<T> space_;
  Buffer<T> vectors_;
};

// Collective. The norm of b's part along those translations that A does not resist, as for a solid on rollers.
template <class T>
double part_along_free_translations(const Matrix<T>& A, const RowForm<T>& form, Array<T> b, Scratch<T> scratch);

}  // namespace krait::detail
