#include "kernels/survey.hpp"

#include <algorithm>

#include "exec/buffer.hpp"
#include "kernels/entry_walk.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// `occurs` has a flag for each value of column - row, from -reach to reach.
std::vector<Local> list_diagonals(Executor& exec, const bool* occurs, Local reach) {
  Buffer<Local> found(exec, most_diagonals + 1, "a matrix's analysis");
  found.zero();
  Local* count = found.data();
  Local* steps = count + 1;
  const Local width = 2 * reach + 1;
  if (exec.reduce<Local>(
          width, KRAIT_LAMBDA(Local at) { return occurs[at] ? 1 : 0; }) > most_diagonals) {
    return {};
  }
  exec.for_each(
      width, KRAIT_LAMBDA(Local at) {
        if (occurs[at]) steps[atomic_increment(*count)] = at - reach;
      });
  const std::vector<Local> listed = found.download();
  std::vector<Local> diagonals(listed.begin() + 1, listed.begin() + 1 + listed[0]);
  std::sort(diagonals.begin(), diagonals.end());
  return diagonals;
}

// Unless `occurs` is null, it also sets the flag of each diagonal that has an entry.
template <class T>
std::uint64_t total_asymmetry(Executor& exec, const CsrView<T>& A, bool* occurs, Local reach) {
  const EntryWalk walk(A);
  return exec.reduce<std::uint64_t>(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item);
        std::uint64_t sum = 0;
        walk.each(A.offsets, item, [&](Offset k) {
          sum += asymmetry(row, A.columns[k], A.values[k]);
          if (occurs != nullptr) raise_flag(occurs[A.columns[k] - row + reach]);
        });
        return sum;
      });
}

}  // namespace

template <class T>
bool is_exactly_hermitian(Executor& exec, const CsrView<T>& A) {
  return A.rows == A.cols && total_asymmetry(exec, A, nullptr, 0) == 0;
}

template <class T>
Structure survey(Executor& exec, const CsrView<T>& A) {
  const auto farthest = exec.reduce<Largest<Local>>(
      A.rows, KRAIT_LAMBDA(Local row) {
        if (A.length(row) == 0) return Largest<Local>{};
        return Largest<Local>{larger(row - A.columns[A.offsets[row]], A.columns[A.offsets[row + 1] - 1] - row)};
      });
  Structure structure;
  structure.reach = std::max(farthest.value, 0);
  structure.slice_entries =
      exec.reduce<std::int64_t>((A.rows + slice_rows - 1) / slice_rows, KRAIT_LAMBDA(Local slice) {
        const Local end = smaller(A.rows, (slice + 1) * slice_rows);
        Local longest = 0;
        for (Local row = slice * slice_rows; row < end; ++row) longest = larger(longest, A.length(row));
        return std::int64_t{longest} * slice_rows;
      });
  if (A.rows != A.cols) return structure;

  if (A.longest_row > most_diagonals || structure.reach >= most_local_items / 2) return structure;
  Buffer<bool> occurs(exec, 2 * std::size_t(structure.reach) + 1, "a matrix's analysis");
  occurs.zero();
  structure.hermitian = total_asymmetry(exec, A, occurs.data(), structure.reach) == 0;
  structure.diagonals = list_diagonals(exec, occurs.data(), structure.reach);
  return structure;
}

KRAIT_INSTANTIATE_FUNCTION(survey)
KRAIT_INSTANTIATE_FUNCTION(is_exactly_hermitian)

}  // namespace krait::detail::KRAIT_BACKEND
