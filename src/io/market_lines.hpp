// The lines after a Matrix Market file's heading. Threads work on different stretches at once.
#pragma once

#include <string_view>

#include "io/market_heading.hpp"
#include "io/reader.hpp"

namespace krait::detail {

// Its entries are the lines that have words.
Extent extent_of(std::string_view lines);

struct MarketBody {
  std::string path;
  MarketHeading heading;
  double largest;
  bool has_length_lines = false;  // AmgX writes one before each vector, but reads files without.

  Index vector_lines() const { return heading.rows + (has_length_lines ? 1 : 0); }
  Index entry_lines() const { return heading.entries + heading.diagonal_lines() + heading.vectors() * vector_lines(); }

  // Appends the entries of whole lines, given what stands before them in the file.
  Findings parse(std::string_view lines, Extent before, std::vector<FileEntry>& entries) const;
};

}  // namespace krait::detail
