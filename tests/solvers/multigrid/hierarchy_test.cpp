// What multigrid builds.
#include "solvers/multigrid/hierarchy.hpp"

#include <krait/mpi.hpp>

#include "solvers/interface/catalogue.hpp"
#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;
namespace detail = krait::detail;

namespace {

class Levels {
 public:
  Levels(const Matrix& A, const krait::Options& options, detail::Rounding rounding = detail::Rounding::refused) {
    const detail::OptionReader reader(detail::store(options));
    const auto& type = detail::preconditioner_type<double>(detail::device_of(A.context()).backend(), detail::Pc::gamg);
    hierarchy_ = std::dynamic_pointer_cast<detail::amg::Hierarchy<double>>(
        type.make({*detail::operator_of(A), reader, rounding}));
  }

  int count() const { return hierarchy_->levels(); }
  Matrix matrix(int level) const { return wrap(hierarchy_->matrix(level)); }
  Matrix prolongation(int level) const { return wrap(hierarchy_->prolongation(level)); }
  detail::Preconditioner<double>& preconditioner() const { return *hierarchy_; }

 private:
  static Matrix wrap(detail::Entries<double> entries) {
    Matrix A(entries.pattern->rows, entries.pattern->columns);
    detail::matrix_of(A).replace(std::move(entries));
    return A;
  }

  std::shared_ptr<detail::amg::Hierarchy<double>> hierarchy_;
};

const std::vector<std::string> kinds{"-pc_gamg_type agg", "-pc_gamg_agg_nsmooths 0 -pc_gamg_aggressive_coarsening 0",
                                     "-pc_gamg_type classical -pc_gamg_aggressive_coarsening 0",
                                     "-pc_gamg_type classical -pc_gamg_aggressive_coarsening 1"};
const std::string deep = " -pc_gamg_coarse_eq_limit 12 -pc_gamg_process_eq_limit 30";

// |R A P x - C x| / |C x|, by products with a vector. That is zero where P has a zero column, and C a stand-in
// diagonal.
double galerkin_error(const Matrix& A, const Matrix& P, const Matrix& C) {
  Vector x = P.right_vector();
  P.apply_transpose(distribute(random_values(P.rows()), P.row_layout()), x);
  Vector fine = P.left_vector(), product = P.left_vector(), found = C.left_vector(), expected = C.left_vector();
  P.apply(x, fine);
  A.apply(fine, product);
  P.apply_transpose(product, expected);
  C.apply(x, found);
  found.axpy(-1, expected);
  return found.norm() / expected.norm();
}

// Of v from the space of P's columns.
double distance_from_range(const Matrix& P, const Vector& v) {
  Vector projected = P.right_vector(), weights = P.right_vector(), nearest = P.left_vector();
  P.apply_transpose(v, projected);
  const Matrix normal = krait::SparseProduct<double>(P.transpose(), P).matrix();
  (void)krait::Solver(normal, "-ksp_type gmres -ksp_gmres_restart 200 -ksp_rtol 1e-12").solve(projected, weights);
  P.apply(weights, nearest);
  nearest.axpy(-1, v);
  return nearest.norm() / v.norm();
}

// Bars between the neighbours of a square grid, diagonal ones too, with nothing to hold it.
Matrix free_truss(Index n) {
  Matrix A(krait::Layout(context(), 2 * n * n, 2));
  std::vector<double> coordinates;
  for (Index a = A.row_layout().first() / 2; std::ssize(coordinates) < A.row_layout().local_size(); ++a) {
    const Index x = a % n, y = a / n;
    coordinates.insert(coordinates.end(), {double(x), double(y)});
    for (const auto& [dx, dy] : {std::pair(1, 0), {0, 1}, {1, 1}, {-1, 1}}) {
      if (x + dx < 0 || x + dx >= n || y + dy >= n) continue;
      const Index b = a + dx + dy * n;
      const Values stretch{double(-dx), double(-dy), double(dx), double(dy)};
      Values block;
      for (int entry = 0; entry < 16; ++entry) block.push_back(stretch[entry / 4] * stretch[entry % 4]);
      A.add({2 * a, 2 * a + 1, 2 * b, 2 * b + 1}, {2 * a, 2 * a + 1, 2 * b, 2 * b + 1}, block);
    }
  }
  A.assemble();
  A.set_null_space(krait::NullSpace<double>::rigid_body_modes({A.row_layout(), coordinates}, 2));
  return A;
}

// Whether this rank's rows are those of the whole matrix.
bool is_part_of(const Matrix& part, const Matrix& whole) {
  if (part.rows() != whole.rows()) return false;
  const auto mine = part.read_rows(), all = whole.read_rows(part.row_layout().first(), part.row_layout().local_size());
  return mine.offsets == all.offsets && mine.columns == all.columns &&
         distance(mine.values, all.values) <= 1e-9 * whole.norm();
}

}  // namespace

TEST_CASE("Each coarse matrix is the Galerkin product, also after new values") {
  const std::string options = GENERATE(from_range(kinds)) + deep;
  const std::string problem = GENERATE("jumps:10", "convection:9", "elasticity:6");
  const auto rounding = GENERATE(detail::Rounding::refused, detail::Rounding::tolerated);
  CAPTURE(options, problem);
  Matrix A = krait::gallery<double>(context(), problem).matrix;
  const Levels levels(A, options, rounding);
  REQUIRE(levels.count() >= 3);
  const double tolerance = levels.preconditioner().traits().has_lower_precision ? 1e-5 : 1e-13;
  for (int turn = 0; turn < 2; ++turn) {
    for (int at = 0; at + 1 < levels.count(); ++at) {
      CHECK(galerkin_error(at == 0 ? A : levels.matrix(at), levels.prolongation(at), levels.matrix(at + 1)) <
            tolerance);
    }
    A.shift(0.5);
    CHECK(levels.preconditioner().update(*detail::operator_of(A)));
  }
}

TEST_CASE("Every back end, on any number of ranks, builds the hierarchy that one CPU does") {
  const std::string options = GENERATE(from_range(kinds)) + deep;
  const std::string problem = GENERATE("poisson:12", "jumps:17", "irregular:16", "convection:11", "elasticity:7");
  CAPTURE(options, problem);
  const Levels here(krait::gallery<double>(context(), problem).matrix, options);
  const Levels alone(krait::gallery<double>(krait::join(MPI_COMM_SELF, "-backend cpu"), problem).matrix, options);
  REQUIRE(here.count() == alone.count());
  for (int at = 0; at + 1 < here.count(); ++at) {
    CAPTURE(at);
    CHECK(is_part_of(here.prolongation(at), alone.prolongation(at)));
    CHECK(is_part_of(here.matrix(at + 1), alone.matrix(at + 1)));
  }
  const Matrix coarsest = here.matrix(here.count() - 1);
  if (coarsest.rows() < 60) CHECK(coarsest.row_layout().owner(coarsest.rows() - 1) == 0);
}

TEST_CASE("Every level interpolates the constants of a Neumann problem") {
  const std::string options = GENERATE(from_range(kinds)) + deep;
  CAPTURE(options);
  const Levels levels(distribute(neumann(24)), options);
  REQUIRE(levels.count() >= 3);
  for (int at = 0; at + 1 < levels.count(); ++at) {
    const Matrix P = levels.prolongation(at);
    Vector ones = P.right_vector(), interpolated = P.left_vector();
    ones.fill(1);
    P.apply(ones, interpolated);
    CHECK(near(interpolated.min(), 1));
    CHECK(near(interpolated.max(), 1));
  }
}

TEST_CASE("Aggregation interpolates rigid-body modes from the coarsest level") {
  const Matrix A = free_truss(20);
  const Levels levels(A,
                      std::string(GENERATE("", "-pc_gamg_agg_nsmooths 0", "-pc_gamg_aggressive_coarsening 0")) + deep);
  REQUIRE(levels.count() >= 3);
  Matrix P = levels.prolongation(0);
  for (int at = 1; at + 1 < levels.count(); ++at) P = krait::SparseProduct<double>(P, levels.prolongation(at)).matrix();
  const krait::NullSpace<double> modes = A.null_space().value();
  for (const Vector& mode : modes.basis()) CHECK(distance_from_range(P, mode) < 1e-8);
  CHECK(distance_from_range(P, distribute(random_values(A.rows()), A.row_layout())) > 0.5);

  Vector b = distribute(random_values(A.rows()), A.row_layout()), x = A.right_vector();
  modes.remove_from(b);
  const krait::Result result = krait::Solver(A, "-pc_type gamg -ksp_rtol 1e-9" + deep).solve(b, x);
  CHECK(result.converged());
  CHECK(result.iterations() < 30);
}

TEST_CASE("The cycle is symmetric and positive") {
  const std::string options = GENERATE(from_range(kinds)) + deep + " -pc_type gamg " +
                              GENERATE("", "-pc_mg_cycle_type w", "-mg_levels_ksp_max_it 3 -mg_levels_pc_type jacobi",
                                       "-mg_levels_ksp_type richardson", "-mg_levels_ksp_type preonly -pc_mg_levels 2",
                                       "-mg_coarse_ksp_type chebyshev -mg_coarse_pc_type jacobi");
  CAPTURE(options);
  const Matrix A = krait::gallery<double>(context(), "jumps:9").matrix;
  const krait::Preconditioner M(A, options);
  const Vector x = distribute(random_values(A.rows(), 1), A.row_layout()),
               y = distribute(random_values(A.rows(), 2), A.row_layout());
  Vector Mx = A.left_vector(), My = A.left_vector();
  M.apply(x, Mx);
  M.apply(y, My);
  CHECK(std::abs(y.dot(Mx) - x.dot(My)) < 1e-12 * x.dot(Mx));
  CHECK(y.dot(My) > 0);
}
