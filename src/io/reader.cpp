#include "io/reader.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/fail.hpp"
#include "io/archive.hpp"
#include "io/file_format.hpp"

namespace krait::detail {

std::unique_ptr<Reader> open_reader(const std::string& path, const ReadRequest& request) {
  InputFile file = decompressed(InputFile(path));
  const FileFormat format = format_of(file.start());
  if (format == FileFormat::tar || format == FileFormat::zip) return open_archive(file, request);
  return open_unpacked(std::move(file), request);
}

std::unique_ptr<Reader> open_unpacked(InputFile file, const ReadRequest& request) {
  switch (const FileFormat format = format_of(file.start())) {
    case FileFormat::petsc: return open_petsc_binary(std::move(file), request);
    case FileFormat::harwell_boeing: return open_harwell_boeing(std::move(file), request);
    case FileFormat::numpy:
    case FileFormat::matlab:
    case FileFormat::hypre: fail("{}: {}", file.name(), conversion_advice(format));
    default: return open_matrix_market(std::move(file), request);
  }
}

std::string complaint_about(double number, const FileEntry& entry, int base) {
  const char* fault = std::isnan(number) ? "NaN" : std::isinf(number) ? "infinite" : "too large for single precision";
  if (entry.column == rhs_column) return fmt::format("row {} of the right-hand side is {}", entry.row + base, fault);
  return fmt::format("the entry in row {}, column {} is {}", entry.row + base, entry.column + base, fault);
}

}  // namespace krait::detail
