// Multigrid's options, and what Krait chooses where they are silent.
#pragma once

#include <krait/types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "core/option_table.hpp"

namespace krait::detail::amg {

// What the choice rests on.
struct Traits {
  bool is_hermitian;
  bool is_on_gpu;
  int block_size;
  int near_null_vectors;
  bool is_like_diffusion;  // Its couplings oppose the diagonal, and are no larger together.
  bool is_one_sided;       // As under pure transport.
  bool is_network;         // With few entries in a row.

  bool operator==(const Traits&) const = default;
};

enum class Family { aggregation, classical };

// The size of a coupling.
enum class Measure {
  negative,   // -a_ij / a_ii
  by_row,     // |a_ij / a_ii|
  symmetric,  // |a_ij| / sqrt |a_ii a_jj|, which a scaling of the unknowns leaves as it is.
};

// How one level is coarsened.
struct Coarsening {
  Family family;
  Measure measure;
  int distance;               // No two roots are this near in the graph of strong couplings.
  double relative_threshold;  // A strong coupling has at least this share of its row's strongest,
  double threshold;           // and more than this size.
  int smoothing_steps;        // Of the interpolation.
  int most_entries;           // In a row of the interpolation; 0 for no limit.
};

class Parameters {
 public:
  Parameters(const OptionReader& options, const Traits& traits);

  Coarsening at(int level) const;

  // The options of a level's smoother, and of the coarsest level's solver.
  OptionReader smoother(int level) const;
  OptionReader coarse_solver(Index rows) const;

  // Whether the levels can be stored in another precision and scale than the matrix has.
  bool allows_single_precision() const;

  // As options.
  std::string describe() const;

  Traits traits;
  Family family;
  int aggressive_levels;
  int smoothing_steps;
  int most_entries;
  std::vector<double> thresholds;
  Index coarse_rows;
  Index rows_for_a_rank;
  int most_levels;
  int visits;  // To the next level: 1 in a V-cycle, and 2 in a W-cycle.
  std::optional<bool> reuses_interpolation;

 private:
  OptionReader options_;
};

OptionTable options();
std::span<const std::string_view> inner_prefixes();

}  // namespace krait::detail::amg
