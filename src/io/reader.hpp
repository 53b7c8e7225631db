// One rank's reading of one file, as a stream of entries. A reader trusts no count of the file's with memory.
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

// Counted from 0.
using FileEntry = Entry<Complex<double>>;

// The column in which the entries of a file's own right-hand side come.
constexpr Index rhs_column = -1;

struct ReadRequest {
  FileOptions options = {};
  double largest = std::numeric_limits<double>::max();  // The size of a number.
  std::optional<Index> plain_length = {};               // If given, the file may be a plain column of so many numbers.
  int threads = 1;
};

// What one part of a file holds.
struct Extent {
  Index lines = 0;
  Index entries = 0;
};

// What can be judged only for all parts together. The last four are line numbers.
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
  virtual bool is_compressed() const = 0;

  // To read one of several parts of a plain file: the first counts what this part holds, and the second, given that of
  // every part, goes to its start.
  virtual Extent choose_part(int part, int parts) = 0;
  virtual void start_part(std::span<const Extent> parts, int part) = 0;

  // The next entries, with their mirror images, in a batch from each thread. No batch at the end.
  using Batches = std::span<const std::vector<FileEntry>>;
  virtual Batches read() = 0;
  virtual double fraction_read() const = 0;

  // After the end. The second throws if the findings of all parts show a fault.
  virtual Findings findings() const { return {}; }
  virtual void judge(const Findings& /*all*/) const {}
  virtual std::string warning() const { return {}; }
};

// Each reads the heading. The first knows the format by the content.
std::unique_ptr<Reader> open_reader(const std::string& path, const ReadRequest& request);
std::unique_ptr<Reader> open_matrix_market(InputFile file, const ReadRequest& request);
std::unique_ptr<Reader> open_petsc_binary(InputFile file, const ReadRequest& request);

// Where part `at` of so many starts.
inline Index start_of_part(Index length, int at, int parts) {
  return length / parts * at + std::min<Index>(at, length % parts);
}

// Why a number that is not within ReadRequest::largest is refused, and where it stands, with indices from `base`.
std::string complaint_about(double number, const FileEntry& entry, int base);

}  // namespace krait::detail
