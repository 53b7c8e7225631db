#include "gallery/tet_problems.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace krait::detail {
namespace {

ElementRow plain_heat(const Tetrahedron& /*tet*/, const TetElement& element, int place, int /*component*/) {
  return element.diffusion(place, 1);
}

// A ball that conducts 1,000 times as well lies in each unit of the bar's length.
ElementRow heat_with_inclusions(const Tetrahedron& tet, const TetElement& element, int place, int /*component*/) {
  const auto [x, y, z] = tet.centre_in_bar;
  const bool in_ball = std::hypot(x, y, z - std::floor(z) - 0.5) < 0.3;
  return element.diffusion(place, in_ball ? 1000 : 1);
}

// Steel under its own weight, in metres and pascals.
ElementRow heavy_steel(const Tetrahedron& /*tet*/, const TetElement& element, int place, int component) {
  constexpr double young = 210e9;
  constexpr double ratio = 0.3;
  constexpr double mu = young / (2 * (1 + ratio));
  constexpr double lambda = 2 * mu * ratio / (1 - 2 * ratio);
  return element.elasticity(place, component, lambda, mu, {0, -7850 * 9.81, 0});
}

// A wind of unit speed blows through the arch from the narrow foot.
ElementRow heat_in_wind(const Tetrahedron& tet, const TetElement& element, int place, int /*component*/) {
  Vec3 centre{};
  for (const Vec3& vertex : tet.corners) {
    for (int axis = 0; axis < 3; ++axis) centre[axis] += vertex[axis] / 4;
  }
  return element.convection(place, 1e-3, TetMesh::lengthwise(centre));
}

// The sums of a row's couplings, by node.
class NodeCouplings {
 public:
  struct Sum {
    std::int64_t node;
    Vec3 values;
  };

  void add(std::int64_t node, const Vec3& values) {
    std::size_t at = 0;
    while (at < size_ && sums_[at].node != node) ++at;
    if (at == size_) sums_[size_++] = {node, {}};
    for (int j = 0; j < 3; ++j) sums_[at].values[j] += values[j];
  }

  std::span<const Sum> sorted() {
    const std::span used(sums_.data(), size_);
    std::ranges::sort(used, {}, &Sum::node);
    return used;
  }

 private:
  std::array<Sum, ModelRow::most_nodes> sums_;
  std::size_t size_ = 0;
};

}  // namespace

void TetProblem::assemble(const TetMesh& mesh, std::int64_t row, ModelRow& out) const {
  const std::int64_t node = row / unknowns_per_node;
  NodeCouplings couplings;
  double load = 0;
  const auto add_share = [&](const Tetrahedron& tet, int place) {
    const ElementRow share = equation(tet, TetElement(tet.corners, degree), place, int(row % unknowns_per_node));
    for (int b = 0; b < tet_node_count(degree); ++b) couplings.add(tet.nodes[b], share.couplings[b]);
    load += share.load;
  };
  mesh.for_tetrahedra_at(node, std::cref(add_share));  // A reference needs no allocation.

  const auto is_fixed = [&](std::int64_t which) { return (mesh.surfaces(which) & fixed_surfaces) != 0; };
  const bool row_is_fixed = is_fixed(node);
  for (const auto& [neighbour, values] : couplings.sorted()) {
    const bool as_identity = row_is_fixed || is_fixed(neighbour);
    for (int j = 0; j < unknowns_per_node; ++j) {
      const std::int64_t column = unknowns_per_node * neighbour + j;
      out.add(column, as_identity ? double(column == row) : values[j]);
    }
  }
  out.set_load(row_is_fixed ? 0 : load);
}

std::span<const TetProblem> tet_problems() {
  constexpr int feet = TetMesh::narrow_foot | TetMesh::wide_foot;
  constexpr int all_but_outlet = TetMesh::narrow_foot | TetMesh::walls;
  static constexpr auto problems = std::to_array<TetProblem>({
      {"tet_diffusion", 1, 1, feet, heat_with_inclusions},
      {"tet_diffusion2", 2, 1, feet, plain_heat},
      {"tet_elasticity", 1, 3, feet, heavy_steel},
      {"tet_elasticity2", 2, 3, feet, heavy_steel},
      {"tet_convection", 1, 1, all_but_outlet, heat_in_wind},
      {"tet_convection2", 2, 1, all_but_outlet, heat_in_wind},
  });
  return problems;
}

}  // namespace krait::detail
