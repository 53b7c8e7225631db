// The gallery's row generators. They link with nothing else in Krait, so benchmarks can feed other libraries too.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>

namespace krait::detail {

class ModelRow {
 public:
  struct Entry {
    std::int64_t column;
    double value;
  };

  // The most nodes that a row couples: those of eight cubes of quadratic elements.
  static constexpr int most_nodes = 125;

  void add(std::int64_t column, double value) { entries_[size_++] = {column, value}; }
  std::span<Entry> entries() { return {entries_.data(), size_}; }

  // The row's right-hand side, if the problem has a physical one.
  void set_load(double load) { load_ = load; }
  std::optional<double> load() const { return load_; }

 private:
  std::array<Entry, std::size_t{3} * most_nodes> entries_;
  std::size_t size_ = 0;
  std::optional<double> load_;
};

using RowGenerator = std::function<void(std::int64_t row, ModelRow& out)>;

struct ModelProblem {
  std::string_view name;
  int unknowns_per_point;
  int n_divisor;  // n must be a multiple of it.

  // Makes a thread-safe generator for the rows [first, end) on a grid of n x n x n points.
  RowGenerator (*generator)(std::int64_t n, std::int64_t first, std::int64_t end);
};

std::span<const ModelProblem> model_problems();

// Visits the elasticity problem's elements that belong to the rows [first, end). A clamped unknown has the index -1,
// and the stiffness matrix is row-major.
using ElementVisitor = std::function<void(std::span<const int> unknowns, std::span<const double> stiffness)>;
void for_elastic_elements(std::int64_t n, std::int64_t first, std::int64_t end, const ElementVisitor& visit);

// A pseudo-random number in [0, 1) that depends only on its arguments. Stream 0 is the random right-hand side.
double uniform(std::uint64_t stream, std::uint64_t index);

}  // namespace krait::detail
