#pragma once

#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>

#include "core/text.hpp"

namespace krait::detail {

// Walks over lines that each end with LF, word by word. A comment, from % or #, ends a line's words.
// A # inside a word starts none, since Windows prints NaN as 1.#QNAN.
class Words {
 public:
  explicit Words(std::string_view lines) : at_(lines.data()), end_(at_ + lines.size()) {}

  bool has_line() const { return at_ < end_; }

  void next_line() { at_ = 1 + (*at_ == '\n' ? at_ : static_cast<const char*>(std::memchr(at_, '\n', end_ - at_))); }

  // In this line.
  bool has_word() {
    while (is_blank(*at_)) ++at_;
    return !ends_words(*at_);
  }

  std::string_view word() {
    has_word();
    const char* first = at_;
    while (!ends_word(*at_)) ++at_;
    return {first, at_};
  }

  // These consume the next word only if it is a plainly written number of that type.
  bool take(double& number) {
    has_word();
    const auto [stop, error] = std::from_chars(at_, end_, number);
    return error == std::errc{} && ends_at(stop);
  }

  // Parsed by hand: indices are most of a file, and from_chars checks for overflow at every digit.
  bool take(std::int64_t& number) {
    constexpr int most_digits = 18;
    has_word();
    const char* stop = at_;
    std::uint64_t value = 0;
    for (; *stop >= '0' && *stop <= '9'; ++stop) value = 10 * value + (*stop - '0');
    number = static_cast<std::int64_t>(value);
    return stop > at_ && stop - at_ <= most_digits && ends_at(stop);
  }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
  static bool ends_words(char letter) { return letter == '\n' || letter == '%' || letter == '#'; }
  static bool ends_word(char letter) { return is_blank(letter) || letter == '\n' || letter == '%'; }

  bool ends_at(const char* stop) {
    if (ends_word(*stop)) at_ = stop;
    return at_ == stop;
  }

  const char* at_;
  const char* end_;
};

}  // namespace krait::detail
