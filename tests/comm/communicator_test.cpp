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

TEST_CASE("Mail reaches ranks that do not know their senders") {
  const auto comm = Communicator::world();
  for (int round = 0; round < 20; ++round) {
    Mail<int> outgoing;
    Mail<int> expected;
    for (int other = 0; other < comm->size(); ++other) {
      if (other >= comm->rank()) outgoing[other] = std::vector(other + 1, 100 * round + comm->rank());
      if (other <= comm->rank()) expected[other] = std::vector(comm->rank() + 1, 100 * round + other);
    }
    CHECK(comm->deliver(outgoing) == expected);
  }
}

TEST_CASE("combine uses the type's own addition") {
  const auto comm = Communicator::world();
  CHECK(comm->combine(comm->rank() + 1) == comm->size() * (comm->size() + 1) / 2);
  CHECK(comm->combine(Largest<int>{comm->rank()}).value == comm->size() - 1);
  CHECK(std::isnan(comm->combine(Smallest<double>{comm->rank() == 0 ? NAN : 1.0}).value));
}

TEST_CASE("An error on one rank reaches all") {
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
  const Placement placement = find_placement(*comm);
  CHECK(placement.node_rank == comm->rank());
  if (environment("OMP_NUM_THREADS").empty()) {
    const int cores = static_cast<int>(sysconf(_SC_NPROCESSORS_ONLN));
    CHECK(comm->combine(placement.threads) <= std::max(cores, comm->size()));
    if (comm->size() == 1) CHECK(placement.threads == omp_get_num_procs());
  } else {
    CHECK(placement.threads == omp_get_max_threads());
  }
}
