#include "solvers/multigrid/coarsening/nodes.hpp"

#include <numeric>

#include "exec/event_log.hpp"
#include "linalg/spgemm/spgemm.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// Replaces the entries of a row that lie in one node's columns by the sum of their magnitudes.
template <class T>
GhostedCsr<T> merge_columns(const GhostedCsr<T>& matrix, const Layout& nodes, int block_size) {
  const CsrView<T> A = matrix.view();
  const Buffer<Index> node_indices = global_columns(matrix);
  Index* node = node_indices.data();
  matrix.exec().for_each(
      A.cols, KRAIT_LAMBDA(Local column) { node[column] /= block_size; });
  GhostedCsr<T> merged = select<T>(
      matrix,
      KRAIT_LAMBDA(Local row, Offset k) { return k == A.offsets[row] || node[A.columns[k]] != node[A.columns[k - 1]]; },
      KRAIT_LAMBDA(Local row, Offset first) {
        Real<T> sum = 0;
        for (Offset k = first; k < A.offsets[row + 1] && node[A.columns[k]] == node[A.columns[first]]; ++k)
          sum += abs(A.values[k]);
        return T(sum);
      });
  renumber(merged, nodes, node);
  return merged;
}

// Adds up the rows of each node. The last node's may lie on later ranks, and then are ghosts.
template <class T>
GhostedCsr<T> row_adder(Executor& exec, const Layout& nodes, const Layout& rows, int size, Local lead) {
  const auto count = static_cast<Local>(nodes.local_size()), n = count * size;
  const Index end = rows.first() + rows.local_size();
  std::vector<Index> ghosts(count == 0 ? 0 : rows.first() + lead + n - end);
  std::iota(ghosts.begin(), ghosts.end(), end);
  const Local cols = GhostedPattern::with_ghosts(Local(rows.local_size()), std::ssize(ghosts));
  GhostedCsr<T> adder{
      {nodes, rows, {count, cols, size, make_buffer<Offset>(exec, count + 1), make_buffer<Local>(exec, n)}, ghosts},
      make_buffer<T>(exec, n)};
  Offset* offsets = adder.block.offsets.data();
  Local* columns = adder.block.columns.data();
  T* values = adder.values.data();
  exec.for_each(
      count + 1, KRAIT_LAMBDA(Local node) { offsets[node] = node * size; });
  exec.for_each(
      n, KRAIT_LAMBDA(Local at) {
        columns[at] = lead + at;
        values[at] = T{1};
      });
  return adder;
}

// For a matrix whose tiles are its nodes' blocks.
template <class T>
GhostedCsr<T> sum_tiles(const GhostedCsr<T>& matrix, BlockPattern tiles, const Layout& nodes, int size) {
  std::vector<Index> ghosts;
  for (std::size_t at = 0; at < matrix.ghosts.size(); at += size) ghosts.push_back(matrix.ghosts[at] / size);
  GhostedCsr<T> result{{nodes, nodes, std::move(tiles), std::move(ghosts)}, {}};
  result.values = make_buffer<T>(matrix.exec(), result.block.columns.size());
  const CsrView<T> A = matrix.view();
  const BlockView N = result.block.view();
  T* values = result.values.data();
  for_each_team(
      matrix.exec(), N, KRAIT_LAMBDA(const Team& team, Local node) {
        team.each(N.offsets[node], N.offsets[node + 1], [&](Offset tile) {
          Real<T> sum = 0;
          for (Local row = node * size; row < (node + 1) * size; ++row) {
            const T* first = A.values + A.offsets[row] + (tile - N.offsets[node]) * size;
            for (int c = 0; c < size; ++c) sum += abs(first[c]);
          }
          values[tile] = T(sum);
        });
      });
  return result;
}

bool are_whole_nodes(const std::vector<Index>& ghosts, int size) {
  for (std::size_t at = 0; at < ghosts.size(); ++at) {
    if (ghosts[at] != ghosts[at - at % size] / size * size + Index(at % size)) return false;
  }
  return ghosts.size() % size == 0;
}

Index nodes_before(Index row, int size) { return (row + size - 1) / size; }

}  // namespace

template <class T>
int size_of_translating_nodes(const Matrix<T>& matrix, int only) {
  constexpr int largest = 6;
  constexpr Index sample = 4000;
  const MatrixView<T> A = matrix.view();
  const Index stride = matrix.rows().size() / sample | 1,
              first = (A.first_row + stride - 1) / stride * stride - A.first_row;
  Executor& exec = executor(matrix.device());
  // The rows that have couplings, and then those that agree with each size.
  using Votes = Sums<int, largest>;
  const Votes votes = exec.comm().allreduce(exec.reduce<Votes>(
      Local(std::max<Index>(A.rows - first + stride - 1, 0) / stride) * largest, KRAIT_LAMBDA(Local item) {
        const auto row = Local(first + item / largest * stride);
        const int size = 1 + item % largest;
        const Index own = A.first_row + row;
        T sums[largest] = {};
        Real<T> couplings = 0, across = 0, stray = 0;
        A.each(row, [&](Offset k, Local column) {
          if (column != row) couplings += abs(A.values[k]);
          if (A.global(column) % size != own % size) across += abs(A.values[k]);
          sums[A.global(column) % size] += A.values[k];
        });
        for (int other = 0; other < size; ++other) stray += other == own % size ? 0 : abs(sums[other]);
        // A mass term may leave a little. A beam's rotation, which is no translation, leaves more than its diagonal.
        const bool is_annihilated = size == 1 || abs(sums[own % size]) < Real<T>(0.5) * abs(A.diagonal(row));
        // Unknowns that do not couple, as in a vector Laplacian, are cheaper to coarsen one by one.
        const bool is_coupled = size == 1 || only > 1 || across > 0;
        Votes vote;
        vote.terms[size - 1] = is_annihilated && is_coupled && stray < Real<T>(1e-3) * couplings ? 1 : 0;
        return vote;
      }));
  for (int size = largest; size > 1; --size) {
    if ((only == 1 || size == only) && matrix.rows().size() % size == 0 && votes[size - 1] > 0.7 * votes[0])
      return size;
  }
  return 1;
}

Nodes::Nodes(const Layout& rows, int size)
    : rows_(rows),
      size_(size),
      lead_(Local(std::min(nodes_before(rows.first(), size) * size - rows.first(), rows.local_size()))),
      nodes_(Layout::from_local_size(
          rows.context(), nodes_before(rows.first() + rows.local_size(), size) - nodes_before(rows.first(), size))) {}

template <class T>
GhostedCsr<T> Nodes::condensed(const GhostedCsr<T>& A) const {
  Executor& exec = A.exec();
  const Event event(exec, "MGNodes");
  std::optional<BlockPattern> tiles;
  exec.comm().share_errors([&] {
    if (lead_ == 0 && are_whole_nodes(A.ghosts, size_)) tiles = tiles_of(exec, A.block.view(), size_);
  });
  if (exec.comm().allreduce(tiles ? 0 : 1) == 0) return sum_tiles(A, std::move(tiles).value(), nodes_, size_);
  GhostedCsr<T> merged = merge_columns(A, nodes_, size_);
  return spgemm(row_adder<T>(exec, nodes_, A.rows, size_, lead_), std::move(merged));
}

Buffer<Index> Nodes::to_rows(const Index* of_nodes) const {
  Executor& exec = executor(device_of(rows_.context()));
  const Exchange halo = halo_for(nodes_, lead_ > 0 ? std::vector{rows_.first() / size_} : std::vector<Index>{});
  const Index* of_lead = exchange_items<Index>(
      exec, halo, KRAIT_LAMBDA(Local node) { return of_nodes[node]; });
  Buffer<Index> result = make_buffer<Index>(exec, rows_.local_size());
  Index* of_rows = result.data();
  const Local lead = lead_, size = size_;
  exec.for_each(
      Local(result.size()), KRAIT_LAMBDA(Local i) { of_rows[i] = i < lead ? *of_lead : of_nodes[(i - lead) / size]; });
  if (!halo.empty()) exec.wait();  // The halo's buffers go with it.
  return result;
}

#define KRAIT_INSTANTIATE(T) template GhostedCsr<T> Nodes::condensed(const GhostedCsr<T>&) const;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)
KRAIT_INSTANTIATE_FUNCTION(size_of_translating_nodes)

}  // namespace krait::detail::KRAIT_BACKEND
