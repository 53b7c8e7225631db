#pragma once

#include <string_view>

namespace krait::detail {

enum class FileFormat {
  market_coordinate,
  market_array,
  harwell_boeing,
  petsc,
  bzip2,
  xz,
  tar,
  zip,
  numpy,
  matlab,
  hypre,
  other  // Perhaps a plain column of numbers.
};

// Tells a file's format from its first bytes. InputFile has already undone gzip.
FileFormat format_of(std::string_view start);

// For a format that is known but not read: its name, and the way to convert it.
std::string_view conversion_advice(FileFormat format);

}  // namespace krait::detail
