#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/line_reader.hpp"
#include "linalg/host_csr.hpp"

namespace krait::detail {

using FileEntry = Entry<Complex<double>>;

// Reads one Matrix Market file on one rank, as a stream of entries. It trusts no count of the file's with memory.
class MatrixMarketReader {
 public:
  // Reads up to the size line.
  explicit MatrixMarketReader(const std::string& path);

  Index rows() const { return rows_; }
  Index columns() const { return columns_; }
  bool is_complex() const { return is_complex_; }
  double fraction_read() const { return declared_ > 0 ? double(read_) / double(declared_) : 1; }

  // The entries of up to `most_lines` more lines, counted from 0, with their mirror images. Empty at the end.
  // No number may be larger than `largest` in size.
  std::vector<FileEntry> read(Index most_lines, double largest);

 private:
  enum class Symmetry { general, symmetric, hermitian, skew };

  // The first few words of a line, and how many there are in all.
  struct Words {
    std::array<std::string_view, 5> first;
    std::size_t count = 0;
  };

  static Words split(std::string_view line);
  std::optional<Words> next_data_line();
  void read_banner();
  void read_sizes();
  FileEntry parse_entry(const Words& words, double largest);
  Index parse_index(std::string_view word, std::string_view what, Index count) const;
  double parse_number(std::string_view word, const FileEntry& entry, double largest) const;
  void check_triangle(const FileEntry& entry);
  void check_end();
  Index first_row_of_column(Index column) const;
  [[noreturn]] void refuse(const std::string& cause) const;

  LineReader lines_;
  bool is_vector_ = false;  // An extension in which sizes and entries have one index.
  bool is_array_ = false;
  bool is_pattern_ = false;
  bool is_complex_ = false;
  Symmetry symmetry_ = Symmetry::general;
  Index rows_ = 0;
  Index columns_ = 0;
  Index declared_ = 0;
  Index read_ = 0;
  Index array_row_ = 0;
  Index array_column_ = 0;
  std::optional<bool> stores_lower_triangle_;
};

}  // namespace krait::detail
