#include <complex>

#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

using Conductivity = std::function<double(double x, double y, double z)>;

// Yee's edge elements in a perfectly conducting square or cube, with three edges to a node in either.
struct Edges {
  Sparse curl_curl, mass, gradient;
  Values coordinates;
  int dimensions;
};

Edges edges_of(Index n, int dimensions, const Conductivity& sigma) {
  const Index step[] = {1, n + 1, (n + 1) * (n + 1)}, nodes = step[dimensions - 1] * (n + 1), rows = dimensions * nodes;
  const double h = 1 / double(n);
  Edges mesh{{rows, rows, {}}, {rows, rows, {}}, {rows, nodes, {}}, {}, dimensions};
  const auto place = [&](Index node, Index d) { return node / step[d] % (n + 1); };
  const auto is_free = [&](Index edge) {
    const Index node = edge / dimensions, d = edge % dimensions;
    for (Index e = 0; e < dimensions; ++e) {
      if (place(node, e) == n || (e != d && place(node, e) == 0)) return false;
    }
    return true;
  };
  for (Index edge = 0; edge < rows; ++edge) {
    const Index node = edge / dimensions, d = edge % dimensions;
    mesh.coordinates.push_back(h * double(place(node, d)));
    if (place(node, d) < n) mesh.gradient(edge, node) = -1, mesh.gradient(edge, node + step[d]) = 1;
    if (!is_free(edge)) mesh.curl_curl(edge, edge) = 1;
    if (is_free(edge))
      mesh.mass(edge, edge) =
          h * h * sigma(h * double(place(node, 0)), h * double(place(node, 1)), h * double(place(node, 2)));
    for (Index e = d + 1; e < dimensions && place(node, d) < n; ++e) {
      if (place(node, e) == n) continue;
      const Index rim[] = {edge, dimensions * (node + step[d]) + e, dimensions * (node + step[e]) + d,
                           dimensions * node + e};
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j) {
          if (is_free(rim[i]) && is_free(rim[j])) mesh.curl_curl(rim[i], rim[j]) += (i < 2) == (j < 2) ? 1 : -1;
        }
      }
    }
  }
  return mesh;
}

template <class T>
void add_to(krait::CsrMatrix<T>& A, T factor, const Sparse& entries) {
  for (const auto& [place, value] : entries.entries) {
    if (is_last_rank()) A.add(place.first, place.second, factor * krait::Real<T>(value));
  }
  A.assemble();
}

template <class T>
krait::Vector<T> own_part(const Values& whole, const krait::Layout& layout) {
  const auto first = whole.begin() + layout.first();
  return {layout, std::vector<T>(first, first + layout.local_size())};
}

// curl curl + factor mass, with its hint.
template <class T>
krait::CsrMatrix<T> matrix_of(const Edges& mesh, T factor, const krait::Context& where = context()) {
  const krait::Layout rows(where, mesh.gradient.rows), nodes = lopsided(mesh.gradient.columns, where);
  krait::CsrMatrix<T> A(rows), G(rows, nodes);
  add_to(A, T{1}, mesh.curl_curl), add_to(A, factor, mesh.mass), add_to(G, T{1}, mesh.gradient);
  A.set_discrete_gradient(
      G, own_part<T>(mesh.coordinates, krait::Layout::from_local_size(where, mesh.dimensions * nodes.local_size())));
  return A;
}

struct Found {
  int iterations;
  double error;  // Of x; or for a singular matrix, x's size.
};

template <class T>
Found solved_by(krait::Solver<T>& solver, const krait::CsrMatrix<T>& A) {
  const auto exact = own_part<T>(random_values(A.rows()), A.row_layout());
  auto b = A.left_vector(), x = A.right_vector();
  A.apply(exact, b);
  const krait::Result result = solver.solve(b, x);
  CHECK(result.converged());
  CHECK(result.attempts().empty());
  CHECK(solver.pc_type() == "ams");
  x.axpy(-1, exact);
  return {result.iterations(), x.norm() / exact.norm()};
}

template <class T>
Found solved(const krait::CsrMatrix<T>& A, const std::string& options = "-ksp_rtol 1e-10") {
  krait::Solver solver(A, options);
  return solved_by(solver, A);
}

double uniform(double /*x*/, double /*y*/, double /*z*/) { return 1; }

}  // namespace

TEST_CASE("With the gradient given, Krait chooses AMS, whose iterations hardly grow with the mesh", "[ams]") {
  const auto [dimensions, n] = GENERATE(table<int, Index>({{2, 24}, {3, 6}}));
  CAPTURE(dimensions);
  const Found coarse = solved(matrix_of(edges_of(n, dimensions, uniform), 1.0));
  const Found fine = solved(matrix_of(edges_of(2 * n, dimensions, uniform), 1.0));
  CHECK(fine.iterations <= std::min(coarse.iterations + 10, 35));
  CHECK(fine.error < 1e-7);
}

TEST_CASE("AMS copes with regions of zero conductivity", "[ams]") {
  const Conductivity sigma = GENERATE(
      as<Conductivity>(), [](double, double, double) { return 0.0; },
      [](double x, double, double) { return x < 0.4 ? 100.0 : 0.0; },
      [](double x, double y, double z) { return std::hypot(x - 0.5, y - 0.5, z - 0.5) < 0.3 ? 1.0 : 0.0; });
  const Found found = solved(matrix_of(edges_of(10, 3, sigma), 1.0), "-ksp_rtol 1e-9");
  CHECK(found.iterations <= 35);
  CHECK(found.error < 1);
}

TEST_CASE("AMS solves complex eddy currents, low frequencies, and single precision", "[ams]") {
  const Edges mesh = edges_of(8, 3, [](double x, double, double) { return x < 0.5 ? 100 : 1; });
  if constexpr (krait::has_scalar<std::complex<double>>) {
    for (const std::string method : {"", "-ksp_type cg -ksp_cg_type symmetric"}) {
      const Found found =
          solved(matrix_of(mesh, std::complex<double>(0, GENERATE(1, -1))), "-ksp_rtol 1e-10 " + method);
      CHECK(found.iterations <= 45);
      CHECK(found.error < 1e-7);
    }
  }
  CHECK(solved(matrix_of(mesh, -0.05), "-ksp_rtol 1e-10 -ksp_type minres").error < 1e-6);
  if constexpr (krait::has_scalar<float>) CHECK(solved(matrix_of(mesh, 1.0F), "-ksp_rtol 1e-5").iterations <= 20);
}

TEST_CASE("AMS follows new values, a clone, and a repartitioning", "[ams]") {
  const Edges mesh = edges_of(8, 3, uniform);
  Matrix A = matrix_of(mesh, 1.0);
  krait::Solver solver(A, "-ksp_rtol 1e-10");
  const int first = solved_by(solver, A).iterations;
  add_to(A, 30.0, mesh.mass);
  A.scale(1e6);
  CHECK(solved_by(solver, A).iterations <= first + 2);
  CHECK(solved(A.clone()).error < 1e-8);
  CHECK(solved(matrix_of(mesh, 1.0, new_context("-mat_partitioning_type nonzeros"))).iterations <= first + 4);
}

TEST_CASE("A gradient that cannot work is refused with the reason", "[ams]") {
  const Edges mesh = edges_of(3, 3, uniform);
  Matrix A = distribute(mesh.curl_curl);
  check_mentions(error_of([&] { krait::Solver(A, "-pc_type ams").set_up(); }), {"set_discrete_gradient", "-gradient"});

  const krait::Layout nodes(context(), 64);
  const auto refusal = [&](const Sparse& G, Index per_node) {
    const Vector coordinates(krait::Layout::from_local_size(context(), per_node * nodes.local_size()));
    return error_of([&] { A.set_discrete_gradient(distribute(G, A.row_layout(), nodes), coordinates); });
  };
  check_mentions(refusal(mesh.gradient, 4), {"2 or 3 coordinates"});
  Sparse without_boundary = mesh.gradient;
  without_boundary.entries.erase({0, 0});
  check_mentions(refusal(without_boundary, 3), {"-1 and 1"});
}
