// The gallery's finite-element problems on the mesh of tetrahedra.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "gallery/model_problems.hpp"
#include "gallery/tet_elements.hpp"
#include "gallery/tet_mesh.hpp"

namespace krait::detail {

struct TetProblem {
  std::string_view name;
  int degree;
  int unknowns_per_node;
  int fixed_surfaces;  // The sum of the TetMesh::Surfaces on which the solution is zero.
  ElementRow (*equation)(const Tetrahedron& tet, const TetElement& element, int place, int component);

  // One row and its load, on a mesh of this degree. It is thread-safe. The row and column of a fixed unknown are the
  // identity's, with their zeros stored.
  void assemble(const TetMesh& mesh, std::int64_t row, ModelRow& out) const;
};

std::span<const TetProblem> tet_problems();

}  // namespace krait::detail
