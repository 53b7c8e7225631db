#include "io/market_header.hpp"

#include <algorithm>
#include <vector>

#include "core/fail.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

using WordList = std::vector<std::string>;

// Keeps every count derived from the sizes within an Index.
constexpr Index largest_count = Index{1} << 60;
constexpr int largest_block = 1000;

MarketHeader from_banner(const LineReader& lines, const WordList& words) {
  if (words.size() < 5) {
    refuse(lines, "the banner needs four words after its tag, as in '%%MatrixMarket matrix coordinate real general'");
  }
  const auto one_of = [&](std::size_t at, const WordList& allowed, const char* listed) {
    if (std::ranges::count(allowed, words[at]) == 0) {
      refuse(lines, fmt::format("the banner has {} where {} should stand", quote(words[at]), listed));
    }
    return words[at];
  };
  MarketHeader heading;
  heading.is_vector = one_of(1, {"matrix", "vector"}, "matrix") == "vector";
  heading.is_array = one_of(2, {"coordinate", "array"}, "coordinate or array") == "array";
  const std::string field = one_of(3, {"real", "double", "integer", "unsigned-integer", "complex", "pattern"},
                                   "real, integer, complex or pattern");
  const std::string symmetry = one_of(4, {"general", "symmetric", "hermitian", "skew-symmetric"},
                                      "general, symmetric, hermitian or skew-symmetric");
  heading.is_pattern = field == "pattern";
  heading.is_complex = field == "complex";
  if (symmetry == "symmetric") heading.symmetry = FileSymmetry::symmetric;
  if (symmetry == "hermitian") heading.symmetry = FileSymmetry::hermitian;
  if (symmetry == "skew-symmetric") heading.symmetry = FileSymmetry::skew;
  if (heading.is_array && heading.is_pattern) refuse(lines, "an array cannot be a pattern");
  return heading;
}

void add_amgx_line(const LineReader& lines, const WordList& words, MarketHeader& heading) {
  std::vector<Index> block_sizes;
  for (const std::string& word : words) {
    if (word == "base0") heading.base = 0;
    if (word == "diagonal") heading.has_diagonal = true;
    if (word == "rhs") heading.has_rhs = true;
    if (word == "solution") heading.has_solution = true;
    if (const auto size = parse_integer(word)) block_sizes.push_back(*size);
  }
  if (block_sizes.empty()) return;
  if (block_sizes[0] != block_sizes.back() || block_sizes[0] < 1 || block_sizes[0] > largest_block) {
    refuse(lines, fmt::format("AmgX's blocks must be square, with 1 to {} rows", largest_block));
  }
  heading.block_size = static_cast<int>(block_sizes[0]);
}

void add_sizes(const LineReader& lines, const WordList& words, MarketHeader& heading) {
  if (words.size() != (heading.is_vector ? 1U : 2U) + (heading.is_array ? 0 : 1)) {
    refuse(lines, fmt::format("the size line should give the {}{}, but it has {} word(s)",
                              heading.is_vector ? "length" : "rows, columns", heading.is_array ? "" : ", entries",
                              words.size()));
  }
  const auto size = [&](const std::string& word) {
    const Index number = parse_whole_number(word).value_or(-1);
    if (number < 0 || number > largest_count)
      refuse(lines, fmt::format("{} on the size line is no count", quote(word)));
    return number;
  };
  const Index rows = heading.rows = size(words[0]), columns = heading.columns = heading.is_vector ? 1 : size(words[1]);
  if ((heading.symmetry != FileSymmetry::general || heading.has_diagonal) && rows != columns) {
    refuse(lines, fmt::format("the heading promises {}, but the matrix is {} x {}",
                              heading.has_diagonal ? "a diagonal" : "symmetry", rows, columns));
  }
  if (rows % heading.block_size != 0) {
    refuse(lines, fmt::format("{} rows are no multiple of AmgX's block size, {}", rows, heading.block_size));
  }
  if (heading.is_array && double(rows) * double(columns) > largest_count) refuse(lines, "the array is too large");
  heading.entries = heading.is_array ? heading.entries_before(columns) : size(words.back());
}

}  // namespace

MarketHeader read_heading(LineReader& lines, std::optional<Index> plain_length) {
  std::optional<std::string_view> first;
  while ((first = lines.peek()) && lowercase_words(*first).empty()) lines.next();
  if (!first) fail("{}: the file is empty", lines.file().name());
  WordList words = lowercase_words(*first);
  const bool has_banner = words[0] == "%%matrixmarket" || words[0] == "%matrixmarket";
  if (!has_banner && plain_length) {
    return {.is_plain = true, .is_array = true, .rows = *plain_length, .columns = 1, .entries = *plain_length};
  }
  lines.next();
  if (!has_banner) {
    refuse(lines,
           "this is no Matrix Market file, which would start with '%%MatrixMarket', and no Harwell-Boeing or "
           "PETSc binary file; any of them may be packed with gzip, bzip2, xz, tar or zip");
  }
  MarketHeader heading = from_banner(lines, words);
  while (const auto line = lines.next()) {
    words = lowercase_words(*line);
    if (!words.empty() && (words[0] == "%%amgx" || words[0] == "%%nvamg")) add_amgx_line(lines, words, heading);
    words = lowercase_words(line->substr(0, line->find_first_of("%#")));
    if (words.empty()) continue;
    add_sizes(lines, words, heading);
    return heading;
  }
  refuse(lines, "the file ends before its size line");
}

}  // namespace krait::detail
