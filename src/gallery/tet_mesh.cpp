#include "gallery/tet_mesh.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>
#include <numeric>

#include "gallery/model_problems.hpp"

namespace krait::detail {
namespace {

enum MeshStream { vertex_shift = 16, vertex_priority, window_order, window_turn };

constexpr int bar_length = 4;

// In widths of a cube, along each axis. Less than 1/8 cannot flatten any tetrahedron of the straight bar.
constexpr double largest_shift = 0.11;

// Over the bar's length, the arch turns by pi and grows fourfold.
constexpr std::complex<double> spiral(2 * std::numbers::ln2 / bar_length, std::numbers::pi / bar_length);

// The exponential keeps angles in the arch's plane, and the depth grows by the same factor as lengths there.
Vec3 bend(const Vec3& in_bar) {
  const std::complex<double> exponent = spiral * std::complex(in_bar[2], in_bar[0]);
  const double radius = std::exp(exponent.real());
  return {radius * std::cos(exponent.imag()), radius * std::sin(exponent.imag()),
          radius * std::abs(spiral) * in_bar[1]};
}

// Corners of a cube, whose bits are their coordinates.
using FourCorners = std::array<int, 4>;

// Joins the cube's first corner, by priority, to the three faces that lack it, and cuts each of those from its own
// first corner. So every face is cut from its first corner, and the two cubes that share it agree.
std::array<FourCorners, 6> cut_cube(const std::array<double, 8>& priority) {
  const auto first = [&](const auto& corners) {
    return std::ranges::min(corners, {}, [&](int c) { return priority[c]; });
  };
  const int apex = first(std::array{0, 1, 2, 3, 4, 5, 6, 7});
  std::array<FourCorners, 6> pieces{};
  for (int axis = 0; axis < 3; ++axis) {
    const int normal = 1 << axis;
    int u = 1 << (axis + 1) % 3;
    int v = 1 << (axis + 2) % 3;
    const int side = ~apex & normal;
    const int start = first(std::array{side, side | u, side | v, side | u | v});
    // Each mirror image turns the sign of the volumes, and so does an exchange of the face's axes.
    if (((apex & normal) != 0) ^ ((start & u) != 0) ^ ((start & v) != 0)) std::swap(u, v);
    pieces[2 * axis] = {apex, start, start ^ u, start ^ u ^ v};
    pieces[2 * axis + 1] = {apex, start, start ^ u ^ v, start ^ v};
  }
  return pieces;
}

// The two corners that an element's node lies midway between. For a corner, both are itself.
std::array<int, 2> ends_of(int place) { return place < 4 ? std::array{place, place} : tet_edges[place - 4]; }

int random_below(int limit, MeshStream stream, std::int64_t index) { return int(limit * uniform(stream, index)); }

}  // namespace

TetMesh::TetMesh(std::int64_t n, int degree)
    : n_(n), degree_(degree), points_{degree * n + 1, degree * n + 1, degree * n * bar_length + 1} {
  std::iota(shuffled_.begin(), shuffled_.end(), 0);
  for (int i = 1; i < window; ++i) std::swap(shuffled_[i], shuffled_[random_below(i + 1, window_order, i)]);
  for (int i = 0; i < window; ++i) unshuffled_[shuffled_[i]] = i;
}

std::int64_t TetMesh::in_order(const GridPoint& point) const {
  return (point[2] * points_[1] + point[1]) * points_[0] + point[0];
}

// Each whole window is rotated by an amount of its own, and then shuffled.
std::int64_t TetMesh::number(const GridPoint& point) const {
  const std::int64_t index = in_order(point);
  const std::int64_t start = index - index % window;
  if (start + window > nodes()) return index;
  return start + shuffled_[(index + random_below(window, window_turn, start)) % window];
}

TetMesh::GridPoint TetMesh::locate(std::int64_t node) const {
  const std::int64_t start = node - node % window;
  std::int64_t index = node;
  if (start + window <= nodes()) {
    index = start + (unshuffled_[node % window] + window - random_below(window, window_turn, start)) % window;
  }
  return {index % points_[0], index / points_[0] % points_[1], index / points_[0] / points_[1]};
}

// A vertex on the surface moves only within it.
Vec3 TetMesh::in_bar(const GridPoint& vertex) const {
  Vec3 place{-0.5, -0.5, 0};
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_free = vertex[axis] > 0 && vertex[axis] < points_[axis] - 1;
    const double shift = is_free ? largest_shift * (2 * uniform(vertex_shift, 3 * in_order(vertex) + axis) - 1) : 0;
    place[axis] += (double(vertex[axis]) / degree_ + shift) / double(n_);
  }
  return place;
}

// Visits those of a cube's tetrahedra that have a node at `point`.
void TetMesh::visit_cube(const GridPoint& origin, const GridPoint& point, const Visitor& visit) const {
  const auto midway = [&](int a, int b) {
    GridPoint middle = origin;
    for (int axis = 0; axis < 3; ++axis) middle[axis] += degree_ * ((a >> axis & 1) + (b >> axis & 1)) / 2;
    return middle;
  };
  std::array<double, 8> priority{};
  std::array<Vec3, 8> straight{};
  std::array<Vec3, 8> bent{};
  for (int c = 0; c < 8; ++c) {
    const GridPoint vertex = midway(c, c);
    priority[c] = uniform(vertex_priority, in_order(vertex));
    straight[c] = in_bar(vertex);
    bent[c] = bend(straight[c]);
  }
  const int count = tet_node_count(degree_);
  for (const FourCorners& piece : cut_cube(priority)) {
    std::array<GridPoint, most_tet_nodes> own{};
    for (int a = 0; a < count; ++a) own[a] = midway(piece[ends_of(a)[0]], piece[ends_of(a)[1]]);
    const int place = int(std::find(own.begin(), own.begin() + count, point) - own.begin());
    if (place == count) continue;
    Tetrahedron tet{};
    for (int a = 0; a < count; ++a) tet.nodes[a] = number(own[a]);
    for (int a = 0; a < 4; ++a) {
      tet.corners[a] = bent[piece[a]];
      for (int axis = 0; axis < 3; ++axis) tet.centre_in_bar[axis] += straight[piece[a]][axis] / 4;
    }
    visit(tet, place);
  }
}

void TetMesh::for_tetrahedra_at(std::int64_t node, const Visitor& visit) const {
  const GridPoint point = locate(node);
  GridPoint low{};
  GridPoint high{};
  for (int axis = 0; axis < 3; ++axis) {
    low[axis] = std::max<std::int64_t>(point[axis] - 1, 0) / degree_ * degree_;
    high[axis] = std::min(point[axis], points_[axis] - 2);
  }
  for (std::int64_t z = low[2]; z <= high[2]; z += degree_) {
    for (std::int64_t y = low[1]; y <= high[1]; y += degree_) {
      for (std::int64_t x = low[0]; x <= high[0]; x += degree_) visit_cube({x, y, z}, point, visit);
    }
  }
}

Vec3 TetMesh::position(std::int64_t node) const {
  Vec3 middle{};
  for_tetrahedra_at(node, [&middle](const Tetrahedron& tet, int place) {
    const auto [a, b] = ends_of(place);
    for (int axis = 0; axis < 3; ++axis) middle[axis] = (tet.corners[a][axis] + tet.corners[b][axis]) / 2;
  });
  return middle;
}

int TetMesh::surfaces(std::int64_t node) const {
  const GridPoint point = locate(node);
  const auto at_end = [&](int axis) { return point[axis] == points_[axis] - 1; };
  const bool on_wall = point[0] == 0 || point[1] == 0 || at_end(0) || at_end(1);
  return (point[2] == 0 ? narrow_foot : 0) | (at_end(2) ? wide_foot : 0) | (on_wall ? walls : 0);
}

Vec3 TetMesh::lengthwise(const Vec3& position) {
  const std::complex<double> in_plane = spiral * std::complex(position[0], position[1]);
  const double outward = spiral.real() * position[2];
  const double length = std::sqrt(std::norm(in_plane) + outward * outward);
  return {in_plane.real() / length, in_plane.imag() / length, outward / length};
}

}  // namespace krait::detail
