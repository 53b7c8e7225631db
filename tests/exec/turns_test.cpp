// A Context serves one thread at a time.
#include <krait/krait.h>

#include <atomic>
#include <future>
#include <optional>

#include "bindings/c/handles.hpp"
#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;

namespace {

std::string error_on_another_thread(const std::function<void()>& work) {
  return std::async(std::launch::async, error_of, work).get();
}

struct Fixture {
  Matrix A = distribute(grid(5));
  Vector b = distribute(random_values(25), A.row_layout());
  Vector x = A.right_vector();
  krait::Solver<double> solver{A, "-ksp_type cg -pc_type jacobi"};

  void during_a_solve(const std::function<void()>& work) {
    solver.set_monitor([&](int iteration, double /*norm*/) {
      if (iteration == 1) work();
    });
    const krait::Result result = solver.solve(b, x);
    CHECK(result.true_residual_met());
    CHECK(result.iterations() > 1);
  }
};

}  // namespace

TEST_CASE("A second thread is refused at every entry, and the first goes on") {
  Fixture f;
  Matrix B = f.A.clone();
  Vector v = f.b.clone(), w = f.b.clone();
  krait::Solver other(B);
  krait::SparseProduct product(B, B);
  const krait::Layout& layout = B.row_layout();
  const auto constants = krait::NullSpace<double>::constant(layout);
  const std::vector<std::function<void()>> calls{
      [&] { context().synchronize(); },
      [&] { context().agree([] {}); },
      [&] { context().placement_view(); },
      [&] { krait::Layout(context(), 4).size(); },
      [&] { krait::Layout::from_local_size(context(), 4); },
      [&] { krait::IndexMap(layout, {0}).size(); },
      [&] { B.left_vector(); },
      [&] { v.fill(1); },
      [&] { v.norm(); },
      [&] { v.add(0, 1); },
      [&] { v.assemble(); },
      [&] { v.write_on_host(); },
      [&] { B.add(0, 0, 1); },
      [&] { B.assemble(); },
      [&] { B.scale(2); },
      [&] { B.zero(); },
      [&] { B.zero_rows({0}); },
      [&] { B.apply(v, w); },
      [&] { B.apply_transpose(v, w); },
      [&] { B.set_null_space(constants); },
      [&] { constants.remove_from(v); },
      [&] { product.refresh(); },
      [&] { krait::gallery<double>(context(), "poisson:2"); },
      [&] { krait::read_matrix<double>(context(), "A.mtx"); },
      [&] { krait::write_vector(v, "/dev/null"); },
      [&] { krait::Preconditioner(B).type(); },
      [&] { krait::Solver(B).set_up(); },
      [&] { other.set_options("-ksp_rtol 0.1"); },
      [&] { other.solve(v, w).converged(); },
      [&] { f.solver.solve(v, w).converged(); },
      [&] { f.solver.view(); },
  };
  f.during_a_solve([&] {
    for (std::size_t k = 0; k < calls.size(); ++k) {
      CAPTURE(k);
      check_mentions(error_on_another_thread(calls[k]), {"another thread"});
    }
    CHECK(v.dot(w) == f.b.dot(f.b));
  });
  CHECK(holds(B, grid(5)));
}

TEST_CASE("A second thread gets a status from the C interface") {
  Fixture f;
  const krait_context handle{context()};
  krait_matrix* A = nullptr;
  REQUIRE(krait_matrix_create(&handle, KRAIT_DOUBLE, 1, 1, 1, 0, &A) == KRAIT_SUCCESS);
  const auto add_block = [&] {
    const krait_status status = krait_matrix_add_block(A, {}, {}, {});
    return std::pair(status, std::string(krait_message()));
  };
  f.during_a_solve([&] {
    const auto [status, message] = std::async(std::launch::async, add_block).get();
    CHECK(status == KRAIT_INVALID_INPUT);
    check_mentions(message, {"krait_matrix_add_block", "another thread"});
  });
  CHECK(krait_matrix_assemble(A) == KRAIT_SUCCESS);
  krait_matrix_destroy(A);
}

TEST_CASE("Threads may take turns, also within an agreement") {
  Fixture f;
  bool has_converged = false;
  error_on_another_thread([&] { has_converged = f.solver.solve(f.b, f.x).converged(); });
  CHECK(has_converged);
  context().agree([&] { error_on_another_thread([&] { f.x.fill(2); }); });
  CHECK(f.x.sum() == 50);
}

TEST_CASE("Objects and views may end on another thread during a solve") {
  const krait::detail::Device& device = krait::detail::device_of(context());
  Fixture f;
  Vector v = f.A.right_vector();
  f.during_a_solve([] {});
  const std::size_t held = device.held_bytes();
  std::optional<Fixture> ending(std::in_place);
  ending->solver.set_options("-pc_type lu");
  ending->solver.set_up();
  std::unique_ptr<krait::HostView<double>> view(new krait::HostView<double>(v.write_on_host()));
  f.during_a_solve([&] {
    std::async(std::launch::async, [&] {
      std::ranges::fill(*view, 3);
      view.reset();
      ending.reset();
    }).get();
    CHECK(device.held_bytes() > held);
  });
  CHECK(v.sum() == 75);
  CHECK(device.held_bytes() == held);
}

TEST_CASE("Of threads that race, each call either counts or is refused") {
  const krait::Context shared = new_context("-size 1000");
  Vector v(krait::Layout::from_local_size(shared, 1000)), ones(v.layout());
  ones.fill(1);
  std::atomic<int> counted = 0;
  const auto race = [&](int thread) {
    for (int step = 0; step < 2000; ++step) {
      shared.options().has(std::to_string(4 * step + thread));
      try {
        v.axpy(1, ones);
        ++counted;
        v.local_values();
      } catch (const krait::Error&) {
        continue;
      }
    }
  };
  std::vector<std::future<void>> threads(4);
  for (int thread = 0; thread < 4; ++thread) threads[thread] = std::async(std::launch::async, race, thread);
  for (std::future<void>& thread : threads) thread.get();
  CHECK(counted > 0);
  CHECK(v.local_values() == Values(1000, counted));
}

TEST_CASE("A second thread may use a Context of its own") {
  Fixture f;
  const krait::Context own = new_context();
  Vector v(krait::Layout(own, 4));
  f.during_a_solve([&] { CHECK(error_on_another_thread([&] { v.fill(1); }) == "(nothing was thrown)"); });
  CHECK(v.norm() == 2);
}

TEST_CASE("Where MPI allows one thread at a time, threads with their own Contexts take turns", "[.][serialized-mpi]") {
  Fixture f;
  const krait::Context own = new_context();
  Vector v(krait::Layout(own, 4));
  f.during_a_solve([&] {
    check_mentions(error_on_another_thread([&] { v.fill(1); }), {"another thread", "MPI_THREAD_MULTIPLE"});
    check_mentions(error_on_another_thread([] { new_context(); }), {"another thread", "MPI_THREAD_MULTIPLE"});
  });
  CHECK(error_on_another_thread([&] { v.fill(1); }) == "(nothing was thrown)");
  CHECK(v.norm() == 2);
}
