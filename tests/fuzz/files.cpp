// A file is refused, or gives finite entries within its sizes; and three ranks would read what one does.
// Its first bytes decide the format, so the seeds choose which reader a run explores.
#include <cmath>

#include "fuzz.hpp"
#include "io/reader.hpp"

using namespace krait::detail;
using krait::Index;

namespace {

// A sum over the entries, which does not depend on their order.
std::optional<std::uint64_t> digest_of(const std::string& path, int parts) {
  try {
    std::vector<std::unique_ptr<Reader>> readers;
    std::vector<Extent> extents;
    for (int part = 0; part < parts; ++part) {
      readers.push_back(open_reader(path, {.plain_length = 3, .threads = parts}));
      if (parts > 1 && !readers[0]->can_be_split()) return digest_of(path, 1);
      if (parts > 1) extents.push_back(readers[part]->choose_part(part, parts));
    }
    const krait::FileContents file = readers[0]->contents();
    std::uint64_t digest = 0;
    Findings all;
    for (int part = 0; part < parts; ++part) {
      if (parts > 1) readers[part]->start_part(extents, part);
      for (Reader::Batches batches; !(batches = readers[part]->read()).empty();) {
        for (const std::vector<FileEntry>& batch : batches) {
          for (const auto& [row, column, value] : batch) {
            fuzz::require(row >= 0 && row < file.rows && column >= (file.has_rhs ? rhs_column : 0) &&
                          column < file.columns);
            fuzz::require(std::isfinite(value.re) && std::isfinite(value.im));
            digest += (3 * std::uint64_t(row) + 1) * (std::uint64_t(column) + 2) * (std::hash<double>()(value.re) | 1);
          }
        }
      }
      all += readers[part]->findings();
    }
    readers[0]->judge(all);
    return digest;
  } catch (const krait::Error&) {
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {  // NOLINT(readability-identifier-naming)
  const std::string path = fuzz::file_of({data, size});
  fuzz::require(digest_of(path, 1) == digest_of(path, 3));
  return 0;
}
