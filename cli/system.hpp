// The system that solve and compare work on, and a timed run on it.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cmath>

#include "hints.hpp"

namespace cli {

struct SystemArguments {
  explicit SystemArguments(const krait::Context& context)
      : rhs(context.options().text("rhs")),
        guess(context.options().text("guess")),
        coordinates(context.options().text("coordinates")),
        gradient(context.options().text("gradient")),
        pmat(context.options().text("pmat")),
        fields(context.options().text("fields")),
        repeats(context.options().integer("repeat", 1)),
        scalar(context) {
    if (repeats < 1) throw krait::Error(fmt::format("option -repeat must be at least 1, not {}", repeats));
  }

  // Collective. Calls work(T{}), for the scalar that the options and the inputs ask for.
  template <class Work>
  ExitStatus run_on(const std::string& matrix, const Work& work) {
    for (const std::string& input : {matrix, rhs, guess, pmat}) scalar.look_at(input);
    return scalar.run(work);
  }

  std::string rhs;
  std::string guess;
  std::string coordinates;
  std::string gradient;
  std::string pmat;
  std::string fields;
  krait::Index repeats;
  ScalarChoice scalar;
};

template <class T>
struct System {
  krait::CsrMatrix<T> matrix;
  std::vector<krait::Vector<T>> rhs = {};
  std::vector<krait::Vector<T>> guesses = {};  // As many, or none.
  bool solution_is_ones = false;
  std::optional<krait::CsrMatrix<T>> pmat = {};

  std::vector<krait::Vector<T>> make_solutions() const {
    std::vector<krait::Vector<T>> x;
    while (x.size() < rhs.size()) x.push_back(matrix.right_vector());
    return x;
  }
};

template <class T>
krait::Vector<T> ones(const krait::CsrMatrix<T>& A) {
  krait::Vector<T> vector = A.right_vector();
  vector.fill(1);
  return vector;
}

template <class T>
krait::Vector<T> times_ones(const krait::CsrMatrix<T>& A) {
  krait::Vector<T> b = A.left_vector();
  A.apply(ones(A), b);
  if (!std::isfinite(b.norm(krait::VectorNorm::infinity))) {
    throw krait::Error("the default right-hand side, A times a vector of ones, overflows: give one with -rhs");
  }
  return b;
}

template <class T>
System<T> load_system(const krait::Context& context, const std::string& matrix, const SystemArguments& arguments) {
  krait::StoredSystem<T> input = reading("matrix", [&] { return load<T>(context, matrix); });
  krait::CsrMatrix<T>& A = input.matrix;
  System<T> system{A};
  system.solution_is_ones = arguments.rhs.empty() && !input.rhs;
  if (arguments.rhs.empty()) {
    system.rhs.push_back(input.rhs ? std::move(*input.rhs) : times_ones(A));
  } else {
    system.rhs = reading("right-hand side", [&] { return krait::read_vectors<T>(A.row_layout(), arguments.rhs); });
  }
  if (!arguments.pmat.empty())
    system.pmat = reading("preconditioner's matrix", [&] { return read_like(A, arguments.pmat, A.column_layout()); });
  if (!arguments.fields.empty())
    reading("fields", [&] { A.set_fields(read_fields(A.row_layout(), arguments.fields).list); });
  if (!arguments.gradient.empty()) {
    give_gradient(A, arguments.gradient, arguments.coordinates);
  } else if (!arguments.coordinates.empty()) {
    give_rigid_body_modes(A, arguments.coordinates);
    if (system.pmat) system.pmat->set_near_null_space(A.near_null_space().value());
  }
  if (arguments.guess.empty()) return system;
  system.guesses = reading("initial guess", [&] { return krait::read_vectors<T>(A.column_layout(), arguments.guess); });
  if (system.guesses.size() != system.rhs.size()) {
    throw krait::Error(fmt::format("initial guess: {} has {} column(s), and the right-hand side has {}",
                                   arguments.guess, system.guesses.size(), system.rhs.size()));
  }
  return system;
}

// Collective. The largest of the ranks' numbers, and their sum.
inline double largest(const krait::Context& context, double own) {
  return krait::Vector<double>(krait::Layout::from_local_size(context, 1), std::vector{own}).max();
}

inline double total(const krait::Context& context, double own) {
  return krait::Vector<double>(krait::Layout::from_local_size(context, 1), std::vector{own}).sum();
}

inline double worse_residual(const krait::Result& result) {
  return std::max(result.relative_residual(), result.scaled_residual());
}

struct Run {
  krait::Result result;  // The worst of all.
  std::vector<krait::Result> all;
  std::string ksp_type;
  std::string pc_type;
  double setup_seconds;
  double solve_seconds;
};

// From plain CSR to the solution, as the slowest rank sees it. `method` overrides the command line.
template <class T>
Run run_once(const System<T>& system, const krait::Options& method, std::vector<krait::Vector<T>>& x) {
  const krait::CsrMatrix<T>& A = system.matrix;
  const auto now = [&] {
    A.context().synchronize();
    return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
  };
  A.drop_caches();
  if (system.pmat) system.pmat->drop_caches();
  for (std::size_t k = 0; k < x.size(); ++k) system.guesses.empty() ? x[k].fill(0) : x[k].copy_from(system.guesses[k]);
  const double start = now();
  krait::Solver solver(A, krait::Options(method).set("ksp_initial_guess_nonzero", !system.guesses.empty()));
  solver.set_options(method);
  if (system.pmat) solver.set_preconditioner_matrix(*system.pmat);
  solver.set_up();
  const double ready = now();
  std::vector<krait::Result> all = solver.solve(system.rhs, x);
  const double end = now();
  const auto badness = [](const krait::Result& result) {
    return std::tuple(!result.converged(), worse_residual(result));
  };
  return {*std::ranges::max_element(all, {}, badness),
          std::move(all),
          solver.ksp_type(),
          solver.pc_type(),
          ready - start,
          end - ready};
}

// The last result, with the least times.
template <class T>
Run run_timed(const System<T>& system, const krait::Options& method, krait::Index repeats,
              std::vector<krait::Vector<T>>& x) {
  Run run = run_once(system, method, x);
  for (krait::Index repeat = 1; repeat < repeats; ++repeat) {
    const Run earlier = std::exchange(run, run_once(system, method, x));
    run.setup_seconds = std::min(run.setup_seconds, earlier.setup_seconds);
    run.solve_seconds = std::min(run.solve_seconds, earlier.solve_seconds);
  }
  return run;
}

}  // namespace cli
