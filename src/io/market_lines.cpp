#include "io/market_lines.hpp"

#include <cmath>

#include "core/fail.hpp"
#include "io/words.hpp"

namespace krait::detail {
namespace {

class Parser {
 public:
  Parser(const MarketBody& body, std::string_view lines, Extent before, std::vector<FileEntry>& entries)
      : body_(body), file_(body.heading), words_(lines), line_start_(lines), at_(before), entries_(entries) {
    if (!file_.is_array || at_.entries >= file_.entries) return;
    for (Index past = file_.columns; past - array_column_ > 1;) {
      const Index middle = (array_column_ + past) / 2;
      (file_.entries_before(middle) <= at_.entries ? array_column_ : past) = middle;
    }
    array_row_ = file_.first_row_of(array_column_) + at_.entries - file_.entries_before(array_column_);
  }

  Findings run() {
    for (; words_.has_line(); words_.next_line()) {
      ++at_.lines;
      if (!words_.has_word()) continue;
      line_start_ = words_;
      at_.entries < file_.entries ? read_entry() : read_appendix(at_.entries - file_.entries);
      ++at_.entries, ++findings_.entries;
    }
    return findings_;
  }

 private:
  int words_of_a_value() const { return file_.is_complex ? 2 : 1; }

  void read_entry() {
    const int indices = file_.is_array ? 0 : file_.is_vector ? 1 : 2;
    wanted_words_ = indices + (file_.is_pattern ? 0 : words_of_a_value());
    FileEntry& entry = entries_.emplace_back(FileEntry{array_row_, array_column_, 1});
    if (indices > 0) entry.row = index("row", file_.rows);
    if (indices > 1) entry.column = index("column", file_.columns);
    if (!file_.is_pattern) read_value(entry);
    end_line();
    if (file_.is_array && ++array_row_ == file_.rows) array_row_ = file_.first_row_of(++array_column_);
    if (file_.symmetry != FileSymmetry::general && entry.row != entry.column) mirror(entry);
  }

  void mirror(FileEntry entry) {
    (entry.row > entry.column ? findings_.first_lower : findings_.first_upper) += {at_.lines};
    entries_.push_back(mirror_image(entry, file_.symmetry));
    // An array stores every entry, also those of the diagonal that skew symmetry leaves out.
    if (file_.is_array && file_.symmetry == FileSymmetry::skew && entry.row == entry.column + 1) {
      entries_.insert(entries_.end(), {{entry.column, entry.column, 0}, {entry.row, entry.row, 0}});
    }
  }

  void read_appendix(Index line) {
    if (at_.entries >= body_.entry_lines()) return findings_.first_surplus += {at_.lines};
    if (line < file_.diagonal_lines()) return read_diagonal_block(line * file_.block_size);
    const Index row = line - file_.diagonal_lines() - (body_.has_length_lines ? 1 : 0);
    if (!file_.has_rhs || row >= file_.rows) return;
    wanted_words_ = row < 0 ? 1 : words_of_a_value();
    if (row >= 0) {
      read_value(entries_.emplace_back(FileEntry{row, rhs_column, 0}));
    } else if (const std::string_view word = words_.word(); parse_whole_number(word) != file_.rows) {
      refuse(fmt::format("the right-hand side should start with its length, {}, not with {}", file_.rows, quote(word)));
    }
    end_line();
  }

  void read_diagonal_block(Index first) {
    const int size = file_.block_size;
    wanted_words_ = size * size * words_of_a_value();
    for (int at = 0; at < size * size; ++at) {
      read_value(entries_.emplace_back(FileEntry{first + at / size, first + at % size, 0}));
    }
    end_line();
  }

  Index index(const char* what, Index count) {
    Index number = 0;
    if (!words_.take(number)) number = unusual_index(what);
    if (number < file_.base || number - file_.base >= count) refuse_index(what, number, count);
    return number - file_.base;
  }

  Index unusual_index(const char* what) {
    const std::string_view word = words_.word();
    const auto number = parse_whole_number(word);
    if (!number) refuse(fmt::format("the {} index {} is no integer", what, quote(word)));
    return *number;
  }

  [[noreturn]] void refuse_index(const char* what, Index number, Index count) const {
    if (number == 0 && file_.base == 1)
      refuse(fmt::format("the {} index is 0, but Matrix Market indices start at 1", what));
    refuse(fmt::format("the {} index {} is outside {} to {}", what, number, file_.base, count - 1 + file_.base));
  }

  void read_value(FileEntry& entry) {
    entry.value.re = real(entry);
    if (file_.is_complex) entry.value.im = real(entry);
  }

  double real(const FileEntry& entry) {
    double number = 0;
    if (!words_.take(number)) number = unusual_real();
    if (!(std::abs(number) <= body_.largest)) refuse(complaint_about(number, entry, file_.base));
    return number;
  }

  double unusual_real() {
    const std::string_view word = words_.word();
    if (const auto number = parse_real(word)) return *number;
    const bool has_comma = word.find(',') != std::string_view::npos;
    refuse(
        fmt::format("{} is no number{}", quote(word), has_comma ? ": write decimals with a point, not a comma" : ""));
  }

  void end_line() {
    if (words_.has_word()) refuse({});
  }

  // A wrong number of words is the likely root cause, so it is reported in place of `cause`.
  [[noreturn]] void refuse(std::string cause) const {
    int count = 0;
    bool has_separator = false;
    for (Words words = line_start_; words.has_word(); ++count) {
      has_separator |= words.word().find_first_of(",;") != std::string_view::npos;
    }
    if (count != wanted_words_) {
      cause = fmt::format("{} is {} number(s), but the line has {}{}",
                          file_.is_plain ? "with no '%%MatrixMarket' banner, a line" : "an entry of this file",
                          wanted_words_, count, has_separator ? "; only spaces and tabs separate numbers" : "");
    }
    fail("{}:{}: {}", body_.path, at_.lines, cause);
  }

  const MarketBody& body_;
  const MarketHeader file_;
  Words words_, line_start_;
  Extent at_;
  Index array_row_ = 0, array_column_ = 0;
  int wanted_words_ = 0;
  Findings findings_;
  std::vector<FileEntry>& entries_;
};

}  // namespace

Extent extent_of(std::string_view lines) {
  Extent extent;
  for (Words words(lines); words.has_line(); words.next_line(), ++extent.lines)
    extent.entries += words.has_word() ? 1 : 0;
  return extent;
}

Findings MarketBody::parse(std::string_view lines, Extent before, std::vector<FileEntry>& entries) const {
  return Parser(*this, lines, before, entries).run();
}

}  // namespace krait::detail
