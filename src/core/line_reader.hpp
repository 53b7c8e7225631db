#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/input_file.hpp"

namespace krait::detail {

// The lines of a text file, in bounded pieces. In the file they end with LF, CRLF or CR; here with LF, where the CR of
// a CRLF has become a space. A byte-order mark has become spaces too.
class LineReader {
 public:
  static constexpr std::size_t longest_line = std::size_t{1} << 20;

  explicit LineReader(InputFile file);

  // Without its LF, and valid until the next call. The second leaves it unread.
  std::optional<std::string_view> next();
  std::optional<std::string_view> peek();

  // Whole lines, about so many bytes of them, or none at the end. The caller tells how many they were.
  std::string_view next_lines(std::int64_t bytes);
  void count_lines(std::int64_t lines) { number_ += lines; }

  const InputFile& file() const { return file_; }

  // Of the next byte, and of the line last read.
  std::int64_t position() const { return position_of_buffer_ + static_cast<std::int64_t>(begin_); }
  std::int64_t number() const { return number_; }

  // Of the line last read, such as "A.mtx:12".
  std::string place() const;

  // From now on, reads the lines that start from byte `first` and before `end`.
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

}  // namespace krait::detail
