// PETSc's binary format is a series of objects, in big-endian numbers.
//   A vector: its class, length, values.
//   A matrix: its class, rows, columns, entries, each row's length, the columns from 0, the values.
//   A dense matrix: its class, rows, columns, -1, the values row by row.
// The widths of integers and values are those of the PETSc that wrote it, and are not recorded.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <krait/types.hpp>
#include <optional>
#include <string>

#include "core/input_file.hpp"
#include "io/petsc_scalar.hpp"

namespace krait::detail {

constexpr Index petsc_vector_class = 1211214, petsc_matrix_class = 1211216;

// The low bytes of `bits`, the highest first.
inline void append_big_endian(std::string& bytes, std::uint64_t bits, int count) {
  while (count-- > 0) bytes.push_back(static_cast<char>(bits >> 8 * count));
}

class BinaryStream {
 public:
  explicit BinaryStream(const InputFile& file) : file_(file.reopened()) {}

  void seek(Index position);
  bool has(int bytes) { return begin_ + bytes <= end_ || refill(bytes); }

  // These throw at the end of the file.
  std::uint64_t bits(int bytes) {
    if (!has(bytes)) refuse();
    std::uint64_t result = 0;
    for (int at = 0; at < bytes; ++at) result = result << 8 | static_cast<unsigned char>(buffer_[begin_ + at]);
    begin_ += bytes;
    return result;
  }
  Index integer(int bytes) { return bytes == 4 ? static_cast<std::int32_t>(bits(4)) : static_cast<Index>(bits(8)); }
  Halves halves(int bytes) { return {bits(bytes / 2), bits(bytes / 2)}; }
  double real(int bytes) {
    if (bytes == 16) return quad_as_double(halves(bytes));
    return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits(4))) : std::bit_cast<double>(bits(8));
  }

 private:
  bool refill(int bytes);
  [[noreturn]] void refuse() const;

  InputFile file_;
  std::array<char, 1 << 15> buffer_{};
  int begin_ = 0, end_ = 0;
  bool is_past_end_ = false;
};

// A vector counts as a dense matrix of one column. The *_at members are byte offsets in the file.
struct PetscObject {
  bool is_vector = false;
  bool is_dense = true;
  Index rows = 0, columns = 1, entries = 0;
  Index lengths_at = 0, columns_at = 0, values_at = 0;
};

struct PetscContents {
  int index_bytes = 4;
  BinaryScalar scalar;
  int block_size = 1;              // From the ".info" file beside it.
  PetscObject main;                // The first matrix, or with none, the first vector.
  std::optional<PetscObject> rhs;  // If there is a matrix, the first vector with as many rows.
  std::string warning = {};
};

PetscContents petsc_contents(const InputFile& input, std::optional<BinaryScalar> named_scalar);

}  // namespace krait::detail
