// Ranks that hold different options. On one rank, the same calls must succeed.
#include <fmt/format.h>
#include <krait/krait.h>

#include <array>
#include <cstdlib>

#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

using namespace test;

namespace {

const char* on_last_rank(const char* text, const char* elsewhere = "") { return is_last_rank() ? text : elsewhere; }

void check_refused(const std::function<void()>& work, std::initializer_list<std::string_view> parts) {
  if (context().ranks() == 1) {
    CHECK_NOTHROW(work());
    return;
  }
  const std::string message = error_of(work);
  check_mentions(message, parts);
  check_mentions(message, {"different values", "on rank 0", fmt::format("on rank {}", context().ranks() - 1)});
  CHECK(krait::detail::runtime(context()).comm->broadcast(message, 0) == message);
}

}  // namespace

TEST_CASE("A Context names an option in which the ranks differ, from any source") {
  for (const std::string option :
       {"-ksp_type cg", "-ksp_monitor", "-sub_pc_type lu", "-fieldsplit_u_mg_levels_ksp_max_it 2",
        "-mat_partitioning_type nonzeros", "-binary_index_bits 64"}) {
    check_refused([&] { new_context(on_last_rank(option.c_str(), "") + std::string(" -options_left no")); },
                  {split(option, ' ')[0], "not given"});
  }
  setenv("KRAIT_OPTIONS", on_last_rank("", "-pc_type gamg"), 1);
  check_refused([] { new_context("-ksp_rtol 1e-3 -options_left no"); },
                {"-pc_type", "'gamg' (KRAIT_OPTIONS) on rank 0"});
  unsetenv("KRAIT_OPTIONS");

  const std::array argv{"program", "-ksp_rtol", on_last_rank("1e-8", "1e-3")};
  check_refused([&] { krait::Context(argv.size(), argv.data(), "-backend cpu -options_left no").rank(); },
                {"-ksp_rtol", "'1e-3'", "'1e-8'"});
  const Folder folder;
  const std::string file = folder.write("options", on_last_rank("\n-ksp_max_it 9", "-ksp_max_it 8"));
  check_refused([&] { new_context("-options_left no -options_file " + file); },
                {"-ksp_max_it", "options:1", "options:2"});
}

TEST_CASE("A solver names a difference in its defaults, its prefix, the options under that, and later ones") {
  const krait::Context where = new_context(on_last_rank("-Heat_pc_type sor -options_left no", "-options_left no"));
  const Matrix A = distribute(grid(5), where);
  check_refused([&] { krait::Solver(A, on_last_rank("-ksp_type cg")).set_up(); }, {"-ksp_type", "defaults"});
  check_refused([&] { krait::Solver(A, {}, "HEAT_").set_up(); }, {"-heat_pc_type", "'sor'"});
  check_refused([&] { krait::Solver(A, {}, on_last_rank("heat_", "flow_")).set_up(); }, {"prefix", "'flow_'"});
  check_refused([&] { krait::Preconditioner(A, on_last_rank("-pc_type lu")).type(); }, {"-pc_type", "'lu'"});
  check_refused([&] { krait::Preconditioner(A, {}, "heat_").type(); }, {"-heat_pc_type"});

  krait::Solver solver(A, "-ksp_type cg");
  check_refused([&] { solver.set_options(on_last_rank("-ksp_type bcgs")); }, {"-ksp_type", "'bcgs'"});
  CHECK(solver.ksp_type() == (context().ranks() == 1 ? "bcgs" : "cg"));
  Vector x = A.right_vector();
  CHECK(solver.solve(distribute(random_values(25), x.layout()), x).converged());
}

TEST_CASE("The C interface names an option in which the ranks differ") {
  krait_context* made = nullptr;
  const krait_status status =
      krait_context_create(0, nullptr, on_last_rank("-backend cpu -options_left no -ksp_view", "-backend cpu"), &made);
  krait_context_destroy(made);
  CHECK(status == (context().ranks() == 1 ? KRAIT_SUCCESS : KRAIT_INVALID_INPUT));
  if (status != KRAIT_SUCCESS) check_mentions(krait_message(), {"different values", "-ksp_view"});
}

TEST_CASE("Ranks may differ in spelling, in a program's own options, and in what concerns one rank") {
  const krait::Context where = new_context(
      on_last_rank("-KSP_RTOL 1.0E-09 -ksp_type CG -ksp_initial_guess_nonzero -mat_file b -my_pc_count 2 -log_nvtx "
                   "-device_select 0 -other_ksp_type bcgs -options_left no",
                   "-ksp_initial_guess_nonzero yes -ksp_type cg -ksp_rtol 1e-9 -mat_file a -options_left no"));
  const Matrix A = distribute(grid(5), where);
  const long before = krait::detail::runtime(where).comm->traffic().reductions;
  krait::Solver solver(A);
  CHECK(krait::detail::runtime(where).comm->traffic().reductions - before == (context().ranks() == 1 ? 0 : 2));
  Vector x = A.right_vector();
  CHECK(solver.solve(distribute(random_values(25), x.layout()), x).relative_residual() < 1e-8);
}
