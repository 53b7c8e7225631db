// Parses the lines after a Matrix Market header. Threads parse different chunks at once.
#pragma once

#include <string_view>

#include "io/market_header.hpp"
#include "io/reader.hpp"

namespace krait::detail {

// Counts the lines, and the entries: the lines that are neither blank nor only a comment.
Extent extent_of(std::string_view lines);

struct MarketBody {
  std::string path;
  MarketHeader heading;
  double largest;
  bool has_length_lines = false;  // AmgX writes one before each vector, but reads files without.

  Index vector_lines() const { return heading.rows + (has_length_lines ? 1 : 0); }
  Index entry_lines() const { return heading.entries + heading.diagonal_lines() + heading.vectors() * vector_lines(); }

  // Parses whole lines and appends their entries. `before` counts the lines and entries that precede them in the file.
  Findings parse(std::string_view lines, Extent before, std::vector<FileEntry>& entries) const;
};

}  // namespace krait::detail
