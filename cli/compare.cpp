#include <fmt/format.h>

#include <algorithm>
#include <sstream>
#include <tuple>

#include "pictures.hpp"
#include "system.hpp"

namespace cli {
namespace {

// A factorisation on the host may outlast the time limit. ilut and lu get through about so many of a hard matrix's
// entries in a second.
constexpr double factored_entries_a_second = 50000;

struct CompareArguments {
  explicit CompareArguments(const krait::Context& context)
      : system(context), picture(output_path(context, "svg")), seconds(context.options().real("time_limit", 10)) {
    if (!(seconds > 0)) throw krait::Error(fmt::format("option -time_limit must be more than 0, not {}", seconds));
    for (const char* name : {"ksp_type", "pc_type"}) {
      if (context.options().has(name)) throw krait::Error(fmt::format("compare takes -{} within -methods only", name));
    }
    std::istringstream list(context.options().text("methods"));
    for (std::string method; std::getline(list >> std::ws, method, ';');) {
      methods.push_back(method.substr(0, method.find_last_not_of(" \t\r\n") + 1));
      krait::check_options(krait::Options(method));
    }
  }

  SystemArguments system;
  std::string picture;
  double seconds;
  std::vector<std::string> methods;
};

// What the library sees behind a matrix's form.
struct Kind {
  std::string first_method;
  std::string presolve;  // The option, if that changes anything.
};

// A prefix keeps the command line's options out.
template <class T>
Kind kind_of(const krait::CsrMatrix<T>& A) {
  krait::Solver probe(A, "-pc_type jacobi -pc_jacobi_abs -ksp_max_it 0", "compare_");
  krait::Vector<T> x = A.right_vector();
  const bool is_presolved = probe.solve(A.left_vector(), x).options().find("ksp_presolve") != std::string::npos;
  return {probe.ksp_type(), is_presolved ? " -ksp_presolve" : ""};
}

// Each monitors the true residual, so that all aim at the same thing.
template <class T>
std::vector<std::string> usual_methods(const krait::CsrMatrix<T>& A, double seconds) {
  if (A.rows() != A.columns()) return {"-ksp_type lsqr -pc_type none", "-ksp_type lsqr -pc_type jacobi"};
  const krait::MatrixProperties properties = A.properties();
  const Kind kind = kind_of(A);
  const bool looks_definite = kind.first_method == "cg", is_hermitian = looks_definite || kind.first_method == "minres";
  const bool has_diagonal = looks_definite || properties.zero_diagonals == 0;
  const bool may_factor = double(A.nonzeros()) <= factored_entries_a_second * seconds;
  const std::string cg = "-ksp_type cg -ksp_norm_type unpreconditioned -ksp_divtol 1e12";
  const std::string gmres = "-ksp_type gmres -ksp_pc_side right", bcgs = "-ksp_type bcgs -ksp_pc_side right";
  std::vector<std::string> methods;
  const auto add_if = [&](bool suits, const std::string& method, std::initializer_list<const char*> preconditioners) {
    for (const char* preconditioner : preconditioners) {
      if (suits) methods.push_back(method + " -pc_type " + preconditioner + kind.presolve);
    }
  };
  add_if(looks_definite, cg, {"gamg", "jacobi", "icc", "mcilu", "sor"});
  add_if(!looks_definite && has_diagonal, gmres, {"gamg", "jacobi", "ilu", "dilu"});
  add_if(!looks_definite && has_diagonal, bcgs, {"gamg", "jacobi", "ilu", "mcilu", "dilu"});
  add_if(has_diagonal && A.block_size() > 1, looks_definite ? cg : gmres, {"pbjacobi"});
  add_if(!has_diagonal, gmres, {"none", "ilu"});
  add_if(!has_diagonal && properties.zero_diagonals < A.rows(), gmres,
         {"fieldsplit -pc_fieldsplit_detect_saddle_point"});
  add_if(is_hermitian, "-ksp_type minres -ksp_norm_type unpreconditioned",
         {"jacobi -pc_jacobi_type rowl1 -pc_jacobi_abs"});
  add_if(may_factor, gmres, {"ilut"});
  add_if(may_factor, gmres + " -pc_factor_max_entries " + std::to_string(std::min<long>(1e9, 2e6 * seconds)), {"lu"});
  return methods;
}

struct Entrant {
  std::string options;
  std::optional<Run> run;  // None if it was refused.
  std::string refusal = {};
  double seconds = 0;
  double bytes = 0;
  bool meets_tolerance = false;  // The command line's, whatever its own options say.

  bool has_won() const { return run && run->result.converged() && meets_tolerance; }

  // Of one that has solved, a large plain residual tells only of the rows' scaling.
  double residual() const {
    const krait::Result& result = run.value().result;
    if (!has_won()) return worse_residual(result);
    return result.true_residual_met() || run.value().ksp_type == "lsqr" ? result.relative_residual()
                                                                        : result.scaled_residual();
  }

  // Those that solved by their time, then the others by their residual.
  std::pair<int, double> standing() const {
    if (has_won()) return {0, seconds};
    return run && std::isfinite(residual()) ? std::pair(1, residual()) : std::pair(2, 0.0);
  }

  std::string verdict(double limit) const {
    if (!run) return "refused";
    if (has_won()) return "solved";
    if (run->result.converged()) return "inexact";
    if (run->result.reason() == krait::Reason::diverged_pc_failed) return "no set-up";
    if (run->result.reason() != krait::Reason::diverged_its) return "failed";
    return seconds >= limit ? "time limit" : "its limit";
  }
};

// The library's verdict on each x, under the command line's tolerance, with no iteration.
template <class T>
bool meets_tolerance(const System<T>& system, const Run& run, std::vector<krait::Vector<T>>& x) {
  const krait::CsrMatrix<T>& A = system.matrix;
  const krait::Options& given = A.context().options();
  krait::Options options(
      fmt::format("-ksp_type {} -pc_type none -ksp_max_it 0 -ksp_initial_guess_nonzero -ksp_convergence_test strict",
                  run.ksp_type == "lsqr" ? "lsqr" : "richardson"));
  for (const char* name : {"ksp_rtol", "ksp_atol"}) {
    if (given.has(name)) options.set(name, given.text(name));
  }
  krait::Solver judge(A, options, "compare_");
  for (std::size_t k = 0; k < x.size(); ++k) {
    // For b = 0 the tolerance is relative to the guess, which is gone.
    const bool is_homogeneous = system.rhs[k].norm() == 0;
    const bool has_fallen = worse_residual(run.all[k]) <= given.real("ksp_rtol", 1e-5);
    if (!(is_homogeneous && has_fallen) && !judge.solve(system.rhs[k], x[k]).converged()) return false;
  }
  return true;
}

template <class T>
Entrant enter(const System<T>& system, const std::string& options, const CompareArguments& arguments,
              std::vector<krait::Vector<T>>& x) {
  const krait::Context& context = system.matrix.context();
  Entrant entrant{options, std::nullopt};
  system.matrix.drop_caches();
  context.reset_peak_memory();
  const std::size_t held = context.peak_memory();
  try {
    const krait::Options method(
        fmt::format("-ksp_max_seconds {} -ksp_error_if_not_converged false -ksp_convergence_test strict {}",
                    arguments.seconds, options));
    Run run = run_once(system, method, x);
    // A short run is taken again, since the first pays for loading its kernels.
    const bool is_short =
        largest(context, run.setup_seconds + run.solve_seconds) < std::min(1.0, arguments.seconds / 2);
    const krait::Index repeats = std::max<krait::Index>(arguments.system.repeats - 1, is_short ? 1 : 0);
    if (repeats > 0 && run.result.converged()) run = run_timed(system, method, repeats, x);
    entrant.seconds = largest(context, run.setup_seconds + run.solve_seconds);
    entrant.run = std::move(run);
  } catch (const krait::Error& error) {
    if (error.kind() == krait::Error::Kind::system) throw;
    entrant.refusal = error.what();
  }
  entrant.bytes = largest(context, double(context.peak_memory() - held));
  entrant.meets_tolerance = entrant.run && entrant.run->result.converged() && meets_tolerance(system, *entrant.run, x);
  return entrant;
}

void add_table(Report& report, const std::vector<Entrant>& entrants, double limit) {
  constexpr const char* columns = "{:>2}  {:<10} {:>9} {:>9} {:>10} {:>9} {:>9}  {}\n";
  report.add_text("\n" + fmt::format(columns, "", "Result", "Time s", "Set-up s", "Iterations", "Memory MB", "Residual",
                                     "Options"));
  auto rows = nlohmann::ordered_json::array();
  std::string refusals;
  for (const Entrant& entrant : entrants) {
    const std::size_t place = rows.size() + 1;
    rows.push_back({{"options", entrant.options}, {"verdict", entrant.verdict(limit)}});
    if (!entrant.run) {
      report.add_text(fmt::format(columns, place, entrant.verdict(limit), "-", "-", "-", "-", "-", entrant.options));
      refusals += fmt::format("{}: {}\n", place, entrant.refusal);
      rows.back()["explanation"] = entrant.refusal;
      continue;
    }
    const auto& [result, all, ksp_type, pc_type, setup_seconds, solve_seconds] = *entrant.run;
    report.add_text(fmt::format(columns, place, entrant.verdict(limit), fmt::format("{:.4f}", entrant.seconds),
                                fmt::format("{:.4f}", setup_seconds), result.iterations(),
                                fmt::format("{:.1f}", entrant.bytes / 1e6), fmt::format("{:.1e}", entrant.residual()),
                                entrant.options));
    rows.back().update({{"ksp_type", ksp_type}, {"pc_type", pc_type}});
    rows.back().update(json_of(result));
    rows.back().update({{"setup_seconds", setup_seconds},
                        {"solve_seconds", solve_seconds},
                        {"memory_bytes", static_cast<krait::Index>(entrant.bytes)}});
  }
  report.add_text(refusals + "\n");
  report.json()["methods"] = rows;
}

template <class T>
ExitStatus compare_as(const krait::Context& context, const std::string& matrix, const CompareArguments& arguments,
                      Report& report) {
  const System<T> system = load_system<T>(context, matrix, arguments.system);
  const krait::CsrMatrix<T>& A = system.matrix;
  std::vector<krait::Vector<T>> x = system.make_solutions();
  std::vector<Entrant> entrants;
  for (const std::string& options :
       arguments.methods.empty() ? usual_methods(A, arguments.seconds) : arguments.methods) {
    entrants.push_back(enter(system, options, arguments, x));
  }
  std::ranges::stable_sort(entrants, {}, &Entrant::standing);

  const Entrant& best = entrants.front();
  report.add_matrix(matrix, A.rows(), A.columns(), A.nonzeros());
  report.add_line("Machine", fmt::format("{} ({}), {} rank{}, in {}; at most {:g} s a method", context.backend(),
                                         context.hardware(), context.ranks(), context.ranks() > 1 ? "s" : "",
                                         arguments.system.scalar.name(), arguments.seconds));
  report.json().update(
      {{"ranks", context.ranks()}, {"backend", context.backend()}, {"scalar", arguments.system.scalar.name()}});
  add_table(report, entrants, arguments.seconds);
  report.add_line("Winner", best.has_won() ? best.options : "none met the tolerance");
  report.json()["winner"] = best.has_won() ? nlohmann::ordered_json(best.options) : nullptr;
  if (!arguments.picture.empty()) {
    std::vector<Curve> curves;
    for (const Entrant& entrant : entrants) {
      if (entrant.run) curves.push_back({entrant.options, entrant.run->result.residual_history()});
    }
    krait::write_text(context, history_picture(matrix, curves), arguments.picture);
  }
  report.publish();
  return best.has_won() ? success : not_converged;
}

}  // namespace

ExitStatus compare(const krait::Context& context, const std::string& matrix) {
  CompareArguments arguments(context);
  Report report(context);
  refuse_unknown_options(context);
  return arguments.system.run_on(matrix, [&]<class T>(T) { return compare_as<T>(context, matrix, arguments, report); });
}

}  // namespace cli
