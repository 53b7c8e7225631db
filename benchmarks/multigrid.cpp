// Time to solution by the clock of the krait command.
#include <filesystem>

#include "bench.hpp"
#include "exec/event_log.hpp"
#include "linalg/matrix/matrix.hpp"
#include "print.hpp"

namespace bench {
namespace {

constexpr const char* named_gamg = "-pc_type gamg -ksp_rtol 1e-8 -ksp_error_if_not_converged";
constexpr const char* defaults = "-ksp_rtol 1e-6 -ksp_error_if_not_converged";

// A gallery problem, or NAME.petsc with its right-hand side. A solid's nodes are in NAME.coordinates.mtx.
krait::LinearSystem<double> load(const krait::Context& context, const std::string& problem) {
  if (!problem.ends_with(".petsc")) return krait::gallery<double>(context, problem);
  auto [A, b] = krait::read_system<double>(context, problem);
  if (!b) throw krait::Error(problem + " has no right-hand side");
  if (A.block_size() > 1) {
    const std::string nodes = std::filesystem::path(problem).replace_extension(".coordinates.mtx");
    A.set_near_null_space(
        krait::NullSpace<double>::rigid_body_modes(krait::read_vector<double>(A.row_layout(), nodes), A.block_size()));
  }
  return {A, std::move(*b)};
}

// The matrix's private copy is refreshed too.
double refresh_seconds(Matrix& A, const char* options) {
  krait::Solver solver(A, options);
  solver.set_up();
  std::vector<double> samples(3);
  for (double& sample : samples) {
    A.scale(1.25);
    sample = seconds_of(A.context(), [&] { solver.set_up(); });
  }
  return median(samples);
}

// GMRES's basis does not count, nor its image under the preconditioner.
double peak_over_csr(const Matrix& A, const Vector& b, Vector& x, const char* options) {
  using namespace krait::detail;
  EventLog log(device_of(A.context()), {.view = true});
  from_scratch(A, b, x, options);
  const double basis = A.properties().symmetric ? 0 : passes<double>(2 * restart + 1, A.row_layout().local_size());
  const double peak = std::max(double(log.tallies().at("PCSetUp").peak_memory),
                               double(log.tallies().at("KSPSolve").peak_memory) - basis);
  return peak / double(matrix_of(A).local().bytes());
}

}  // namespace

void multigrid_table(const krait::Context& context, const std::vector<std::string>& problems, Method method) {
  const char* options = method == Method::gamg ? named_gamg : defaults;
  print(
      "\n| Problem | Rows | Iterations | Set-up, ms | Solve, ms | Both | First call | Refresh | Peak / CSR "
      "|\n|---|---|---|---|---|---|---|---|---|\n");
  for (const std::string& problem : problems) {
    auto [A, b] = load(context, problem);
    Vector x = A.right_vector();
    const std::vector runs{from_scratch(A, b, x, options), from_scratch(A, b, x, options),
                           from_scratch(A, b, x, options)};
    const Run best = *std::min_element(runs.begin(), runs.end());
    const double peak = peak_over_csr(A, b, x, options);
    print("| {} | {} | {} | {} | {} | {} | {} | {} | {:.2f} |\n", problem, A.rows(), best.iterations,
          milliseconds(best.set_up), milliseconds(best.solve), milliseconds(best.total()),
          milliseconds(runs[0].total()), milliseconds(refresh_seconds(A, options)), peak);
  }
}

void several_table(const krait::Context& context, const std::vector<std::string>& problems) {
  constexpr int count = 8;
  print("\n| Problem | Preconditioner | One by one, ms | Together, ms | Ratio |\n|---|---|---|---|---|\n");
  for (const std::string& problem : problems) {
    const Matrix A = krait::gallery<double>(context, problem).matrix;
    std::vector<Vector> b, x;
    for (int k = 0; k < count; ++k) b.push_back(random_vector(A.row_layout(), k)), x.push_back(A.right_vector());
    krait::Solver solver(A, named_gamg);
    solver.set_up();
    const auto best_of_three = [&](const std::function<void()>& work) {
      return std::min({seconds_of(context, work), seconds_of(context, work), seconds_of(context, work)});
    };
    const double alone = best_of_three([&] {
      for (int k = 0; k < count; ++k) (void)solver.solve(b[k], x[k]);
    });
    const double together = best_of_three([&] { (void)solver.solve(b, x); });
    print("| {} | {} | {} | {} | {} |\n", problem, solver.pc_type(), milliseconds(alone), milliseconds(together),
          ratio(together, alone));
  }
}

}  // namespace bench
