// krait-bench [vectors] [formats] [refresh] [elements] [NAME:N ...]
// krait-bench multigrid|several|factors|choice|halo NAME:N ...
// krait-bench field|host NAME:N|FILE.petsc ... [-mat_block_size 3]
// krait-bench direct FILE.petsc ... -pc_type lu
// krait-bench about|counts|scaling [-side N]
//
// With no arguments it prints every table, for the standard problems. docs/performance.md explains the columns.
#include <cstdio>

#include "bench.hpp"
#include "print.hpp"

namespace {

void about(const krait::Context& context) {
  bench::print("\n| Back end | Hardware | Bandwidth, GB/s | Built as |\n|---|---|---|---|\n| {} | {} | {:.1f} | {} |\n",
               context.backend(), context.hardware(), bench::measure_bandwidth(context) / 1e9, KRAIT_BUILT_AS);
}

void run(const krait::Context& context) {
  const krait::Index side = context.options().integer("side", 48);
  krait::check_options(context.options());
  std::vector<std::string> words = context.options().arguments();
  if (std::erase(words, "about") > 0) return about(context);
  if (std::erase(words, "multigrid") > 0) return bench::multigrid_table(context, words, bench::Method::gamg);
  if (std::erase(words, "field") > 0) return bench::multigrid_table(context, words, bench::Method::automatic);
  if (std::erase(words, "several") > 0) return bench::several_table(context, words);
  if (std::erase(words, "factors") > 0) return bench::factor_table(context, words);
  if (std::erase(words, "choice") > 0) return bench::choice_table(context, words);
  if (std::erase(words, "direct") > 0) return bench::direct_table(context, words);
  if (std::erase(words, "halo") > 0) return bench::halo_table(context, words);
  if (std::erase(words, "host") > 0) return bench::host_rows_table(context, words);
  if (std::erase(words, "counts") > 0) return bench::count_table(context, side);
  if (std::erase(words, "scaling") > 0) return bench::scaling_table();
  if (words.empty() && context.backend() == "cuda") {
    words = {"vectors",     "formats",   "refresh",       "jumps:32",       "jumps:64",
             "poisson:256", "jumps:200", "irregular:160", "convection:200", "elasticity:80"};
  } else if (words.empty()) {
    words = {"vectors", "refresh", "elements", "jumps:100", "irregular:80", "convection:100", "elasticity:40"};
  }
  const double bandwidth = bench::measure_bandwidth(context);
  bench::print("{} ({}), {} rank(s). {} bandwidth: {:.1f} GB/s. Times are in microseconds.\n", context.backend(),
               context.hardware(), context.ranks(), context.backend() == "cpu" ? "Triad" : "Copy", bandwidth / 1e9);
  if (std::erase(words, "vectors") > 0) bench::vector_table(context, bandwidth);
  if (std::erase(words, "formats") > 0) bench::format_table(context);
  if (std::erase(words, "refresh") > 0) bench::refresh_table(context);
  if (std::erase(words, "elements") > 0) bench::element_table(context);
  if (!words.empty()) bench::step_table(context, bandwidth, words);
}

}  // namespace

int main(int argc, char** argv) try {
  run(krait::Context(argc, argv));
  return 0;
} catch (const std::exception& error) {
  if (krait::Context::world_rank() == 0) std::fprintf(stderr, "krait-bench: %s\n", error.what());
  return 2;
}
