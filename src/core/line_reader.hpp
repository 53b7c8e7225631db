#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/input_file.hpp"

namespace krait::detail {

// Reads a text file by lines, in bounded memory. LF, CRLF and CR endings all become LF, the CR of a CRLF becoming a
// space. A byte-order mark is replaced by spaces too.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  explicit LineReader(InputFile file);

  // The next line without its LF, valid until the next call. peek() does not consume it.
  std::optional<std::string_view> next();
  std::optional<std::string_view> peek();

  // About `bytes` bytes of whole lines, or nothing at the end. The caller reports their number to count_lines().
  std::string_view next_lines(std::int64_t bytes);
  void count_lines(std::int64_t lines) { number_ += lines; }

  const InputFile& file() const { return file_; }

  // The offset of the next byte, and the number of the last line read.
  std::int64_t position() const { return position_of_buffer_ + static_cast<std::int64_t>(begin_); }
  std::int64_t number() const { return number_; }

  // The last line read, such as "A.mtx:12".
  std::string place() const;

  // Restricts reading to the lines that start in the byte range [first, end).
  void confine(std::int64_t first, std::int64_t end, std::int64_t lines_before);

 private:
  std::string_view unread() const { return {buffer_.get() + begin_, end_ - begin_}; }
  void refill();

  InputFile file_;
  std::unique_ptr<char[]> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool has_all_ = false;
  std::int64_t position_of_buffer_ = 0;
  std::int64_t limit_ = INT64_MAX;
  std::int64_t number_ = 0;
};

// Throws, with the place of the last line read.
[[noreturn]] void refuse(const LineReader& lines, const std::string& cause);

}  // namespace krait::detail
