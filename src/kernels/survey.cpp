#include "kernels/survey.hpp"

#include <cstring>

#include "exec/hash.hpp"
#include "exec/scalar.hpp"
#include "exec/scalar_list.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

struct RowTerms {
  Local longest = 0;
  Local reach = 0;

  KRAIT_INLINE void operator+=(const RowTerms& other) {
    longest = larger(longest, other.longest);
    reach = larger(reach, other.reach);
  }
};

// An entry's hash less the hash of its mirror image. Over a Hermitian matrix these add up to 0, and over any other
// with a chance of 2^-64. That takes one pass in storage order, where looking each partner up takes a search.
template <class T>
KRAIT_INLINE std::uint64_t asymmetry(Local row, Local column, T value) {
  if (value == T{} || (row == column && value == conj(value))) return 0;
  const T upper_value = (row <= column ? value : conj(value)) + T{};  // The sum turns a part that is -0 into 0.
  std::uint64_t words[(sizeof(T) + 7) / 8] = {};
  memcpy(words, &upper_value, sizeof(T));
  std::uint64_t hash = mix_bits(std::uint64_t(smaller(row, column)) << 32 | std::uint64_t(larger(row, column)));
  for (const std::uint64_t word : words) hash = mix_bits(hash + word);
  return row <= column ? hash : -hash;
}

// `occurs` has a flag for each step from -reach to reach.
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

}  // namespace

template <class T>
Structure survey(Executor& exec, const CsrView<T>& A) {
  const auto rows = exec.reduce<RowTerms>(
      A.rows, KRAIT_LAMBDA(Local row) {
        if (A.length(row) == 0) return RowTerms{};
        const Local reach = larger(row - A.columns[A.offsets[row]], A.columns[A.offsets[row + 1] - 1] - row);
        return RowTerms{A.length(row), reach};
      });
  Structure structure;
  structure.longest_row = rows.longest;
  structure.reach = rows.reach;
  structure.slice_entries =
      exec.reduce<std::int64_t>((A.rows + slice_rows - 1) / slice_rows, KRAIT_LAMBDA(Local slice) {
        const Local end = smaller(A.rows, (slice + 1) * slice_rows);
        Local longest = 0;
        for (Local row = slice * slice_rows; row < end; ++row) longest = larger(longest, A.length(row));
        return std::int64_t{longest} * slice_rows;
      });
  if (A.rows != A.cols) return structure;

  const bool seeks_diagonals = rows.longest <= most_diagonals && rows.reach < most_local_items / 2;
  Buffer<bool> flags(exec, seeks_diagonals ? 2 * std::size_t(rows.reach) + 1 : 0, "a matrix's analysis");
  flags.zero();
  bool* occurs = flags.data();
  const Local reach = rows.reach;
  const EntryWalk walk(A.rows, A.entries, rows.longest);
  const auto total_asymmetry = exec.reduce<std::uint64_t>(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item);
        std::uint64_t sum = 0;
        walk.each(A, item, [&](Local column, T value) {
          sum += asymmetry(row, column, value);
          if (occurs) raise_flag(occurs[column - row + reach]);
        });
        return sum;
      });
  structure.hermitian = total_asymmetry == 0;
  if (seeks_diagonals) structure.diagonals = list_diagonals(exec, occurs, reach);
  return structure;
}

#define KRAIT_INSTANTIATE(T) template Structure survey(Executor&, const CsrView<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
