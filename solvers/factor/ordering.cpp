// Orderings for factorisation: reverse Cuthill-McKee (Cuthill and McKee, 1969; George, 1971), and Eigen's approximate
// minimum degree (Amestoy, Davis and Duff, 1996).
#include "solvers/factor/ordering.hpp"

#include <Eigen/OrderingMethods>
#include <algorithm>

namespace krait::detail {
namespace {

// Appends the component of `start` in breadth-first order, each node's new neighbours by rising degree.
void append_component(const HostPattern& graph, Local start, std::vector<bool>& is_seen, Order& order) {
  is_seen[start] = true;
  order.push_back(start);
  for (std::size_t at = order.size() - 1; at < order.size(); ++at) {
    const auto before = std::ssize(order);
    for (const Local neighbour : graph.row(order[at])) {
      if (!is_seen[neighbour]) order.push_back(neighbour);
      is_seen[neighbour] = true;
    }
    std::ranges::sort(order.begin() + before, order.end(), {},
                      [&](Local node) { return std::pair(graph.row(node).size(), node); });
  }
}

Order reverse_cuthill_mckee(const HostPattern& graph) {
  Order order;
  std::vector<bool> is_seen(graph.rows());
  for (Local node = 0; node < graph.rows(); ++node) {
    if (is_seen[node]) continue;
    // A first search finds a peripheral node, from which the real one starts.
    const std::size_t before = order.size();
    append_component(graph, node, is_seen, order);
    const Local far = order.back();
    for (; order.size() > before; order.pop_back()) is_seen[order.back()] = false;
    append_component(graph, far, is_seen, order);
  }
  std::ranges::reverse(order);
  return order;
}

Order minimum_degree(const HostPattern& graph) {
  checked_count(std::ssize(graph.columns) * 6 / 5 + 9 * Index{graph.rows()});  // Eigen counts its workspace in ints.
  const std::vector<char> ones(graph.columns.size(), 1);
  Eigen::SparseMatrix<char> workspace = Eigen::Map<const Eigen::SparseMatrix<char>>(
      graph.rows(), graph.rows(), std::ssize(ones), graph.offsets.data(), graph.columns.data(), ones.data());
  Eigen::AMDOrdering<int>::PermutationType order;
  Eigen::AMDOrdering<int>()(workspace.selfadjointView<Eigen::Lower>(), order);
  return {order.indices().begin(), order.indices().end()};
}

}  // namespace

Order order_of(const HostPattern& A, Ordering ordering) {
  if (ordering == Ordering::natural || A.rows() == 0) return natural_order(A.rows());
  return ordering == Ordering::rcm ? reverse_cuthill_mckee(symmetrised(A)) : minimum_degree(symmetrised(A));
}

// Row i of L has an entry for each node on the elimination tree's paths from A's entries in row i up to i (Liu, 1990).
Index predicted_fill(const HostPattern& A, Index enough) {
  const HostPattern graph = symmetrised(A);
  std::vector<Local> parent(A.rows(), -1), last_row(A.rows(), -1);
  Index entries = A.rows();
  for (Local i = 0; i < A.rows() && entries <= enough; ++i) {
    for (Local node : graph.row(i)) {
      for (; node < i && last_row[node] != i; node = parent[node]) {
        if (parent[node] < 0) parent[node] = i;
        last_row[node] = i;
        entries += 2;
      }
    }
  }
  return entries;
}

}  // namespace krait::detail
