#include "io/fortran_format.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <string>

#include "core/text.hpp"

namespace krait::detail {
namespace {

constexpr auto nowhere = std::string_view::npos;
constexpr std::string_view blanks = " \t";

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

// These two consume what they find at the front of the text.
bool take(std::string_view& text, std::string_view letters) {
  const bool is_there = !text.empty() && letters.find(text.front()) != nowhere;
  if (is_there) text.remove_prefix(1);
  return is_there;
}

std::optional<int> take_count(std::string_view& text) {
  std::uint16_t count = 0;
  const char* first = text.data();
  const auto [stop, error] = std::from_chars(first, first + text.size(), count);
  if (error != std::errc{}) return std::nullopt;
  text.remove_prefix(stop - first);
  return count;
}

// A scale factor, as in "1P," or "-2P".
void take_scale(std::string_view& text, FortranFormat& format) {
  std::string_view rest = text;
  const int sign = take(rest, "-") ? -1 : 1;
  const std::optional<int> count = take_count(rest);
  if (!count || !take(rest, "p")) return;
  take(rest, ",");
  format.scale = sign * *count;
  text = rest;
}

// The number of blank columns, as in "1X,".
int take_spacing(std::string_view& text) {
  std::string_view rest = text;
  take(rest, ",");
  const int count = take_count(rest).value_or(1);
  if (!take(rest, "x")) return 0;
  take(rest, ",");
  text = rest;
  return count;
}

// As in "I5", "F10.3" or "ES26.17E3".
bool take_descriptor(std::string_view& text, FortranFormat& format) {
  format.is_integer = take(text, "i");
  if (!format.is_integer && !take(text, "edfg")) return false;
  take(text, "sn");
  format.width = take_count(text).value_or(0);
  if (take(text, ".")) format.decimals = take_count(text).value_or(0);
  if (take(text, "e")) take_count(text);
  return format.width > 0;
}

// The exponent may lack its letter, as in 1.5-100, or have a blank for its plus sign, as in 1.5E 03.
std::optional<double> read_real(std::string_view field, const FortranFormat& format, FortranRecord& record) {
  const std::size_t end = field.find_first_of("EeDd+-", 1);
  const std::string_view mantissa = field.substr(0, end);
  const bool has_point = mantissa.find('.') != nowhere;
  std::int64_t exponent = -format.scale;
  if (end != nowhere) {
    std::string_view digits = field.substr(end);
    if (take(digits, "EeDd")) take(digits, " ");
    const std::optional<std::int64_t> written = parse_integer(digits);
    if (!written) return std::nullopt;
    exponent = std::clamp<std::int64_t>(*written, INT32_MIN, INT32_MAX);
  }
  const std::optional<double> number =
      parse_real(fmt::format("{}e{}", mantissa, has_point ? exponent : exponent - format.decimals));
  record.has_implied_point |= !has_point && format.decimals > 0 && number != 0;
  return number;
}

void add_field(std::string_view text, const FortranFormat& format, FortranRecord& record) {
  const std::string_view field = trimmed(text);
  const auto number =
      format.is_integer ? std::optional<double>(parse_integer(field)) : read_real(field, format, record);
  if (number) {
    record.numbers.push_back(*number);
  } else {
    record.bad_field = field;
  }
}

FortranRecord read_columns(std::string_view line, const FortranFormat& format, std::size_t width) {
  FortranRecord record;
  for (std::size_t at = format.indent; at < line.size() && !record.bad_field; at += width) {
    add_field(line.substr(at, width), format, record);
  }
  if (!record.bad_field && std::ssize(record.numbers) > format.fields) {
    record.bad_field = line.substr(format.indent + format.fields * width);
  }
  return record;
}

FortranRecord read_words(std::string_view line, const FortranFormat& format) {
  FortranRecord record;
  while (!(line = trimmed(line)).empty() && !record.bad_field) {
    const std::string_view word = line.substr(0, line.find_first_of(blanks));
    add_field(word, format, record);
    line.remove_prefix(word.size());
  }
  return record;
}

}  // namespace

std::optional<FortranFormat> parse_fortran_format(std::string_view text) {
  std::string letters = lowercase(text);
  std::erase(letters, ' ');
  text = letters;
  FortranFormat format;
  if (!take(text, "(")) return std::nullopt;
  format.indent = take_spacing(text);
  take_scale(text, format);
  format.fields = take_count(text).value_or(1);
  // In a group, as in (4(1X,1PE19.12)), blank columns repeat with the number and so belong to its field.
  const bool has_group = take(text, "(");
  const int spacing = has_group ? take_spacing(text) : 0;
  take_scale(text, format);
  if (!take_descriptor(text, format)) return std::nullopt;
  if (has_group) format.width += spacing + take_spacing(text);
  return format.fields > 0 && text == (has_group ? "))" : ")") ? std::optional(format) : std::nullopt;
}

FortranRecord read_record(std::string_view line, const FortranFormat& format) {
  line = line.substr(0, line.find_last_not_of(blanks) + 1);
  // A punched card keeps its last eight columns for a sequence number.
  constexpr std::size_t card_columns = 80, data_columns = 72;
  const std::size_t columns = format.indent + std::size_t(format.fields) * format.width;
  const bool is_numbered = line.size() == card_columns && columns <= data_columns;
  const std::string_view data =
      is_numbered ? line.substr(0, line.find_last_not_of(blanks, data_columns - 1) + 1) : line;

  FortranRecord by_columns = read_columns(data, format, format.width);
  if (!by_columns.bad_field) return by_columns;
  if (FortranRecord by_words = read_words(line, format); !by_words.bad_field) return by_words;
  // SciPy writes reals one column narrower than it declares, and the longest of them touch.
  if (!format.is_integer && format.width > 1 && line.size() % (format.width - 1) == 0) {
    if (FortranRecord narrow = read_columns(line, format, format.width - 1); !narrow.bad_field) return narrow;
  }
  return by_columns;
}

}  // namespace krait::detail
