// The matrix behind a system's form, as a copy that methods can work on. Identity rows lose their columns, unused
// unknowns get an equation, and signs and scales that hide symmetry or definiteness are undone.
//
// Once x satisfies the identity rows, A d = r and S d = f r have the same solution, for this matrix S and the rows'
// factors f. What is dropped from a stiff penalty's row changes only that row's own unknown.
#pragma once

#include <memory>

#include "linalg/form/row_form.hpp"

namespace krait::detail {

template <class T>
class StandardForm {
 public:
  // Whether the matrix of these rows is not in that form already.
  static bool differs(const RowForm<T>& form, const Matrix<T>& A);

  // Collective. Whether that matters to the choice of a method. A Hermitian matrix whose diagonal has one sign shows
  // its kind as it is, and is spared the analysis; any other leaves its own in `form`.
  static bool is_hidden_in(const Matrix<T>& A, RowForm<T>& form);

  // Collective. Comes first, and again after any change of A, with its new form.
  void follow(const Matrix<T>& A, RowForm<T>& form);

  // Collective. In place of that, for a matrix that approximates the one of `model`: it gets the same changes. It is
  // left as it is while only the model's values change, so that a preconditioner may lag.
  void follow_alike(const Matrix<T>& P, RowForm<T>& form, const StandardForm& model);

  const std::shared_ptr<Matrix<T>>& matrix() const { return S_; }

  const RowFactors& factors() const { return factors_; }

  // r = f r
  void scale(const RowForm<T>& form, T* r) const;

 private:
  void copy_entries(const Matrix<T>& A, bool needs_whole_diagonal);
  void build(const Matrix<T>& A, RowForm<T>& form, bool needs_whole_diagonal);

  std::shared_ptr<Matrix<T>> S_;
  Stamp of_version_ = 0, of_values_ = 0;
  RowFactors factors_;
};

}  // namespace krait::detail
