#include "io/reader.hpp"

#include <fmt/format.h>

#include <cmath>

namespace krait::detail {

std::unique_ptr<Reader> open_reader(const std::string& path, const ReadRequest& request) {
  InputFile file(path);
  const bool is_binary = file.start().starts_with('\0');  // The high byte of a class number.
  return is_binary ? open_petsc_binary(std::move(file), request) : open_matrix_market(std::move(file), request);
}

std::string complaint_about(double number, const FileEntry& entry, int base) {
  const char* fault = std::isnan(number) ? "NaN" : std::isinf(number) ? "infinite" : "too large for single precision";
  if (entry.column == rhs_column) return fmt::format("row {} of the right-hand side is {}", entry.row + base, fault);
  return fmt::format("the entry in row {}, column {} is {}", entry.row + base, entry.column + base, fault);
}

}  // namespace krait::detail
