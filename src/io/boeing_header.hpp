// A Harwell-Boeing file starts with four or five lines. Rutherford-Boeing's are the same, with no right-hand side.
//   1. A title.
//   2. The numbers of lines: in all, of column pointers, of row indices, of values, and of right-hand sides.
//   3. The type, such as RSA, and the numbers of rows, columns and entries.
//   4. The Fortran formats of the pointers, the indices, the values and the right-hand sides.
//   5. If there are right-hand sides: their type, which starts with F if they are full, and their number.
#pragma once

#include <string>

#include "core/line_reader.hpp"
#include "io/file_symmetry.hpp"
#include "io/fortran_format.hpp"

namespace krait::detail {

struct BoeingSection {
  std::string content;  // Such as "row indices".
  std::string format_text = {};
  FortranFormat format = {};
};

struct BoeingHeader {
  bool is_pattern = false;
  bool is_complex = false;
  FileSymmetry symmetry = FileSymmetry::general;
  Index rows = 0;
  Index columns = 0;
  Index entries = 0;
  Index right_hand_sides = 0;
  bool is_rhs_full = false;  // Otherwise they are sparse.
  BoeingSection pointers{"column pointers"}, indices{"row indices"}, values{"values"}, rhs{"right-hand side"};

  bool has_rhs() const { return right_hand_sides > 0 && is_rhs_full; }
};

BoeingHeader read_boeing_header(LineReader& lines);

}  // namespace krait::detail
