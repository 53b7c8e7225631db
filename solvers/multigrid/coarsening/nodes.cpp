#include "solvers/multigrid/coarsening/nodes.hpp"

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

template <class T>
GhostedCsr<T> row_adder(Executor& exec, const Layout& nodes, const Layout& rows) {
  const auto count = static_cast<Local>(nodes.local_size()), n = static_cast<Local>(rows.local_size());
  const int block_size = rows.block_size();
  GhostedCsr<T> adder{
      {nodes, rows, {count, n, block_size, make_buffer<Offset>(exec, count + 1), make_buffer<Local>(exec, n)}, {}},
      make_buffer<T>(exec, n)};
  Offset* offsets = adder.block.offsets.data();
  Local* columns = adder.block.columns.data();
  T* values = adder.values.data();
  exec.for_each(
      count + 1, KRAIT_LAMBDA(Local node) { offsets[node] = node * block_size; });
  exec.for_each(
      n, KRAIT_LAMBDA(Local row) {
        columns[row] = row;
        values[row] = T{1};
      });
  return adder;
}

}  // namespace

template <class T>
GhostedCsr<T> node_matrix(const GhostedCsr<T>& A) {
  const Event event(A.exec(), "MGNodes");
  const int block_size = A.rows.block_size();
  const Layout nodes = Layout::from_local_size(A.rows.context(), A.rows.local_size() / block_size);
  GhostedCsr<T> merged = merge_columns(A, nodes, block_size);
  return spgemm(row_adder<T>(A.exec(), nodes, A.rows), std::move(merged));
}

KRAIT_INSTANTIATE_FUNCTION(node_matrix)

}  // namespace krait::detail::KRAIT_BACKEND
