// What multigrid builds.
#include "solvers/multigrid/hierarchy.hpp"

#include <krait/mpi.hpp>

#include "solvers/interface/catalogue.hpp"
#include "solvers/interface/settings.hpp"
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

// Whether each row of `kept` has the `most` largest entries of that row of `whole`, scaled to the same sum.
bool is_truncation_of(const Matrix& kept, const Matrix& whole, int most) {
  const auto few = kept.read_rows(), all = whole.read_rows();
  for (std::size_t row = 0; row + 1 < all.offsets.size(); ++row) {
    std::map<Index, double> left;
    double sum = 0, kept_sum = 0, least = 1e300;
    for (auto k = all.offsets[row]; k < all.offsets[row + 1]; ++k) sum += left[all.columns[k]] = all.values[k];
    if (few.offsets[row + 1] - few.offsets[row] != std::min<Index>(std::ssize(left), most)) return false;
    for (auto k = few.offsets[row]; k < few.offsets[row + 1]; ++k) kept_sum += left.at(few.columns[k]);
    for (auto k = few.offsets[row]; k < few.offsets[row + 1]; ++k) {
      const double value = left.extract(few.columns[k]).mapped();
      if (std::abs(few.values[k] - value * sum / kept_sum) > 1e-12 * std::abs(sum)) return false;
      least = std::min(least, std::abs(value));
    }
    if (std::ranges::any_of(left, [&](const auto& entry) { return std::abs(entry.second) > 1.001 * least; }))
      return false;
  }
  return true;
}

// As linear triangles store it: each node also has an entry for two of its diagonal neighbours.
Sparse with_diagonal_neighbours(Sparse A, Index n, double coupling) {
  for (Index row = 0; row + n + 1 < A.rows; ++row) {
    if (row % n == n - 1) continue;
    for (const Index other : {row + n + 1, row + n - 1}) {
      A(row, other) += coupling, A(other, row) += coupling;
      A(row, row) -= coupling, A(other, other) -= coupling;
    }
  }
  return A;
}

}  // namespace

TEST_CASE("A scalar problem's prolongation is the plain one, truncated") {
  Sparse with_hub = grid(24);
  for (Index row = 1; row < with_hub.rows; row += 7) {
    for (const auto& [from, to] : {std::pair<Index, Index>(row, 0), {0, row}})
      with_hub(from, to) -= from == 0 ? 1 : 0.01, with_hub(from, from) += from == 0 ? 1 : 0.01;
  }
  const std::string problem = GENERATE("jumps:12", "irregular:16", "convection:10", "a hub");
  const std::string options =
      "-pc_gamg_agg_nsmooths 1 " + std::string(GENERATE("", "-pc_gamg_aggressive_coarsening 0"));
  CAPTURE(problem, options);
  Matrix A = problem == "a hub" ? distribute(with_hub) : krait::gallery<double>(context(), problem).matrix;
  if (GENERATE(false, true)) {
    Values mode = random_values(A.rows());
    for (double& entry : mode) entry = 1 + entry / 10;
    const Vector vector = distribute(mode, A.row_layout());
    A.set_near_null_space(krait::NullSpace<double>({vector}));
  }
  const Matrix whole = Levels(A, options + " -pc_gamg_interpolation_entries 0").prolongation(0);
  CHECK(is_truncation_of(Levels(A, options).prolongation(0), whole, problem == "irregular:16" ? 4 : 6));
  for (const int most : {4, 8}) {
    const Levels levels(A, options + " -pc_gamg_interpolation_entries " + std::to_string(most));
    CHECK(is_truncation_of(levels.prolongation(0), whole, most));
  }
  if (problem == "a hub") CHECK(whole.properties().longest_row > 20);
}

TEST_CASE("A level is smoothed once more where its entries and its launches cost little beside the finest") {
  const Matrix A = distribute(grid(5));
  detail::MatrixFacts facts = detail::facts_of(detail::matrix_of(A));
  const krait::Options none;
  const auto steps = [&](Index finest, Index nonzeros) {
    facts.nonzeros = finest;
    const detail::amg::Parameters parameters(detail::OptionReader(detail::store(none)), facts,
                                             detail::amg::Levels::algebraic);
    return detail::Settings(parameters.smoother(2, parameters.is_minor(nonzeros)).options).max_it;
  };
  CHECK(steps(100'000'000, 3'000'000) == 4);
  CHECK(steps(100'000'000, 10'000'000) == 3);
  CHECK(steps(10'000'000, 1'000) == 3);
}

TEST_CASE("Multigrid leaves out stored zeros and rounding errors, until they matter") {
  constexpr Index n = 30;
  const Sparse plain = grid(n), padded = with_diagonal_neighbours(plain, n, GENERATE(0.0, -1e-17));
  Matrix A = distribute(padded);
  const Levels levels(A, deep), expected(distribute(plain), deep);
  CHECK(levels.matrix(0).nonzeros() <= std::ssize(plain.entries) + 4 * n * (context().ranks() - 1));
  CHECK(levels.matrix(1).rows() == expected.matrix(1).rows());
  for (int turn = 0; turn < 2; ++turn) {
    CHECK(galerkin_error(A, levels.prolongation(0), levels.matrix(1)) < 1e-13);
    A.shift(0.5);
    CHECK(levels.preconditioner().update(*detail::operator_of(A)));
  }

  Sparse changed = padded;
  changed(0, n + 1) = changed(n + 1, 0) = -1e-9;
  A.set_values(own_rows(changed, A.row_layout()).values);
  CHECK_FALSE(levels.preconditioner().update(*detail::operator_of(A)));
}

TEST_CASE("An entry that is small beside only one of its two diagonal entries stays") {
  constexpr Index n = 30;
  Sparse padded = with_diagonal_neighbours(grid(n), n, 0);
  const Index before = Levels(distribute(padded), deep).matrix(0).nonzeros();
  padded(0, 0) = 1e30;
  CHECK(Levels(distribute(padded), deep).matrix(0).nonzeros() == before);
}

TEST_CASE("A hierarchy that turns out to need full precision is as exact as one that had it from the start") {
  const Matrix A = distribute(tridiagonal(30000));
  const Levels levels(A, "", detail::Rounding::tolerated);
  REQUIRE_FALSE(levels.preconditioner().traits().has_lower_precision);
  CHECK(levels.count() == Levels(A, "").count());
  for (int at = 0; at + 1 < levels.count(); ++at)
    CHECK(galerkin_error(at == 0 ? A : levels.matrix(at), levels.prolongation(at), levels.matrix(at + 1)) < 1e-10);
}

TEST_CASE("An aggregate that is too small for all modes leaves its block invertible") {
  // Straight bars of three nodes, with nothing between them. Such a bar cannot hold a rotation about its own axis.
  constexpr Index bars = 200;
  Sparse K{9 * bars, 9 * bars, {}};
  Values coordinates;
  for (Index node = 0; node < 3 * bars; ++node) {
    coordinates.insert(coordinates.end(), {double(node % 3), double(node - node % 3), 0});
    for (Index row = 3 * node; row < 3 * node + 3; ++row) {
      K(row, row) = 2;
      if (node % 3 > 0) K(row, row - 3) = K(row - 3, row) = -1;
    }
  }
  const krait::Layout layout(context(), K.rows, 3);
  Matrix A = distribute(K, layout, layout);
  A.set_near_null_space(krait::NullSpace<double>::rigid_body_modes(distribute(coordinates, layout), 3));
  const Levels levels(A, "-mg_levels_pc_type pbjacobi -mg_coarse_pc_type pbjacobi -pc_mg_levels 2");
  REQUIRE(levels.count() == 2);
  const Matrix coarse = levels.matrix(1);
  CHECK(coarse.rows() == 6 * bars);
  CHECK(coarse.properties().zero_diagonals == 0);
}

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
