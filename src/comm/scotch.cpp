#include "comm/scotch.hpp"

#ifdef KRAIT_WITH_SCOTCH
#include <mpi.h>

#include <algorithm>
#include <cstdio>

// It needs the headers above.
#include <ptscotch.h>

namespace krait::detail {
namespace {

template <class Object, auto end>
struct Scoped : Object {
  Scoped() = default;
  Scoped(const Scoped&) = delete;
  Scoped& operator=(const Scoped&) = delete;
  ~Scoped() { end(this); }
};

void check_scotch(int status) {
  if (status != 0) throw Error("PT-Scotch failed, as it does when memory runs out", Error::Kind::system);
}

// One more than is needed, since PT-Scotch takes a null pointer for a missing array.
std::vector<SCOTCH_Num> for_scotch(const std::vector<int>& numbers) {
  std::vector<SCOTCH_Num> copy(numbers.size() + 1);
  std::ranges::copy(numbers, copy.begin());
  return copy;
}

}  // namespace

bool can_partition_in_parallel() { return true; }

std::vector<int> partition_in_parallel(const Communicator& comm, const GraphPart& part) {
  std::vector<SCOTCH_Num> offsets = for_scotch(part.offsets), neighbours = for_scotch(part.neighbours),
                          weights = for_scotch(part.weights), owners(weights.size());
  const auto nodes = static_cast<SCOTCH_Num>(part.weights.size()), edges = offsets[nodes];

  // With one thread and random numbers of its own, the same graph gives the same parts.
  Scoped<SCOTCH_Context, SCOTCH_contextExit> context;
  SCOTCH_contextInit(&context);
  SCOTCH_contextOptionSetNum(&context, SCOTCH_OPTIONNUMDETERMINISTIC, 1);
  SCOTCH_contextRandomClone(&context);
  SCOTCH_contextRandomSeed(&context, 1);
  check_scotch(SCOTCH_contextThreadSpawn(&context, 1, nullptr));

  MPI_Comm ranks = MPI_Comm_f2c(static_cast<MPI_Fint>(comm.fortran_handle()));
  Scoped<SCOTCH_Dgraph, SCOTCH_dgraphExit> graph, in_context;
  SCOTCH_dgraphInit(&graph, ranks), SCOTCH_dgraphInit(&in_context, ranks);
  Scoped<SCOTCH_Strat, SCOTCH_stratExit> strategy;
  SCOTCH_stratInit(&strategy);
  check_scotch(SCOTCH_stratDgraphMapBuild(&strategy, SCOTCH_STRATSPEED, comm.size(), comm.size(), 0.03));
  check_scotch(SCOTCH_dgraphBuild(&graph, 0, nodes, nodes, offsets.data(), nullptr, weights.data(), nullptr, edges,
                                  edges, neighbours.data(), nullptr, nullptr));
  check_scotch(SCOTCH_contextBindDgraph(&context, &graph, &in_context));
  check_scotch(SCOTCH_dgraphPart(&in_context, comm.size(), &strategy, owners.data()));
  return {owners.begin(), owners.end() - 1};
}
#else
namespace krait::detail {

bool can_partition_in_parallel() { return false; }

std::vector<int> partition_in_parallel(const Communicator& /*comm*/, const GraphPart& /*part*/) {
  throw Error("this Krait was built without PT-Scotch");
}
#endif

}  // namespace krait::detail
