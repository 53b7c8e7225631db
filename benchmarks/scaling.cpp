#include "scaling.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "bench.hpp"
#include "print.hpp"

namespace bench {
namespace {

// The machine: nodes of eight H100s, each with a link of 400 Gb/s. Times are in microseconds.
constexpr int gpus_in_a_node = 8;
constexpr double launch = 6.8, hop_in_node = 0.6, hop_between_nodes = 5;
constexpr double bytes_in_node = 450e3, bytes_between_nodes = 50e3;

// One H100: the time of a kernel that has next to nothing to do, and of each row.
constexpr double kernel = 2.4, set_up_kernel = 12;
constexpr double jacobi_row = 38e-6, multigrid_row = 206e-6, set_up_row = 3.7e-3;

// With a rank for each core: a row's share of the matrix, b and x, and the rates of a card's link and a node's memory.
constexpr double row_bytes = 104, bytes_to_card = 44e3, bytes_in_memory = 614e3;

// The hierarchy of Poisson's problem.
constexpr double coarsest_rows = 100;
double rows_after(int level, double rows) { return rows / (level == 0 ? 11.1 : 27.5); }
int products_on(int level) { return level < 2 ? 4 : 8; }

double sum_time(int ranks) {
  const int within = std::min(ranks, gpus_in_a_node);
  return ranks == 1 ? 0 : launch + 2 * ((within - 1) * hop_in_node + std::log2(ranks / within) * hop_between_nodes);
}

double latency(int ranks) { return launch + (ranks > gpus_in_a_node ? hop_between_nodes : hop_in_node); }
double travel(int ranks, double bytes) {
  return bytes / (ranks > gpus_in_a_node ? bytes_between_nodes : bytes_in_node);
}

// Of the cube that has the most: those across a face, and all that it touches.
struct Neighbours {
  double faces = 0, touching = 1;

  explicit Neighbours(int ranks) {
    for (const int along : grid_of(ranks)) faces += std::min(along - 1, 2), touching *= std::min(along, 3);
    --touching;
  }
};

struct Level {
  int ranks;
  double rows;  // On each of them.
};

std::vector<Level> levels_of(const Job& job) {
  std::vector<Level> levels{{job.ranks, std::pow(job.side, 3)}};
  for (double rows = levels[0].rows * job.ranks; rows > coarsest_rows;) {
    rows = rows_after(int(levels.size()) - 1, rows);
    const double wanted = std::clamp<double>(std::floor(rows / job.rows_for_a_rank), 1, job.ranks);
    const int ranks = std::max(1, job.ranks / int(std::bit_ceil(unsigned(std::ceil(job.ranks / wanted)))));
    levels.push_back({ranks, rows / ranks});
  }
  return levels;
}

double surface(const Level& level) { return Neighbours(level.ranks).faces * std::pow(level.rows, 2.0 / 3); }

// A round of messages costs what the work beside it does not hide.
void add_exchanges(Cost& cost, int ranks, double count, double messages, double bytes, double hidden = 0) {
  cost.counts.exchanges += count;
  cost.counts.messages += count * messages;
  cost.counts.bytes += count * bytes;
  cost.exchanging += count * std::max(0.0, latency(ranks) + travel(ranks, bytes) - hidden);
}

void add_kernels(Cost& cost, double count, double each = kernel) {
  cost.counts.kernels += count;
  cost.computing += count * each;
}

// CG's product, and its sums.
Cost krylov_part(const Job& job, int sums, double row_time) {
  const Level finest = levels_of(job)[0];
  Cost cost{.computing = finest.rows * row_time};
  add_kernels(cost, 1 + sums);
  if (job.ranks == 1) return cost;
  add_exchanges(cost, job.ranks, 1, Neighbours(job.ranks).faces, 8 * surface(finest), finest.rows * jacobi_row / 3);
  add_kernels(cost, 2 + sums);
  cost.counts.reductions = sums;
  cost.reducing = sums * sum_time(job.ranks);
  return cost;
}

// The ranks read each byte and write it to shared memory, and the card reads it from there. A node's groups do so at
// once.
double gathering_time(const Job& job) {
  const double bytes = std::pow(job.side, 3) * row_bytes;
  return std::max(bytes / bytes_to_card, 3 * std::min(job.ranks, gpus_in_a_node) * bytes / bytes_in_memory);
}

void print_rows(const char* name, const Job& job) {
  constexpr int iterations = 13;
  const Cost jacobi = jacobi_iteration(job), set_up = multigrid_set_up(job), cycle = multigrid_iteration(job);
  const auto parts = [](const Cost& cost, double factor, int digits) {
    return fmt::format("{1:.{0}f} + {2:.{0}f} + {3:.{0}f}", digits, factor * cost.computing, factor * cost.exchanging,
                       factor * cost.reducing);
  };
  const double both = set_up.total() + iterations * cycle.total();
  print("| {} | {} | {} | {} | {} | {:.0f} | {:.0f} |\n", name, job.ranks, parts(jacobi, 1, 0), parts(set_up, 1e-3, 1),
        parts(cycle, 1e-3 * iterations, 1), 1e-3 * both, 1e-3 * (both + gathering_time(job)));
}

}  // namespace

std::array<int, 3> grid_of(int ranks) {
  std::array<int, 3> cubes{1, 1, 1};
  for (int factor = 2; ranks > 1; ++factor) {
    for (; ranks % factor == 0; ranks /= factor) *std::min_element(cubes.rbegin(), cubes.rend()) *= factor;
  }
  return cubes;
}

Cost jacobi_iteration(const Job& job) { return krylov_part(job, 2, jacobi_row); }

// The cycle's numbers take four bytes. Below the finest level a stencil is about two rows deep, and reaches all cubes
// that touch.
Cost multigrid_iteration(const Job& job) {
  Cost cost = krylov_part(job, 3, multigrid_row);
  add_kernels(cost, 5);
  const std::vector<Level> levels = levels_of(job);
  for (int at = 0; at + 1 < std::ssize(levels); ++at) {
    const Level &level = levels[at], &next = levels[at + 1];
    add_kernels(cost, products_on(at) + 3);
    if (level.ranks == 1) continue;
    const Neighbours around(level.ranks);
    const double hidden = level.rows * jacobi_row / 6, depth = at == 0 ? 1 : 1.8;
    const double group = double(level.ranks) / next.ranks, gathered = group > 1 ? 2 * next.rows : 0;
    add_exchanges(cost, job.ranks, products_on(at), at == 0 ? around.faces : around.touching,
                  4 * depth * surface(level), hidden);
    add_exchanges(cost, job.ranks, 1, group > 1 ? 1 : around.touching,
                  4 * (group > 1 ? level.rows : 2 * surface(level)), hidden);
    add_exchanges(cost, job.ranks, 1, std::max(around.touching, group - 1), 4 * (gathered + 2 * surface(next)), hidden);
    add_kernels(cost, 2 * (products_on(at) + 2));
  }
  return cost;
}

// All ranks take part in a level's collective calls, also those that have none of its rows.
Cost multigrid_set_up(const Job& job) {
  const std::vector<Level> levels = levels_of(job);
  Cost cost{.computing = levels[0].rows * set_up_row};
  for (int at = 0; at + 1 < std::ssize(levels); ++at) {
    const Level& level = levels[at];
    add_kernels(cost, level.ranks == 1 ? 84 : 165, set_up_kernel);
    if (job.ranks > 1) cost.counts.reductions += at == 0 || job.ranks < 16 ? 93 : 35;
    if (level.ranks == 1) continue;
    constexpr double rounds = 46;
    const double gathered = levels[at + 1].ranks < level.ranks ? 400 * level.rows : 0;
    const Neighbours around(level.ranks);
    add_exchanges(cost, job.ranks, rounds, 1.2 * (at == 0 ? around.faces : around.touching),
                  ((at == 0 ? 600 : 2000) * surface(level) + gathered) / rounds);
  }
  cost.reducing = cost.counts.reductions * sum_time(job.ranks);
  return cost;
}

void scaling_table() {
  print(
      "| Scaling | GPUs | Jacobi-CG iteration, µs | Multigrid's set-up, ms | Its solve, ms | Both "
      "| With a rank for each core |\n|---|---|---|---|---|---|---|\n");
  for (const int ranks : {1, 8, 64, 1024}) print_rows("Weak", {ranks, 200});
  for (const int ranks : {1, 8, 64, 1024}) print_rows("Strong", {ranks, 512 / std::cbrt(ranks)});
}

}  // namespace bench
