#include "linalg/matrix/analysis.hpp"

#include <algorithm>

#include "linalg/arrays/vector_ops.hpp"

namespace krait::detail {
namespace {

// On the host, because column sums on a GPU would take atomic additions, whose order changes from run to run.
template <class T>
Real<T> largest_column_sum(const Matrix<T>& A) {
  const auto column_sums = [&](const BlockPattern& block, std::size_t first) {
    const std::vector<Local> columns = block.columns.download();
    const std::vector<T> values = A.values().download(first, columns.size());
    std::vector<Real<T>> sums(block.cols);
    for (std::size_t k = 0; k < values.size(); ++k) sums[columns[k]] += abs(values[k]);
    return sums;
  };
  std::vector<Real<T>> owned;
  std::vector<Real<T>> of_ghosts;
  A.device().comm().share_errors([&] {
    owned = column_sums(A.pattern().local, 0);
    of_ghosts = column_sums(A.pattern().remote, A.local().entries);
  });
  A.halo().add_to_owners(of_ghosts, owned);
  Largest<Real<T>> largest{0};
  for (const Real<T> sum : owned) largest += {sum};
  return A.device().comm().allreduce(largest).value;
}

// Sends each off-rank entry a[i][j] to the owner of row j, which compares it with a[j][i].
template <class T>
bool has_remote_asymmetry(const Matrix<T>& A, Symmetry kind, const Buffer<Real<T>>& row_scales) {
  struct Query {
    Entry<T> entry;
    Real<T> row_scale;
  };
  const Index first = A.rows().first();
  std::vector<Entry<T>> mine;
  std::vector<Real<T>> scales;
  ItemsByRank<Query> queries;
  const auto scale_of = [&](Index row) { return scales.empty() ? 0 : scales[row - first]; };
  A.device().comm().share_errors([&] {
    mine = A.remote_entries();
    scales = row_scales.download();
    for (const auto& entry : mine) queries[A.rows().owner(entry.column)].push_back({entry, scale_of(entry.row)});
  });
  const auto place = [](const Entry<T>& entry) { return std::pair(entry.row, entry.column); };
  for (const auto& [rank, received] : A.device().comm().sparse_alltoall(queries)) {
    for (const auto& [entry, row_scale] : received) {
      const std::pair wanted(entry.column, entry.row);
      const auto found = std::ranges::lower_bound(mine, wanted, {}, place);
      const T mirror = found != mine.end() && place(*found) == wanted ? found->value : T{};
      if (!mirror_within_rounding(kind, entry.value, mirror, row_scale, scale_of(entry.column))) return true;
    }
  }
  return false;
}

template <class T>
bool has_symmetry(const Matrix<T>& A, Symmetry kind) {
  if (A.rows() != A.columns()) return false;
  const Communicator& comm = A.device().comm();
  // Many symmetric matrices are so bit for bit, and that test needs no row scales. If earlier values needed them, new
  // ones probably do too.
  Buffer<Real<T>>& scales = A.row_scratch();
  bool block_is_exact = false;
  comm.share_errors(
      [&] { block_is_exact = kind == Symmetry::hermitian && scales.size() == 0 && A.has_exactly_hermitian_block(); });
  const auto holds_on_all = [&](bool holds) { return comm.allreduce(holds ? 0 : 1) == 0; };
  if (holds_on_all(block_is_exact) && (comm.size() == 1 || holds_on_all(!has_remote_asymmetry(A, kind, {}))))
    return true;

  bool differs = false;
  comm.share_errors([&] {
    if (scales.size() == 0) scales = Buffer<Real<T>>(A.device(), A.local_rows(), "a matrix's analysis");
    A.ops().row_scales(A, scales.data());
    differs = !block_is_exact && A.ops().has_local_asymmetry(A, kind, scales.data());
  });
  if (comm.size() > 1 && has_remote_asymmetry(A, kind, scales)) differs = true;
  return holds_on_all(!differs);
}

}  // namespace

template <class T>
Real<T> norm_of(const Matrix<T>& A, MatrixNorm type) {
  if (type == MatrixNorm::one) return largest_column_sum(A);
  if (type == MatrixNorm::frobenius) return two_norm(A.device(), {array_of(A.values())});
  Largest<Real<T>> largest{0};
  largest += A.ops().largest_row_sum(A);
  return A.device().comm().allreduce(largest).value;
}

template <class T>
MatrixProperties properties_of(const Matrix<T>& A) {
  const Event event(A.device(), "MatAnalyse");
  const RowCensus census = A.device().comm().allreduce(A.ops().census(A));
  const bool has_rows = A.rows().size() > 0;
  const bool hermitian = has_symmetry(A, Symmetry::hermitian);
  return {is_complex<T> ? has_symmetry(A, Symmetry::plain) : hermitian,
          hermitian,
          census.positive_diagonals,
          std::min(A.rows().size(), A.columns().size()) - census.nonzero_diagonals,
          has_rows ? census.shortest.value : 0,
          has_rows ? census.longest.value : 0};
}

template <class T>
bool has_exact_symmetry(const Matrix<T>& A, Symmetry kind) {
  const Communicator& comm = A.device().comm();
  bool differs = false;
  comm.share_errors([&] {
    Buffer<Real<T>> no_scales(A.device(), A.local_rows(), "a matrix's analysis");
    no_scales.zero();
    differs = A.ops().has_local_asymmetry(A, kind, no_scales.data());
  });
  if (comm.size() > 1 && has_remote_asymmetry(A, kind, {})) differs = true;
  return comm.allreduce(differs ? 1 : 0) == 0;
}

template <class T>
std::optional<Index> first_row_not_finite(const Matrix<T>& A) {
  Smallest<Index> first;
  const Array<T> values{A.values().data(), A.local().entries};
  if (const Offset k = vector_ops<T>(A.device()).first_not_finite(A.device(), values); k < values.size) {
    const std::vector<Offset> offsets = A.pattern().local.offsets.download();
    first += {A.users_row(A.rows().first() + (std::ranges::upper_bound(offsets, k) - offsets.begin()) - 1)};
  }
  for (const Entry<T>& entry : A.remote_entries()) {
    if (!is_finite(entry.value)) first += {A.users_row(entry.row)};
  }
  const Index row = A.device().comm().allreduce(first).value;
  return row < top<Index> ? std::optional(row) : std::nullopt;
}

KRAIT_INSTANTIATE_FUNCTION(norm_of)
KRAIT_INSTANTIATE_FUNCTION(properties_of)
KRAIT_INSTANTIATE_FUNCTION(has_exact_symmetry)
KRAIT_INSTANTIATE_FUNCTION(first_row_not_finite)

}  // namespace krait::detail
