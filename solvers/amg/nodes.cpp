#include "solvers/amg/nodes.hpp"

#include "exec/event_log.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// Walks through the rows of one node side by side.
struct NodeWalk {
  BlockView A;
  int block_size;
  Local own_columns;
  const Local* node_of_ghost;
  Offset* cursors;  // One for each row.

  KRAIT_INLINE Local node_at(Offset k) const {
    const Local column = A.columns[k];
    return column < own_columns ? column / block_size : node_of_ghost[column - own_columns];
  }

  // For each node that this one couples to, rising: entry(k) for each of the block's, and then finish(other node).
  template <class Entry, class Finish>
  KRAIT_KERNEL_INLINE void each_block(Local node, Entry entry, Finish finish) const {
    constexpr Local none = most_local_items;
    for (Local other = -1; other != none;) {
      Local next = none;
      for (Local row = node * block_size; row < (node + 1) * block_size; ++row) {
        Offset k = other < 0 ? A.offsets[row] : cursors[row];
        const Offset end = A.offsets[row + 1];
        for (; k < end && node_at(k) == other; ++k) entry(k);
        if (k < end) next = smaller(next, node_at(k));
        cursors[row] = k;
      }
      if (other >= 0) finish(other);
      other = next;
    }
  }
};

}  // namespace

template <class T>
Joined<T> node_matrix(const Joined<T>& matrix, int block_size) {
  Executor& exec = matrix.exec();
  const Event event(exec, "MGNodes");
  const CsrView<T> A = matrix.view();
  const Local count = A.rows / block_size;
  const Layout layout = Layout::from_local_size(matrix.rows.context(), count);
  Joined<T> nodes{{layout, layout, {}, {}}, {}};
  std::vector<Local> ghost_nodes;
  for (const Index ghost : matrix.ghosts) {
    if (nodes.ghosts.empty() || nodes.ghosts.back() != ghost / block_size) nodes.ghosts.push_back(ghost / block_size);
    ghost_nodes.push_back(count + static_cast<Local>(nodes.ghosts.size()) - 1);
  }
  const Buffer<Local> node_of_ghost = upload(exec, ghost_nodes);
  const Buffer<Offset> cursors = make_buffer<Offset>(exec, A.rows);
  const NodeWalk walk{A, block_size, A.rows, node_of_ghost.data(), cursors.data()};

  Buffer<Offset> lengths = make_buffer<Offset>(exec, count + 1);
  Offset* offsets = lengths.data();
  exec.for_each(
      count, KRAIT_LAMBDA(Local node) {
        Offset length = 0;
        walk.each_block(
            node, [](Offset /*k*/) {}, [&](Local /*other*/) { ++length; });
        offsets[node] = length;
      });
  nodes.block = block_from(exec, std::move(lengths), count + static_cast<Local>(nodes.ghosts.size()));
  nodes.values = make_buffer<T>(exec, nodes.block.columns.size());
  Local* columns = nodes.block.columns.data();
  T* values = nodes.values.data();
  exec.for_each(
      count, KRAIT_LAMBDA(Local node) {
        Offset to = offsets[node];
        Real<T> sum = 0;
        walk.each_block(
            node, [&](Offset k) { sum += abs(A.values[k]); },
            [&](Local other) {
              columns[to] = other;
              values[to++] = sum;
              sum = 0;
            });
      });
  return nodes;
}

#define KRAIT_INSTANTIATE(T) template Joined<T> node_matrix(const Joined<T>&, int);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
