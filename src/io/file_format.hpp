#pragma once

#include <string_view>

namespace krait::detail {

enum class FileFormat {
  market_coordinate,
  market_array,
  harwell_boeing,
  petsc,
  other  // Perhaps a plain column of numbers.
};

// Tells a file's format from its first bytes.
FileFormat format_of(std::string_view start);

}  // namespace krait::detail
