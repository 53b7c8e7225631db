#include "io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>
#include <random>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse(const std::string& path) {
  throw Error(fmt::format("cannot write {}: {}", path, std::strerror(errno)), Error::Kind::system);
}

bool is_standard_output(const std::string& path) { return path == "/dev/stdout"; }

bool is_stream(const std::string& path) {
  std::error_code ignored;  // Opening the file will report a bad path.
  return is_standard_output(path) || fs::is_other(path, ignored);
}

}  // namespace

OutputFile::Draft::~Draft() {
  if (descriptor >= 0) close(descriptor);
  if (has_name) std::remove(name.c_str());
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)), file_(nullptr, gzclose) {
  const char* mode = path_.ends_with(".gz") ? "wb" : "wT";
  if (is_stream(path_)) {
    file_.reset(is_standard_output(path_) ? gzdopen(dup(STDOUT_FILENO), mode) : gzopen(path_.c_str(), mode));
  } else {
    open_draft();
    file_.reset(gzdopen(dup(draft_.descriptor), mode));
  }
  require(file_ != nullptr);
}

void OutputFile::check(const std::string& path) {
  if (!is_stream(path)) return void(OutputFile(path));
  if (!is_standard_output(path) && access(path.c_str(), W_OK) != 0) refuse(path);
}

void OutputFile::open_draft() {
  struct stat earlier {};
  const bool replaces = stat(path_.c_str(), &earlier) == 0;
  require(replaces || (errno == ENOENT && !path_.empty()));
  if (replaces && S_ISDIR(earlier.st_mode)) fail("cannot write {}: it is a folder", path_);
  require(!replaces || access(path_.c_str(), W_OK) == 0);
  target_ = fs::weakly_canonical(fs::absolute(path_));  // Replace a symlink's target, not the link.
  draft_.name = target_.parent_path() / fmt::format("krait.{:08x}.part", std::random_device()());
  constexpr mode_t usual = 0666;
  draft_.descriptor = open(target_.parent_path().c_str(), O_TMPFILE | O_WRONLY | O_CLOEXEC, usual);
  if (draft_.descriptor < 0) {
    draft_.descriptor = open(draft_.name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, usual);
    draft_.has_name = draft_.descriptor >= 0;
    require(draft_.has_name);
  }
  if (replaces) fchmod(draft_.descriptor, earlier.st_mode);
}

void OutputFile::write(std::string_view bytes) {
  require(gzfwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void OutputFile::commit() {
  require(gzclose(file_.release()) == Z_OK);
  if (draft_.descriptor < 0) return;
  require(fsync(draft_.descriptor) == 0);  // Some file systems report a full disk only here.
  if (!draft_.has_name) {
    const std::string handle = fmt::format("/proc/self/fd/{}", draft_.descriptor);
    draft_.has_name = linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft_.name.c_str(), AT_SYMLINK_FOLLOW) == 0;
  }
  require(draft_.has_name && std::rename(draft_.name.c_str(), target_.c_str()) == 0);
  draft_.has_name = false;
}

void OutputFile::require(bool has_worked) const {
  if (!has_worked) refuse(path_);
}

}  // namespace krait::detail
