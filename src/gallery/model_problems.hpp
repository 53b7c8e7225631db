// The gallery's problems, row by row. They link with nothing else of Krait's, so that a benchmark can hand the same
// matrices to another library.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

namespace krait::detail {

// A row's entries, by rising column.
class ModelRow {
 public:
  struct Entry {
    std::int64_t column;
    double value;
  };

  void add(std::int64_t column, double value) { entries_[size_++] = {column, value}; }
  std::span<Entry> entries() { return {entries_.data(), size_}; }

 private:
  std::array<Entry, 81> entries_;
  std::size_t size_ = 0;
};

using RowGenerator = std::function<void(std::int64_t row, ModelRow& out)>;

struct ModelProblem {
  std::string_view name;
  int unknowns_per_point;
  int n_divisor;  // n must be a multiple of it.

  // A generator, safe for threads, of the rows from `first` up to `end` on a grid of n x n x n points.
  RowGenerator (*generator)(std::int64_t n, std::int64_t first, std::int64_t end);
};

std::span<const ModelProblem> model_problems();

// The elasticity problem element by element: those that go with the rows from `first` up to `end`. A clamped unknown is
// -1, and the stiffness is row-major.
using ElementVisitor = std::function<void(std::span<const int> unknowns, std::span<const double> stiffness)>;
void for_elastic_elements(std::int64_t n, std::int64_t first, std::int64_t end, const ElementVisitor& visit);

// A number in [0, 1) that depends on its arguments alone. Stream 0 is every problem's right-hand side.
double uniform(std::uint64_t stream, std::uint64_t index);

}  // namespace krait::detail
