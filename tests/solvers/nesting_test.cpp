// Any solver runs in any place that takes one.
#include <fmt/format.h>

#include "solvers/interface/catalogue.hpp"
#include "support/catch.hpp"
#include "support/dense.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

struct Place {
  std::string outer;
  std::string prefix;
};

Place each_place() {
  return GENERATE(values<Place>({{"-pc_type gamg -pc_gamg_coarse_eq_limit 8", "mg_levels_"},
                                 {"-pc_type gamg -pc_gamg_coarse_eq_limit 30", "mg_coarse_"},
                                 {"-pc_type bjacobi -pc_bjacobi_blocks 4", "sub_"},
                                 {"-pc_type asm", "sub_"},
                                 {"-pc_type fieldsplit", "fieldsplit_odd_"},
                                 {"-pc_type ksp", "ksp_"}}));
}

void check_solves(const std::string& options, const std::string& in_view) {
  CAPTURE(options);
  const Sparse A = grid(9);
  const Matrix matrix = fit_for(options, distribute(A));
  krait::Solver solver(matrix, options + " -ksp_rtol 1e-9 -ksp_max_it 40");
  const Values b = random_values(A.rows);
  Vector x = matrix.right_vector();
  CHECK(solver.solve(distribute(b, x.layout()), x).converged());
  CHECK(distance(times(A, gather(x)), b) < 1.01e-9 * norm(b));
  check_mentions(solver.view(), {in_view});
}

const krait::detail::Methods<double>& built_in() {
  return krait::detail::table<krait::detail::Methods<double>>(krait::detail::Backend::cpu);
}

}  // namespace

TEST_CASE("Every Krylov method nests") {
  const auto [outer, prefix] = each_place();
  for (const auto& method : built_in().krylov) {
    const std::string named = fmt::format("-{}ksp_type {}", prefix, method.name);
    check_solves(fmt::format("{0} {1} -{2}ksp_max_it 3 -{2}pc_type jacobi", outer, named, prefix), named);
  }
}

TEST_CASE("Every preconditioner nests") {
  const auto [outer, prefix] = each_place();
  for (const auto& preconditioner : built_in().preconditioners) {
    // Only a matrix with blocks hands fields down, and none its grids.
    if (preconditioner.name == "fieldsplit" || preconditioner.name == "mg" || preconditioner.name == "ams" ||
        preconditioner.name == "lsc")
      continue;
    const std::string named = fmt::format("-{}pc_type {}", prefix, preconditioner.name);
    check_solves(fmt::format("{} {}", outer, named), named);
  }
}

TEST_CASE("Fields nest within blocks, levels and fields") {
  const auto [A, b] = krait::gallery<double>(context(), "elasticity:4");
  const std::string options =
      GENERATE("-pc_type bjacobi -sub_pc_type fieldsplit -sub_fieldsplit_2_pc_type lu",
               "-pc_type gamg -mg_levels_pc_type fieldsplit -mg_levels_pc_fieldsplit_type additive",
               "-pc_type fieldsplit -pc_fieldsplit_0_fields 0,1 -fieldsplit_0_pc_type fieldsplit");
  CAPTURE(options);
  Vector x = A.right_vector();
  CHECK(krait::Solver(A, options + " -ksp_rtol 1e-9 -ksp_max_it 150").solve(b, x).true_residual_met());
}

TEST_CASE("An inner solve keeps to its own tolerance, and calls for a flexible method") {
  const Sparse A = grid(9, 2);
  const Values b = random_values(A.rows);
  const std::string outer = "-pc_type ksp -ksp_pc_type jacobi -ksp_rtol 1e-8 ";
  const krait::Result tight = solve(A, b, outer + "-ksp_ksp_rtol 1e-9").result;
  CHECK(tight.iterations() == 1);
  check_mentions(tight.options(), {"-ksp_type fgmres"});
  const int loose = solve(A, b, outer + "-ksp_ksp_rtol 1e-2").result.iterations();
  CHECK((loose == 3 || loose == 4));

  CHECK(solve(A, b, outer + "-ksp_ksp_rtol 0.3 -ksp_type gmres").relative_residual < 1e-7);
  const Solved rigid = solve(A, b, outer + "-ksp_ksp_rtol 0.3 -ksp_type gmres -ksp_convergence_test petsc");
  CHECK_FALSE(rigid.result.true_residual_met());
  check_mentions(rigid.result.explanation(), {"varies", "-ksp_type fgmres"});
}

TEST_CASE("A subdomain iterates only if its method is named") {
  const std::string outer = GENERATE("-pc_type bjacobi", "-pc_type asm");
  const Matrix A = distribute(grid(6, 2));
  const Dense once = preconditioner_of(A, outer);
  for (const char* limit : {" -sub_ksp_rtol 1e-9", " -sub_ksp_atol 1e-9", " -sub_ksp_max_it 9"}) {
    CAPTURE(outer, limit);
    CHECK(difference(preconditioner_of(A, outer + limit), once) == 0);
    CHECK(difference(preconditioner_of(A, outer + limit + " -sub_ksp_type gmres"), once) > 1e-4);
  }
}

TEST_CASE("A bad option for an inner solver is refused with its prefix") {
  const auto [outer, prefix] = each_place();
  const std::string options = fmt::format("{0} -{1}ksp_type cg -{1}ksp_pc_side right", outer, prefix);
  check_mentions(error_of([&] { krait::Solver(fit_for(options, distribute(grid(9))), options).set_up(); }),
                 {prefix, "right"});
}
