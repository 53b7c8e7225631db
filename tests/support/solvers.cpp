#include "support/solvers.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "solvers/interface/catalogue.hpp"

namespace test {
namespace {

using krait::detail::Needs;

bool is_conjugate(const std::string& options) {
  const std::string ksp_type = krait::Options(options).text("ksp_type");
  return std::ranges::any_of(krait::detail::catalogue().krylov, [&](const auto& method) {
    return method.name == ksp_type && (method.needs == Needs::definite || method.needs == Needs::hermitian);
  });
}

// What lets a pair work together on small matrices.
std::string tuning_of(const std::string& pair) {
  std::string more;
  const auto add_if = [&](bool holds, const char* options) { more += holds ? options : ""; };
  add_if(uses(pair, {"gamg"}), " -pc_gamg_coarse_eq_limit 5");
  add_if(uses(pair, {"richardson"}),
         uses(pair, {"none"}) ? " -ksp_richardson_scale 0.1" : " -ksp_richardson_scale 0.85");
  add_if(is_conjugate(pair) && uses(pair, {"asm"}), " -pc_asm_type basic");
  add_if(is_conjugate(pair) && uses(pair, {"fieldsplit"}), " -pc_fieldsplit_type symmetric_multiplicative");
  add_if(uses(pair, {"ksp"}),
         uses(pair, {"fgmres", "fcg"})
             ? " -ksp_ksp_rtol 0.1 -ksp_pc_type jacobi"
             : " -ksp_ksp_type chebyshev -ksp_ksp_norm_type none -ksp_ksp_max_it 3 -ksp_pc_type jacobi");
  return more;
}

}  // namespace

bool uses(const std::string& options, std::initializer_list<std::string_view> types) {
  const krait::Options parsed(options);
  return std::ranges::count(types, parsed.text("ksp_type")) + std::ranges::count(types, parsed.text("pc_type")) > 0;
}

std::vector<std::string> without(std::initializer_list<std::string_view> types, std::vector<std::string> solvers) {
  std::erase_if(solvers, [&](const std::string& options) { return uses(options, types); });
  return solvers;
}

bool needs_symmetry(const std::string& options) { return is_conjugate(options) || uses(options, {"icc", "cholesky"}); }

std::vector<std::string> all_pairs() {
  std::vector<std::string> pairs;
  const auto& built_in = krait::detail::table<krait::detail::Methods<double>>(krait::detail::Backend::cpu);
  for (const auto& method : built_in.krylov) {
    for (const auto& variant : method.variants) {
      if (variant.norm == krait::detail::NormType::none) continue;
      for (const auto& preconditioner : built_in.preconditioners) {
        // These need grids, a gradient or a Schur complement, and have tests of their own.
        if (preconditioner.name == "mg" || preconditioner.name == "ams" || preconditioner.name == "lsc") continue;
        if (method.needs == Needs::adjoint && preconditioner.name == "fieldsplit") continue;  // A^H A has no fields.
        const std::string pair = fmt::format("-ksp_type {} -ksp_pc_side {} -ksp_norm_type {} -pc_type {}", method.name,
                                             name(variant.side), name(variant.norm), preconditioner.name);
        pairs.push_back(pair + tuning_of(pair));
      }
    }
  }
  return pairs;
}

std::vector<std::string> all_solvers() {
  std::vector<std::string> solvers = all_pairs();
  std::erase_if(solvers, [](const std::string& pair) {
    const bool is_usual_cg = pair.starts_with("-ksp_type cg -ksp_pc_side left -ksp_norm_type preconditioned");
    return !is_usual_cg && !uses(pair, {"gmres", "none", "jacobi", "gamg"});
  });
  return solvers;
}

std::vector<std::string> plain_solvers() {
  std::vector<std::string> solvers = all_solvers();
  std::erase_if(solvers, [](const std::string& pair) {
    return !uses(pair, {"cg", "gmres"}) || !uses(pair, {"none", "jacobi"});
  });
  return solvers;
}

Solved solve(const Sparse& A, const Values& b, const std::string& options, const Values& guess) {
  const Matrix matrix = fit_for(options, distribute(A));
  // Without a guess, what x holds must not matter.
  Vector x = distribute(guess.empty() ? Values(A.columns, NAN) : guess, matrix.column_layout());
  krait::Solver solver(matrix, krait::Options(options).set("ksp_initial_guess_nonzero", !guess.empty()));
  const krait::Result result = solver.solve(distribute(b, matrix.row_layout()), x);
  const Values solution = gather(x);
  return {result, solution, distance(times(A, solution), b) / norm(b)};
}

}  // namespace test
