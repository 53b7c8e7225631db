// What multigrid achieves.
#include <krait/mpi.hpp>

#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Solver;

namespace {

const std::string gamg = "-pc_type gamg -ksp_rtol 1e-8 ";

int iterations_on(const std::string& problem, const std::string& options = {},
                  const krait::Context& where = context()) {
  const auto [A, b] = krait::gallery<double>(where, problem);
  Vector x = A.right_vector(), residual = A.left_vector();
  const krait::Result result = Solver(A, gamg + options).solve(b, x);
  A.apply(x, residual);
  residual.axpy(-1, b);
  CHECK(result.converged());
  CHECK(residual.norm() < 1e-7 * b.norm());
  return result.iterations();
}

// Unit diffusion on a grid, and a diagonal wind in upwind and in central differences.
Sparse transport(Index n, double upwind, double central) {
  Sparse A = grid(n);
  for (auto& [place, value] : A.entries) {
    value = place.first == place.second  ? 4 + 2 * upwind
            : place.first > place.second ? -1 - upwind - central
                                         : -1 + central;
  }
  return A;
}

std::string view_of(const Sparse& A, const std::string& options) {
  return Solver(distribute(A), gamg + options).view();
}

}  // namespace

TEST_CASE("Multigrid's iterations hardly grow with the problem", "[long]") {
  using Sizes = std::pair<std::string, std::string>;
  const auto [small, large] =
      GENERATE(Sizes("poisson:24", "poisson:64"), Sizes("jumps:24", "jumps:64"),
               Sizes("anisotropic:24", "anisotropic:64"), Sizes("irregular:32", "irregular:64"),
               Sizes("convection:24", "convection:64"), Sizes("elasticity:12", "elasticity:24"));
  CAPTURE(large);
  const int on_large = iterations_on(large);
  CHECK(on_large < 30);
  CHECK(on_large <= 1.5 * iterations_on(small));
}

TEST_CASE("Multigrid's iterations depend neither on the ranks nor on the precision", "[hard]") {
  const std::string problem =
      GENERATE("poisson:20", "jumps:20", "anisotropic:20", "irregular:16", "convection:20", "elasticity:9");
  const std::string options = GENERATE("-pc_gamg_type agg", "-pc_gamg_type classical");
  CAPTURE(problem, options);
  const int alone =
      iterations_on(problem, options + " -pc_gamg_precision full", krait::join(MPI_COMM_SELF, "-backend cpu"));
  CHECK(std::abs(iterations_on(problem, options) - alone) <= 1);
}

TEST_CASE("Each of multigrid's options has its effect") {
  const auto count = [](const std::string& options) {
    return iterations_on("poisson:18", "-pc_gamg_coarse_eq_limit 10 " + options);
  };
  const std::string plain = "-pc_gamg_agg_nsmooths 0 ";
  CHECK(count(plain) > count("-pc_gamg_agg_nsmooths 1"));
  CHECK(count(plain + "-pc_mg_cycle_type w") < count(plain));
  CHECK(count("-mg_levels_ksp_max_it 1") > count("-mg_levels_ksp_max_it 4"));
  CHECK(count("-mg_levels_ksp_type richardson -mg_levels_ksp_richardson_scale 0.3") >
        count("-mg_levels_ksp_type richardson"));
  CHECK(count("-mg_levels_ksp_type richardson -mg_levels_pc_type jacobi -mg_levels_ksp_richardson_scale 0.8") < 20);
  CHECK(count("-mg_levels_pc_type none") < 20);
  CHECK(count("-pc_mg_levels 2 -pc_gamg_type agg -mg_coarse_pc_type jacobi") >
        count("-pc_mg_levels 2 -pc_gamg_type agg"));
  CHECK(count("-pc_mg_levels 2 -mg_coarse_pc_type gamg -mg_coarse_ksp_type preonly") < 20);
  for (const std::string type : {"-pc_gamg_type agg", "-pc_gamg_type classical"}) {
    CHECK(count(type + " -pc_gamg_aggressive_coarsening 0") < count(type + " -pc_gamg_aggressive_coarsening 3"));
  }
  CHECK(count("-pc_gamg_type classical -pc_gamg_interpolation_entries 1") > count("-pc_gamg_type classical"));

  const Sparse T = tridiagonal(3000);
  check_mentions(view_of(T, "-pc_mg_levels 3"), {"levels=3", "level 2: rows=", "operator complexity=1.", " MB"});
  check_mentions(view_of(T, "-pc_gamg_coarse_eq_limit 3000 -mg_coarse_pc_type jacobi"), {"levels=1"});
  check_mentions(view_of(tridiagonal(5000), "-pc_gamg_coarse_eq_limit 9000"),
                 {"levels=1", "-mg_coarse_pc_type jacobi"});
  check_mentions(view_of(T, "-pc_gamg_type agg -pc_gamg_threshold 0.6"), {"levels=1"});
  check_mentions(view_of(T, "-pc_gamg_type agg -pc_gamg_threshold -1,0.9"), {"levels=2"});
}

TEST_CASE("The cycle is in single precision only where that is harmless") {
  const Sparse A = scaled(grid(20), 1e-100);
  check_mentions(view_of(A, ""), {krait::has_scalar<float> ? "mixed precision" : "full precision"});
  check_mentions(view_of(tridiagonal(30000), ""), {"full precision"});
  for (const char* options :
       {"-pc_gamg_precision full", "-ksp_type gmres", "-ksp_type preonly", "-mg_levels_pc_type none"}) {
    check_mentions(view_of(A, options), {"full precision"});
  }
  // From the right, GMRES becomes flexible, and so is as accurate as with a cycle in double.
  const auto [B, b] = krait::gallery<double>(context(), "convection:16");
  Vector x = B.right_vector();
  CHECK(Solver(B, "-pc_type gamg -ksp_type gmres -ksp_pc_side right -ksp_rtol 1e-12").solve(b, x).relative_residual() <
        2e-12);
}

TEST_CASE("A solid with no block size is coarsened by its nodes, wherever the ranks cut them") {
  const Sparse A = with_identity_rows(bar(14, 4), false).A;
  const Values b = random_values(A.rows);
  const auto iterations_on = [&](const krait::Layout& layout) {
    const Matrix matrix = distribute(A, layout, layout);
    Vector x = matrix.right_vector();
    const krait::Result result = Solver(matrix, "-pc_type gamg -ksp_rtol 1e-8").solve(distribute(b, layout), x);
    CHECK(result.converged());
    return result.iterations();
  };
  const int with_block_size = iterations_on({context(), A.rows, 3});
  CHECK(with_block_size < 70);
  CHECK(std::abs(iterations_on({context(), A.rows}) - with_block_size) <= 2);
  CHECK(std::abs(iterations_on(lopsided(A.rows)) - with_block_size) <= 2);
}

TEST_CASE("Bad multigrid options are refused, and the Solver stays usable") {
  const Matrix A = distribute(tridiagonal(5000));
  Solver solver(A, gamg);
  const auto error_with = [&](const std::string& bad, const std::string& good) {
    std::string message = error_of([&] { solver.set_options(bad), solver.set_up(); });
    solver.set_options(good);
    return message;
  };
  check_mentions(error_with("-mg_levels_ksp_max_it 0", "-mg_levels_ksp_max_it 2"), {"-mg_levels_ksp_max_it"});
  check_mentions(error_with("-mg_levels_ksp_max_itt 1", ""), {"nearest is -mg_levels_ksp_max_it"});
  check_mentions(error_with("-pc_gamg_threshold 0.1,,2", ""), {"joined by commas"});
  check_mentions(error_with("-pc_mg_levels 1 -mg_coarse_pc_type svd", "-pc_mg_levels 9"), {"dense", "5000"});
  Vector x = A.right_vector();
  CHECK(solver.solve(distribute(random_values(5000), x.layout()), x).converged());

  const krait::Operator<double> function(A.row_layout(), [&](const Vector& v, Vector& y) { A.apply(v, y); });
  check_mentions(error_of([&] { Solver(function, gamg).set_up(); }), {"needs the entries of a matrix"});
}

namespace {

// Diffusion on an n x n grid that is `across` times as strong in one direction.
Sparse stretched(double across, Index n = 40) {
  Sparse A = grid(n);
  for (auto& [place, value] : A.entries) {
    const Index step = std::abs(place.first - place.second);
    value = step == 0 ? 2 + 2 * across : step == 1 ? -1 : -across;
  }
  return A;
}

}  // namespace

TEST_CASE("Nested multigrid is rebuilt too when its iterations have grown") {
  const std::string options = GENERATE(
      "-pc_type fieldsplit -pc_fieldsplit_type additive -fieldsplit_pc_type gamg", "-pc_type asm -sub_pc_type gamg",
      "-pc_type bjacobi -sub_pc_type ksp -sub_ksp_ksp_type preonly -sub_ksp_pc_type gamg",
      "-pc_type ksp -ksp_ksp_type preonly -ksp_pc_type gamg", "-pc_type ksp -ksp_ksp_rtol 1e-3 -ksp_pc_type gamg");
  CAPTURE(options);
  // Two plates that do not touch, so that fields are no approximation.
  const auto plates = [](double across) {
    Sparse A{3200, 3200, {}};
    for (const auto& [place, value] : stretched(across).entries) {
      for (const Index first : {0, 1600}) A(first + place.first, first + place.second) = value;
    }
    return A;
  };
  Matrix A = distribute(plates(1));
  std::vector<Index> rows[2];
  for (Index row = A.row_layout().first(); row < A.row_layout().first() + A.row_layout().local_size(); ++row)
    rows[row / 1600].push_back(row);
  A.set_fields({{"upper", rows[0]}, {"lower", rows[1]}});
  const Vector b = distribute(random_values(3200), A.row_layout());
  Vector x = A.right_vector();
  const std::string all = options + " -ksp_type fgmres -ksp_rtol 1e-8";
  Solver solver(A, all);
  CHECK(solver.solve(b, x).converged());

  A.set_values(own_rows(plates(1000), A.row_layout()).values);
  const int worn = solver.solve(b, x).iterations();
  const int fresh = Solver(A, all).solve(b, x).iterations();
  CHECK(solver.solve(b, x).iterations() == fresh);
  CHECK(solver.view().find("refreshes=1") == std::string::npos);
  CHECK(fresh <= worn);
}

TEST_CASE("New values refresh the hierarchy, until the iterations have grown") {
  constexpr Index n = 40;
  const std::string reuse = GENERATE("", "-pc_gamg_reuse_interpolation", "-pc_gamg_reuse_interpolation false");
  CAPTURE(reuse);
  Matrix A = distribute(stretched(1));
  const Vector b = distribute(random_values(n * n), A.row_layout());
  Vector x = A.right_vector();
  Solver solver(A, gamg + reuse);
  const auto iterations_at = [&](double across) {
    A.set_values(own_rows(stretched(across), A.row_layout()).values);
    const krait::Result result = solver.solve(b, x);
    CHECK(distance(times(stretched(across), gather(x)), gather(b)) < 1e-6);
    return result.iterations();
  };
  const int first = iterations_at(1);
  const std::size_t held = krait::detail::device_of(context()).held_bytes();
  CHECK(iterations_at(1.1) <= first + 1);
  const bool keeps = !reuse.ends_with("false");
  check_mentions(solver.view(), {keeps ? "refreshes=1" : "refreshes=0"});
  if (keeps) CHECK(krait::detail::device_of(context()).held_bytes() == held);
  CHECK((iterations_at(1000) > 2 * first) == keeps);
  CHECK((iterations_at(1000) > 2 * first) == (reuse == "-pc_gamg_reuse_interpolation"));
}

TEST_CASE("A hierarchy that was built for nothing like the new values is not kept") {
  const krait::Context plain = new_context("-mat_spmv_format csr");  // No change of format forces a new set-up.
  const Sparse good = transport(30, 0, 0);
  Sparse spoilt = good;
  spoilt(40, 41) = spoilt(41, 40) = NAN;
  const auto [first, second] =
      GENERATE_COPY(std::pair(spoilt, good), std::pair(scaled(good, 0), good), std::pair(good, transport(30, 100, 0)));
  Matrix A = distribute(first, plain);
  const Values rhs = random_values(900);
  Vector x = A.right_vector();
  Solver solver(A, gamg + "-ksp_max_it 100");
  (void)solver.solve(distribute(rhs, x.layout()), x);
  A.set_values(own_rows(second, A.row_layout()).values);
  CHECK(solver.solve(distribute(rhs, x.layout()), x).iterations() == solve(second, rhs, gamg).result.iterations());
}

TEST_CASE("Multigrid's defaults suit strong convection, and unknowns of unequal scale") {
  const Values b = random_values(3600), exponents = random_values(3600, 2);
  Sparse rescaled = transport(60, 0, 0);
  for (auto& [place, value] : rescaled.entries)
    value *= std::pow(1000, exponents[place.first] + exponents[place.second]);
  for (const auto& [A, most] : {std::pair(transport(60, 1000, 0), 20), {transport(60, 0, 2), 40}, {rescaled, 150}}) {
    const krait::Result result = solve(A, b, gamg + "-ksp_max_it 300").result;
    CHECK(result.converged());
    CHECK(result.iterations() <= most);
  }
}

TEST_CASE("Stabilised convection gets multigrid, with quadratic elements too", "[long]") {
  const auto [A, b] = krait::gallery<double>(context(), GENERATE("tet_convection:12", "tet_convection2:6"));
  Vector x = A.right_vector();
  Solver solver(A, "-ksp_rtol 1e-6");
  const krait::Result result = solver.solve(b, x);
  CHECK(solver.pc_type() == "gamg");
  CHECK(result.converged());
  CHECK(result.iterations() <= 30);
}

TEST_CASE("CG with multigrid keeps up with PETSc's GAMG and BoomerAMG", "[reference]") {
  std::map<std::string, int> allowed;
  for (auto& row : reference_table("petsc/recorded.tsv")) {
    const krait::Options options(row["options"]);
    if (options.text("ksp_type") != "cg" || (options.text("pc_type") != "gamg" && options.text("pc_type") != "hypre"))
      continue;
    const int bound = row["reason"].starts_with("CONVERGED") ? 3 * std::stoi(row["iterations"]) / 2 : 2000;
    allowed[row["matrix"]] = std::max(allowed[row["matrix"]], bound);
  }
  CHECK(allowed.size() == 15);
  for (const auto& [name, most] : allowed) {
    CAPTURE(name);
    const Matrix A = krait::read_matrix<double>(context(), reference_path("matrices/" + name + ".mtx.gz"));
    Vector x = A.right_vector(), b = A.left_vector();
    x.fill(1);
    A.apply(x, b);
    const krait::Result result =
        Solver(A, gamg + "-ksp_type cg -ksp_norm_type unpreconditioned -ksp_convergence_test petsc").solve(b, x);
    CHECK(result.converged());
    CHECK(result.relative_residual() < 2e-8);
    CHECK(result.iterations() <= most);
  }
}
