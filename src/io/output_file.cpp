#include "io/output_file.hpp"

#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/fail.hpp"

namespace krait::detail {

namespace fs = std::filesystem;

OutputFile::OutputFile(std::string path) : path_(std::move(path)), target_(path_), file_(nullptr, gzclose) {
  std::error_code ignored;  // Opening the file tells what is wrong with the path.
  const fs::file_status earlier = fs::status(target_, ignored);
  if (fs::is_regular_file(earlier)) target_ = fs::canonical(target_);  // A link stays a link.
  if (fs::is_regular_file(earlier) || !fs::exists(earlier))
    draft_ = fmt::format("{}.{}.part", target_.string(), getpid());
  file_.reset(gzopen((draft_.empty() ? target_ : draft_).c_str(), path_.ends_with(".gz") ? "wb" : "wT"));
  if (!file_) refuse();
  if (fs::is_regular_file(earlier)) fs::permissions(draft_, earlier.permissions(), ignored);
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) std::remove(draft_.c_str());
}

void OutputFile::write(std::string_view text) {
  if (gzfwrite(text.data(), 1, text.size(), file_.get()) != text.size()) refuse();
}

void OutputFile::commit() {
  if (gzclose(file_.release()) != Z_OK) refuse();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) refuse();
  draft_.clear();
}

void OutputFile::refuse() const {
  throw Error(fmt::format("cannot write {}: {}", path_, std::strerror(errno)), Error::Kind::system);
}

}  // namespace krait::detail
