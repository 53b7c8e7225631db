#include <array>
#include <cstdlib>
#include <krait/mpi.hpp>
#include <numeric>

#include "exec/buffer.hpp"
#include "exec/runtime.hpp"
#include "support/catch.hpp"
#include "support/systems.hpp"

using namespace test;

TEST_CASE("Later sources of options win: code, the environment, the command line") {
  setenv("KRAIT_OPTIONS", "-b 2 -c 2", 1);
  const std::array argv{"program", "-c", "3"};
  const krait::Context layered(argv.size(), argv.data(), "-backend cpu -a 1 -b 1 -c 1");
  unsetenv("KRAIT_OPTIONS");
  CHECK(layered.options().integer("a", 0) == 1);
  CHECK(layered.options().integer("b", 0) == 2);
  CHECK(layered.options().integer("c", 0) == 3);
}

TEST_CASE("A Context joins a communicator that the user owns") {
  MPI_Comm half = MPI_COMM_NULL;
  const int colour = context().rank() % 2;
  MPI_Comm_split(MPI_COMM_WORLD, colour, 0, &half);
  const krait::Context joined = krait::join(half, krait::Options().set("backend", context().backend()));
  MPI_Comm_free(&half);
  CHECK(joined.ranks() == (context().ranks() + 1 - colour) / 2);
  CHECK(krait::Context::world_rank() == context().rank());

  // The halves solve different systems at the same time.
  const Sparse A = tridiagonal(8 + colour);
  const Matrix matrix = distribute(A, joined);
  Vector x = matrix.right_vector();
  const Values expected = random_values(A.rows);
  CHECK(krait::Solver(matrix, "-ksp_rtol 1e-12").solve(distribute(times(A, expected), x.layout()), x).converged());
  CHECK(distance(gather(x), expected) < 1e-10);
  check_mentions(error_of([&] { x.dot(Vector({context(), 8})); }), {"different Contexts"});
  check_mentions(error_of([] { krait::join(MPI_COMM_NULL); }), {"MPI_COMM_NULL"});
}

TEST_CASE("A back end that is not there is an error") {
  check_mentions(error_of([] { krait::Context("-backend gpu").rank(); }), {"-backend", "'gpu'", "cuda"});
  if (krait::Context().backend() == "cpu") {
    check_mentions(error_of([] { krait::Context("-backend cuda").rank(); }), {"needs a GPU"});
  }
}

TEST_CASE("Objects keep their Context alive, and it counts their memory") {
  const Vector x = [] {
    const krait::Context fresh = new_context();
    const std::size_t before = fresh.peak_memory();
    Vector made(krait::Layout::from_local_size(fresh, 1000));
    CHECK(fresh.peak_memory() == before + 1000 * sizeof(double));
    made.fill(1);
    return made;
  }();
  CHECK(x.sum() == 1000.0 * context().ranks());
}

TEST_CASE("Too little memory is an error that says how much was wanted") {
  auto& device = krait::detail::device_of(context());
  check_mentions(error_of([&] { krait::detail::Buffer<char>(device, std::size_t{1} << 60, "a test").size(); }),
                 {"out of", "a test", "1152921504606846976 bytes"});
  CHECK(distribute(Values{1, 2}, {context(), 2}).sum() == 3);
}

TEST_CASE("A Context and a Layout outlast a move") {
  std::pair old(context(), krait::Layout(context(), 5));
  const auto moved = std::move(old);                // NOLINT(performance-move-const-arg)
  CHECK(old.first.ranks() == moved.first.ranks());  // NOLINT(bugprone-use-after-move)
  CHECK(old.second == moved.second);
}

TEST_CASE("A count that does not fit into 32 bits is refused") {
  using namespace krait::detail;
  CHECK(checked_count(most_local_items) == most_local_items);
  check_mentions(error_of([] { checked_count(Index{1} << 32, "ghosts"); }), {"4294967296 ghosts", "use more ranks"});

  Device& device = device_of(context());
  const Buffer<Offset> counts(device, std::vector<Offset>{2000000000, 2000000000, 0}, "a test");
  check_mentions(error_of([&] { device.counts_to_offsets(counts.data(), 2); }), {"4000000000 entries"});
}

TEST_CASE("A buffer keeps its items as it grows") {
  krait::detail::Device& device = krait::detail::device_of(context());
  std::vector<int> items(100003);
  std::iota(items.begin(), items.end(), 0);
  krait::detail::Buffer<int> buffer(device, items, "a test");
  for (const std::size_t size : {300007, 4300021, 4300022, 6000017}) {
    const std::size_t kept = items.size();
    buffer = std::move(buffer).grown(device, size, "a test");
    items.resize(size, -int(size));
    device.copy(buffer.data() + kept, items.data() + kept, (size - kept) * sizeof(int));
    CHECK((buffer.download() == items));
  }
}
