#pragma once

#include <krait/types.hpp>
#include <optional>

#include "core/line_reader.hpp"
#include "io/file_symmetry.hpp"

namespace krait::detail {

struct MarketHeader {
  bool is_plain = false;   // A column of numbers, with no heading at all.
  bool is_vector = false;  // An extension in which sizes and entries have one index.
  bool is_array = false;
  bool is_pattern = false;
  bool is_complex = false;
  FileSymmetry symmetry = FileSymmetry::general;
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;

  // From AmgX's comment line. After the entries may come one line per diagonal block, a right-hand side and a solution.
  int base = 1;
  int block_size = 1;
  bool has_diagonal = false;
  bool has_rhs = false;
  bool has_solution = false;

  Index diagonal_lines() const { return has_diagonal ? rows / block_size : 0; }
  int vectors() const { return int{has_rhs} + int{has_solution}; }

  // An array lists column after column; with symmetry, only the lower triangle.
  Index first_row_of(Index column) const {
    return symmetry == FileSymmetry::general ? 0 : symmetry == FileSymmetry::skew ? column + 1 : column;
  }
  Index entries_before(Index column) const {
    if (symmetry == FileSymmetry::general) return column * rows;
    return column * (rows - first_row_of(0)) - column * (column - 1) / 2;
  }
};

MarketHeader read_heading(LineReader& lines, std::optional<Index> plain_length);

}  // namespace krait::detail
