#include "linalg/partition/partition.hpp"

#include <algorithm>
#include <numeric>

#include "comm/scotch.hpp"
#include "core/fail.hpp"
#include "linalg/matrix/matrix.hpp"
#include "linalg/partition/graph_cut.hpp"

namespace krait::detail {
namespace {

// With fewer nodes per part, METIS leaves parts empty and prints warnings.
constexpr Index least_nodes_for_a_cut = 8;

// A smaller system is solved before it could be partitioned.
constexpr Index rows_worth_a_cut = 50000;

std::vector<Index> entry_counts(const Pattern& A) {
  const int block_size = A.rows.block_size();
  const std::vector<Offset> offsets = A.local.offsets.download();
  std::vector<Index> counts(A.local.rows / block_size);
  for (Local row = 0; row < A.local.rows; ++row) counts[row / block_size] += offsets[row + 1] - offsets[row];
  const auto& [rows, remote_offsets, ghosts] = A.on_host;
  for (std::size_t at = 0; at < rows.size(); ++at)
    counts[rows[at] / block_size] += remote_offsets[at + 1] - remote_offsets[at];
  return counts;
}

// Splits all entries into equal contiguous shares, and gives each node to the share that holds its middle entry.
std::vector<int> by_nonzeros(const Communicator& comm, const Pattern& A) {
  const std::vector<Index> of_ranks = comm.allgather(Index{A.entries()});
  Index before = std::reduce(of_ranks.begin(), of_ranks.begin() + comm.rank());
  std::vector<int> owners;
  comm.share_errors([&] {
    for (const Index count : entry_counts(A)) {
      const double share = (double(before) + double(count) / 2) / double(A.nonzeros);
      owners.push_back(std::min(static_cast<int>(share * comm.size()), comm.size() - 1));
      before += count;
    }
  });
  return owners;
}

std::vector<Edge> edges_of(const Pattern& A) {
  const int block_size = A.rows.block_size();
  std::vector<Edge> edges;
  const auto add = [&](Local row, Index column) {
    const auto [low, high] = std::minmax({(A.rows.first() + row) / block_size, column / block_size});
    const Edge edge{static_cast<int>(low), static_cast<int>(high)};
    if (low != high && (edges.empty() || edges.back() != edge)) edges.push_back(edge);
  };
  const std::vector<Offset> offsets = A.local.offsets.download();
  const std::vector<Local> columns = A.local.columns.download(), remote_columns = A.remote.columns.download();
  for (Local row = 0; row < A.local.rows; ++row) {
    for (Offset k = offsets[row]; k < offsets[row + 1]; ++k) add(row, A.columns.first() + columns[k]);
  }
  const auto& [rows, remote_offsets, ghosts] = A.on_host;
  for (std::size_t at = 0; at < rows.size(); ++at) {
    for (Offset k = remote_offsets[at]; k < remote_offsets[at + 1]; ++k) add(rows[at], ghosts[remote_columns[k]]);
  }
  std::ranges::sort(edges);
  return {edges.begin(), std::unique(edges.begin(), edges.end())};
}

template <class Item>
std::vector<Item> in_rank_order(const ItemsByRank<Item>& mail) {
  std::vector<Item> all;
  for (const auto& [rank, some] : mail) all.insert(all.end(), some.begin(), some.end());
  return all;
}

std::vector<int> by_graph(const Communicator& comm, const Pattern& A) {
  if (A.nonzeros + A.rows.size() > most_entries_for_a_cut) {
    fail(
        "-mat_partitioning_type metis works on one rank, and takes at most {} rows and entries together, but this "
        "matrix has {}; use nonzeros",
        most_entries_for_a_cut, A.nonzeros + A.rows.size());
  }
  ItemsByRank<Edge> edges;
  ItemsByRank<Index> weights;
  comm.share_errors([&] { edges[0] = edges_of(A), weights[0] = entry_counts(A); });
  edges = comm.sparse_alltoall(edges);
  weights = comm.sparse_alltoall(weights);
  ItemsByRank<int> answers;
  comm.share_errors([&] {
    if (comm.rank() != 0) return;
    const std::vector<int> owners =
        partition_graph(in_rank_order(std::exchange(edges, {})), in_rank_order(weights), comm.size());
    for (auto first = owners.begin(); const auto& [rank, some] : weights) {
      answers[rank].assign(first, first + std::ssize(some));
      first += std::ssize(some);
    }
  });
  return std::move(comm.sparse_alltoall(answers)[0]);
}

// The matrix's pattern need not be symmetric, so each edge goes to the owners of both its ends.
std::vector<int> by_graph_in_parallel(const Communicator& comm, const Pattern& A) {
  const int block_size = A.rows.block_size();
  if (A.rows.size() / block_size > most_entries_for_a_cut ||
      A.nonzeros / block_size / block_size > most_entries_for_a_cut)
    fail("-mat_partitioning_type ptscotch takes at most {} nodes and couplings; use nonzeros", most_entries_for_a_cut);
  using Arc = std::pair<int, int>;
  ItemsByRank<Edge> edges;
  comm.share_errors([&] {
    for (const Edge edge : edges_of(A)) {
      const int first = A.rows.owner(Index{edge.low} * block_size),
                second = A.rows.owner(Index{edge.high} * block_size);
      edges[first].push_back(edge);
      if (second != first) edges[second].push_back(edge);
    }
  });
  edges = comm.sparse_alltoall(edges);
  GraphPart part;
  comm.share_errors([&] {
    const Index first = A.rows.first() / block_size, count = A.local.rows / block_size;
    std::vector<Arc> arcs;
    for (const auto [low, high] : in_rank_order(std::exchange(edges, {}))) {
      if (low >= first) arcs.emplace_back(low - first, high);
      if (high < first + count) arcs.emplace_back(high - first, low);
    }
    std::ranges::sort(arcs);
    arcs.erase(std::unique(arcs.begin(), arcs.end()), arcs.end());
    part.offsets.resize(count + 1);
    for (const auto& [node, neighbour] : arcs) ++part.offsets[node + 1], part.neighbours.push_back(neighbour);
    std::partial_sum(part.offsets.begin(), part.offsets.end(), part.offsets.begin());
    for (const Index entries : entry_counts(A))
      part.weights.push_back(int(std::max<Index>(entries / block_size / block_size, 1)));
  });
  return partition_in_parallel(comm, part);
}

}  // namespace

std::string_view name(Partitioning type) {
  constexpr std::string_view names[] = {"even", "nonzeros", "metis", "ptscotch", "auto"};
  return names[static_cast<int>(type)];
}

Partitioning resolved(Partitioning type, const Pattern& A) {
  if (type != Partitioning::automatic) return type;
  const bool is_scattered = A.most_ghosts * A.rows.context().ranks() > A.rows.size();
  const bool pays = A.rows.size() >= rows_worth_a_cut && A.nonzeros <= most_entries_for_a_cut;
  return is_scattered && pays && can_partition_in_parallel() ? Partitioning::ptscotch : Partitioning::even;
}

Partitioning requested_partitioning(const Context& context) {
  Partitioning type = OptionReader(store(context.options()))
                          .choice(matrix_options(), Parameter<Partitioning>{"mat_partitioning_type"})
                          .value();
  if (type == Partitioning::metis && !can_partition_graphs())
    fail("-mat_partitioning_type metis is not available: this Krait was built without METIS");
  if (type == Partitioning::ptscotch && !can_partition_in_parallel())
    fail("-mat_partitioning_type ptscotch is not available: this Krait was built without PT-Scotch");
  return type;
}

std::optional<std::vector<Index>> partition(const Pattern& A, Partitioning type) {
  const Communicator& comm = device_of(A.rows.context()).comm();
  if (type == Partitioning::even || comm.size() == 1 || A.nonzeros == 0) return std::nullopt;
  const int block_size = A.rows.block_size();
  if (A.rows.size() / block_size < least_nodes_for_a_cut * comm.size()) type = Partitioning::nonzeros;
  const std::vector<int> owners = type == Partitioning::metis      ? by_graph(comm, A)
                                  : type == Partitioning::ptscotch ? by_graph_in_parallel(comm, A)
                                                                   : by_nonzeros(comm, A);
  if (comm.allreduce(std::ssize(owners) - std::ranges::count(owners, comm.rank())) == 0) return std::nullopt;
  ItemsByRank<Index> moving;
  comm.share_errors([&] {
    for (Local row = 0; row < A.local.rows; ++row) moving[owners[row / block_size]].push_back(A.rows.first() + row);
  });
  return in_rank_order(comm.sparse_alltoall(moving));
}

}  // namespace krait::detail
