// However a problem is written, "converged" comes with an x as good as its clean form's. KRAIT_TEST_SEEDS asks for
// more.
#include <fmt/format.h>

#include <random>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/models.hpp"
#include "support/solvers.hpp"

using namespace test;

namespace {

constexpr double rtol = 1e-7;

enum Physics { diffusion, elasticity, stokes };

class Case {
 public:
  explicit Case(unsigned seed) : bits_(seed), physics_(Physics(seed % 3)) {
    const double coefficient = one_of({1.0, power_of_ten(15), power_of_ten(15)}), size = power_of_ten(5);
    const double contrast = one_of({1.0, 1e3, 1e6});
    const auto model_with = [&](double k) {
      return physics_ == diffusion    ? plate(16, k, size, contrast)
             : physics_ == elasticity ? bar(8, 2, k, size)
                                      : cavity(8, k);
    };
    clean_ = model_with(1);
    model_ = model_with(coefficient);
    story =
        fmt::format("seed {}: physics {}, coefficient {:g}, contrast {:g}", seed, int(physics_), coefficient, contrast);
    impose_boundary(coefficient);
    scale_rows();
  }

  std::vector<std::string> named_methods() const {
    std::vector<std::string> methods{"-ksp_type preonly -pc_type lu", "-ksp_type gmres -pc_type lu"};
    if (physics_ == stokes) return methods.emplace_back("-ksp_type fgmres -pc_type fieldsplit"), methods;
    for (const char* method : {"gmres -pc_type gamg", "gmres -ksp_pc_side right -pc_type ilu", "bcgs -pc_type jacobi"})
      methods.push_back(fmt::format("-ksp_type {}", method));
    if (is_symmetric_)
      methods.insert(methods.end(),
                     {"-ksp_type cg -pc_type jacobi", "-ksp_type cg -ksp_norm_type unpreconditioned -pc_type gamg"});
    return methods;
  }

  // The worse of the two fields', over the unknowns that are not fixed.
  double error(const Values& x, const Values& exact) const {
    Values got[2], wanted[2];
    for (Index i = 0, at = 0; i < model_.K.rows; ++i) {
      const bool is_free = !model_.fixed.contains(i);
      const int field = i >= model_.first_pressure ? 1 : 0;
      if (is_free) got[field].push_back(x[at]), wanted[field].push_back(exact[at]);
      if (is_free || std::ssize(x) == model_.K.rows) ++at;
    }
    return std::max(relative_error(got[0], wanted[0]), wanted[1].empty() ? 0 : relative_error(got[1], wanted[1]));
  }

  // A penalty of three times the coefficient is a soft support: another problem, whose clean form keeps it.
  System clean() const { return is_soft_ ? with_penalty(clean_, 3) : eliminated(clean_); }

  System written;
  std::string story;

 private:
  template <class Item>
  Item one_of(std::initializer_list<Item> items) {
    return items.begin()[bits_() % items.size()];
  }

  double power_of_ten(int most) { return std::pow(10.0, int(bits_() % (2 * most + 1)) - most); }

  void impose_boundary(double coefficient) {
    const int form = one_of({0, 1, 2, 3, 3});
    const double factor = one_of({1e4, 1e8, 1e15, 1e30, 3.0, 10.0, 100.0, 1e3});
    const double penalty = factor * std::max(coefficient, physics_ == stokes ? 1 / coefficient : 0);
    is_soft_ = form == 3 && factor == 3;
    written = form == 0   ? eliminated(model_)
              : form == 3 ? with_penalty(model_, penalty)
                          : with_identity_rows(model_, form == 1);
    is_symmetric_ = form != 1;
    story += fmt::format(", form {}, penalty {:g}", form, penalty);
  }

  void scale_rows() {
    const int scaling = one_of({0, 0, 1, 2, 3});
    const double of_group = power_of_ten(12);
    Values factors(written.A.rows, scaling == 1 ? -1 : 1);
    for (Index i = 0; i < written.A.rows; ++i) {
      if (scaling == 2 && 3 * i > 2 * written.A.rows) factors[i] = of_group;
      if (scaling == 3) factors[i] = power_of_ten(6);
    }
    written = with_rows_times(written, factors);
    is_symmetric_ = is_symmetric_ && scaling < 2;
    story += fmt::format(", scaling {}, group {:g}", scaling, of_group);
  }

  std::mt19937 bits_;
  Physics physics_;
  Model clean_, model_;
  bool is_symmetric_ = true, is_soft_ = false;
};

}  // namespace

TEST_CASE("The verdict and the error do not depend on a system's form", "[forms]") {
  const std::string asked = environment("KRAIT_TEST_SEEDS");
  const unsigned seeds = asked.empty() ? 24 : std::stoi(asked);
  int named = 0, named_converged = 0;
  for (unsigned seed = 0; seed < seeds; ++seed) {
    const Case problem(seed);
    const System clean = problem.clean();
    const Values exact = dense_solution(problem.written), clean_exact = dense_solution(clean);
    const auto run = [](const System& system, const std::string& options) {
      return solve(system.A, system.b, fmt::format("-ksp_rtol {} -ksp_max_it 2000 {}", rtol, options));
    };

    // A strong method may overshoot on the clean form by luck, so a plain one shows what the tolerance is worth.
    const double usual_error = problem.error(run(clean, "-ksp_type gmres -pc_type none").x, clean_exact);
    const auto check_error = [&](const Solved& solved, const std::string& options) {
      const double clean_error = problem.error(run(clean, options).x, clean_exact);
      CHECK(problem.error(solved.x, exact) <= 10 * std::max(clean_error, usual_error));
    };

    const Solved chosen = run(problem.written, "");
    CAPTURE(problem.story, chosen.result.options(), chosen.result.explanation());
    CHECK(chosen.result.converged());
    check_error(chosen, "");
    if (chosen.result.attempts().empty()) CHECK(run(problem.written, chosen.result.options()).result.converged());

    for (const std::string& options : problem.named_methods()) {
      const Solved solved = run(problem.written, options);
      CAPTURE(options, solved.result.scaled_residual());
      ++named;
      if (!solved.result.converged()) continue;
      ++named_converged;
      check_error(solved, options);
    }
  }
  // A named method may fail where the form defeats it, but failing always would pass the rest.
  CHECK(named_converged > 0.85 * named);
}

TEST_CASE("A well in a good conductor is not taken for a penalty") {
  // Layers that conduct a million times as well as those between them. The well leaks from a cell of each.
  constexpr Index n = 24;
  const auto conductivity = [](Index cell) { return cell / n % 4 < 2 ? 1e6 : 1.0; };
  Sparse A = neumann(n);
  for (auto& [place, value] : A.entries)
    value = place.first == place.second ? 0 : -std::min(conductivity(place.first), conductivity(place.second));
  for (const auto& [place, value] : A.entries) {
    if (place.first != place.second) A(place.first, place.first) -= value;
  }
  Values b(A.rows);
  for (Index cell = n / 2; cell < A.rows; cell += 4 * n)
    A(cell + n, cell + n) += 1e5, b[cell + n] = 1e5 * double(cell % 5);
  const std::string options =
      "-ksp_type cg -pc_type jacobi -ksp_norm_type unpreconditioned -ksp_rtol 1e-6 -ksp_convergence_test ";
  const Solved checked = solve(A, b, options + "strict");
  CHECK(checked.result.converged());
  CHECK(std::max(checked.result.scaled_residual(), checked.result.relative_residual()) > 1e-8);
  CHECK(relative_error(checked.x, dense_solution({A, b})) < 1e-4);
}
