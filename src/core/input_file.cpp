#include "core/input_file.hpp"

#include <zlib.h>

#include <cerrno>
#include <cstring>

#include "core/fail.hpp"

namespace krait::detail {

InputFile::InputFile(std::string path) : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) fail("cannot open {}: {}", path_, std::strerror(errno));
}

bool InputFile::is_compressed() const { return gzdirect(file_.get()) == 0; }

int InputFile::peek() {
  const int byte = gzgetc(file_.get());
  check();
  return byte < 0 ? byte : gzungetc(byte, file_.get());
}

std::size_t InputFile::read(std::span<char> bytes) {
  const std::size_t count = gzfread(bytes.data(), 1, bytes.size(), file_.get());
  check();
  return count;
}

bool InputFile::seek(std::int64_t position) {
  peek();  // Until zlib has seen that the file is uncompressed, it would seek by reading.
  return gzseek(file_.get(), position, SEEK_SET) >= 0;
}

void InputFile::check() const {
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail("cannot read {}: {}", path_, std::strerror(errno));
  if (status != Z_OK)
    fail("cannot read {}: its gzip data is {}", path_, status == Z_BUF_ERROR ? "cut short" : "damaged");
}

}  // namespace krait::detail
