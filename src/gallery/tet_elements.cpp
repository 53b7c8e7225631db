#include "gallery/tet_elements.hpp"

#include <algorithm>
#include <cmath>

namespace krait::detail {
namespace {

double inner(const Vec3& a, const Vec3& b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

Vec3 cross(const Vec3& a, const Vec3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

Vec3 scaled_by(double s, const Vec3& a) { return {s * a[0], s * a[1], s * a[2]}; }

Vec3 combination(double s, const Vec3& a, double t, const Vec3& b) {
  return {s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]};
}

}  // namespace

TetElement::TetElement(const std::array<Vec3, 4>& corners, int degree)
    : degree_(degree), nodes_(tet_node_count(degree)) {
  std::array<Vec3, 3> edges{};
  for (int a = 0; a < 3; ++a) edges[a] = combination(1, corners[a + 1], -1, corners[0]);
  const double determinant = inner(edges[0], cross(edges[1], edges[2]));
  volume_ = determinant / 6;
  for (int a = 0; a < 3; ++a) {
    slopes_[a + 1] = scaled_by(1 / determinant, cross(edges[(a + 1) % 3], edges[(a + 2) % 3]));
    slopes_[0] = combination(1, slopes_[0], -1, slopes_[a + 1]);
  }
}

TetElement::Shapes TetElement::shapes_at(const Barycentric& point) const {
  Shapes shapes{};
  for (int a = 0; a < 4; ++a) {
    const double t = point[a];
    const Vec3& slope = slopes_[a];
    shapes[a] = degree_ == 1 ? Shape{t, slope, 0}
                             : Shape{t * (2 * t - 1), scaled_by(4 * t - 1, slope), 4 * inner(slope, slope)};
  }
  for (int place = 4; place < nodes_; ++place) {
    const auto [a, b] = tet_edges[place - 4];
    shapes[place] = {4 * point[a] * point[b], combination(4 * point[b], slopes_[a], 4 * point[a], slopes_[b]),
                     8 * inner(slopes_[a], slopes_[b])};
  }
  return shapes;
}

// Calls add(weight, shapes, row) at each point of a rule that is exact up to the degree 2 * degree - 1.
template <class Integrand>
ElementRow TetElement::integrate(const Integrand& add) const {
  ElementRow row;
  add((degree_ == 1 ? 1 : -0.8) * volume_, shapes_at({0.25, 0.25, 0.25, 0.25}), row);
  for (int a = 0; a < 4 && degree_ == 2; ++a) {
    Barycentric point{};
    point.fill(1.0 / 6);
    point[a] = 0.5;
    add(0.45 * volume_, shapes_at(point), row);
  }
  return row;
}

ElementRow TetElement::diffusion(int place, double conductivity) const {
  return integrate([&](double weight, const Shapes& shapes, ElementRow& row) {
    const Shape& test = shapes[place];
    for (int b = 0; b < nodes_; ++b) {
      row.couplings[b][0] += weight * conductivity * inner(test.gradient, shapes[b].gradient);
    }
    row.load += weight * test.value;
  });
}

// The equation's residual is tested with tau wind . grad v as well. Tau is the time in which the wind covers half the
// distance between nodes, and less where the Peclet number of that distance is below 3.
ElementRow TetElement::convection(int place, double diffusivity, const Vec3& wind) const {
  double rate = 0;
  for (const Vec3& slope : slopes_) rate += degree_ * std::abs(inner(wind, slope));
  const double peclet = inner(wind, wind) / (rate * diffusivity);
  const double tau = std::min(1.0, peclet / 3) / rate;
  return integrate([&](double weight, const Shapes& shapes, ElementRow& row) {
    const Shape& test = shapes[place];
    const double upwind = tau * inner(wind, test.gradient);
    for (int b = 0; b < nodes_; ++b) {
      const double carried = inner(wind, shapes[b].gradient);
      const double galerkin = diffusivity * inner(test.gradient, shapes[b].gradient) + test.value * carried;
      row.couplings[b][0] += weight * (galerkin + upwind * (carried - diffusivity * shapes[b].laplacian));
    }
    row.load += weight * (test.value + upwind);
  });
}

ElementRow TetElement::elasticity(int place, int component, double lambda, double mu, const Vec3& force) const {
  return integrate([&](double weight, const Shapes& shapes, ElementRow& row) {
    const Vec3& ga = shapes[place].gradient;
    for (int b = 0; b < nodes_; ++b) {
      const Vec3& gb = shapes[b].gradient;
      for (int j = 0; j < 3; ++j) {
        const double shear = ga[j] * gb[component] + (j == component ? inner(ga, gb) : 0);
        row.couplings[b][j] += weight * (lambda * (ga[component] * gb[j]) + mu * shear);
      }
    }
    row.load += weight * shapes[place].value * force[component];
  });
}

}  // namespace krait::detail
