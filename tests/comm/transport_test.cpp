// With the other tests of the tag [messages], these use every way in which ranks talk.
#include <fmt/format.h>

#include "exec/runtime.hpp"
#include "linalg/arrays/exchange.hpp"
#include "replay/counts.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/solvers.hpp"

using namespace test;
using krait::detail::runtime;

TEST_CASE("The views name the transport, and each rank's place", "[messages]") {
  const std::string asked = environment("KRAIT_TEST_TRANSPORT");
  const std::string line = "Transport: " + (asked.empty() && context().ranks() == 1 ? "none" : asked);
  check_mentions(krait::Solver(distribute(grid(2))).view(), {line});
  const std::string map = context().placement_view();
  if (context().rank() > 0) return;
  check_mentions(
      map, {line, fmt::format("rank {} on {}: ", context().ranks() - 1, krait::detail::Communicator::host_name())});
}

TEST_CASE("A transport that is not there is an error on all ranks") {
  for (const std::string name : {"nccl", "cuda_aware"}) {
    check_mentions(error_of([&] { krait::Context("-backend cpu -transport " + name).rank(); }),
                   {name, "not available"});
  }
  if (context().ranks() == 1) return;
  check_mentions(
      error_of([] { krait::Context(is_last_rank() ? "-backend cpu -transport host" : "-backend cpu").rank(); }),
      {"different values", "-transport"});
}

TEST_CASE("Each kind of message serves a solve, with the same bits twice", "[messages]") {
  const std::string options =
      GENERATE("-ksp_type cg -pc_type gamg -pc_gamg_process_eq_limit 20 -pc_gamg_coarse_eq_limit 10",
               "-ksp_type pipecg -pc_type jacobi",
               "-ksp_type pipecg -pc_type ksp -ksp_ksp_type pipecg -ksp_ksp_rtol 1e-11 -ksp_pc_type sor",
               "-ksp_type gmres -pc_type asm", "-ksp_type fgmres -ksp_orthogonalization cgs_lagged -pc_type fieldsplit",
               "-ksp_type fcg -pc_type svd", "-ksp_type bcgs -pc_type lu");
  CAPTURE(options);
  const Sparse A = grid(12);
  const Values b = random_values(A.rows);
  const Solved first = solve(A, b, options + " -ksp_rtol 1e-8"), second = solve(A, b, options + " -ksp_rtol 1e-8");
  CHECK(first.relative_residual < 1e-7);
  CHECK(first.x == second.x);
}

TEST_CASE("Single precision is summed too", "[messages]") {
  if constexpr (krait::has_scalar<float>) {
    const auto [A, b] = krait::gallery<float>(context(), "convection:5");
    auto x = A.right_vector();
    CHECK(krait::Solver(A, "-pc_type jacobi -ksp_rtol 1e-4").solve(b, x).true_residual_met());
  }
}

TEST_CASE("An iteration has as few reductions as its algebra allows") {
  const auto [options, reductions, products] =
      GENERATE(table<std::string, int, int>({{"cg", 2, 1},
                                             {"pipecg", 1, 1},
                                             {"fcg", 2, 1},
                                             {"minres", 2, 1},
                                             {"minres -ksp_norm_type unpreconditioned", 2, 1},
                                             {"gmres", 2, 1},
                                             {"gmres -ksp_orthogonalization cgs_lagged", 1, 1},
                                             {"bcgs", 3, 2},
                                             {"chebyshev", 1, 1}}));
  CAPTURE(options);
  const Matrix A = distribute(tridiagonal(400));
  const Vector b = distribute(random_values(400), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver solver(A, "-pc_type jacobi -ksp_gmres_restart 100 -ksp_type " + options);
  solver.set_monitor([](int /*iteration*/, double /*norm*/) {});  // No surplus steps; and one agreement for each.
  solver.set_up();
  const krait::detail::Traffic& traffic = runtime(context()).comm->traffic();
  const auto traffic_of = [&](int iterations) {
    solver.set_options(krait::Options().set("ksp_max_it", iterations));
    const krait::detail::Traffic before = traffic;
    CHECK(solver.solve(b, x).iterations() == iterations);
    return std::pair(traffic.reductions - before.reductions, traffic.exchanges - before.exchanges);
  };
  traffic_of(2);
  const auto few = traffic_of(2), more = traffic_of(7);
  if (context().ranks() == 1) return;
  constexpr int of_monitor = 2;
  CHECK(more.first - few.first == 5L * (reductions + of_monitor));
  CHECK(more.second - few.second == 5L * products);
}

TEST_CASE("On a transport that only queues work, a distributed iteration is one recording with no wait", "[faults]") {
  const std::string options = GENERATE("cg -pc_type jacobi", "cg -pc_type gamg -pc_gamg_process_eq_limit 1",
                                       "pipecg -pc_type sor", "gmres -ksp_gmres_restart 99 -pc_type jacobi");
  CAPTURE(options);
  const krait::Context queued = new_context("-transport nccl");
  const auto [A, b] = krait::gallery<double>(queued, "jumps:8");
  Vector x = A.right_vector();
  krait::Solver solver(A, "-ksp_norm_type none -ksp_type " + options);
  const auto counts_after = [&, &b = b](int iterations) {
    solver.set_options(krait::Options().set("ksp_max_it", iterations));
    CHECK(solver.solve(b, x).iterations() == iterations);
    return krait::detail::replay::counts(krait::detail::device_of(queued));
  };
  const auto start = counts_after(3), few = counts_after(3), more = counts_after(6);
  CHECK(more.recordings == 1);
  CHECK(more.waits - few.waits == few.waits - start.waits);
}

TEST_CASE("Layouts, plans and matrices take global sizes past 2^31") {
  const Index each = 2000000000, size = each * context().ranks();
  const krait::Layout huge(context(), size);
  CHECK(huge.first() == each * context().rank());
  CHECK(huge.owner(size - 1) == context().ranks() - 1);
  check_mentions(error_of([&] { krait::Layout(context(), 2 * size).size(); }), {"use more ranks"});

  // Each rank asks for the last row of the next.
  const int next = (context().rank() + 1) % context().ranks();
  const std::vector<Index> wanted{each * (next + 1) - 1};
  if (context().ranks() > 1) {
    const krait::detail::Exchange halo = krait::detail::halo_for(huge, wanted);
    CHECK(halo.received_count() == 1);
    CHECK(krait::detail::device_of(context()).read(halo.sent_places()) == each - 1);
  }
  CHECK(krait::IndexMap(huge, wanted)(0) == wanted[0]);

  Matrix wide(krait::Layout::from_local_size(context(), 1), huge);
  wide.add(next, size - 1 - next, 7);
  wide.assemble();
  CHECK(wide.read_rows().columns == std::vector{size - 1 - context().rank()});
}
