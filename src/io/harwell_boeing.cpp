// Reads assembled Harwell-Boeing and Rutherford-Boeing files: a matrix by compressed columns, and a right-hand side.
#include <cmath>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/boeing_header.hpp"

namespace krait::detail {
namespace {

class HarwellBoeingReader final : public Reader {
 public:
  HarwellBoeingReader(InputFile file, const ReadRequest& request)
      : lines_(std::move(file)), file_(read_boeing_header(lines_)), largest_(request.largest) {}

  FileContents contents() const override {
    return {.rows = file_.rows, .columns = file_.columns, .is_complex = file_.is_complex, .has_rhs = file_.has_rhs()};
  }

  Batches read() override {
    if (pointers_.empty()) read_pointers(), read_indices();
    batch_.clear();
    while (batch_.size() < batch_entries && entries_read_ < file_.entries) read_entry();
    while (batch_.size() < batch_entries && file_.has_rhs() && rhs_read_ < file_.rows) read_rhs_entry();
    if (batch_.empty()) read_rest();
    return {&batch_, batch_.empty() ? 0U : 1U};
  }

  double fraction_read() const override { return double(entries_read_) / double(file_.entries + 1); }

  std::string warning() const override {
    std::vector<std::string> notes;
    if (file_.right_hand_sides > 0 && !file_.is_rhs_full)
      notes.emplace_back("its sparse right-hand sides are not read");
    if (file_.right_hand_sides > 1 && file_.is_rhs_full) {
      notes.push_back(fmt::format("only the first of its {} right-hand sides is read", file_.right_hand_sides));
    }
    if (implied_point_line_) {
      notes.push_back(fmt::format("line {} has a number without a point, which its format places, as in Fortran",
                                  *implied_point_line_));
    }
    return joined(notes, "; ");
  }

 private:
  double next_number(const BoeingSection& section) {
    while (taken_ == record_.numbers.size()) {
      const auto line = lines_.next();
      if (!line) refuse(lines_, fmt::format("the file ends within its {}", section.content));
      record_ = read_record(*line, section.format);
      taken_ = 0;
      if (record_.bad_field) {
        refuse(lines_, fmt::format("{} does not fit the format of the {}, {}", quote(*record_.bad_field),
                                   section.content, quote(section.format_text)));
      }
      if (record_.has_implied_point && !implied_point_line_) implied_point_line_ = lines_.number();
    }
    return record_.numbers[taken_++];
  }

  // Each section starts on a line of its own.
  void end_section(const BoeingSection& section) const {
    if (taken_ < record_.numbers.size())
      refuse(lines_, fmt::format("there are more {} than line 3 promises", section.content));
  }

  void read_pointers() {
    const double end = double(file_.entries + 1);
    for (Index column = 0; column <= file_.columns; ++column) {
      const double pointer = next_number(file_.pointers);
      const double least = column == 0 ? 1 : double(pointers_.back() + 1);
      if (pointer < least || pointer > (column == 0 ? 1 : end) || (column == file_.columns && pointer != end)) {
        refuse(lines_, fmt::format("column pointer {} is {}, but for {} entries the pointers must rise from 1 to {}",
                                   column + 1, pointer, file_.entries, end));
      }
      pointers_.push_back(Index(pointer) - 1);
    }
    end_section(file_.pointers);
  }

  void read_indices() {
    bool has_lower = false, has_upper = false;
    for (Index column = 0; column < file_.columns; ++column) {
      while (std::ssize(rows_) < pointers_[column + 1]) {
        const double index = next_number(file_.indices);
        if (index < 1 || index > double(file_.rows)) {
          refuse(lines_, fmt::format("the row index {} is outside 1 to {}", index, file_.rows));
        }
        rows_.push_back(Index(index) - 1);
        has_lower |= rows_.back() > column, has_upper |= rows_.back() < column;
        // Mirroring both triangles would double every entry off the diagonal.
        if (has_lower && has_upper && file_.symmetry != FileSymmetry::general) {
          refuse(lines_,
                 "the file has entries in both triangles, though its type promises one; if it is whole, write U as the "
                 "type's second letter");
        }
      }
    }
    end_section(file_.indices);
  }

  void read_entry() {
    while (pointers_[column_ + 1] == entries_read_) ++column_;
    FileEntry entry{rows_[entries_read_++], column_, 1};
    if (!file_.is_pattern) read_value(file_.values, entry);
    if (entries_read_ == file_.entries) end_section(file_.values);
    batch_.push_back(entry);
    if (file_.symmetry != FileSymmetry::general && entry.row != entry.column) {
      batch_.push_back(mirror_image(entry, file_.symmetry));
    }
  }

  void read_rhs_entry() { read_value(file_.rhs, batch_.emplace_back(FileEntry{rhs_read_++, rhs_column, 0})); }

  void read_value(const BoeingSection& section, FileEntry& entry) {
    const auto part = [&] {
      const double number = next_number(section);
      if (!(std::abs(number) <= largest_)) refuse(lines_, complaint_about(number, entry, 1));
      return number;
    };
    entry.value.re = part();
    if (file_.is_complex) entry.value.im = part();
  }

  // More right-hand sides, guesses and solutions may follow. A compressed file's checksum comes only after them.
  void read_rest() {
    while (const auto line = lines_.next()) {
      if (file_.right_hand_sides == 0 && !lowercase_words(*line).empty()) {
        refuse(lines_, fmt::format("the file goes on after the {} entries that line 3 promises", file_.entries));
      }
    }
  }

  LineReader lines_;
  BoeingHeader file_;
  double largest_;
  FortranRecord record_;   // The last line read.
  std::size_t taken_ = 0;  // Of its numbers.
  std::optional<Index> implied_point_line_;
  std::vector<Index> pointers_, rows_;  // From 0. They precede all values, so they must be kept.
  Index column_ = 0, entries_read_ = 0, rhs_read_ = 0;
  std::vector<FileEntry> batch_;
};

}  // namespace

std::unique_ptr<Reader> open_harwell_boeing(InputFile file, const ReadRequest& request) {
  return std::make_unique<HarwellBoeingReader>(std::move(file), request);
}

}  // namespace krait::detail
