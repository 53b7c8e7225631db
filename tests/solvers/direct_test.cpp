// lu and cholesky, through each library that is there.
#include <complex>
#include <numeric>

#include "solvers/factor/direct.hpp"
#include "support/catch.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::Reason;

namespace {

std::vector<std::string> libraries() {
  std::vector<std::string> names{"eigen"};
  if (krait::detail::why_no_mumps<double>().empty()) names.emplace_back("mumps");
  if (context().backend() == "cuda" && krait::detail::why_no_cudss().empty()) names.emplace_back("cudss");
  return names;
}

std::string once(const std::string& type, const std::string& library) {
  return "-ksp_type preonly -ksp_presolve 0 -pc_type " + type + " -pc_factor_mat_solver_type " + library;
}

// The matrix with `above` times its upper triangle, `below` times its lower, and `on` times its diagonal.
template <class T>
void check_inverts(const Sparse& pattern, T below, T on, T above, const std::string& options) {
  if constexpr (krait::has_scalar<T>) {
    CAPTURE(options, below, on, above);
    const krait::Layout layout = lopsided(pattern.rows);
    krait::CsrMatrix<T> A(layout);
    for (const auto& [place, value] : pattern.entries) {
      const auto [i, j] = place;
      if (context().rank() == 0) A.add(i, j, krait::Real<T>(value) * (i > j ? below : i < j ? above : on));
    }
    A.assemble();
    auto exact = A.right_vector(), x = A.right_vector(), b = A.left_vector();
    for (Index row = layout.first(); T & entry : exact.write_on_host()) entry = on * krait::Real<T>(1 + row++ % 7);
    A.apply(exact, b);
    CHECK(krait::Solver(A, options).solve(b, x).converged());
    x.axpy(-1, exact);
    CHECK(x.norm() < 3e3 * std::numeric_limits<krait::Real<T>>::epsilon() * exact.norm());
  }
}

template <class R>
void check_all_kinds(const std::string& library) {
  using C = std::complex<R>;
  for (const std::string type : {"lu", "cholesky"}) {
    check_inverts<R>(grid(12), 1, 1, 1, once(type, library));
    check_inverts<R>(saddle_point(8), 1, 1, 1, once(type, library));
    check_inverts<C>(grid(12), 1, C(0.5, 0.25), 1, once(type, library));
    check_inverts<C>(grid(12), C(0.5, 0.5), 1, C(0.5, -0.5), once(type, library));
  }
  check_inverts<R>(grid(12, 3), 1, 1, 1, once("lu", library));
  check_inverts<C>(grid(12, 3), C(0, 1), 1, 1, once("lu", library));
}

}  // namespace

TEST_CASE("Each library inverts definite, indefinite, complex symmetric, Hermitian and general matrices", "[direct]") {
  const std::string library = GENERATE(from_range(libraries()));
  check_all_kinds<double>(library);
  check_all_kinds<float>(library);
}

TEST_CASE("A direct solver follows new values, also when they lose their symmetry", "[direct]") {
  const std::string library = GENERATE(from_range(libraries()));
  CAPTURE(library);
  Matrix A = distribute(grid(10));
  krait::Solver solver(A, once("lu", library));
  const Values exact = random_values(100);
  Vector x = A.right_vector();
  for (const Sparse& now : {grid(10), scaled(grid(10), -1e-14), grid(10, 0.5), scaled(grid(10, 0.3), 1e14)}) {
    A.set_values(own_rows(now, A.row_layout()).values);
    CHECK(solver.solve(distribute(times(now, exact), x.layout()), x).converged());
    CHECK(relative_error(gather(x), exact) < 1e-12);
  }
}

TEST_CASE("A solid is factored in each order of its nodes, and dissection leaves the least fill", "[direct]") {
  const auto [K, load] = krait::gallery<double>(context(), "elasticity:11");
  std::vector<long> entries;
  for (const std::string order : {"nd", "rcm", "natural"}) {
    krait::Solver solver(K,
                         "-ksp_type preonly -ksp_presolve 0 -pc_type cholesky -pc_factor_mat_ordering_type " + order);
    Vector x = K.right_vector(), r = K.left_vector();
    CHECK(solver.solve(load, x).converged());
    K.apply(x, r);
    CHECK(relative_error(gather(r), gather(load)) < 1e-10);
    const std::string view = solver.view();
    entries.push_back(std::stol(view.substr(view.rfind(' ', view.find(" entries in the factors") - 1))));
  }
  CHECK(entries[0] < std::min(entries[1], entries[2]));
}

TEST_CASE("Pivots that the analysis did not foresee are found room for", "[direct]") {
  Sparse A = grid(40);
  const Values noise = random_values(std::ssize(A.entries));
  for (std::size_t k = 0; auto& [place, value] : A.entries)
    value = noise[k++] * (place.first == place.second ? 1e-9 : 1);
  const std::string library = GENERATE(from_range(libraries()));
  CAPTURE(library);
  const Solved solved =
      solve(A, random_values(A.rows), "-ksp_rtol 1e-9 -pc_type lu -pc_factor_mat_solver_type " + library);
  CHECK(solved.relative_residual < 1e-9);
}

TEST_CASE("A singular matrix is a typed failure, unless its null space is declared", "[direct]") {
  const std::string library = GENERATE(from_range(libraries()));
  CAPTURE(library);
  Sparse A = grid(8);
  for (auto& [place, value] : A.entries) value *= place.first == 21 || place.second == 21 ? 0 : 1;
  const krait::Result result = solve(A, Values(64, 1), once("lu", library)).result;
  CHECK(result.reason() == Reason::diverged_pc_failed);
  check_mentions(result.explanation(), {"singular", library == "cudss" ? "1 zero pivot" : "row 21"});

  const Values b = times(neumann(8), random_values(64));
  const std::string options = "-ksp_constant_null_space -ksp_rtol 1e-10 -pc_type lu -pc_factor_mat_solver_type ";
  const Solved solved = solve(neumann(8), b, options + library);
  CHECK(solved.relative_residual < 1e-10);
  CHECK(solved.result.iterations() <= 3);
}

TEST_CASE("Factors over the limit are refused before they are computed", "[direct]") {
  const std::string library = GENERATE(from_range(libraries()));
  const krait::Result result =
      solve(grid(20), Values(400, 1), once("lu", library) + " -pc_factor_max_entries 1500").result;
  CHECK(result.reason() == Reason::diverged_pc_failed);
  check_mentions(result.explanation(), {"1500", "-pc_factor_max_entries"});
}

TEST_CASE("Direct solvers nest", "[direct]") {
  const std::string library = GENERATE(from_range(libraries()));
  const auto [outer, prefix] = GENERATE(table<std::string, std::string>(
      {{"-pc_type asm", "-sub_"}, {"-pc_type gamg", "-mg_coarse_"}, {"-pc_type fieldsplit", "-fieldsplit_"}}));
  CAPTURE(library, outer);
  const std::string options = outer + " " + prefix + "pc_type lu " + prefix + "pc_factor_mat_solver_type ";
  const Values b = random_values(400);
  const Solved solved = solve(grid(20, 0.5), b, options + library),
               by_eigen = solve(grid(20, 0.5), b, options + "eigen");
  CHECK(solved.result.converged());
  CHECK(solved.result.iterations() == by_eigen.result.iterations());
}

TEST_CASE("By default a large matrix gets the best library, and one that is missing is an error", "[direct]") {
  const std::string best = libraries().back();
  check_mentions(krait::Solver(distribute(grid(50)), "-pc_type lu").view(), {best == "cudss"   ? "cuDSS"
                                                                             : best == "mumps" ? "MUMPS"
                                                                                               : "Eigen"});
  check_mentions(krait::Solver(distribute(grid(9)), "-pc_type lu").view(), {"Eigen"});
  if (best == "cudss") return;
  Sparse shifted{2500, 2500, {}};
  const Sparse plain = grid(50);
  for (const auto& [place, value] : plain.entries) shifted((place.first + 7) % 2500, place.second) = value;
  check_mentions(krait::Solver(distribute(shifted), "-pc_type lu").view(), {"Eigen"});
  check_mentions(error_of([] { krait::Solver(distribute(grid(9)), once("lu", "cudss")).set_up(); }),
                 {"-pc_factor_mat_solver_type cudss", "cannot be used"});
}

TEST_CASE("Large factors on the host draw the advice to install cuDSS, but only beside a GPU", "[direct]") {
  const krait::Layout layout(context(), 500000);
  std::vector<Index> offsets(layout.local_size() + 1), columns(layout.local_size());
  std::iota(offsets.begin(), offsets.end(), 0);
  std::iota(columns.begin(), columns.end(), layout.first());
  const Values diagonal(columns.size(), 2);
  const Matrix A(layout, {offsets, columns, diagonal});
  Vector b = A.left_vector(), x = A.right_vector();
  b.fill(1);
  const auto advises = [&](const std::string& options) {
    const krait::Result result = krait::Solver(A, options).solve(b, x);
    CHECK(result.converged());
    return result.explanation().find("With cuDSS installed") != std::string::npos;
  };
  CHECK(advises("-pc_type lu") == (context().backend() == "cuda" && libraries().back() != "cudss"));
  CHECK_FALSE(advises(once("lu", "eigen")));
}

TEST_CASE("The predicted fill is that of elimination") {
  using namespace krait::detail;
  constexpr Local n = 60;
  std::vector<std::vector<bool>> holds(n, std::vector<bool>(n));
  const Values draws = random_values(Index{n} * n);
  HostPattern A;
  for (Local i = 0; i < n; A.end_row(), ++i) {
    for (Local j = 0; j < n; ++j) {
      if (draws[i * n + j] > 0.96) A.columns.push_back(j), holds[i][j] = holds[j][i] = true;
    }
  }
  FactorWork expected{-n, 0};
  for (Local k = 0; k < n; ++k) {
    Index length = 1;
    for (Local i = k + 1; i < n; ++i) {
      length += holds[i][k] ? 1 : 0;
      for (Local j = k + 1; j < n; ++j) holds[i][j] = holds[i][j] || (holds[i][k] && holds[k][j]);
    }
    expected.entries += 2 * length, expected.multiplications += double(length * length);
  }
  CHECK(predicted_work(A).entries == expected.entries);
  CHECK(predicted_work(A).multiplications == expected.multiplications);
}
