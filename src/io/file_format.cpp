#include "io/file_format.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "core/text.hpp"

namespace krait::detail {
namespace {

using Line = std::vector<std::string>;  // Its words, in lower case.

// Lines past the end have no words.
std::vector<Line> first_lines(std::string_view text, std::size_t count) {
  std::vector<Line> lines;
  while (lines.size() < count) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.push_back(lowercase_words(line));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

bool are_integers(std::span<const std::string> words) {
  return std::ranges::all_of(words, [](const std::string& word) { return parse_integer(word).has_value(); });
}

// It has no tag. But line 2 is a row of counts, and line 3 starts with a type of three letters.
bool is_harwell_boeing(const std::vector<Line>& lines) {
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  return lines[1].size() >= 3 && are_integers(lines[1]) && !lines[2].empty() && lines[2][0].size() == 3 &&
         std::ranges::all_of(lines[2][0], is_letter);
}

}  // namespace

FileFormat format_of(std::string_view start) {
  if (start.starts_with('\0')) return FileFormat::petsc;  // The high byte of a class number.
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const Line banner = first_lines(start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size())), 1)[0];
  if (!banner.empty() && (banner[0] == "%%matrixmarket" || banner[0] == "%matrixmarket")) {
    return std::ranges::count(banner, "array") > 0 ? FileFormat::market_array : FileFormat::market_coordinate;
  }
  const std::vector<Line> lines = first_lines(start, 3);
  if (is_harwell_boeing(lines)) return FileFormat::harwell_boeing;
  return FileFormat::other;
}

}  // namespace krait::detail
