// Reads an archive's matrix and then its right-hand side, as if they were one file.
#include <filesystem>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "io/archive_members.hpp"
#include "io/reader.hpp"

namespace krait::detail {
namespace {

class ArchiveReader final : public Reader {
 public:
  ArchiveReader(const InputFile& archive, const ChosenMembers& members, const ReadRequest& request)
      : matrix_(open_unpacked(open_member(archive, members.main), request)),
        contents_(matrix_->contents()),
        warnings_{members.warning} {
    if (members.rhs) add_rhs(archive, *members.rhs, request);
  }

  FileContents contents() const override { return contents_; }

  Batches read() override {
    if (!has_read_matrix_) {
      if (const Batches batches = matrix_->read(); !batches.empty()) return batches;
      has_read_matrix_ = true;
    }
    return rhs_ ? read_rhs() : Batches{};
  }

  double fraction_read() const override { return matrix_->fraction_read(); }

  // An archive is never split, so each member's own findings are all there are.
  void judge(const Findings& /*all*/) const override {
    matrix_->judge(matrix_->findings());
    if (rhs_) rhs_->judge(rhs_->findings());
  }

  std::string warning() const override {
    return joined({joined(warnings_, "; "), matrix_->warning(), rhs_ ? rhs_->warning() : ""}, "; ");
  }

 private:
  // A right-hand side that cannot be used is no reason to refuse the matrix.
  void add_rhs(const InputFile& archive, const Member& member, ReadRequest request) {
    if (contents_.has_rhs) return warn("{} is not read, as the matrix's file has a right-hand side", member.name);
    request.plain_length = contents_.rows;
    std::unique_ptr<Reader> reader = open_unpacked(open_member(archive, member), request);
    const FileContents b = reader->contents();
    is_rhs_a_row_ = b.rows != contents_.rows && b.rows == 1 && b.columns == contents_.rows;
    if (!is_rhs_a_row_ && (b.rows != contents_.rows || b.columns == 0)) {
      return warn("{} is not read, as it is {} x {} and the matrix has {} rows", member.name, b.rows, b.columns,
                  contents_.rows);
    }
    if (!is_rhs_a_row_ && b.columns > 1) {
      warn("its own right-hand side is the first of the {} columns of {}; -rhs and read_vectors take them all",
           b.columns, member.name);
    }
    rhs_ = std::move(reader);
    contents_.has_rhs = true;
    contents_.is_vector = false;
    contents_.is_complex |= b.is_complex;
  }

  Batches read_rhs() {
    const Batches batches = rhs_->read();
    batch_.clear();
    for (const std::vector<FileEntry>& batch : batches) {
      for (auto [row, column, value] : batch) {
        if (column == rhs_column) continue;
        if (is_rhs_a_row_) std::swap(row, column);
        if (column == 0) batch_.push_back({row, rhs_column, value});
      }
    }
    return {&batch_, batches.empty() ? 0U : 1U};
  }

  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    warnings_.push_back(fmt::format(format, std::forward<Args>(args)...));
  }

  std::unique_ptr<Reader> matrix_, rhs_;
  FileContents contents_;
  std::vector<std::string> warnings_;
  bool is_rhs_a_row_ = false, has_read_matrix_ = false;
  std::vector<FileEntry> batch_;
};

}  // namespace

std::unique_ptr<Reader> open_archive(const InputFile& archive, const ReadRequest& request) {
  // The matrix can be chosen only once all members are known, so it takes a second pass.
  if (!std::filesystem::is_regular_file(archive.path())) {
    fail("{}: a tar or zip archive cannot be read from a pipe; give its path", archive.name());
  }
  const bool wants_vector = request.plain_length.has_value();
  const ChosenMembers members = choose_members(archive.name(), members_of(archive), wants_vector);
  if (wants_vector && members.rhs) {
    // This spares parsing the matrix. But one vector from several columns is the system's own, the first.
    std::unique_ptr<Reader> rhs = open_unpacked(open_member(archive, *members.rhs), request);
    const FileContents b = rhs->contents();
    if (request.takes_several_vectors || b.columns == 1 || b.rows != request.plain_length) return rhs;
  }
  return std::make_unique<ArchiveReader>(archive, members, request);
}

}  // namespace krait::detail
