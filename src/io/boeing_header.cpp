#include "io/boeing_header.hpp"

#include "core/fail.hpp"
#include "core/text.hpp"

namespace krait::detail {
namespace {

// Pointers and indices are read as doubles, which hold them exactly up to here.
constexpr Index largest_exact_count = Index{1} << 52;

std::string_view next_line(LineReader& lines) {
  const auto line = lines.next();
  if (!line) refuse(lines, "the file ends within its Harwell-Boeing heading");
  return *line;
}

Index count_at(const LineReader& lines, const std::vector<std::string>& words, std::size_t at, const char* what) {
  if (at >= words.size()) refuse(lines, fmt::format("the number of {} is missing", what));
  const Index count = parse_integer(words[at]).value_or(-1);
  if (count < 0 || count > largest_exact_count)
    refuse(lines, fmt::format("{} is no number of {}", quote(words[at]), what));
  return count;
}

void add_type(const LineReader& lines, const std::string& type, BoeingHeader& heading) {
  const auto has = [&](std::size_t at, std::string_view letters) {
    return type.size() == 3 && letters.find(type[at]) != std::string_view::npos;
  };
  if (!has(0, "rcipq") || !has(1, "urshz") || !has(2, "ae")) {
    refuse(lines, fmt::format("{} is no Harwell-Boeing type, which is R, C, I or P; then U, R, S, H or Z; then A",
                              quote(type)));
  }
  if (has(2, "e")) {
    refuse(lines, fmt::format("the matrix is elemental (type {}), and only assembled ones are read", quote(type)));
  }
  heading.is_pattern = has(0, "pq");
  heading.is_complex = has(0, "c");
  if (has(1, "s")) heading.symmetry = FileSymmetry::symmetric;
  if (has(1, "h")) heading.symmetry = FileSymmetry::hermitian;
  if (has(1, "z")) heading.symmetry = FileSymmetry::skew;
}

void read_type_and_sizes(LineReader& lines, BoeingHeader& heading) {
  const std::vector<std::string> words = lowercase_words(next_line(lines));
  add_type(lines, words.empty() ? "" : words[0], heading);
  heading.rows = count_at(lines, words, 1, "rows");
  heading.columns = count_at(lines, words, 2, "columns");
  heading.entries = count_at(lines, words, 3, "entries");
  if (heading.symmetry != FileSymmetry::general && heading.rows != heading.columns) {
    refuse(lines, fmt::format("the type promises symmetry, but the matrix is {} x {}", heading.rows, heading.columns));
  }
}

// Splits at the outermost parentheses, since few writers keep to the columns of this line.
std::vector<std::string_view> formats_in(std::string_view line) {
  std::vector<std::string_view> formats;
  for (std::size_t at = 0, first = 0, depth = 0; at < line.size(); ++at) {
    if (depth == 0) first = at;
    if (line[at] == '(') ++depth;
    if (line[at] != ')' || depth == 0) continue;
    if (--depth == 0) formats.push_back(line.substr(first, at + 1 - first));
  }
  return formats;
}

void read_formats(LineReader& lines, bool has_rhs_lines, BoeingHeader& heading) {
  const std::vector<std::string_view> formats = formats_in(next_line(lines));
  const auto add = [&](std::size_t at, BoeingSection& section) {
    if (at >= formats.size()) refuse(lines, fmt::format("the format of the {} is missing", section.content));
    const std::optional<FortranFormat> format = parse_fortran_format(formats[at]);
    const bool needs_integers = at < 2;
    if (!format || (needs_integers && !format->is_integer)) {
      refuse(lines, fmt::format("the format of the {}, {}, should repeat one {}", section.content, quote(formats[at]),
                                needs_integers ? "I field, as in (10I8)" : "E, D, F, G or I field, as in (4E20.12)"));
    }
    section.format_text = formats[at];
    section.format = *format;
  };
  add(0, heading.pointers);
  add(1, heading.indices);
  if (!heading.is_pattern) add(2, heading.values);
  // A pattern may leave the values' format blank.
  if (has_rhs_lines) add(heading.is_pattern && formats.size() == 3 ? 2 : 3, heading.rhs);
}

void read_rhs_type(LineReader& lines, BoeingHeader& heading) {
  const std::vector<std::string> words = lowercase_words(next_line(lines));
  if (words.empty() || !(words[0].starts_with('f') || words[0].starts_with('m'))) {
    refuse(lines, "line 2 promises right-hand sides, so this line should start with their type, F or M");
  }
  heading.is_rhs_full = words[0].starts_with('f');
  const bool has_gap = words.size() > 1 && words[1] == "x";  // "F X" is the type with a solution but no guess.
  heading.right_hand_sides = count_at(lines, words, has_gap ? 2 : 1, "right-hand sides");
}

}  // namespace

BoeingHeader read_boeing_header(LineReader& lines) {
  BoeingHeader heading;
  next_line(lines);  // The title.
  // Writers often miscount the lines, and the sizes tell as much.
  const std::vector<std::string> counts = lowercase_words(next_line(lines));
  const bool has_rhs_lines = counts.size() > 4 && count_at(lines, counts, 4, "lines of right-hand sides") > 0;
  read_type_and_sizes(lines, heading);
  read_formats(lines, has_rhs_lines, heading);
  if (has_rhs_lines) read_rhs_type(lines, heading);
  return heading;
}

}  // namespace krait::detail
