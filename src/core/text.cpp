#include "core/text.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <iterator>
#include <numeric>
#include <sstream>

namespace krait::detail {
namespace {

std::string_view without_plus(std::string_view word) {
  return word.size() > 1 && word[0] == '+' && word[1] != '-' ? word.substr(1) : word;
}

template <class Number>
std::optional<Number> parse_whole(std::string_view word) {
  Number value{};
  const char *begin = word.data(), *end = begin + word.size();
  const auto [stop, error] = std::from_chars(begin, end, value);
  if (error != std::errc{} || stop != end) return std::nullopt;
  return value;
}

// The fewest insertions, deletions, replacements and swaps of neighbours.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector table(from.size() + 1, std::vector<std::size_t>(to.size() + 1));
  std::iota(table[0].begin(), table[0].end(), 0);
  for (std::size_t i = 1; i <= from.size(); ++i) {
    table[i][0] = i;
    for (std::size_t j = 1; j <= to.size(); ++j) {
      const std::size_t replaced = table[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1);
      const bool swapped = i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1];
      table[i][j] = std::min({swapped ? table[i - 2][j - 2] + 1 : replaced, table[i - 1][j] + 1, table[i][j - 1] + 1});
    }
  }
  return table.back().back();
}

}  // namespace

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  return lower;
}

std::vector<std::string> lowercase_words(std::string_view text) {
  std::istringstream stream(lowercase(text));
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) {
    if (!part.empty()) text.append(text.empty() ? "" : separator).append(part);
  }
  return text;
}

std::optional<std::int64_t> parse_integer(std::string_view word) {
  return parse_whole<std::int64_t>(without_plus(word));
}

std::optional<double> parse_real(std::string_view word) {
  if (const auto value = parse_whole<double>(without_plus(word))) return value;

  // from_chars rejects D exponents and out-of-range values.
  std::string plain = lowercase(word);
  std::replace(plain.begin(), plain.end(), 'd', 'e');
  if (plain.empty() || plain.find_first_not_of("0123456789+-.e") != std::string::npos) return std::nullopt;
  // Fortran drops the letter before an exponent of three digits.
  if (const std::size_t sign = plain.find_first_of("+-", 1); sign != std::string::npos && sign + 4 == plain.size() &&
                                                             plain.find('.') < sign &&
                                                             plain.find('e') == std::string::npos) {
    plain.insert(plain.begin() + std::ptrdiff_t(sign), 'e');
  }
  static auto* const c_locale = newlocale(LC_ALL_MASK, "C", nullptr);
  char* stop = nullptr;
  const double value = strtod_l(plain.c_str(), &stop, c_locale);
  return *stop == '\0' ? std::optional(value) : std::nullopt;
}

std::optional<std::int64_t> parse_whole_number(std::string_view word) {
  if (const auto exact = parse_integer(word)) return exact;
  const auto number = parse_real(word);
  if (!number || std::abs(*number) > 0x1p62 || *number != std::floor(*number)) return std::nullopt;
  return static_cast<std::int64_t>(*number);
}

std::string nearest(std::string_view word, const std::vector<std::string>& candidates) {
  word = word.substr(0, 200);
  const auto best = std::ranges::min_element(
      candidates, {}, [&](const std::string& candidate) { return edit_distance(word, candidate); });
  return best == candidates.end() ? std::string() : *best;
}

std::string quote(std::string_view word) {
  constexpr std::size_t longest = 60;
  std::string shown(word.substr(0, longest));
  std::ranges::replace_if(
      shown, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
  return "'" + shown + (word.size() > longest ? "...'" : "'");
}

std::string indented(const std::string& lines) {
  std::string text;
  std::istringstream stream(lines);
  for (std::string line; std::getline(stream, line);) text.append("  ").append(line).append("\n");
  return text;
}

}  // namespace krait::detail
