#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

namespace krait::detail {

// Where an InputFile's bytes come from. InputFile describes the functions.
class ByteStream {
 public:
  virtual ~ByteStream() = default;

  virtual bool is_compressed() const = 0;
  virtual std::size_t read(std::span<char> bytes) = 0;
  virtual bool seek(std::int64_t position) = 0;
  virtual std::unique_ptr<ByteStream> reopened() const = 0;
};

class InputFile {
 public:
  // A plain file, or one compressed with gzip.
  explicit InputFile(const std::string& path);

  // Bytes that are packed inside the file at `path`.
  InputFile(std::string path, std::string name, std::unique_ptr<ByteStream> stream);

  // The same bytes, from the first. Not for a pipe.
  InputFile reopened() const { return {path_, name_, stream_->reopened()}; }

  const std::string& path() const { return path_; }

  // For messages: the path, or for a member of an archive such as "A.zip(A.mtx)".
  const std::string& name() const { return name_; }

  // Whether the bytes differ from those on the disk.
  bool is_compressed() const { return stream_->is_compressed(); }

  // The first bytes, which tell the format. They are kept, since a pipe gives them only once.
  static constexpr std::size_t start_bytes = 4096;
  std::string_view start() const { return start_; }

  // Returns the number of bytes read, which falls short only at the end of the file.
  std::size_t read(std::span<char> bytes);

  // Fails on a pipe, and beyond the largest possible file size.
  [[nodiscard]] bool seek(std::int64_t position);

 private:
  std::string path_, name_;
  std::unique_ptr<ByteStream> stream_;
  std::string start_;
  std::size_t read_of_start_ = 0;
};

}  // namespace krait::detail
