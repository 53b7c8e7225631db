#include <krait/build.hpp>

#include "cli/programs.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"

using namespace test;

namespace {

// Each example's output ends with an error or a residual.
double last_number(const std::string& command, int ranks) {
  const Finished finished = run(command, ranks);
  CAPTURE(finished.out, finished.errors);
  REQUIRE(finished.status == 0);
  return std::stod(split(finished.out, ' ').back());
}

}  // namespace

TEST_CASE("The examples find their known answers", "[examples]") {
  const int ranks = GENERATE(1, 3);
  CHECK(last_number("krait-example-first " + data_file("plate.mtx") + " -ksp_rtol 1e-8", ranks) <= 1e-8);
  CHECK(last_number("krait-example-cg " + data_file("plate.mtx"), ranks) < 1e-8);
  CHECK(last_number("krait-example-gmres " + data_file("channel.mtx"), ranks) <= 1e-10);
  CHECK(last_number("krait-example-poisson -n 40", ranks) < 1e-9);
  CHECK(last_number("krait-example-finite_elements -n 20", ranks) < 1e-9);
  CHECK(last_number("krait-example-elasticity -n 40 -ksp_max_it 30", ranks) < 1e-8);
  CHECK(last_number("krait-example-heat -n 30", ranks) < 1e-8);
  CHECK(last_number("krait-example-nested_grids -refinements 6 -ksp_max_it 12", ranks) < 1e-8);
  CHECK(last_number("krait-example-neumann -n 24", ranks) < 1e-8);
  CHECK(last_number("krait-example-newton -n 12", ranks) < 1e-9);
  CHECK(last_number("krait-example-stokes -n 24 -ksp_max_it 60", ranks) < 1e-6);
  const double coarse = last_number("krait-example-navier_stokes -n 12", ranks);
  CHECK(last_number("krait-example-navier_stokes -n 24", ranks) < std::min(coarse / 3, 0.01));
  CHECK(last_number("krait-example-maxwell -n 12 -ksp_max_it 30", ranks) < 1e-7);
  CHECK(last_number("krait-example-sources -n 12", ranks) <= 1e-10);
  CHECK(last_number("krait-example-callbacks -n 12", ranks) < 2e-8);
  CHECK(last_number("krait-example-poisson-c", ranks) < 1e-8);
  if (KRAIT_TEST_FORTRAN) CHECK(last_number("krait-example-poisson-fortran", ranks) < 1e-8);
  if (krait::has_scalar<std::complex<double>>) CHECK(last_number("krait-example-helmholtz -n 60", ranks) < 1e-7);
}

TEST_CASE("The CUDA example finds its known answer", "[cuda-examples]") {
  CHECK(last_number("krait-example-heat-cuda -n 30", GENERATE(1, 2)) < 1e-8);
}

TEST_CASE("-log_view prints its table once, at the end", "[examples]") {
  const Finished logged = run("krait-example-heat -n 10 -steps 7 -log_view -log_nvtx", GENERATE(1, 2));
  CHECK(logged.status == 0);
  check_mentions(logged.out, {"relative error", "The copy bandwidth is", "KSPSolve                 7"});
  CHECK(logged.out.find("KSPSolve") == logged.out.rfind("KSPSolve"));
}

TEST_CASE("A solver option that nothing used draws a warning at exit", "[examples]") {
  const Finished warned = run("krait-example-poisson -n 4 -ksp_rtoll 1e-3 -own_option");
  CHECK(warned.status == 0);
  CHECK(warned.errors == "krait: warning: option -ksp_rtoll was given, but nothing used it\n");
  check_mentions(run("krait-example-poisson -n 4 -pc_type dilu -pc_factor_levels 2").errors, {"-pc_factor_levels"});
  CHECK(run("krait-example-poisson -n 4 -pc_type ilu -pc_factor_levels 2").errors.empty());
  CHECK(run("krait-example-poisson -n 4 -ksp_rtoll 1e-3 -options_left 0").errors.empty());
}
