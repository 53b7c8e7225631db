#include "gallery/model_problems.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "exec/hash.hpp"

namespace krait::detail {
namespace {

using Int = std::int64_t;
using Point = std::array<Int, 3>;

enum Stream { block_conductivity = 1, cell_conductivity, edge_presence, edge_weight, element_stiffness };

// Points are numbered along x first, then y, then z.
struct Cube {
  Int n;

  Int number(const Point& p) const { return (p[2] * n + p[1]) * n + p[0]; }
  Point locate(Int number) const { return {number % n, number / n % n, number / n / n}; }
  bool holds(const Point& p) const {
    return std::ranges::all_of(p, [this](Int coordinate) { return coordinate >= 0 && coordinate < n; });
  }
};

Point operator+(const Point& a, const Point& b) { return {a[0] + b[0], a[1] + b[1], a[2] + b[2]}; }
Point operator-(const Point& a, const Point& b) { return {a[0] - b[0], a[1] - b[1], a[2] - b[2]}; }

// The offsets of the 27-point stencil, in the order of the points' numbers.
constexpr int move_count = 27;
Point move(int which) { return Cube{3}.locate(which) - Point{1, 1, 1}; }

// A finite-volume row with zero boundary values. coupling(axis, side, neighbour) is the weight of one face; at the
// boundary, the neighbour is the cell itself.
template <class Coupling>
void seven_point_row(const Cube& cube, Int cell, const Coupling& coupling, ModelRow& out) {
  const Point at = cube.locate(cell);
  const Point stride{1, cube.n, cube.n * cube.n};
  std::array<double, 3> below{};
  std::array<double, 3> above{};
  double diagonal = 0;
  for (int axis = 0; axis < 3; ++axis) {
    diagonal += below[axis] = coupling(axis, -1, at[axis] > 0 ? cell - stride[axis] : cell);
    diagonal += above[axis] = coupling(axis, 1, at[axis] < cube.n - 1 ? cell + stride[axis] : cell);
  }
  for (int axis = 2; axis >= 0; --axis) {
    if (at[axis] > 0) out.add(cell - stride[axis], -below[axis]);
  }
  out.add(cell, diagonal);
  for (int axis = 0; axis < 3; ++axis) {
    if (at[axis] < cube.n - 1) out.add(cell + stride[axis], -above[axis]);
  }
}

// A face's conductivity is the harmonic mean of its two cells', times `z_factor` if its normal is along z.
template <class Conductivity>
RowGenerator diffusion(const Cube& cube, Int first, Int end, double z_factor, const Conductivity& conductivity) {
  const Int plane = cube.n * cube.n;
  const Int low = std::max<Int>(0, first - plane);
  std::vector<double> k(std::min(end + plane, plane * cube.n) - low);
  for (Int at = 0; at < std::ssize(k); ++at) k[at] = conductivity(low + at);
  return [cube, low, z_factor, k = std::move(k)](Int cell, ModelRow& out) {
    const auto coupling = [&](int axis, int /*side*/, Int neighbour) {
      const double here = k[cell - low];
      const double there = k[neighbour - low];
      const double mean = 2 * (here * there) / (here + there);
      return axis == 2 ? z_factor * mean : mean;
    };
    seven_point_row(cube, cell, coupling, out);
  };
}

double cell_factor(Int cell) { return 0.5 + uniform(cell_conductivity, cell); }

RowGenerator poisson(Int n, Int first, Int end) {
  return diffusion({n}, first, end, 1, [](Int /*cell*/) { return 1.0; });
}

// The conductivity of each block of 8 x 8 x 8 cells lies between 0.01 and 100.
RowGenerator jumps(Int n, Int first, Int end) {
  const Cube cube{n};
  return diffusion(cube, first, end, 1, [&](Int cell) {
    const Point at = cube.locate(cell);
    const double exponent = 4 * uniform(block_conductivity, cube.number({at[0] / 8, at[1] / 8, at[2] / 8})) - 2;
    return std::pow(10.0, exponent) * cell_factor(cell);
  });
}

RowGenerator anisotropic(Int n, Int first, Int end) { return diffusion({n}, first, end, 100, cell_factor); }

// Unit diffusion and a recirculating wind, upwinded, on the cube from -1 to 1.
RowGenerator convection(Int n, Int /*first*/, Int /*end*/) {
  return [cube = Cube{n}](Int cell, ModelRow& out) {
    const Point at = cube.locate(cell);
    const auto centre = [&](int axis) { return 2 * (double(at[axis]) + 0.5) / double(cube.n) - 1; };
    const double x = centre(0);
    const double y = centre(1);
    const std::array wind{5 * y * (1 - x * x), -5 * x * (1 - y * y), 0.5 * (1 - x * y * centre(2))};
    seven_point_row(
        cube, cell, [&](int axis, int side, Int) { return 1 + std::max(0.0, -side * wind[axis]); }, out);
  };
}

// Like an unstructured mesh: a cell couples to its six face neighbours and to a random half of the other twenty, and
// cells are renumbered within windows of 4096 by multiplying by 1237.
RowGenerator irregular(Int n, Int /*first*/, Int /*end*/) {
  constexpr Int window = 4096;
  constexpr Int scramble = 1237;
  constexpr Int unscramble = 1149;
  static_assert(scramble * unscramble % window == 1);
  const auto renumber = [](Int number, Int factor) {
    return number - number % window + number % window * factor % window;
  };
  return [cube = Cube{n}, renumber](Int row, ModelRow& out) {
    const Int cell = renumber(row, unscramble);
    const Point at = cube.locate(cell);
    double diagonal = 0;
    for (int which = 0; which < move_count; ++which) {
      const Point step = move(which);
      const auto axes_crossed = 3 - std::ranges::count(step, 0);
      if (!cube.holds(at + step)) {
        diagonal += axes_crossed == 1 ? 1 : 0;
        continue;
      }
      const Int neighbour = cube.number(at + step);
      const Int edge = move_count * std::min(cell, neighbour) + std::max(which, move_count - 1 - which);
      if (axes_crossed == 0 || (axes_crossed > 1 && uniform(edge_presence, edge) < 0.5)) continue;
      const double weight = (0.5 + uniform(edge_weight, edge)) / double(axes_crossed);
      diagonal += weight;
      out.add(renumber(neighbour, scramble), -weight);
    }
    out.add(row, diagonal);
    std::ranges::sort(out.entries(), {}, &ModelRow::Entry::column);
  };
}

constexpr int corner_count = 8;
Point corner(int which) { return Cube{2}.locate(which); }

// The gradient of a corner's trilinear shape function at one of the eight Gauss points of the unit cube.
std::array<double, 3> shape_gradient(int which, int gauss_point) {
  std::array<double, 3> value{};
  std::array<double, 3> slope{};
  for (int axis = 0; axis < 3; ++axis) {
    const double t = 0.5 + (double(corner(gauss_point)[axis]) - 0.5) / std::sqrt(3.0);
    const bool far = corner(which)[axis] == 1;
    value[axis] = far ? t : 1 - t;
    slope[axis] = far ? 1 : -1;
  }
  return {slope[0] * value[1] * value[2], value[0] * slope[1] * value[2], value[0] * value[1] * slope[2]};
}

// The stiffness matrix of the unit cube, with Young's modulus 1 and Poisson's ratio 0.3: the force along i at corner a,
// for a unit displacement along j at corner b.
double unit_stiffness(int a, int i, int b, int j) {
  constexpr double lambda = 0.3 / (1.3 * 0.4);
  constexpr double mu = 1 / 2.6;
  double integral = 0;
  for (int gauss_point = 0; gauss_point < corner_count; ++gauss_point) {
    const auto ga = shape_gradient(a, gauss_point);
    const auto gb = shape_gradient(b, gauss_point);
    const double shear = ga[j] * gb[i] + (i == j ? ga[0] * gb[0] + ga[1] * gb[1] + ga[2] * gb[2] : 0);
    integral += (lambda * (ga[i] * gb[j]) + mu * shear) / corner_count;
  }
  return integral;
}

constexpr int element_size = 3 * corner_count;

std::array<std::array<double, element_size>, element_size> unit_element() {
  std::array<std::array<double, element_size>, element_size> unit{};
  for (int r = 0; r < element_size; ++r) {
    for (int c = 0; c < element_size; ++c) unit[r][c] = unit_stiffness(r / 3, r % 3, c / 3, c % 3);
  }
  return unit;
}

// Zero where there is no element.
double youngs_modulus(const Cube& cube, const Point& element) {
  const bool exists = cube.holds(element) && cube.holds(element + Point{0, 1, 1});
  return exists ? 0.5 + uniform(element_stiffness, cube.number(element)) : 0;
}

// Trilinear elements of random stiffness, three unknowns a node. One more layer of elements ties the face x = 0 to a
// clamped plane, so element e lies between the nodes e - (1, 0, 0) and e + (0, 1, 1).
RowGenerator elasticity(Int n, Int /*first*/, Int /*end*/) {
  return [cube = Cube{n}, unit = unit_element()](Int row, ModelRow& out) {
    const Point node = cube.locate(row / 3);
    std::array<std::array<double, 3>, move_count> forces{};
    for (int a = 0; a < corner_count; ++a) {
      const double modulus = youngs_modulus(cube, node - corner(a) + Point{1, 0, 0});
      if (modulus == 0) continue;
      const auto& stiffness = unit[Int{3} * a + row % 3];
      for (int b = 0; b < corner_count; ++b) {
        auto& force = forces[Cube{3}.number(corner(b) - corner(a) + Point{1, 1, 1})];
        for (int j = 0; j < 3; ++j) force[j] += modulus * stiffness[3 * b + j];
      }
    }
    for (int which = 0; which < move_count; ++which) {
      const Point neighbour = node + move(which);
      for (int j = 0; j < 3 && cube.holds(neighbour); ++j) out.add(3 * cube.number(neighbour) + j, forces[which][j]);
    }
  };
}

}  // namespace

std::span<const ModelProblem> model_problems() {
  static constexpr auto problems = std::to_array<ModelProblem>({
      {"poisson", 1, 1, poisson},
      {"jumps", 1, 1, jumps},
      {"anisotropic", 1, 1, anisotropic},
      {"irregular", 1, 16, irregular},
      {"convection", 1, 1, convection},
      {"elasticity", 3, 1, elasticity},
  });
  return problems;
}

void for_elastic_elements(Int n, Int first, Int end, const ElementVisitor& visit) {
  const Cube cube{n};
  const auto unit = unit_element();
  std::array<int, element_size> unknowns{};
  std::array<double, std::size_t{element_size} * element_size> stiffness{};
  for (Int number = first / 3; number < end / 3; ++number) {
    const Point element = cube.locate(number);
    const double modulus = youngs_modulus(cube, element);
    if (modulus == 0) continue;
    for (int r = 0; r < element_size; ++r) {
      const Point node = element + corner(r / 3) - Point{1, 0, 0};
      unknowns[r] = cube.holds(node) ? static_cast<int>(3 * cube.number(node) + r % 3) : -1;
      for (int c = 0; c < element_size; ++c) stiffness[r * element_size + c] = modulus * unit[r][c];
    }
    visit(unknowns, stiffness);
  }
}

// One step of SplitMix64, whose top 53 bits make the fraction.
double uniform(std::uint64_t stream, std::uint64_t index) {
  return 0x1p-53 * double(mix_bits((stream << 48) + index + 0x9e3779b97f4a7c15) >> 11);
}

}  // namespace krait::detail
