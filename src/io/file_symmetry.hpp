#pragma once

#include "exec/scalar.hpp"
#include "io/reader.hpp"

namespace krait::detail {

// With any but the first, a file stores one triangle of its matrix.
enum class FileSymmetry { general, symmetric, hermitian, skew };

// The entry of the other triangle that a stored one implies.
inline FileEntry mirror_image(const FileEntry& entry, FileSymmetry symmetry) {
  const auto value = symmetry == FileSymmetry::hermitian ? conj(entry.value) : entry.value;
  return {entry.column, entry.row, symmetry == FileSymmetry::skew ? -value : value};
}

}  // namespace krait::detail
