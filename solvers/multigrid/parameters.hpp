// Multigrid's options, and their defaults.
#pragma once

#include <optional>
#include <string>

#include "solvers/interface/matrix_facts.hpp"
#include "solvers/interface/solver_spec.hpp"
#include "solvers/multigrid/coarsening/list.hpp"

namespace krait::detail::amg {

enum class CoarseningType { KRAIT_COARSENINGS(KRAIT_ENUMERATOR) };

// Where the levels come from: a coarsening of the matrix, or the user's prolongations.
enum class Levels { algebraic, given };

struct Parameters {
  Parameters(OptionReader reader, const MatrixFacts& found, Levels source);

  // For coarsenings. `name` is one of options(); threshold() is the level's -pc_gamg_threshold, if given.
  int integer_or(std::string_view name, int usual) const;
  std::optional<double> threshold(int level) const;
  double usual_relative_threshold() const { return facts.has_known_near_null_space() ? 0.25 : 0.4; }
  std::string as_option(std::string_view name, int value) const;

  // Whether a level with so many nonzeros costs too little, beside the finest, to be worth saving on.
  bool is_minor(Index nonzeros) const;

  // post_smoother() is empty unless options under -mg_levels_up_ are given.
  SolverSpec smoother(int level, bool is_minor = false) const;
  std::optional<SolverSpec> post_smoother(int level, bool is_minor = false) const;
  SolverSpec coarse_solver(Index rows) const;

  // Whether the levels can be stored in another precision and scale than the matrix has.
  bool allows_single_precision() const;

  // Whether the finest level leaves out the negligible entries.
  bool prunes() const;

  // Formats the parameters as options, including the coarsening's own.
  std::string describe(const std::string& of_coarsening) const;

  OptionReader options;
  MatrixFacts facts;
  std::optional<CoarseningType> coarsening;  // None for given levels.
  Index coarse_rows;
  Index rows_for_a_rank;
  int most_levels;
  int visits;  // To the next level: 1 in a V-cycle, and 2 in a W-cycle.
  std::optional<bool> reuses_prolongation;
};

OptionTable options();
constexpr std::string_view inner_prefixes[] = {"mg_levels_", "mg_levels_up_", "mg_coarse_"};

}  // namespace krait::detail::amg
