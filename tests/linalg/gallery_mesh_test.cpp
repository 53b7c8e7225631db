#include <algorithm>
#include <krait/mpi.hpp>
#include <set>

#include "gallery/tet_problems.hpp"
#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;
using krait::detail::ElementRow;
using krait::detail::tet_edges;
using krait::detail::TetElement;
using krait::detail::TetMesh;
using krait::detail::Tetrahedron;
using krait::detail::Vec3;

namespace {

std::vector<Tetrahedron> all_tetrahedra(const TetMesh& mesh) {
  std::vector<Tetrahedron> all;
  for (Index node = 0; node < mesh.nodes(); ++node) {
    mesh.for_tetrahedra_at(node, [&](const Tetrahedron& tet, int place) {
      if (place == 0) all.push_back(tet);
    });
  }
  return all;
}

krait::LinearSystem<double> on_one_rank(const std::string& problem) {
  return krait::gallery<double>(krait::join(MPI_COMM_SELF, "-backend cpu"), problem);
}

// The share of the inner rows in which A u is not `source` times the load, where u has the values field(position).
template <class Field>
double share_of_misfits(const std::string& name, const Field& field, double source = 0) {
  constexpr Index n = 4;
  const TetMesh mesh(n, name.ends_with('2') ? 2 : 1);
  const auto [A, b] = on_one_rank(name + ":" + std::to_string(n));
  const auto rows = A.read_rows();
  const Values load = b.local_values();
  const Index block = A.rows() / mesh.nodes();
  std::vector<Vec3> u(mesh.nodes());
  for (Index node = 0; node < mesh.nodes(); ++node) u[node] = field(mesh.position(node));
  double inner = 0, misfits = 0;
  for (Index row = 0; row < A.rows(); ++row) {
    double sum = -source * load[row], scale = 0;
    bool is_inner = true;
    for (Index at = rows.offsets[row]; at < rows.offsets[row + 1]; ++at) {
      const Index column = rows.columns[at];
      is_inner = is_inner && mesh.surfaces(column / block) == 0;
      sum += rows.values[at] * u[column / block][column % block];
      scale += std::abs(rows.values[at]);
    }
    inner += is_inner;
    misfits += is_inner && !(std::abs(sum) < 1e-12 * scale);
  }
  REQUIRE(inner > 10);
  return misfits / inner;
}

}  // namespace

TEST_CASE("The gallery's tetrahedra have positive volumes and meet face to face") {
  const Index n = GENERATE(1, 2, 3, 5);
  const int degree = GENERATE(1, 2);
  CAPTURE(n, degree);
  const TetMesh mesh(n, degree);
  const auto all = all_tetrahedra(mesh);
  CHECK(std::ssize(all) == 24 * n * n * n);
  CHECK(std::ranges::all_of(all, [](const Tetrahedron& tet) { return TetElement(tet.corners, 1).volume() > 0; }));

  // Each face is listed as seen from outside, from its lowest node. Its other side runs the opposite way.
  std::set<std::array<Index, 3>> faces;
  for (const Tetrahedron& tet : all) {
    for (const auto& [a, b, c] : {std::array{1, 2, 3}, {0, 3, 2}, {0, 1, 3}, {0, 2, 1}}) {
      std::array<Index, 3> face{tet.nodes[a], tet.nodes[b], tet.nodes[c]};
      std::rotate(face.begin(), std::ranges::min_element(face), face.end());
      faces.insert(face);
    }
  }
  CHECK(faces.size() == 4 * all.size());
  Index open = 0, open_inside = 0;
  for (const auto& [a, b, c] : faces) {
    if (faces.contains({a, c, b})) continue;
    ++open;
    open_inside += (mesh.surfaces(a) & mesh.surfaces(b) & mesh.surfaces(c)) == 0;
  }
  CHECK(open == 36 * n * n);
  CHECK(open_inside == 0);
}

TEST_CASE("The gallery's mesh is graded and irregular") {
  const TetMesh mesh(8, 1);
  Values volumes;
  for (const Tetrahedron& tet : all_tetrahedra(mesh)) volumes.push_back(TetElement(tet.corners, 1).volume());
  CHECK(std::ranges::max(volumes) > 300 * std::ranges::min(volumes));

  const auto rows = on_one_rank("tet_diffusion:8").matrix.read_rows();
  std::set<Index> lengths, diagonals;
  Index inner = 0, entries = 0, positive = 0;
  for (Index row = 0; row < mesh.nodes(); ++row) {
    if (mesh.surfaces(row) != 0) continue;
    ++inner;
    lengths.insert(rows.offsets[row + 1] - rows.offsets[row]);
    for (Index at = rows.offsets[row]; at < rows.offsets[row + 1]; ++at, ++entries) {
      diagonals.insert(rows.columns[at] - row);
      positive += rows.columns[at] != row && rows.values[at] > 0;
    }
  }
  CHECK(near(double(entries) / double(inner), 15, 0.03));
  CHECK(lengths.size() > 12);
  CHECK(positive > entries / 10);
  CHECK(diagonals.size() > 300);
  CHECK(*diagonals.rbegin() < 400);
}

TEST_CASE("The gallery's elements reproduce the fields that they should") {
  const auto constant = [](const Vec3&) { return Vec3{1}; };
  const auto linear = [](const Vec3& p) { return Vec3{1 + p[0] - 2 * p[1] + 3 * p[2]}; };
  const auto quadratic = [](const Vec3& p) { return Vec3{p[0] * p[0] + p[1] * p[2] + 2 * p[2] * p[2]}; };
  const auto rigid = [](const Vec3& p) { return Vec3{1 + p[1] - 2 * p[2], 2 - p[0] + 3 * p[2], 2 * p[0] - 3 * p[1]}; };
  CHECK(share_of_misfits("tet_diffusion", constant) == 0);
  CHECK(share_of_misfits("tet_diffusion", linear) > 0);  // The inclusions bend it.
  CHECK(share_of_misfits("tet_diffusion2", linear) == 0);
  CHECK(share_of_misfits("tet_diffusion2", quadratic, -6) == 0);
  CHECK(share_of_misfits("tet_convection", constant) == 0);
  CHECK(share_of_misfits("tet_convection2", constant) == 0);
  CHECK(share_of_misfits("tet_elasticity", rigid) == 0);
  CHECK(share_of_misfits("tet_elasticity2", rigid) == 0);

  // The weight is borne by a sag of x^2 through the shear modulus, and of y^2 through lambda + 2 mu, or 3.5 times that.
  const auto sag = [](const Vec3& p) { return Vec3{0, p[0] * p[0] + p[1] * p[1], 0}; };
  CHECK(share_of_misfits("tet_elasticity2", sag, 2 * 4.5 * (210e9 / 2.6) / (7850 * 9.81)) == 0);
}

TEST_CASE("The gallery's stabilised element looks upwind") {
  const std::array<Vec3, 4> corners{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  const Vec3 wind{2, 0, 0};
  const TetElement linear(corners, 1);
  CHECK(near(linear.convection(0, 1e-9, wind).load, (0.25 - 0.5) / 6));
  CHECK(near(linear.convection(1, 1e-9, wind).load, (0.25 + 0.5) / 6));
  CHECK(near(linear.convection(1, 1e9, wind).load, 0.25 / 6, 1e-8));

  // For u = x + y^2, the residual is 2 - 2 * diffusivity everywhere. The stabilisation must see just that.
  constexpr double diffusivity = 0.01;
  Values u{0, 1, 1, 0};
  for (const auto& [a, b] : tet_edges) {
    u.push_back((corners[a][0] + corners[b][0]) / 2 + std::pow((corners[a][1] + corners[b][1]) / 2, 2));
  }
  const TetElement quadratic(corners, 2);
  for (int place = 0; place < 10; ++place) {
    const ElementRow all = quadratic.convection(place, diffusivity, wind);
    const ElementRow plain = quadratic.diffusion(place, diffusivity);
    double sum = 0;
    for (int b = 0; b < 10; ++b) sum += (all.couplings[b][0] - plain.couplings[b][0]) * u[b];
    CHECK(near(sum, 2 * plain.load + (2 - 2 * diffusivity) * (all.load - plain.load)));
  }
}

TEST_CASE("The gallery's rigid-body modes on tetrahedra cause no force away from the feet") {
  const int degree = GENERATE(1, 2);
  const TetMesh mesh(2, degree);
  const Matrix A = krait::gallery<double>(context(), degree == 1 ? "tet_elasticity:2" : "tet_elasticity2:2").matrix;
  CHECK(A.row_layout().block_size() == 3);
  std::set<Index> held;
  for (const Tetrahedron& tet : all_tetrahedra(mesh)) {
    const double along = tet.centre_in_bar[2];
    if (along < 0.5 || along > 3.5) held.insert(tet.nodes.begin(), tet.nodes.end());
  }
  const auto space = A.near_null_space().value();
  CHECK(space.basis().size() == 6);
  for (const Vector& mode : space.basis()) {
    Vector product = A.left_vector();
    A.apply(mode, product);
    Values force = gather(product);
    for (const Index node : held) std::fill_n(force.begin() + 3 * node, 3, 0);
    CHECK(norm(force) < 1e-12 * product.norm());
  }
}

TEST_CASE("The gallery's problems on tetrahedra are the same on any ranks, and the defaults solve them") {
  const auto problem = GENERATE(from_range(krait::detail::tet_problems()));
  const Index n = 6 / problem.degree;
  const std::string name = std::string(problem.name) + ":" + std::to_string(n);
  CAPTURE(name);
  const auto [A, b] = krait::gallery<double>(context(), name);
  CHECK(A.rows() == problem.unknowns_per_node * 7 * 7 * 25);
  CHECK(A.properties().symmetric == !name.starts_with("tet_convection"));

  const auto alone = on_one_rank(name);
  const auto rows = alone.matrix.read_rows();
  const Values load = alone.rhs.local_values();
  const TetMesh mesh(n, problem.degree);
  Sparse whole{A.rows(), A.rows()};
  Index wrongly_fixed = 0;
  for (Index row = 0; row < A.rows(); ++row) {
    bool is_identity = load[row] == 0 && rows.offsets[row + 1] - rows.offsets[row] >= 4;
    for (Index at = rows.offsets[row]; at < rows.offsets[row + 1]; ++at) {
      whole(row, rows.columns[at]) = rows.values[at];
      is_identity = is_identity && rows.values[at] == double(rows.columns[at] == row);
    }
    wrongly_fixed += is_identity != ((mesh.surfaces(row / problem.unknowns_per_node) & problem.fixed_surfaces) != 0);
  }
  CHECK(wrongly_fixed == 0);
  CHECK(holds(A, whole));
  CHECK(gather(b) == load);

  Vector x = A.right_vector();
  CHECK(krait::Solver<double>(A, "-ksp_rtol 1e-8").solve(b, x).converged());
  CHECK(distance(times(whole, gather(x)), load) < 1e-7 * norm(load));
}

TEST_CASE("A bad size of the gallery's mesh is refused") {
  const auto complaint = [](const char* problem) {
    return error_of([&] { krait::gallery<double>(context(), problem); });
  };
  check_mentions(complaint("tet_difusion:8"), {"nearest is 'tet_diffusion'"});
  check_mentions(complaint("tet_diffusion:0"), {"size", "tet_diffusion:32"});
  check_mentions(complaint("tet_elasticity2:1000000"), {"from 1 to 100000,"});
  check_mentions(complaint("tet_elasticity2:100000"), {"limit"});
}
