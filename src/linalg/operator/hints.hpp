// What a user can tell about an operator beyond its entries.
#pragma once

#include <krait/layout.hpp>
#include <map>
#include <memory>
#include <optional>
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

// What one field's preconditioner is built from, in place of what fieldsplit cuts out. Either may be missing.
template <class T>
struct FieldHints {
  std::shared_ptr<Matrix<T>> matrix = nullptr;
  Subspace<T> near_null_space = {};
  std::optional<Layout> of_near_null_space = {};
};

// A mesh of edge elements, for -pc_type ams.
template <class T>
struct EdgeGeometry {
  std::shared_ptr<const Matrix<T>> gradient = nullptr;
  Subspace<T> extents = {};  // Of the edges, in each direction. These vectors are not orthonormal.
};

template <class T>
struct Hints {
  Subspace<T> null_space = {}, near_null_space = {};
  std::vector<FieldRows> fields = {};
  std::vector<GridTransfer<T>> grids = {};  // From the finest down.
  EdgeGeometry<T> edges = {};
  std::map<std::string, FieldHints<T>> of_fields = {};  // By name.
};

}  // namespace krait::detail
