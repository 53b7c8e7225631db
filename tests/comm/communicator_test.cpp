#include "comm/communicator.hpp"

#include <omp.h>
#include <unistd.h>

#include <stdexcept>

#include "comm/placement.hpp"
#include "exec/terms.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

using namespace test;
using namespace krait::detail;

TEST_CASE("ItemsByRank reaches ranks that do not know their senders", "[messages]") {
  const auto comm = Communicator::world();
  for (int round = 0; round < 20; ++round) {
    ItemsByRank<int> outgoing;
    ItemsByRank<int> expected;
    for (int other = 0; other < comm->size(); ++other) {
      if (other >= comm->rank()) outgoing[other] = std::vector(other + 1, 100 * round + comm->rank());
      if (other <= comm->rank()) expected[other] = std::vector(comm->rank() + 1, 100 * round + other);
    }
    CHECK(comm->sparse_alltoall(outgoing) == expected);
  }
}

TEST_CASE("combine uses the type's own addition", "[messages]") {
  const auto comm = Communicator::world();
  CHECK(comm->allreduce(comm->rank() + 1) == comm->size() * (comm->size() + 1) / 2);
  CHECK(comm->allreduce(Largest<int>{comm->rank()}).value == comm->size() - 1);
  CHECK(std::isnan(comm->allreduce(Smallest<double>{comm->rank() == 0 ? NAN : 1.0}).value));
}

TEST_CASE("An error on one rank reaches all", "[messages]") {
  const int last = context().ranks() - 1;
  const auto failing = [&](const auto& exception) {
    try {
      context().agree([&] {
        if (context().rank() == last) throw exception;
      });
    } catch (const krait::Error& error) {
      return error;
    }
    return krait::Error("(nothing was thrown)");
  };
  check_mentions(failing(std::runtime_error("disk on fire")).what(), {"disk on fire"});
  if (last > 0) check_mentions(failing(krait::Error("bad")).what(), {"rank " + std::to_string(last)});
  CHECK(failing(std::bad_alloc()).kind() == krait::Error::Kind::out_of_memory);
  CHECK_NOTHROW(context().agree([] {}));
}

TEST_CASE("Ranks do not oversubscribe the cores") {
  const auto comm = Communicator::world();
  const Placement placement = find_placement(*comm, {}, std::nullopt);
  if (environment("OMP_NUM_THREADS").empty()) {
    const int cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    CHECK(comm->allreduce(placement.threads) <= std::max(cores, comm->size()));
    if (comm->size() == 1) CHECK(placement.threads == omp_get_num_procs());
  } else {
    CHECK(placement.threads == omp_get_max_threads());
  }
}

TEST_CASE("Ranks take the GPUs that they see in turn, however the launcher has narrowed their sight") {
  const auto comm = Communicator::world();
  const int rank = comm->rank();
  const auto gpus = [](int first, int count) {
    std::vector<GpuIdentity> visible(count);
    for (GpuIdentity& gpu : visible) gpu[0] = static_cast<char>(++first);
    return visible;
  };
  const auto check = [&](const std::vector<GpuIdentity>& visible, std::optional<int> wanted, int gpu, bool shares) {
    const Placement placement = find_placement(*comm, visible, wanted);
    CHECK(placement.gpu == gpu);
    CHECK(placement.shares_gpu == shares);
  };
  check(gpus(0, 64), std::nullopt, rank, false);
  check(gpus(rank, 1), std::nullopt, 0, false);
  check(gpus(rank % 2 * 32, 32), std::nullopt, rank / 2, false);  // A set for each socket.
  check(gpus(0, 1), std::nullopt, 0, comm->size() > 1);
  check(gpus(0, 4), 3, 3, comm->size() > 1);
  CHECK(find_placement(*comm, gpus(0, 2), std::nullopt).gpu == (comm->size() > 2 ? 2 * rank / comm->size() : rank));
  CHECK(find_placement(*comm, gpus(0, 1), std::nullopt, 2).driver == rank / 2 * 2);
  CHECK(find_placement(*comm, gpus(rank % 2, 1), std::nullopt, comm->size()).driver == rank % 2);
  check_mentions(error_of([&] { find_placement(*comm, gpus(0, 2), is_last_rank() ? 2 : 0); }), {"no GPU 2", "sees 2"});

  // A Context of one rank each, as in an ensemble.
  CHECK(find_placement(*Communicator::self(), gpus(0, 64), std::nullopt).gpu == rank);
}
