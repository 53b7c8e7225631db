// Linear and quadratic finite elements on a tetrahedron with straight edges and constant coefficients.
#pragma once

#include <array>

#include "gallery/tet_mesh.hpp"

namespace krait::detail {

// One equation's share of an element's matrix and load.
struct ElementRow {
  std::array<Vec3, most_tet_nodes> couplings{};  // To each unknown of each node.
  double load = 0;
};

// Each equation is tested with the shape function of the node at `place`. All integrals are exact.
class TetElement {
 public:
  TetElement(const std::array<Vec3, 4>& corners, int degree);

  double volume() const { return volume_; }

  // -div(conductivity grad u) = 1.
  ElementRow diffusion(int place, double conductivity) const;

  // -div(diffusivity grad u) + wind . grad u = 1, with streamline-upwind Petrov-Galerkin stabilisation.
  ElementRow convection(int place, double diffusivity, const Vec3& wind) const;

  // One component of -div(lambda div(u) I + mu (grad u + grad u^T)) = force.
  ElementRow elasticity(int place, int component, double lambda, double mu, const Vec3& force) const;

 private:
  using Barycentric = std::array<double, 4>;
  struct Shape {
    double value;
    Vec3 gradient;
    double laplacian;
  };
  using Shapes = std::array<Shape, most_tet_nodes>;

  Shapes shapes_at(const Barycentric& point) const;
  template <class Integrand>
  ElementRow integrate(const Integrand& add) const;

  int degree_;
  int nodes_;
  double volume_;
  std::array<Vec3, 4> slopes_{};  // The gradients of the barycentric coordinates.
};

}  // namespace krait::detail
