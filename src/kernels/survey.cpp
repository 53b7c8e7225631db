#include "kernels/survey.hpp"

#include <algorithm>
#include <bit>

#include "exec/buffer.hpp"
#include "kernels/entry_walk.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

// What the first and the last entry of each row tell.
struct RowEnds {
  static constexpr int words = 4;

  Largest<Local> reach;
  std::uint64_t diagonals[words] =
      {};  // Each sets a bit, by its hash. So there are at least as many as there are bits.

  KRAIT_INLINE void note(Local step) {
    reach += {step < 0 ? -step : step};
    const unsigned bit = unsigned(step) * 0x9e3779b1U >> 24;
    for (unsigned word = 0; word < words; ++word) diagonals[word] |= std::uint64_t{bit / 64 == word} << bit % 64;
  }

  KRAIT_INLINE void operator+=(const RowEnds& other) {
    reach += other.reach;
    for (int word = 0; word < words; ++word) diagonals[word] |= other.diagonals[word];
  }
};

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
        walk.each(item, [&](Offset k) {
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
  const auto ends = exec.reduce<RowEnds>(
      A.rows, KRAIT_LAMBDA(Local row) {
        RowEnds own;
        if (A.length(row) > 0)
          own.note(A.columns[A.offsets[row]] - row), own.note(A.columns[A.offsets[row + 1] - 1] - row);
        return own;
      });
  int least_diagonals = 0;
  for (const std::uint64_t word : ends.diagonals) least_diagonals += std::popcount(word);
  Structure structure;
  structure.reach = std::max(ends.reach.value, 0);
  structure.slice_entries =
      exec.reduce<std::int64_t>((A.rows + slice_rows - 1) / slice_rows, KRAIT_LAMBDA(Local slice) {
        const Local end = smaller(A.rows, (slice + 1) * slice_rows);
        Local longest = 0;
        for (Local row = slice * slice_rows; row < end; ++row) longest = larger(longest, A.length(row));
        return std::int64_t{longest} * slice_rows;
      });
  if (A.rows != A.cols) return structure;

  if (std::max(A.longest_row, least_diagonals) > most_diagonals || structure.reach >= most_local_items / 2)
    return structure;
  Buffer<bool> occurs(exec, 2 * std::size_t(structure.reach) + 1, "a matrix's analysis");
  occurs.zero();
  structure.hermitian = total_asymmetry(exec, A, occurs.data(), structure.reach) == 0;
  structure.diagonals = list_diagonals(exec, occurs.data(), structure.reach);
  return structure;
}

KRAIT_INSTANTIATE_FUNCTION(survey)
KRAIT_INSTANTIATE_FUNCTION(is_exactly_hermitian)

}  // namespace krait::detail::KRAIT_BACKEND
