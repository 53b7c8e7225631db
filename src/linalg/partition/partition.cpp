#include "linalg/partition/partition.hpp"

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "linalg/matrix/matrix.hpp"
#include "linalg/partition/graph_cut.hpp"

namespace krait::detail {
namespace {

// With fewer nodes per part, METIS leaves parts empty and prints warnings.
constexpr Index least_nodes_for_a_cut = 8;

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
        "matrix "
        "has {}; use nonzeros",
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

}  // namespace

std::string_view name(Partitioning type) {
  return type == Partitioning::even ? "even" : type == Partitioning::metis ? "metis" : "nonzeros";
}

Partitioning requested_partitioning(const Context& context) {
  Partitioning type = OptionReader(store(context.options()))
                          .choice(matrix_options(), Parameter<Partitioning>{"mat_partitioning_type"})
                          .value();
  if (type == Partitioning::metis && !can_partition_graphs())
    fail("-mat_partitioning_type metis is not available: this Krait was built without METIS");
  return type;
}

std::optional<std::vector<Index>> partition(const Pattern& A, Partitioning type) {
  const Communicator& comm = device_of(A.rows.context()).comm();
  if (type == Partitioning::even || comm.size() == 1 || A.nonzeros == 0) return std::nullopt;
  const int block_size = A.rows.block_size();
  const bool cuts = type == Partitioning::metis && A.rows.size() / block_size >= least_nodes_for_a_cut * comm.size();
  const std::vector<int> owners = cuts ? by_graph(comm, A) : by_nonzeros(comm, A);
  if (comm.allreduce(std::ssize(owners) - std::ranges::count(owners, comm.rank())) == 0) return std::nullopt;
  ItemsByRank<Index> moving;
  comm.share_errors([&] {
    for (Local row = 0; row < A.local.rows; ++row) moving[owners[row / block_size]].push_back(A.rows.first() + row);
  });
  return in_rank_order(comm.sparse_alltoall(moving));
}

}  // namespace krait::detail
