#include "io/file_format.hpp"

#include <algorithm>
#include <cctype>
#include <span>

#include "core/text.hpp"

namespace krait::detail {
namespace {

using namespace std::string_view_literals;
using Line = std::vector<std::string>;  // Its words, in lower case.

// Lines past the end have no words.
std::vector<Line> first_lines(std::string_view text, std::size_t count) {
  std::vector<Line> lines;
  while (lines.size() < count) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    lines.push_back(lowercase_words(line));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : text.empty() ? 0 : 1);
  }
  return lines;
}

bool are_integers(std::span<const std::string> words) {
  return std::ranges::all_of(words, [](const std::string& word) { return parse_integer(word).has_value(); });
}

// POSIX's tag or GNU's. Both hold a zero byte, so no text can pass for one.
bool is_tar(std::string_view start) {
  const std::string_view tag = start.substr(std::min<std::size_t>(257, start.size()));
  return tag.starts_with("ustar\0"sv) || tag.starts_with("ustar  \0"sv);
}

// It has no tag. But line 2 is a row of counts, and line 3 starts with a type of three letters.
bool is_harwell_boeing(const std::vector<Line>& lines) {
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  return lines[1].size() >= 3 && are_integers(lines[1]) && !lines[2].empty() && lines[2][0].size() == 3 &&
         std::ranges::all_of(lines[2][0], is_letter);
}

// A matrix starts with a rank's ranges of rows and columns, and a vector with its range of rows. Then each line has one
// index for each range, and a value with an exponent.
bool is_hypre(const std::vector<Line>& lines) {
  const Line &ranges = lines[0], &entry = lines[1];
  return (ranges.size() == 4 || ranges.size() == 2) && are_integers(ranges) && entry.size() == ranges.size() / 2 + 1 &&
         are_integers(std::span(entry).first(entry.size() - 1)) && entry.back().find('e') != std::string::npos;
}

}  // namespace

FileFormat format_of(std::string_view start) {
  if (start.starts_with('\0')) return FileFormat::petsc;  // The high byte of a class number.
  if (is_tar(start)) return FileFormat::tar;
  if (start.starts_with("PK\3\4") || start.starts_with("PK\5\6")) return FileFormat::zip;
  if (start.starts_with("BZh")) return FileFormat::bzip2;
  if (start.starts_with("\3757zXZ")) return FileFormat::xz;
  if (start.starts_with("\xEF\xBB\xBF")) start.remove_prefix(3);
  const Line banner = first_lines(start.substr(std::min(start.find_first_not_of(" \t\r\n"), start.size())), 1)[0];
  if (!banner.empty() && (banner[0] == "%%matrixmarket" || banner[0] == "%matrixmarket")) {
    return std::ranges::count(banner, "array") > 0 ? FileFormat::market_array : FileFormat::market_coordinate;
  }
  const std::vector<Line> lines = first_lines(start, 3);
  if (is_harwell_boeing(lines)) return FileFormat::harwell_boeing;
  if (is_hypre(lines)) return FileFormat::hypre;
  if (start.starts_with("\x93NUMPY")) return FileFormat::numpy;
  if (start.starts_with("MATLAB ") && start.find("MAT-file") != std::string_view::npos) return FileFormat::matlab;
  return FileFormat::other;
}

std::string_view conversion_advice(FileFormat format) {
  switch (format) {
    case FileFormat::numpy:
      return "this is a NumPy file; convert it in Python with scipy.io.mmwrite('A.mtx', A), where A is "
             "scipy.sparse.load_npz(FILE) for a sparse matrix, or numpy.load(FILE) in two dimensions";
    case FileFormat::matlab:
      return "this is a MATLAB file; convert it in Python with scipy.io.mmwrite('A.mtx', scipy.io.loadmat(FILE)['A']), "
             "after saving it with -v7 if it has version 7.3; the SuiteSparse collection also offers Matrix Market";
    case FileFormat::hypre:
      return "this is a hypre IJ file; convert it by joining all ranks' files without their first lines, and counting "
             "the indices from 1, under '%%MatrixMarket matrix coordinate real general' and a line with the rows, "
             "columns and entries; of a vector, keep only the column of values";
    default: return {};
  }
}

}  // namespace krait::detail
