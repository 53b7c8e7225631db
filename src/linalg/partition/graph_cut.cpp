#include "linalg/partition/graph_cut.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <cstdlib>
#include <krait/error.hpp>
#include <mutex>
#include <new>
#include <numeric>

#ifdef KRAIT_WITH_METIS
#include <metis.h>
#endif

namespace krait::detail {

#ifdef KRAIT_WITH_METIS
namespace {

// METIS seeds rand(), and replaces two signal handlers, which it puts back without their flags.
template <class Call>
void call_metis(const Call& call) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  struct sigaction on_abort {
  }, on_term{};
  sigaction(SIGABRT, nullptr, &on_abort), sigaction(SIGTERM, nullptr, &on_term);
  alignas(int) std::array<char, 128> own_state{};
  char* programs_state = initstate(1, own_state.data(), own_state.size());
  const int status = call();
  setstate(programs_state);
  sigaction(SIGABRT, &on_abort, nullptr), sigaction(SIGTERM, &on_term, nullptr);
  if (status == METIS_ERROR_MEMORY) throw std::bad_alloc();
  if (status != METIS_OK) throw Error("METIS failed with status " + std::to_string(status), Error::Kind::system);
}

}  // namespace

bool can_partition_graphs() { return true; }

std::vector<int> partition_graph(std::vector<Edge> edges, const std::vector<Index>& weights, int parts) {
  std::ranges::sort(edges);
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  std::vector<idx_t> offsets(weights.size() + 1), neighbours(2 * edges.size() + 1);
  for (const auto [low, high] : edges) ++offsets[low], ++offsets[high];
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  for (const auto [low, high] : edges) neighbours[--offsets[low]] = high, neighbours[--offsets[high]] = low;
  edges = std::vector<Edge>();

  std::vector<idx_t> sizes(weights.size()), owners(weights.size());
  std::ranges::transform(weights, sizes.begin(),
                         [](Index weight) { return static_cast<idx_t>(std::max<Index>(weight, 1)); });
  auto nodes = static_cast<idx_t>(weights.size());
  idx_t constraints = 1, count = parts, cut = 0;
  call_metis([&] {
    return METIS_PartGraphKway(&nodes, &constraints, offsets.data(), neighbours.data(), sizes.data(), nullptr, nullptr,
                               &count, nullptr, nullptr, nullptr, &cut, owners.data());
  });
  return {owners.begin(), owners.end()};
}

std::vector<int> nested_dissection(std::span<const int> offsets, std::span<const int> neighbours) {
  auto nodes = static_cast<idx_t>(offsets.size() - 1);
  std::vector<idx_t> starts{0}, others, order(nodes), positions(nodes);
  others.reserve(neighbours.size() + 1);
  for (idx_t node = 0; node < nodes; ++node) {
    std::remove_copy(neighbours.begin() + offsets[node], neighbours.begin() + offsets[node + 1],
                     std::back_inserter(others), node);
    starts.push_back(static_cast<idx_t>(others.size()));
  }
  call_metis([&] {
    return METIS_NodeND(&nodes, starts.data(), others.data(), nullptr, nullptr, order.data(), positions.data());
  });
  return {order.begin(), order.end()};
}
#else
bool can_partition_graphs() { return false; }

std::vector<int> partition_graph(std::vector<Edge> /*edges*/, const std::vector<Index>& /*weights*/,
                                 int /*parts*/) {  // NOLINT(performance-*)
  throw Error("this Krait was built without METIS");
}

std::vector<int> nested_dissection(std::span<const int> /*offsets*/, std::span<const int> /*neighbours*/) {
  throw Error("this Krait was built without METIS");
}
#endif

}  // namespace krait::detail
