// Reads the entries of a PETSc binary file. Row lengths, columns and values are separate arrays, each with its stream.
#include <cmath>
#include <filesystem>

#include "core/fail.hpp"
#include "io/petsc_format.hpp"
#include "io/reader.hpp"

namespace krait::detail {
namespace {

class PetscReader final : public Reader {
 public:
  PetscReader(const InputFile& file, const ReadRequest& request)
      : path_(file.name()),
        is_compressed_(file.is_compressed()),
        largest_(request.largest),
        file_(petsc_contents(file, request.options.scalar)),
        lengths_(file),
        columns_(file),
        values_(file),
        end_row_(file_.main.rows) {}

  FileContents contents() const override {
    const PetscObject& main = file_.main;
    return {main.rows, main.columns, file_.block_size, file_.scalar.is_complex, main.is_vector, file_.rhs.has_value()};
  }

  bool can_be_split() const override { return !is_compressed_; }

  Extent choose_part(int part, int parts) override {
    first_row_ = start_of_part(file_.main.rows, part, parts);
    end_row_ = start_of_part(file_.main.rows, part + 1, parts);
    if (file_.main.is_dense) return {0, (end_row_ - first_row_) * file_.main.columns};
    lengths_.seek(file_.main.lengths_at + first_row_ * file_.index_bytes);
    for (row_ = first_row_; row_ < end_row_; ++row_) next_length();
    return {0, std::exchange(read_, 0)};
  }

  void start_part(std::span<const Extent> parts, int part) override {
    for (const Extent& earlier : parts.first(part)) read_ = std::min(read_ + earlier.entries, file_.main.entries);
    read_before_ = read_;
  }

  Batches read() override {
    if (stage_ == Stage::before) start_matrix();
    batch_.clear();
    while (stage_ == Stage::matrix && batch_.size() < batch_entries) {
      if (left_in_row_ > 0) {
        read_entry();
      } else if (++row_ < end_row_ && (file_.main.columns > 0 || !file_.main.is_dense)) {
        left_in_row_ = next_length();
      } else {
        start_rhs();
      }
    }
    for (; stage_ == Stage::rhs && row_ < end_row_ && batch_.size() < batch_entries; ++row_) read_value(rhs_column);
    return {&batch_, batch_.empty() ? 0U : 1U};
  }

  double fraction_read() const override { return double(row_ - first_row_) / double(end_row_ - first_row_ + 1); }

  Findings findings() const override { return {read_ - read_before_}; }

  void judge(const Findings& all) const override {
    if (all.entries == file_.main.entries) return;
    fail("{}: the heading promises {} entries, but the rows have {}", path_, file_.main.entries, all.entries);
  }

  std::string warning() const override { return file_.warning; }

 private:
  enum class Stage { before, matrix, rhs, after };

  void start_matrix() {
    if (!file_.main.is_dense) {
      lengths_.seek(file_.main.lengths_at + first_row_ * file_.index_bytes);
      columns_.seek(file_.main.columns_at + read_ * file_.index_bytes);
    }
    values_.seek(file_.main.values_at + read_ * file_.scalar.bytes());
    row_ = first_row_ - 1;
    stage_ = Stage::matrix;
  }

  void start_rhs() {
    if (file_.rhs) values_.seek(file_.rhs->values_at + first_row_ * file_.scalar.bytes());
    row_ = first_row_;
    stage_ = file_.rhs ? Stage::rhs : Stage::after;
  }

  Index next_length() {
    const Index length = file_.main.is_dense ? file_.main.columns : lengths_.integer(file_.index_bytes);
    if (length < 0 || length > file_.main.entries - read_) {
      fail("{}: the length of row {}, {}, does not fit the {} entries that the heading promises", path_, row_, length,
           file_.main.entries);
    }
    read_ += length;
    return length;
  }

  void read_entry() {
    const Index width = file_.main.columns;
    const Index column = file_.main.is_dense ? width - left_in_row_ : columns_.integer(file_.index_bytes);
    if (column < 0 || column >= width)
      fail("{}: row {} has column {}, outside 0 to {}", path_, row_, column, width - 1);
    read_value(column);
    --left_in_row_;
  }

  void read_value(Index column) {
    FileEntry& entry = batch_.emplace_back(FileEntry{row_, column, values_.real(file_.scalar.part_bytes)});
    if (file_.scalar.is_complex) entry.value.im = values_.real(file_.scalar.part_bytes);
    for (const double part : {entry.value.re, entry.value.im}) {
      if (!(std::abs(part) <= largest_)) fail("{}: {}, counted from 0", path_, complaint_about(part, entry, 0));
    }
  }

  std::string path_;
  bool is_compressed_;
  double largest_;
  PetscContents file_;
  BinaryStream lengths_, columns_, values_;
  Stage stage_ = Stage::before;
  Index first_row_ = 0, end_row_, row_ = 0;
  Index read_before_ = 0, read_ = 0;  // Entries in earlier parts; and up to the end of the current row.
  Index left_in_row_ = 0;
  std::vector<FileEntry> batch_;
};

}  // namespace

std::unique_ptr<Reader> open_petsc_binary(InputFile file, const ReadRequest& request) {
  if (!std::filesystem::is_regular_file(file.path())) {
    fail("{}: this is no text, and a PETSc binary file cannot be read from a pipe or a device", file.path());
  }
  return std::make_unique<PetscReader>(file, request);
}

}  // namespace krait::detail
