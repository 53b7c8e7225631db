#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace krait::detail {

// The lines of a text file, plain or gzip, read in bounded pieces. A line ends with LF, CRLF or CR.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  explicit LineReader(std::string path);

  // Valid until the next call.
  std::optional<std::string_view> next();

  const std::string& path() const { return path_; }

  // Of the line last read, such as "A.mtx:12".
  std::string place() const;

 private:
  bool refill();

  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  std::int64_t number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace krait::detail
