#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace krait::detail {

std::string lowercase(std::string_view text);

// These take a leading plus, and fail unless the whole word is the number.
std::optional<std::int64_t> parse_integer(std::string_view word);

// The nearest double, which is 0 or infinite outside the range. Takes Fortran's exponent letter D.
std::optional<double> parse_real(std::string_view word);

// An integer, however it is spelt, such as 1e4 or 2.0.
std::optional<std::int64_t> parse_whole_number(std::string_view word);

// The candidate that the fewest edits turn `word` into.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

// A word of the user's, fit for a one-line message: in quotes, cut short, without control characters.
std::string quote(std::string_view word);

// Each line, two spaces further in, and ended.
std::string indented(const std::string& lines);

// Writes to standard output at once, so that the text keeps its place among the program's own.
void print_now(std::string_view text);

}  // namespace krait::detail
