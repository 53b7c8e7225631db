#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>

#include "pictures.hpp"
#include "system.hpp"

namespace cli {
namespace {

using krait::CsrMatrix;
using krait::Vector;

void add_attempts(Report& report, const krait::Result& result) {
  auto attempts = nlohmann::ordered_json::array();
  for (const krait::Attempt& attempt : result.attempts()) {
    report.add_line("Tried", fmt::format("{}: {}", attempt.options, attempt.remark));
    attempts.push_back({{"options", attempt.options},
                        {"reason", name(attempt.reason)},
                        {"iterations", attempt.iterations},
                        {"relative_residual", attempt.relative_residual},
                        {"remark", attempt.remark}});
  }
  report.add_line("Options", result.options());
  report.json().update({{"options", result.options()}, {"attempts", attempts}});
}

void add_spectrum(Report& report, const krait::Result& result) {
  if (result.eigenvalues().empty()) return;
  report.add_line(
      "Spectrum",
      fmt::format("real parts from {:.4g} to {:.4g}, condition number {:.4g}; estimated, with the preconditioner",
                  result.eigenvalues().front().real(), result.eigenvalues().back().real(),
                  result.condition_estimate()));
  auto eigenvalues = nlohmann::ordered_json::array();
  for (const std::complex<double> z : result.eigenvalues()) eigenvalues.push_back({z.real(), z.imag()});
  report.json().update({{"condition_estimate", result.condition_estimate()}, {"eigenvalues", eigenvalues}});
}

void add_residuals(Report& report, const krait::Result& result) {
  const double plain = result.relative_residual(), scaled = result.scaled_residual();
  if (!(plain > 3 * scaled || scaled > 3 * plain)) {
    return report.add_line("Residual", fmt::format("|b - Ax| / |b| = {:.3e}, recomputed, which {} the tolerance", plain,
                                                   result.true_residual_met() ? "meets" : "misses"));
  }
  report.add_line("Residual", fmt::format("|b - Ax| / |b| = {:.3e}, recomputed, over rows of different sizes", plain));
  report.add_line("Scaled", fmt::format("{:.3e}, with each row divided by its size and fixed unknowns solved", scaled));
}

void add_run(Report& report, const krait::Context& context, const std::string& scalar, const Run& run) {
  const krait::Result& result = run.result;
  add_attempts(report, result);
  report.add_line("Solver",
                  fmt::format("{} with {}, in {}, on {} ({}), {} rank{}", run.ksp_type,
                              run.pc_type == "none" ? "no preconditioner" : run.pc_type, scalar, context.backend(),
                              context.hardware(), context.ranks(), context.ranks() > 1 ? "s" : ""));
  report.add_line("Result",
                  fmt::format("{} after {} iteration{} ({})", result.converged() ? "converged" : "did not converge",
                              result.iterations(), result.iterations() == 1 ? "" : "s", name(result.reason())));
  add_residuals(report, result);
  report.add_line("Time", fmt::format("{:.3g} s to set up, {:.3g} s to solve", run.setup_seconds, run.solve_seconds));
  add_spectrum(report, result);
  report.json().update({{"ranks", context.ranks()},
                        {"backend", context.backend()},
                        {"scalar", scalar},
                        {"ksp_type", run.ksp_type},
                        {"pc_type", run.pc_type}});
  report.json().update(json_of(result));
  report.json().update({{"setup_seconds", run.setup_seconds},
                        {"solve_seconds", run.solve_seconds},
                        {"residual_history", result.residual_history()}});
}

void add_columns(Report& report, const std::vector<krait::Result>& results) {
  report.add_line("Columns", fmt::format("{} of {} right-hand sides converged; the lines above tell of the worst",
                                         std::ranges::count(results, true, &krait::Result::converged), results.size()));
  auto columns = nlohmann::ordered_json::array();
  for (const krait::Result& result : results) {
    report.add_line(std::to_string(columns.size() + 1),
                    fmt::format("{} at iteration {}, residual {:.3e}", name(result.reason()), result.iterations(),
                                result.relative_residual()));
    columns.push_back(json_of(result));
    columns.back()["options"] = result.options();
  }
  report.json()["right_hand_sides"] = columns;
}

template <class T>
void add_error_against_ones(Report& report, const CsrMatrix<T>& A, const Vector<T>& x) {
  Vector<T> error = ones(A);
  error.aypx(-1, x);
  const double worst = error.norm(krait::VectorNorm::infinity);
  report.add_line("Error", fmt::format("max |x - 1| = {:.3e}, for b = A 1", worst));
  report.json()["max_error"] = worst;
}

// The methods that ran, one after the other.
std::vector<Curve> curves_of(const krait::Result& result) {
  std::vector<Curve> curves;
  const auto add = [&](const std::string& label, const std::vector<double>& norms) {
    if (curves.empty()) return curves.push_back({label, norms, norms.at(0)});
    curves.push_back(
        {label, norms, curves[0].unit, curves.back().first_iteration + double(curves.back().norms.size() - 1)});
  };
  for (const krait::Attempt& attempt : result.attempts()) {
    if (!attempt.residual_history.empty()) add(attempt.options, attempt.residual_history);
  }
  add(result.options(), result.residual_history());
  return curves;
}

struct SolveArguments {
  explicit SolveArguments(const krait::Context& context)
      : system(context), output(output_path(context, "o")), picture(output_path(context, "svg")) {}

  SystemArguments system;
  std::string output;
  std::string picture;
};

template <class T>
ExitStatus solve_as(const krait::Context& context, const std::string& matrix, const SolveArguments& arguments,
                    Report& report) {
  const System<T> system = load_system<T>(context, matrix, arguments.system);
  const CsrMatrix<T>& A = system.matrix;
  std::vector<Vector<T>> x = system.make_solutions();
  const Run run = run_timed(system, {}, arguments.system.repeats, x);

  report.add_matrix(matrix, A.rows(), A.columns(), A.nonzeros());
  add_run(report, context, arguments.system.scalar.name(), run);
  if (system.solution_is_ones) add_error_against_ones(report, A, x[0]);
  if (x.size() > 1) add_columns(report, run.all);
  if (!arguments.output.empty()) krait::write_vectors(x, arguments.output);
  if (!arguments.picture.empty()) {
    krait::write_text(context, history_picture(matrix, curves_of(run.result)), arguments.picture);
  }
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  report.json()["peak_resident_bytes"] = static_cast<krait::Index>(1024 * largest(context, double(usage.ru_maxrss)));
  report.json()["peak_backend_bytes"] = static_cast<krait::Index>(largest(context, double(context.peak_memory())));
  report.publish();
  if (!run.result.explanation().empty() && context.rank() == 0) {
    fmt::print(stderr, "krait: {}{}\n", run.result.converged() ? "warning: " : "", run.result.explanation());
  }
  return run.result.converged() ? success : not_converged;
}

}  // namespace

ExitStatus solve(const krait::Context& context, const std::string& matrix) {
  SolveArguments arguments(context);
  Report report(context);
  refuse_unknown_options(context);
  return arguments.system.run_on(matrix, [&]<class T>(T) { return solve_as<T>(context, matrix, arguments, report); });
}

}  // namespace cli
