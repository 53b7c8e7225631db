#include <cmath>

#include "bench.hpp"
#include "core/fail.hpp"
#include "linalg/matrix/matrix.hpp"
#include "print.hpp"

namespace bench {
namespace {

// The passes over a vector, beside the matrix: x and y for a product. GMRES's are the mean over a cycle: two over a
// basis of 15.5 columns, five more for each step, and the restart's 40 or so shared by 30 steps.
constexpr double product_passes = 2;
constexpr double cg_passes = product_passes + 8.5;
constexpr double minres_passes = product_passes + 14;
constexpr double bcgs_passes = 2 * product_passes + 21;
constexpr double gmres_passes = product_passes + (restart + 1) + 5 + 40.0 / restart;
constexpr double mixed_gmres_passes = gmres_passes - (restart + 3) / 2.0;

struct Measured {
  double seconds;
  double check;  // As in Baseline.
};

const krait::detail::Matrix<double>& inside(const Matrix& A) { return *as_matrix(*krait::detail::operator_of(A)); }

double over_ranks(const Matrix& A, std::size_t bytes) { return inside(A).device().comm().allreduce(double(bytes)); }

Measured product(const Matrix& A, const Vector& b) {
  Vector y = A.left_vector();
  const double seconds = median_seconds(A.context(), [&] { A.apply(b, y); });
  return {seconds, y.norm()};
}

// The difference between solves of 240 and of 120 iterations, which leaves out all that is done once a solve.
template <class T>
Measured iteration(Step step, const krait::CsrMatrix<T>& A, const krait::Vector<T>& b, const char* more_options = "") {
  constexpr int iterations = 120;
  const std::string method = std::array{"", "cg", "minres", "gmres", "bcgs"}.at(static_cast<int>(step));
  const std::string norm = step == Step::minres ? "preconditioned" : "unpreconditioned";
  krait::Solver solver(
      A, fmt::format("-pc_type jacobi -ksp_rtol 0 -ksp_atol 0 -ksp_divtol 1e30 -ksp_type {} -ksp_norm_type {} {}",
                     method, norm, more_options));
  auto x = A.right_vector();
  double check = 0;
  const auto solve = [&](int count) {
    solver.set_options(krait::Options().set("ksp_max_it", count));
    return seconds_of(A.context(), [&] {
      const krait::Result result = solver.solve(b, x);
      if (result.iterations() != count) krait::detail::fail("{} stopped early: {}", method, name(result.reason()));
      check = result.residual_history()[checked_steps(step)];
    });
  };
  const bool is_quick = solve(iterations) < 0.05;
  std::vector<double> differences(is_quick ? 15 : A.context().backend() == "cuda" ? 5 : 3);
  for (double& difference : differences) difference = solve(2 * iterations) - solve(iterations);
  return {median(differences) / iterations, check};
}

template <class T = float>
void print_in_float(const krait::Context& context, double bandwidth, const std::string& problem, double passes) {
  if constexpr (krait::has_scalar<T>) {
    const auto [A, b] = krait::gallery<T>(context, problem);
    const double seconds = iteration(Step::cg, A, b).seconds;
    const double local_bytes = as_matrix(*krait::detail::operator_of(A))->spmv().bytes();
    const double bytes =
        krait::detail::runtime(context).comm->allreduce(local_bytes) + passes * sizeof(T) * double(A.rows());
    print("| {} | CG, float | {} | - | - | {} |\n", problem, microseconds(seconds), share(bytes, seconds, bandwidth));
  }
}

// With a constant diagonal, CG reads only one of Jacobi's factors.
double cg_passes_on(const Matrix& A) {
  const Vector diagonal = A.diagonal();
  return diagonal.min() == diagonal.max() ? cg_passes - 1 : cg_passes;
}

double conversion_seconds(const Matrix& A) {
  A.drop_caches();
  return seconds_of(A.context(), [&] { krait::detail::operator_of(A)->prepare(); });
}

// In a context of its own, so that its memory pool starts empty and its peak is its own.
std::string measure(const krait::Context& shared, double bandwidth, const std::string& problem) {
  const krait::Context context(shared.options());
  const auto system = krait::gallery<double>(context, problem);
  const Matrix& A = system.matrix;
  const double first_conversion = conversion_seconds(A);
  const double conversion = median({conversion_seconds(A), conversion_seconds(A), conversion_seconds(A)});
  const double matrix_bytes = over_ranks(A, inside(A).spmv().bytes());
  const double vector_bytes = double(sizeof(double)) * double(A.rows());

  const bool symmetric = A.properties().symmetric;
  const Measured spmv = product(A, system.rhs);
  const std::optional<Measured> cg = symmetric ? std::optional(iteration(Step::cg, A, system.rhs)) : std::nullopt;
  const double peak = over_ranks(A, context.peak_memory());
  const Measured gmres = iteration(Step::gmres, A, system.rhs);

  const auto row = [&](const char* name, Step step, const Measured& measured, double passes) {
    const auto baseline = vendor_step(step, A, system.rhs);
    if (baseline && !(std::abs(baseline->check - measured.check) <= 1e-6 * measured.check)) {
      krait::detail::fail("{} on {}: Krait's result is {}, the baseline's {}", name, problem, measured.check,
                          baseline->check);
    }
    const auto vendor = baseline ? std::optional(baseline->seconds) : std::nullopt;
    print("| {} | {} | {} | {} | {} | {} |\n", problem, name, microseconds(measured.seconds), microseconds(vendor),
          ratio(vendor, measured.seconds),
          share((step == Step::bcgs ? 2 : 1) * matrix_bytes + passes * vector_bytes, measured.seconds, bandwidth));
    return vendor;
  };
  const auto vendor_spmv = row("SpMV", Step::spmv, spmv, product_passes);
  if (cg) row("CG", Step::cg, *cg, cg_passes_on(A));
  if (cg) print_in_float(context, bandwidth, problem, cg_passes_on(A));
  if (cg) row("MINRES", Step::minres, iteration(Step::minres, A, system.rhs), minres_passes);
  row("GMRES", Step::gmres, gmres, gmres_passes);
  row("GMRES, mixed", Step::gmres, iteration(Step::gmres, A, system.rhs, "-ksp_gmres_precision mixed"),
      mixed_gmres_passes);
  if (!cg) row("BiCGStab", Step::bcgs, iteration(Step::bcgs, A, system.rhs), bcgs_passes);

  // On the CPU, the peak is that of generating the matrix.
  const double csr_bytes = over_ranks(A, inside(A).local().bytes());
  return fmt::format("| {} | {} | {} | {} | {} | {} |\n", problem, inside(A).spmv().format(), microseconds(conversion),
                     ratio(conversion, vendor_spmv), microseconds(first_conversion),
                     ratio(cg && has_baselines(context) ? std::optional(peak) : std::nullopt, csr_bytes));
}

}  // namespace

double cg_iteration_seconds(const Matrix& A, const Vector& b) { return iteration(Step::cg, A, b).seconds; }

void step_table(const krait::Context& context, double bandwidth, const std::vector<std::string>& problems) {
  print("\n| Problem | Step | Krait | Vendor | Vendor / Krait | Share |\n|---|---|---|---|---|---|\n");
  std::string set_up;
  for (const std::string& problem : problems) set_up += measure(context, bandwidth, problem);
  print(
      "\n| Problem | Format | Conversion | In vendor SpMVs | First conversion | CG's peak / CSR |\n"
      "|---|---|---|---|---|---|\n{}",
      set_up);
}

}  // namespace bench
