// Matrices and vectors under another split of their rows. All is collective.
#pragma once

#include <memory>
#include <vector>

#include "linalg/spgemm/cached_spgemm.hpp"

namespace krait::detail {

// A permutation R, which takes entries from their ranks to those that are to own them.
template <class T>
class Move {
 public:
  // `rows` are those of `from` that this rank is to own.
  Move(const Layout& from, std::vector<Index> rows);

  const Layout& to() const { return R_->rows(); }
  const Matrix<T>& there() const { return *R_; }
  const Matrix<T>& back() const { return *R_transposed_; }
  const std::shared_ptr<const std::vector<Index>>& rows() const { return rows_; }

 private:
  std::shared_ptr<const std::vector<Index>> rows_;
  std::shared_ptr<Matrix<T>> R_, R_transposed_;
};

// R A R^T, with A's hints. Its messages name rows by their numbers in A.
template <class T>
class MovedMatrix {
 public:
  // Both outlive it, and A changes in its values only.
  MovedMatrix(const Move<T>& move, const Matrix<T>& A);

  const std::shared_ptr<Matrix<T>>& matrix() const { return B_; }

  void follow_values();

 private:
  Subspace<T> moved(const Subspace<T>& space) const;
  std::vector<FieldRows> moved(const std::vector<FieldRows>& fields) const;
  std::vector<GridTransfer<T>> moved(std::vector<GridTransfer<T>> grids) const;

  const Move<T>& move_;
  const Matrix<T>& A_;
  std::shared_ptr<Matrix<T>> B_;
  CachedSpgemm<T> left_, right_;
  Stamp of_values_ = 0;
};

}  // namespace krait::detail
