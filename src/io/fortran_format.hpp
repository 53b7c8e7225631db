// Reads lines of numbers as Fortran does, by a format such as (16I5) or (1P,4D20.12).
#pragma once

#include <optional>
#include <string_view>
#include <vector>

namespace krait::detail {

struct FortranFormat {
  bool is_integer = false;
  int indent = 0;  // Columns before the first field.
  int fields = 1;  // In a full line.
  int width = 0;
  int decimals = 0;  // The digits that follow the point, if a field leaves that out.
  int scale = 0;     // kP: a field without an exponent holds its number times 10^k.
};

// Returns nothing unless the format repeats one descriptor: I, E, ES, EN, D, F or G.
std::optional<FortranFormat> parse_fortran_format(std::string_view text);

struct FortranRecord {
  std::vector<double> numbers;
  bool has_implied_point = false;             // In some number, the format had to place the point.
  std::optional<std::string_view> bad_field;  // The first that holds no number.
};

// A line that does not fit the format's columns may have blanks between its numbers.
FortranRecord read_record(std::string_view line, const FortranFormat& format);

}  // namespace krait::detail
