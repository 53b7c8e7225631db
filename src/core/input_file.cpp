#include "core/input_file.hpp"

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

// zlib passes a plain file through unchanged.
class GzipStream final : public ByteStream {
 public:
  explicit GzipStream(std::string path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
    if (!file_) fail("cannot open {}: {}", path_, std::strerror(errno));
  }

  bool is_compressed() const override { return gzdirect(file_.get()) == 0; }

  std::size_t read(std::span<char> bytes) override {
    const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail("cannot read {}: {}", path_, std::strerror(errno));
    if (status != Z_OK)
      fail("cannot read {}: its gzip data is {}", path_, status == Z_BUF_ERROR ? "cut short" : "damaged");
    return count;
  }

  bool seek(std::int64_t position) override { return gzseek(file_.get(), position, SEEK_SET) >= 0; }

  std::unique_ptr<ByteStream> reopened() const override { return std::make_unique<GzipStream>(path_); }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace

InputFile::InputFile(const std::string& path) : InputFile(path, path, std::make_unique<GzipStream>(path)) {}

InputFile::InputFile(std::string path, std::string name, std::unique_ptr<ByteStream> stream)
    : path_(std::move(path)), name_(std::move(name)), stream_(std::move(stream)), start_(start_bytes, '\0') {
  start_.resize(stream_->read(start_));
}

std::size_t InputFile::read(std::span<char> bytes) {
  const std::size_t kept = start_.copy(bytes.data(), bytes.size(), read_of_start_);
  read_of_start_ += kept;
  return kept + stream_->read(bytes.subspan(kept));
}

bool InputFile::seek(std::int64_t position) {
  read_of_start_ = std::min<std::size_t>(position, start_.size());
  return stream_->seek(std::max<std::int64_t>(position, std::ssize(start_)));
}

}  // namespace krait::detail
