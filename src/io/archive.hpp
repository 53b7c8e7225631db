// Unpacks bzip2, xz, tar and zip in memory, through libarchive.
#pragma once

#include <string>
#include <vector>

#include "core/input_file.hpp"
#include "io/file_format.hpp"

namespace krait::detail {

// What a file in bzip2 or xz holds. Any other file is returned as it is.
InputFile decompressed(InputFile file);

// A regular file in an archive.
struct Member {
  std::string name;
  FileFormat format;
  std::size_t position;  // Among the members, since names may repeat.
};

// Reads a tar or zip archive to its end, so that any damage is found before a member is parsed.
std::vector<Member> members_of(const InputFile& archive);

InputFile open_member(const InputFile& archive, const Member& member);

}  // namespace krait::detail
