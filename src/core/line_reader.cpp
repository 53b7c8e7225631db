#include "core/line_reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

constexpr std::size_t capacity = LineReader::longest_line + 2;
constexpr auto nowhere = std::string_view::npos;

}  // namespace

LineReader::LineReader(InputFile file)
    : file_(std::move(file)), buffer_(std::make_unique_for_overwrite<char[]>(capacity)) {
  refill();
  if (unread().starts_with("\xFF\xFE") || unread().starts_with("\xFE\xFF")) {
    fail("{}:1: the text is UTF-16; save it as UTF-8 or ASCII", file_.name());
  }
}

std::string LineReader::place() const { return fmt::format("{}:{}", file_.name(), number_); }

void LineReader::confine(std::int64_t first, std::int64_t end, std::int64_t lines_before) {
  position_of_buffer_ = std::max<std::int64_t>(first - 1, 0);
  if (!file_.seek(position_of_buffer_)) fail("cannot go to byte {} of {}", position_of_buffer_, file_.name());
  begin_ = end_ = 0;
  has_all_ = false;
  limit_ = end;
  number_ = lines_before;
  if (first > 0) next();  // Skip the line that holds byte first - 1: it belongs to the previous range.
  number_ = lines_before;
}

std::optional<std::string_view> LineReader::peek() {
  if (position() >= limit_) return std::nullopt;
  if (unread().find('\n') == nowhere) refill();
  if (unread().empty()) return std::nullopt;
  const std::size_t length = unread().find('\n');
  if (length == nowhere) fail("{}:{}: the line is longer than {} bytes", file_.name(), number_ + 1, longest_line);
  return unread().substr(0, length);
}

std::optional<std::string_view> LineReader::next() {
  const auto line = peek();
  if (line) begin_ += line->size() + 1, ++number_;
  return line;
}

std::string_view LineReader::next_lines(std::int64_t bytes) {
  if (!peek()) return {};
  const std::size_t last =
      std::min(unread().find('\n', std::min(bytes, limit_ - position()) - 1), unread().rfind('\n'));
  const std::string_view lines = unread().substr(0, last + 1);
  begin_ += lines.size();
  return lines;
}

void LineReader::refill() {
  if (has_all_) return;
  char* text = buffer_.get();
  std::memmove(text, text + begin_, end_ - begin_);
  position_of_buffer_ = position();
  end_ -= std::exchange(begin_, 0);
  end_ += file_.read({text + end_, capacity - end_});
  has_all_ = end_ < capacity;
  if (has_all_ && end_ > 0 && text[end_ - 1] != '\n') text[end_++] = '\n';
  if (position() == 0 && unread().starts_with("\xEF\xBB\xBF")) std::fill_n(text, 3, ' ');
  // A CR at the end of the buffer is left for the next refill, which shows whether an LF follows.
  for (std::size_t at = 0; (at = unread().find('\r', at)) != nowhere && at + 1 < end_;) {
    text[at] = text[at + 1] == '\n' ? ' ' : '\n';
  }
}

void refuse(const LineReader& lines, const std::string& cause) { fail("{}: {}", lines.place(), cause); }

}  // namespace krait::detail
