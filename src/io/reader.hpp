// Reads one file on one rank, as a stream of entries. A reader never sizes an allocation by a count from the file.
#pragma once

#include <krait/io.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/input_file.hpp"
#include "exec/complex.hpp"
#include "exec/terms.hpp"
#include "io/options.hpp"
#include "linalg/arrays/host_csr.hpp"

namespace krait::detail {

// Its indices are 0-based.
using FileEntry = Entry<Complex<double>>;

// The column index that marks an entry of the file's right-hand side.
constexpr Index rhs_column = -1;

// How many entries a reader that has one thread returns at a time.
constexpr std::size_t batch_entries = 1 << 15;

struct ReadRequest {
  FileOptions options = {};
  double largest = std::numeric_limits<double>::max();  // The largest magnitude allowed.
  std::optional<Index> plain_length = {};               // If given, the file may be a plain column of so many numbers.
  bool takes_several_vectors = false;
  int threads = 1;
};

struct Extent {
  Index lines = 0;
  Index entries = 0;
};

// Facts that can be checked only once all parts are combined. The last four are line numbers.
struct Findings {
  Index entries = 0;
  Largest<Index> last{0};
  Smallest<Index> first_surplus{}, first_lower{}, first_upper{};

  void operator+=(const Findings& other) {
    entries += other.entries;
    last += other.last;
    first_surplus += other.first_surplus;
    first_lower += other.first_lower;
    first_upper += other.first_upper;
  }
};

class Reader {
 public:
  virtual ~Reader() = default;

  virtual FileContents contents() const = 0;

  // For reading in parallel, if the file can be split. choose_part() counts what this part holds; start_part() takes
  // the counts of all parts, and moves to the start of this one.
  virtual bool can_be_split() const { return false; }
  virtual Extent choose_part(int /*part*/, int /*parts*/) { return {}; }
  virtual void start_part(std::span<const Extent> /*parts*/, int /*part*/) {}

  // The next entries, in one batch per thread, with symmetric storage expanded. Returns no batch at the end.
  using Batches = std::span<const std::vector<FileEntry>>;
  virtual Batches read() = 0;
  virtual double fraction_read() const = 0;

  // Call these after the last read(). judge() throws if the combined findings of all parts show an error.
  virtual Findings findings() const { return {}; }
  virtual void judge(const Findings& /*all*/) const {}
  virtual std::string warning() const { return {}; }
};

// Each reads the file's header. The first two detect the format from the content.
std::unique_ptr<Reader> open_reader(const std::string& path, const ReadRequest& request);
std::unique_ptr<Reader> open_unpacked(InputFile file, const ReadRequest& request);
std::unique_ptr<Reader> open_archive(const InputFile& archive, const ReadRequest& request);
std::unique_ptr<Reader> open_matrix_market(InputFile file, const ReadRequest& request);
std::unique_ptr<Reader> open_harwell_boeing(InputFile file, const ReadRequest& request);
std::unique_ptr<Reader> open_petsc_binary(InputFile file, const ReadRequest& request);

// The start of part `at`, when `length` is split evenly into `parts`.
inline Index start_of_part(Index length, int at, int parts) {
  return length / parts * at + std::min<Index>(at, length % parts);
}

// The error message for a number that is NaN or exceeds ReadRequest::largest, with indices counted from `base`.
std::string complaint_about(double number, const FileEntry& entry, int base);

}  // namespace krait::detail
