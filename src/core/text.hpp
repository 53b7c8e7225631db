#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace krait::detail {

std::string lowercase(std::string_view text);
std::vector<std::string> lowercase_words(std::string_view text);

// Leaves out the empty parts.
std::string joined(const std::vector<std::string>& parts, std::string_view separator);

// These accept a leading plus, and return nothing unless the whole word is a number.
std::optional<std::int64_t> parse_integer(std::string_view word);

// The nearest double, or 0 or infinity if out of range. Accepts Fortran's exponent letter D.
std::optional<double> parse_real(std::string_view word);

// An integer, however it is spelt, such as 1e4 or 2.0.
std::optional<std::int64_t> parse_whole_number(std::string_view word);

std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

// Quotes user input for a one-line message, truncating it and replacing control characters.
std::string quote(std::string_view word);

// Indents each line by two spaces, and ends each with a newline.
std::string indented(const std::string& lines);

// Writes to standard output and flushes, to keep the order with the program's own output.
void print_now(std::string_view text);

// Writes a line to standard error. krait::set_output() redirects both.
void warn(std::string_view text);

}  // namespace krait::detail
