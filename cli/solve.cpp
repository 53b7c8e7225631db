#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "commands.hpp"

namespace cli {
namespace {

using krait::CsrMatrix;
using krait::Vector;

struct Arguments {
  explicit Arguments(const krait::Context& context)
      : rhs(context.options().text("rhs")),
        guess(context.options().text("guess")),
        coordinates(context.options().text("coordinates")),
        output(context.options().text("o")),
        repeats(context.options().integer("repeat", 1)),
        scalar(context) {
    if (repeats < 1) throw krait::Error(fmt::format("option -repeat must be at least 1, not {}", repeats));
  }

  std::string rhs;
  std::string guess;
  std::string coordinates;
  std::string output;
  krait::Index repeats;
  ScalarChoice scalar;
};

struct Run {
  krait::Result result;
  std::string ksp_type;
  std::string pc_type;
  double setup_seconds;
  double solve_seconds;
};

// Says which input a complaint about a file concerns.
template <class Read>
auto reading(const char* what, const Read& read) {
  try {
    return read();
  } catch (const krait::Error& error) {
    throw krait::Error(fmt::format("{}: {}", what, error.what()), error.kind());
  }
}

template <class T>
Vector<T> ones(const CsrMatrix<T>& A) {
  Vector<T> vector = A.right_vector();
  vector.fill(1);
  return vector;
}

template <class T>
Vector<T> times_ones(const CsrMatrix<T>& A) {
  Vector<T> b = A.left_vector();
  A.apply(ones(A), b);
  if (!std::isfinite(b.norm(krait::VectorNorm::max))) {
    throw krait::Error("the default right-hand side, A times a vector of ones, overflows: give one with -rhs");
  }
  return b;
}

// From plain CSR to the solution, as the slowest rank sees it.
template <class T>
Run run_once(const CsrMatrix<T>& A, const Vector<T>& b, const std::optional<Vector<T>>& guess, Vector<T>& x) {
  const auto now = [&] {
    A.context().synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  A.drop_caches();
  if (guess) {
    x.copy_from(*guess);
  } else {
    x.fill(0);
  }
  const double start = now();
  krait::Solver solver(A, krait::Options().set("ksp_initial_guess_nonzero", guess.has_value()));
  solver.set_up();
  const double ready = now();
  krait::Result result = solver.solve(b, x);
  const double end = now();
  return {std::move(result), solver.ksp_type(), solver.pc_type(), ready - start, end - ready};
}

void add_run(Report& report, const krait::Context& context, const std::string& scalar, const Run& run) {
  const krait::Result& result = run.result;
  report.add_line("Solver",
                  fmt::format("{} with {}, in {}, on {} ({}), {} rank{}", run.ksp_type,
                              run.pc_type == "none" ? "no preconditioner" : run.pc_type, scalar, context.backend(),
                              context.hardware(), context.ranks(), context.ranks() > 1 ? "s" : ""));
  report.add_line("Result",
                  fmt::format("{} after {} iteration{} ({})", result.converged() ? "converged" : "did not converge",
                              result.iterations(), result.iterations() == 1 ? "" : "s", name(result.reason())));
  report.add_line("Residual", fmt::format("|b - Ax| / |b| = {:.3e}, recomputed, which {} the tolerance",
                                          result.relative_residual(), result.true_residual_met() ? "meets" : "misses"));
  report.add_line("Time", fmt::format("{:.3g} s to set up, {:.3g} s to solve", run.setup_seconds, run.solve_seconds));
  report.json().update({{"ranks", context.ranks()},
                        {"backend", context.backend()},
                        {"scalar", scalar},
                        {"ksp_type", run.ksp_type},
                        {"pc_type", run.pc_type},
                        {"converged", result.converged()},
                        {"true_residual_met", result.true_residual_met()},
                        {"reason", name(result.reason())},
                        {"iterations", result.iterations()},
                        {"relative_residual", result.relative_residual()},
                        {"explanation", result.explanation()},
                        {"setup_seconds", run.setup_seconds},
                        {"solve_seconds", run.solve_seconds},
                        {"residual_history", result.residual_history()}});
}

template <class T>
void add_error_against_ones(Report& report, const CsrMatrix<T>& A, const Vector<T>& x) {
  Vector<T> error = ones(A);
  error.aypx(-1, x);
  const double largest = error.norm(krait::VectorNorm::max);
  report.add_line("Error", fmt::format("max |x - 1| = {:.3e}, for b = A 1", largest));
  report.json()["max_error"] = largest;
}

template <class T>
ExitStatus solve_as(const krait::Context& context, const std::string& matrix, const Arguments& arguments,
                    Report& report) {
  Input<T> input = reading("matrix", [&] { return load<T>(context, matrix); });
  CsrMatrix<T>& A = input.matrix;
  if (A.rows() != A.columns()) {
    throw krait::Error(
        fmt::format("{}: solving needs a square matrix, but this one is {} x {}", matrix, A.rows(), A.columns()));
  }
  const auto read = [&](const std::string& path) { return krait::read_vector<T>(A.row_layout(), path); };
  if (!arguments.rhs.empty()) input.rhs = reading("right-hand side", [&] { return read(arguments.rhs); });
  if (!arguments.coordinates.empty()) {
    if (A.block_size() != 2 && A.block_size() != 3)
      throw krait::Error("option -coordinates needs -mat_block_size 2 or 3");
    A.set_near_null_space(reading("coordinates", [&] {
      return krait::NullSpace<T>::rigid_body_modes(read(arguments.coordinates), A.block_size());
    }));
  }
  const bool solution_is_ones = !input.rhs;
  const Vector<T> b = input.rhs ? std::move(*input.rhs) : times_ones(A);
  std::optional<Vector<T>> guess;
  if (!arguments.guess.empty()) guess = reading("initial guess", [&] { return read(arguments.guess); });

  Vector<T> x = A.right_vector();
  Run run = run_once(A, b, guess, x);
  for (krait::Index repeat = 1; repeat < arguments.repeats; ++repeat) {
    const Run earlier = std::exchange(run, run_once(A, b, guess, x));
    run.setup_seconds = std::min(run.setup_seconds, earlier.setup_seconds);
    run.solve_seconds = std::min(run.solve_seconds, earlier.solve_seconds);
  }

  report.add_matrix(matrix, A.rows(), A.columns(), A.nonzeros());
  add_run(report, context, arguments.scalar.name(), run);
  if (solution_is_ones) add_error_against_ones(report, A, x);
  if (!arguments.output.empty()) krait::write_vector(x, arguments.output);
  report.publish();
  if (!run.result.explanation().empty() && context.rank() == 0) {
    fmt::print(stderr, "krait: {}{}\n", run.result.converged() ? "warning: " : "", run.result.explanation());
  }
  return run.result.converged() ? success : not_converged;
}

}  // namespace

ExitStatus solve(const krait::Context& context, const std::string& matrix) {
  Arguments arguments(context);
  Report report(context);
  krait::check_options(context.options());
  if (!arguments.output.empty()) require_writable(context, arguments.output);
  for (const std::string& input : {matrix, arguments.rhs, arguments.guess}) arguments.scalar.look_at(input);
  return arguments.scalar.run([&]<class T>(T) { return solve_as<T>(context, matrix, arguments, report); });
}

}  // namespace cli
