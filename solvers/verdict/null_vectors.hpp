// The null space of a Hermitian matrix, as far as it is declared or easy to guess. No x can take b's part in it out of
// the residual.
#pragma once

#include "linalg/form/row_form.hpp"

namespace krait::detail {

enum class NullKind {
  none,
  declared,
  constants,       // As under pure Neumann conditions.
  floating_parts,  // The same, on some parts that are not connected to the rest.
  translations,    // As of a solid with no supports; with its rotations, if the near-null space has them.
  multipliers,     // A constant in those alone, as the pressure of an enclosed flow.
};

template <class T>
class NullVectors {
 public:
  // Collective. For a matrix whose rows have this form; any other operator gets none.
  void find(const LinearOperator<T>& A, const RowForm<T>& form, Scratch<T> scratch);

  // Collective. Looks further, on the host, once after each find(). Returns whether it has found more.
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
