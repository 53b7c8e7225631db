// Orderings for factorisation: reverse Cuthill-McKee (Cuthill and McKee, 1969; George, 1971), Eigen's approximate
// minimum degree (Amestoy, Davis and Duff, 1996), and METIS's nested dissection.
#include "solvers/factor/ordering.hpp"

#include <Eigen/OrderingMethods>
#include <algorithm>

#include "linalg/partition/graph_cut.hpp"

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

// Each node's parent in the elimination tree, or -1 (Liu, 1990).
std::vector<Local> elimination_tree(const HostPattern& graph) {
  std::vector<Local> parent(graph.rows(), -1), ancestor(graph.rows(), -1);
  for (Local i = 0; i < graph.rows(); ++i) {
    for (Local node : graph.row(i)) {
      while (node >= 0 && node < i) {
        const Local next = std::exchange(ancestor[node], i);
        if (next < 0) parent[node] = i;
        node = next;
      }
    }
  }
  return parent;
}

// A parent comes after its children, so one pass upwards sizes the subtrees, and one pass downwards places them.
Order postorder(const std::vector<Local>& parent) {
  const auto n = static_cast<Local>(parent.size());
  std::vector<Local> size(n, 1), end(n);
  for (Local node = 0; node < n; ++node) {
    if (parent[node] >= 0) size[parent[node]] += size[node];
  }
  Order order(n);
  for (Local node = n - 1, end_of_roots = n; node >= 0; --node) {
    Local& room = parent[node] < 0 ? end_of_roots : end[parent[node]];
    order[end[node] = room - 1] = node;
    room -= size[node];
  }
  return order;
}

}  // namespace

Order order_of(const HostPattern& A, Ordering ordering) {
  if (ordering == Ordering::natural || A.rows() == 0) return natural_order(A.rows());
  const HostPattern graph = symmetrised(A);
  if (ordering == Ordering::nd && can_partition_graphs()) return nested_dissection(graph.offsets, graph.columns);
  return ordering == Ordering::rcm ? reverse_cuthill_mckee(graph) : minimum_degree(graph);
}

// Row i of L is the union of the tree's paths from A's entries in row i up to i. In postorder, each path is marked by
// +1 at its start and by -1 where it meets the path before, so that a column's length is the sum of the marks in its
// subtree (Gilbert, Ng and Peyton, 1994).
FactorWork predicted_work(const HostPattern& A) {
  const HostPattern graph = symmetrised(A);
  const std::vector<Local> parent = elimination_tree(graph);
  std::vector<Local> last_start(A.rows(), -1), joined = natural_order(A.rows());
  std::vector<Index> marks(A.rows());
  const auto lowest_open_ancestor = [&](Local node) {
    while (joined[node] != node) node = joined[node] = joined[joined[node]];
    return node;
  };
  FactorWork work{-A.rows(), 0};
  for (const Local node : postorder(parent)) {
    for (const Local row : graph.row(node)) {
      if (row < node) continue;
      ++marks[node];
      if (const Local before = std::exchange(last_start[row], node); before >= 0) --marks[lowest_open_ancestor(before)];
    }
    work.entries += 2 * marks[node];
    work.multiplications += abs2(double(marks[node]));
    if (parent[node] >= 0) marks[joined[node] = parent[node]] += marks[node] - 1;
  }
  return work;
}

}  // namespace krait::detail
