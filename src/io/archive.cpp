#include "io/archive.hpp"

#include <archive.h>
#include <archive_entry.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <clocale>
#include <exception>
#include <optional>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

constexpr std::size_t block_bytes = 1 << 16;

// libarchive gives names in the thread's locale, and none that is beyond it. A program starts in ASCII.
class Utf8Locale {
 public:
  Utf8Locale() {
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    previous_ = uselocale(utf8);
  }
  Utf8Locale(const Utf8Locale&) = delete;
  Utf8Locale& operator=(const Utf8Locale&) = delete;
  ~Utf8Locale() { uselocale(previous_); }

 private:
  locale_t previous_;
};

// One pass over the members of a file. A file in bzip2 or xz has just one.
class Unpacker {
 public:
  explicit Unpacker(InputFile file) : file_(std::move(file)), format_(format_of(file_.start())) {
    const Utf8Locale locale;
    archive* handle = handle_.get();
    if (format_ == FileFormat::zip) {
      // Only the directory at its end shows whether a zip file has all its members.
      archive_read_support_format_zip_seekable(handle);
      check(archive_read_open_filename(handle, file_.path().c_str(), block_bytes));
      return;
    }
    if (format_ == FileFormat::tar) {
      archive_read_support_format_tar(handle);
    } else {
      format_ == FileFormat::xz ? archive_read_support_filter_xz(handle) : archive_read_support_filter_bzip2(handle);
      archive_read_support_format_raw(handle);
      archive_read_support_format_empty(handle);
    }
    // The bytes come through the InputFile, since zlib verifies gzip's checksum and libarchive does not.
    check(archive_read_open(handle, this, nullptr, supply, nullptr));
  }
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;

  const InputFile& file() const { return file_; }

  // Moves to the next regular file, and returns its name.
  std::optional<std::string> next_member() {
    const Utf8Locale locale;
    for (archive_entry* entry = nullptr;;) {
      const int status = archive_read_next_header(handle_.get(), &entry);
      if (status == ARCHIVE_EOF) return std::nullopt;
      if (status != ARCHIVE_WARN) check(status);  // A warning is about a name or an attribute.
      if (archive_entry_is_encrypted(entry) != 0) fail("cannot read {}: the archive is encrypted", file_.name());
      if (archive_entry_filetype(entry) != AE_IFREG || archive_entry_hardlink(entry) != nullptr) continue;
      const char* name = archive_entry_pathname(entry);
      return name == nullptr ? "?" : name;
    }
  }

  // Falls short only at the end of the member.
  std::size_t read(std::span<char> bytes) {
    std::size_t count = 0;
    while (count < bytes.size()) {
      const la_ssize_t more = archive_read_data(handle_.get(), bytes.data() + count, bytes.size() - count);
      check(more);
      if (more == 0) break;
      count += more;
    }
    return count;
  }

  // Skipping the rest would leave its checksum unverified.
  void verify_member() {
    const void* block = nullptr;
    std::size_t size = 0;
    la_int64_t offset = 0;
    for (int status = ARCHIVE_OK; status != ARCHIVE_EOF; check(status)) {
      status = archive_read_data_block(handle_.get(), &block, &size, &offset);
    }
  }

  // Call this after the last member.
  void verify_end() {
    if (format_ != FileFormat::tar) return;
    // libarchive accepts a tar file that stops between two members, without its closing block of zeros.
    if (archive_filter_bytes(handle_.get(), 0) == archive_read_header_position(handle_.get())) refuse("it has no end");
    while (file_.read(block_) > 0) continue;  // The compressor's checksum comes last.
  }

 private:
  // An exception must not pass through C, so it waits for check().
  static la_ssize_t supply(archive* /*handle*/, void* unpacker, const void** block) noexcept {
    Unpacker& self = *static_cast<Unpacker*>(unpacker);
    try {
      *block = self.block_.data();
      return la_ssize_t(self.file_.read(self.block_));
    } catch (...) {
      self.fault_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  void check(la_ssize_t status) const {
    if (fault_) std::rethrow_exception(fault_);
    if (status >= ARCHIVE_OK) return;
    const char* detail = archive_error_string(handle_.get());
    refuse(detail == nullptr ? "it cannot be decoded" : detail);
  }

  [[noreturn]] void refuse(std::string_view detail) const {
    const char* kind = format_ == FileFormat::zip   ? "zip"
                       : format_ == FileFormat::tar ? "tar"
                       : format_ == FileFormat::xz  ? "xz"
                                                    : "bzip2";
    fail("cannot read {}: its {} data is cut short or damaged ({})", file_.name(), kind,
         detail.substr(0, detail.find('\n')));
  }

  InputFile file_;
  FileFormat format_;
  std::array<char, block_bytes> block_{};
  std::exception_ptr fault_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

class MemberStream final : public ByteStream {
 public:
  MemberStream(InputFile archive, std::size_t member) : member_(member) { start(std::move(archive)); }

  bool is_compressed() const override { return true; }

  std::size_t read(std::span<char> bytes) override {
    const std::size_t count = exists_ ? unpacker_->read(bytes) : 0;
    position_ += std::int64_t(count);
    return count;
  }

  // Packed data can only be read forwards, so going back means starting again.
  bool seek(std::int64_t position) override {
    if (position < position_) start(unpacker_->file().reopened());
    std::vector<char> skipped(block_bytes);
    while (read(std::span(skipped).first(std::min(position - position_, std::ssize(skipped)))) > 0) continue;
    return true;
  }

  std::unique_ptr<ByteStream> reopened() const override {
    return std::make_unique<MemberStream>(unpacker_->file().reopened(), member_);
  }

 private:
  void start(InputFile archive) {
    unpacker_.emplace(std::move(archive));
    exists_ = true;
    for (std::size_t at = 0; at <= member_ && exists_; ++at) exists_ = unpacker_->next_member().has_value();
    position_ = 0;
  }

  std::size_t member_;
  std::optional<Unpacker> unpacker_;
  bool exists_ = false;  // An empty file, compressed, has no member.
  std::int64_t position_ = 0;
};

}  // namespace

InputFile decompressed(InputFile file) {
  const FileFormat format = format_of(file.start());
  if (format != FileFormat::bzip2 && format != FileFormat::xz) return file;
  std::string path = file.path(), name = file.name();
  return {std::move(path), std::move(name), std::make_unique<MemberStream>(std::move(file), 0)};
}

std::vector<Member> members_of(const InputFile& archive) {
  if (archive.start().starts_with("PK\5\6")) return {};  // libarchive takes an empty zip file for a damaged one.
  Unpacker unpacker(archive.reopened());
  std::vector<Member> members;
  std::array<char, InputFile::start_bytes> start{};
  while (std::optional<std::string> name = unpacker.next_member()) {
    const std::size_t length = unpacker.read(start);
    if (length == start.size()) unpacker.verify_member();
    // Names go into messages of one line.
    std::ranges::replace_if(
        *name, [](unsigned char letter) { return std::iscntrl(letter) != 0; }, '?');
    members.push_back({std::move(*name), format_of({start.data(), length}), members.size()});
  }
  unpacker.verify_end();
  return members;
}

InputFile open_member(const InputFile& archive, const Member& member) {
  return {archive.path(), fmt::format("{}({})", archive.name(), member.name),
          std::make_unique<MemberStream>(archive.reopened(), member.position)};
}

}  // namespace krait::detail
