// Finite elements on a mesh with right angles leave half of a matrix's entries zero. Multigrid drops those first, since
// every product and smoothing step would carry them.
#include "solvers/multigrid/pruning.hpp"

#include "exec/event_log.hpp"
#include "linalg/assembly/plan.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
struct EntryMatters {
  CsrView<T> A;
  const T* diagonal;

  KRAIT_INLINE bool operator()(Local row, Offset k) const {
    const Local column = A.columns[k];
    const bool is_zero = is_negligible(A.values[k], smaller(abs(diagonal[row]), abs(diagonal[column])));
    return int{!is_zero} + int{column == row} > 0;
  }
};

template <class T>
Buffer<T> whole_diagonal(const Matrix<T>& A) {
  Buffer<T> diagonal = make_buffer<T>(A.device(), A.local_rows());
  A.ops().diagonal(A, diagonal.data());
  return diagonal;
}

// Room for `kept` values of the local block, followed by the remote block's values.
template <class T>
Buffer<T> with_remote_values(const Matrix<T>& A, std::size_t kept) {
  const std::size_t local = A.local().entries, remote = A.values().size() - local;
  Buffer<T> values = make_buffer<T>(A.device(), kept + remote);
  A.device().copy(values.data() + kept, A.values().data() + local, remote * sizeof(T));
  return values;
}

template <class T>
std::pair<BlockPattern, Buffer<T>> pruned_block(const Matrix<T>& matrix) {
  Executor& exec = executor(matrix.device());
  const CsrView<T> A = matrix.local();
  const Buffer<T> diagonal = whole_diagonal(matrix);
  const EntryMatters<T> matters{A, diagonal.data()};
  Buffer<Offset> lengths = make_buffer<Offset>(exec, A.rows + 1);
  count_kept(exec, A, matters, lengths.data());
  BlockPattern block = block_from(exec, std::move(lengths), A.cols);
  Buffer<T> kept = with_remote_values(matrix, block.columns.size());
  Local* columns = block.columns.data();
  T* values = kept.data();
  put_kept(
      exec, A, matters, block.offsets.data(),
      KRAIT_LAMBDA(Local /*row*/, Offset k, Offset to) { columns[to] = A.columns[k], values[to] = A.values[k]; });
  return {std::move(block), std::move(kept)};
}

}  // namespace

template <class T>
Entries<T> pruned(const Matrix<T>& A) {
  const Event event(A.device(), "MGPrune");
  auto [block, values] = with_shared_errors(A.device(), [&] { return pruned_block(A); });
  std::vector<PlacedEntry> foreign;
  A.device().comm().share_errors([&] {
    for (const Entry<T>& entry : A.remote_entries()) foreign.push_back({0, entry.row - A.rows().first(), entry.column});
  });
  return {pattern_of(A.rows(), A.columns(), std::move(block), foreign), std::move(values)};
}

template <class T>
std::optional<Entries<T>> pruned_again(const Matrix<T>& matrix, std::shared_ptr<const Pattern> pattern) {
  Executor& exec = executor(matrix.device());
  const Event event(exec, "MGPrune");
  const CsrView<T> A = matrix.local();
  const BlockView kept = pattern->local.view();
  const Buffer<T> diagonal = whole_diagonal(matrix);
  const EntryMatters<T> matters{A, diagonal.data()};
  Entries<T> result{std::move(pattern), with_remote_values(matrix, kept.entries)};
  T* values = result.values.data();
  const Index missed = exec.reduce<Index>(
      A.rows, KRAIT_LAMBDA(Local row) {
        Index count = 0;
        for (Offset k = A.offsets[row], to = kept.offsets[row]; k < A.offsets[row + 1]; ++k) {
          if (to < kept.offsets[row + 1] && kept.columns[to] == A.columns[k]) {
            values[to++] = A.values[k];
          } else if (matters(row, k)) {
            ++count;
          }
        }
        return count;
      });
  if (exec.comm().allreduce(missed) > 0) return std::nullopt;
  return result;
}

KRAIT_INSTANTIATE_FUNCTION(pruned)
KRAIT_INSTANTIATE_FUNCTION(pruned_again)

}  // namespace krait::detail::KRAIT_BACKEND
