#pragma once

#include <optional>

#include "core/option_table.hpp"

namespace krait::detail {

struct BinaryScalar {
  int part_bytes = 8;
  bool is_complex = false;

  int bytes() const { return is_complex ? 2 * part_bytes : part_bytes; }
};

struct FileOptions {
  std::optional<BinaryScalar> scalar;  // For reading.
  bool wide_indices = false;           // For writing: 64-bit indices.
};

OptionTable file_option_table();
FileOptions file_options(const Options& options);

}  // namespace krait::detail
