// What a user can tell about an operator beyond its entries.
#pragma once

#include <krait/types.hpp>
#include <memory>
#include <string>
#include <vector>

#include "exec/portable.hpp"

namespace krait::detail {

template <class T>
class Matrix;

// Orthonormal vectors in back-end memory, or none.
template <class T>
struct Subspace {
  std::vector<const T*> basis;
  std::shared_ptr<const void> owner;  // Keeps the vectors alive.
};

// Rows that -pc_type fieldsplit solves for together.
struct FieldRows {
  std::string name;
  std::vector<Local> rows;  // This rank's, counted from its first.
  int block_size = 1;
};

// The matrices between a grid and the next coarser one, for -pc_type mg. The restriction may be null.
template <class T>
struct GridTransfer {
  std::shared_ptr<const Matrix<T>> prolongation, restriction;
};

template <class T>
struct Hints {
  Subspace<T> null_space = {}, near_null_space = {};
  std::vector<FieldRows> fields = {};
  std::vector<GridTransfer<T>> grids = {};  // From the finest down.
};

}  // namespace krait::detail
