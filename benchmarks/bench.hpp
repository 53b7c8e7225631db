#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <krait/krait.hpp>
#include <optional>
#include <string>
#include <vector>

#include "exec/runtime.hpp"

namespace bench {

using Matrix = krait::CsrMatrix<double>;
using Vector = krait::Vector<double>;

constexpr int restart = 30;

// The wall time of `count` calls, for each, until every rank's back end is idle.
inline double seconds_of(const krait::Context& context, const std::function<void()>& work, int count = 1) {
  context.synchronize();
  const auto start = std::chrono::steady_clock::now();
  for (int call = 0; call < count; ++call) work();
  context.synchronize();
  const double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return krait::detail::runtime(context).comm->broadcast(seconds / count, 0);
}

inline double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return samples[samples.size() / 2];
}

// After a warm-up, the median of seven samples, each of enough calls to last about 10 ms.
inline double median_seconds(const krait::Context& context, const std::function<void()>& work) {
  work();
  const int count = std::clamp(static_cast<int>(0.01 / seconds_of(context, work)), 1, 1000);
  std::vector<double> samples(7);
  for (double& sample : samples) sample = seconds_of(context, work, count);
  return median(samples);
}

struct Run {
  double set_up;
  double solve;
  int iterations;

  double total() const { return set_up + solve; }
  bool operator<(const Run& other) const { return total() < other.total(); }
};

// By the clock of the krait command, which starts with plain CSR.
inline Run from_scratch(const Matrix& A, const Vector& b, Vector& x, const std::string& options) {
  A.drop_caches();
  std::optional<krait::Solver<double>> solver;
  Run run{};
  run.set_up = seconds_of(A.context(), [&] { solver.emplace(A, options).set_up(); });
  run.solve = seconds_of(A.context(), [&] { run.iterations = solver.value().solve(b, x).iterations(); });
  return run;
}

// Numbers in [0, 1): zeros can be faster to move than data.
Vector random_vector(const krait::Layout& layout, int seed = 0);

// Throws unless the two matrices agree on a random vector.
void require_same_product(const char* what, const Matrix& A, const Matrix& expected);

enum class Method { gamg, automatic };  // To 1e-8 and to 1e-6.

// Each table prints itself. `bandwidth` is in bytes a second, read plus written.
double measure_bandwidth(const krait::Context& context);
void vector_table(const krait::Context& context, double bandwidth);
void step_table(const krait::Context& context, double bandwidth, const std::vector<std::string>& problems);
void format_table(const krait::Context& context);
void refresh_table(const krait::Context& context);
void element_table(const krait::Context& context);
void multigrid_table(const krait::Context& context, const std::vector<std::string>& problems, Method method);
void several_table(const krait::Context& context, const std::vector<std::string>& problems);
void factor_table(const krait::Context& context, const std::vector<std::string>& problems);
void choice_table(const krait::Context& context, const std::vector<std::string>& problems);
void direct_table(const krait::Context& context, const std::vector<std::string>& paths);
void halo_table(const krait::Context& context, const std::vector<std::string>& problems);
void host_rows_table(const krait::Context& context, const std::vector<std::string>& problems);
void count_table(const krait::Context& context, krait::Index side);
void scaling_table();

// With Jacobi, as in the table of steps.
double cg_iteration_seconds(const Matrix& A, const Vector& b);

// The baselines. They run on one GPU; elsewhere there is no time.

enum class Step { spmv, cg, minres, gmres, bcgs };
enum class VectorOperation { dot, norm, axpy };
enum class Provider { thrust, cublas, own_kernel };

// BiCGStab soon magnifies a difference in rounding.
constexpr int checked_steps(Step step) { return step == Step::bcgs ? 8 : restart; }

struct Baseline {
  double seconds;
  double check;  // |A b| for a product; for an iteration, the monitored norm after checked_steps() of them.
};

std::optional<Baseline> vendor_step(Step step, const Matrix& A, const Vector& b);
std::optional<double> vendor_seconds(VectorOperation operation, Provider provider, const Vector& x, Vector& y);

inline bool has_baselines(const krait::Context& context) { return context.backend() == "cuda" && context.ranks() == 1; }

}  // namespace bench
