#include "io/petsc_format.hpp"

#include <algorithm>
#include <cstring>
#include <fstream>
#include <set>
#include <vector>

#include "core/fail.hpp"

namespace krait::detail {
namespace {

// Keeps every file offset within an Index.
constexpr Index largest_size = Index{1} << 55;

bool is_class(Index number) { return number >= 1211210 && number <= 1211240; }

// Reads an object's header, which follows its class id.
PetscObject read_object(const std::string& path, BinaryStream& stream, Index position, Index kind, int index_bytes) {
  PetscObject object{kind == petsc_vector_class};
  object.rows = stream.integer(index_bytes);
  object.columns = object.is_vector ? 1 : stream.integer(index_bytes);
  object.entries = object.is_vector ? -1 : stream.integer(index_bytes);
  object.is_dense = object.entries == -1;
  if (std::min({object.rows, object.columns, object.entries + (object.is_dense ? 1 : 0)}) < 0 ||
      std::max({object.rows, object.columns, object.entries}) > largest_size ||
      (object.is_dense && double(object.rows) * double(object.columns) > largest_size)) {
    fail("{}: the object at byte {} has impossible sizes, {} x {} with {} entries", path, position, object.rows,
         object.columns, object.entries);
  }
  if (object.is_dense) object.entries = object.rows * object.columns;
  if (!object.is_dense && object.entries == INT32_MAX) {  // PETSc writes this if the count overflows.
    object.entries = 0;
    for (Index row = 0; row < object.rows; ++row) {
      object.entries =
          std::min(object.entries + std::clamp<Index>(stream.integer(index_bytes), 0, largest_size), largest_size);
    }
  }
  object.lengths_at = position + Index{object.is_vector ? 2 : 4} * index_bytes;
  object.columns_at = object.lengths_at + (object.is_dense ? 0 : object.rows * index_bytes);
  object.values_at = object.columns_at + (object.is_dense ? 0 : object.entries * index_bytes);
  return object;
}

std::optional<PetscObject> first_matrix(const std::vector<PetscObject>& objects) {
  const auto found = std::ranges::find(objects, false, &PetscObject::is_vector);
  return found == objects.end() ? std::nullopt : std::optional(*found);
}

std::optional<PetscObject> rhs_among(const std::vector<PetscObject>& objects) {
  const std::optional<PetscObject> A = first_matrix(objects);
  const auto found =
      std::ranges::find_if(objects, [&](const PetscObject& b) { return A && b.is_vector && b.rows == A->rows; });
  return found == objects.end() ? std::nullopt : std::optional(*found);
}

// Lists the objects until a matrix and its right-hand side are found. Returns none unless, with this width of values,
// each object ends where the next one starts or the file ends.
std::vector<PetscObject> walk(const InputFile& input, int index_bytes, int value_bytes) {
  BinaryStream stream(input);
  std::vector<PetscObject> objects;
  constexpr std::size_t most_objects = 1000;
  for (Index position = 0; stream.has(1);) {
    const Index kind = stream.has(index_bytes) ? stream.integer(index_bytes) : 0;
    if (!is_class(kind)) return {};
    if (kind != petsc_matrix_class && kind != petsc_vector_class) break;
    if (rhs_among(objects) || objects.size() == most_objects) break;
    const PetscObject& object = objects.emplace_back(read_object(input.name(), stream, position, kind, index_bytes));
    position = object.values_at + object.entries * value_bytes;
    stream.seek(position - 1);
    if (!stream.has(1)) return {};
    stream.bits(1);
  }
  return objects;
}

std::set<Halves> sample_of(const InputFile& input, const std::vector<PetscObject>& objects, int value_bytes) {
  constexpr Index most_numbers = 10000, most_zeros = 1000000;
  BinaryStream stream(input);
  std::set<Halves> sample;
  for (const PetscObject& object : objects) {
    stream.seek(object.values_at);
    for (Index k = 0, numbers = 0; k < object.entries && numbers < most_numbers && k - numbers < most_zeros; ++k) {
      const Halves number = stream.halves(value_bytes);
      const bool is_zero = number.high << (65 - 4 * value_bytes) == 0 && number.low == 0;
      if (!is_zero) sample.insert(number), ++numbers;
    }
  }
  return sample;
}

int block_size_beside(const std::string& path, const PetscObject& matrix) {
  std::ifstream info(path + ".info");
  std::string word;
  while (info >> word && !word.ends_with("matload_block_size")) continue;
  int size = 0;
  return info >> size && size > 0 && matrix.rows % size == 0 && matrix.columns % size == 0 ? size : 1;
}

}  // namespace

void BinaryStream::seek(Index position) {
  is_past_end_ = !file_.seek(position);
  begin_ = end_ = 0;
}

bool BinaryStream::refill(int bytes) {
  if (is_past_end_) return false;
  std::memmove(buffer_.data(), buffer_.data() + begin_, end_ - begin_);
  end_ -= std::exchange(begin_, 0);
  end_ += static_cast<int>(file_.read(std::span(buffer_).subspan(end_)));
  return bytes <= end_;
}

void BinaryStream::refuse() const { fail("{}: the PETSc binary file is cut short", file_.name()); }

PetscContents petsc_contents(const InputFile& input, std::optional<BinaryScalar> named_scalar) {
  const std::string& path = input.name();
  BinaryStream stream(input);
  Index kind = stream.has(8) ? stream.integer(4) : -1;
  const int index_bytes = kind == 0 ? 8 : 4;
  if (kind == 0) kind = stream.integer(4);
  if (kind != petsc_matrix_class && kind != petsc_vector_class) {
    fail("{}: this is no Matrix Market file, and no PETSc binary file that starts with a matrix or a vector", path);
  }
  const PetscObject first = read_object(path, stream, 0, kind, index_bytes);
  // Try the narrowest width first, since one that is too wide can skip whole objects and still seem to fit.
  for (const BinaryScalar scalar :
       named_scalar ? std::vector{*named_scalar} : std::vector<BinaryScalar>{{4}, {8}, {8, true}, {16, true}}) {
    const std::vector<PetscObject> objects = walk(input, index_bytes, scalar.bytes());
    if (objects.empty()) continue;
    const std::optional<PetscObject> A = first_matrix(objects);
    PetscContents file{index_bytes, scalar, A ? block_size_beside(path, *A) : 1, A.value_or(first), rhs_among(objects)};
    if (!A && objects.size() > 1)
      file.warning = "only the first of its vectors is read; several go in the columns of a dense matrix";
    if (named_scalar || (scalar.bytes() != 8 && scalar.bytes() != 16)) return file;
    const std::set<Halves> sample = sample_of(input, objects, scalar.bytes());
    const ScalarGuess guess = scalar.bytes() == 8 ? guess_eight_bytes(sample) : guess_sixteen_bytes(sample);
    file.scalar = guess.scalar;
    if (!guess.doubt.empty()) file.warning = guess.doubt;
    return file;
  }
  fail(
      "{}: the PETSc binary file is cut short or damaged{}: its first object is {} x {} with {} entries, and the "
      "objects do not end where their sizes say",
      path, named_scalar ? ", or -binary_scalar is wrong" : "", first.rows, first.columns, first.entries);
}

}  // namespace krait::detail
