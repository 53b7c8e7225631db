#pragma once

#include <charconv>
#include <cstring>
#include <optional>
#include <string_view>

#include "core/text.hpp"

namespace krait::detail {

// Walks over lines that each end with LF, word by word. A comment, from % or #, ends a line's words.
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

  // Empty if there is none.
  std::string_view word() {
    has_word();
    const char* first = at_;
    while (!ends_word(*at_)) ++at_;
    return {first, at_};
  }

  // The word stays unread unless it is such a number, spelt in the usual way.
  template <class Number>
  bool take(Number& number) {
    has_word();
    const auto [stop, error] = std::from_chars(at_, end_, number);
    if (error != std::errc{} || !ends_word(*stop)) return false;
    at_ = stop;
    return true;
  }

 private:
  static bool is_blank(char letter) { return letter == ' ' || letter == '\t'; }
  static bool ends_words(char letter) { return letter == '\n' || letter == '%' || letter == '#'; }
  static bool ends_word(char letter) { return is_blank(letter) || ends_words(letter); }

  const char* at_;
  const char* end_;
};

}  // namespace krait::detail
