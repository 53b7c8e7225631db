// The presolved copy S of a matrix A. The columns of identity rows are eliminated, unused unknowns get an equation, and
// row signs and scales that hide symmetry or definiteness are undone.
//
// Once x satisfies the identity rows, A d = r and S d = f r have the same solution, where f holds the row factors. The
// entries dropped from a stiff penalty row affect only that row's own unknown.
#pragma once

#include <memory>

#include "linalg/form/row_form.hpp"

namespace krait::detail {

template <class T>
class StandardForm {
 public:
  // Whether the standard form would differ from A.
  static bool differs(const RowForm<T>& form, const Matrix<T>& A);

  // Collective. Like differs(), but first analyses A into `form`. It returns false at once, without the analysis, for a
  // Hermitian matrix whose diagonal has one sign.
  static bool is_hidden_in(const Matrix<T>& A, RowForm<T>& form);

  // Collective. Builds or updates S. Call it after any change of A, with A's new form.
  void follow(const Matrix<T>& A, RowForm<T>& form);

  // Collective. Like follow(), for a preconditioning matrix P, which gets the same transformation as `model`. S is not
  // touched while P and the model's factors stay the same, so that a preconditioner can lag.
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
