// An unstructured mesh of tetrahedra that is never stored: any part of it follows from a node's number.
#pragma once

#include <array>
#include <cstdint>
#include <functional>

namespace krait::detail {

using Vec3 = std::array<double, 3>;

// A quadratic element's nodes are its four corners, and then the middles of these edges.
constexpr std::array<std::array<int, 2>, 6> tet_edges{{{0, 1}, {0, 2}, {0, 3}, {1, 2}, {1, 3}, {2, 3}}};
constexpr int most_tet_nodes = 10;
constexpr int tet_node_count(int degree) { return degree == 1 ? 4 : most_tet_nodes; }

struct Tetrahedron {
  std::array<std::int64_t, most_tet_nodes> nodes;
  std::array<Vec3, 4> corners;  // In an order that makes the volume positive.
  Vec3 centre_in_bar;           // Where it lay before the bar was bent.
};

// The bar [-1/2, 1/2] x [-1/2, 1/2] x [0, 4] is divided into n x n x 4n cubes, whose corners are moved at random, and
// each cube is cut at random into six tetrahedra. The bar is then bent into an arch, with y upward, that widens from
// one foot to the other. The cubes keep their shape, and the largest is nine times as wide as the smallest.
//
// The nodes are the points of a grid with `degree` steps to a cube, as every edge, face and cube holds the middle of
// just one edge of the mesh. They are numbered section by section from the narrow foot, and shuffled in small windows.
class TetMesh {
 public:
  enum Surface { narrow_foot = 1, wide_foot = 2, walls = 4 };

  // The degree is 1 or 2.
  TetMesh(std::int64_t n, int degree);

  std::int64_t nodes() const { return points_[0] * points_[1] * points_[2]; }
  Vec3 position(std::int64_t node) const;

  // The sum of the Surfaces that a node lies on.
  int surfaces(std::int64_t node) const;

  // Visits the tetrahedra that have this node, each with the node's place among its own.
  using Visitor = std::function<void(const Tetrahedron& tet, int place)>;
  void for_tetrahedra_at(std::int64_t node, const Visitor& visit) const;

  // The unit vector at a position that points along the arch, towards the wide foot.
  static Vec3 lengthwise(const Vec3& position);

 private:
  using GridPoint = std::array<std::int64_t, 3>;
  static constexpr int window = 128;

  std::int64_t in_order(const GridPoint& point) const;
  std::int64_t number(const GridPoint& point) const;
  GridPoint locate(std::int64_t node) const;
  Vec3 in_bar(const GridPoint& vertex) const;
  void visit_cube(const GridPoint& origin, const GridPoint& point, const Visitor& visit) const;

  std::int64_t n_;
  int degree_;
  GridPoint points_;  // Along each axis.
  std::array<int, window> shuffled_{};
  std::array<int, window> unshuffled_{};
};

}  // namespace krait::detail
