#include "solvers/multigrid/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "linalg/dense/dense.hpp"
#include "solvers/automatic/inner_solver.hpp"

namespace krait::detail::amg {
namespace {

constexpr std::array<std::string_view, 2> prefixes{"mg_levels_", "mg_coarse_"};

int integer_or(const OptionReader& reader, std::string_view name, int chosen) {
  return static_cast<int>(reader.integer_or(options(), name, chosen));
}

// Otherwise constants are a poor guess at the smooth errors. The smoother must then do more, and the solve is long
// enough for rounding in the cycle to cost iterations.
bool has_known_modes(const Traits& traits) { return traits.is_like_diffusion || traits.near_null_vectors > 0; }

// Such as central differences of strong convection, which smoothed interpolation and bold steps both make unstable.
bool needs_caution(const Traits& traits) { return !traits.is_hermitian && !has_known_modes(traits); }

Family family_for(const OptionReader& reader, const Traits& traits) {
  const std::string named = reader.choice(options(), "pc_gamg_type");
  if (!named.empty()) return named == "agg" ? Family::aggregation : Family::classical;
  const bool is_scalar = traits.block_size == 1 && traits.near_null_vectors == 0;
  const bool names_smoothing = reader.get(options(), "pc_gamg_agg_nsmooths").was_given();
  // Aggregates are cheaper to build and to cycle on a mesh, but need many couplings that go both ways.
  const bool resists_aggregation = traits.is_network || traits.is_one_sided;
  return is_scalar && traits.is_like_diffusion && resists_aggregation && !names_smoothing ? Family::classical
                                                                                          : Family::aggregation;
}

}  // namespace

OptionTable options() {
  using enum OptionSpec::Type;
  static constexpr auto table = std::to_array<OptionSpec>({
      {"pc_gamg_type", choice, "", "Smoothed aggregation, or classical coarsening. Default: from the matrix.",
       "agg|classical"},
      {"pc_gamg_threshold", reals, "",
       "For each level, the last serving the rest: couplings up to this size are weak. For agg that is |aij| / "
       "sqrt(aii ajj), "
       "and for classical the share of the row's strongest. Default: from the matrix."},
      {"pc_gamg_agg_nsmooths",
       integer,
       "",
       "Smoothing steps on the interpolation; 0 is plain aggregation. Default: from the matrix.",
       {},
       0,
       10},
      {"pc_gamg_aggressive_coarsening", integer, "",
       "How many levels coarsen at distance two. Default: from the matrix."},
      {"pc_gamg_interpolation_entries", integer, "",
       "The most entries in a row of a scalar problem's interpolation; 0 for no limit. Default: 4 for classical, else "
       "16."},
      {"pc_gamg_coarse_eq_limit", integer, "100", "Coarsen until there are at most this many rows.", {}, 1},
      {"pc_gamg_dense_eq_limit",
       integer,
       "1000",
       "If the coarsening stalls above this many rows, the coarsest level is smoothed and not inverted.",
       {},
       0,
       most_dense_rows + 1},
      {"pc_gamg_process_eq_limit",
       integer,
       "",
       "A level uses fewer ranks if each would have fewer rows. Default: 1000, and 10000 on GPUs.",
       {},
       1},
      {"pc_gamg_reuse_interpolation", flag, "",
       "Whether new values keep the interpolation. Default: until the iterations have grown by half."},
      {"pc_gamg_precision", choice, "mixed",
       "mixed runs the cycle in single precision where the matrix and the method allow it.", "mixed|full"},
      {"pc_mg_levels", integer, "30", "The most levels, the finest among them.", {}, 1},
      {"pc_mg_cycle_type", choice, "v", "The cycle.", "v|w"},
  });
  return table;
}

std::span<const std::string_view> inner_prefixes() { return prefixes; }

Parameters::Parameters(const OptionReader& reader, const Traits& found)
    : traits(found),
      family(family_for(reader, found)),
      aggressive_levels(integer_or(reader, "pc_gamg_aggressive_coarsening", family == Family::aggregation ? 30 : 0)),
      smoothing_steps(integer_or(reader, "pc_gamg_agg_nsmooths", needs_caution(found) ? 0 : 1)),
      most_entries(integer_or(reader, "pc_gamg_interpolation_entries", family == Family::classical ? 4 : 16)),
      coarse_rows(reader.get(options(), "pc_gamg_coarse_eq_limit").integer()),
      rows_for_a_rank(integer_or(reader, "pc_gamg_process_eq_limit", found.is_on_gpu ? 10000 : 1000)),
      most_levels(static_cast<int>(reader.get(options(), "pc_mg_levels").integer())),
      visits(reader.choice(options(), "pc_mg_cycle_type") == "w" ? 2 : 1),
      options_(reader) {
  if (const Option given = reader.get(options(), "pc_gamg_threshold"); given.was_given()) thresholds = given.reals();
  if (const Option given = reader.get(options(), "pc_gamg_reuse_interpolation"); given.was_given()) {
    reuses_interpolation = given.flag();
  }
}

Coarsening Parameters::at(int level) const {
  const bool is_aggressive = level < aggressive_levels, is_classical = family == Family::classical;
  Coarsening chosen{.family = family,
                    .measure = is_classical ? Measure::negative : Measure::by_row,
                    .distance = is_aggressive ? 2 : 1,
                    .relative_threshold = has_known_modes(traits) ? 0.25 : 0.4,
                    .threshold = 0,
                    .smoothing_steps = is_classical ? (is_aggressive ? 2 : 1) : smoothing_steps,
                    .most_entries = most_entries};
  if (thresholds.empty()) return chosen;
  const double given = std::max(0.0, thresholds[std::min<std::size_t>(level, thresholds.size() - 1)]);
  chosen.relative_threshold = is_classical ? given : 0;
  chosen.threshold = is_classical ? 0 : given;
  if (!is_classical) chosen.measure = Measure::symmetric;
  return chosen;
}

// l1-Jacobi needs no estimate of an eigenvalue, and for diffusion its bound is close. Chebyshev needs a real spectrum.
// Below the first two levels, more steps cost next to nothing.
OptionReader Parameters::smoother(int level) const {
  const bool names_preconditioner =
      options_.inner(std::string(prefixes[0])).get(request_options(), "pc_type").was_given();
  const bool uses_l1 = (traits.is_like_diffusion || !traits.is_hermitian) && !names_preconditioner;
  const int steps = level >= 2 ? 4 : has_known_modes(traits) ? 2 : 3;
  std::string defaults = fmt::format(
      "-ksp_type {} -ksp_norm_type none -ksp_max_it {} -pc_type jacobi -pc_jacobi_type {} -ksp_chebyshev_esteig "
      "0,{},0,{}",
      traits.is_hermitian ? "chebyshev" : "richardson", steps, uses_l1 ? "rowl1" : "diagonal", steps == 2 ? 0.2 : 0.1,
      uses_l1 ? 1 : 1.1);
  if (uses_l1 && needs_caution(traits)) defaults += " -ksp_richardson_scale 1";
  return options_.inner(std::string(prefixes[0])).with_defaults(defaults);
}

// A dense inverse of thousands of rows takes seconds, so it is only for a user who has stopped the coarsening there.
OptionReader Parameters::coarse_solver(Index rows) const {
  const bool is_asked_for = rows <= coarse_rows || options_.get(options(), "pc_mg_levels").was_given();
  const bool is_dense =
      rows <= (is_asked_for ? most_dense_rows : options_.get(options(), "pc_gamg_dense_eq_limit").integer());
  const OptionReader given = options_.inner(std::string(prefixes[1]));
  const Request request(given);
  const bool is_direct = is_dense || preconditioner_traits(request.pc_type).solves_directly;
  std::string defaults = is_dense ? "-pc_type svd" : "-pc_type jacobi -pc_jacobi_type rowl1";
  // A Krylov method that is named here solves to its tolerance.
  if (request.ksp_type.empty() || find_type(catalogue().krylov, request.ksp_type).make_smoother) {
    defaults += " -ksp_norm_type none -ksp_richardson_scale 1";
    defaults += is_direct ? " -ksp_type preonly -ksp_max_it 1" : " -ksp_type richardson -ksp_max_it 4";
  }
  return given.with_defaults(defaults);
}

// Without a preconditioner, a smoother's options speak of the matrix's own scale; a registered one may not take floats;
// and pivots and tolerances need their digits.
bool Parameters::allows_single_precision() const {
  const auto is_indifferent = [](const OptionReader& solver) {
    const Request request(solver);
    return preconditioner_traits(request.pc_type).takes_single_precision && runs_fixed_steps(request);
  };
  return options_.choice(options(), "pc_gamg_precision") == "mixed" && has_known_modes(traits) &&
         is_indifferent(smoother(0)) && is_indifferent(coarse_solver(0));
}

std::string Parameters::describe() const {
  std::string text = fmt::format("-{0}pc_gamg_type {1} -{0}pc_gamg_aggressive_coarsening {2} -{0}pc_mg_cycle_type {3}",
                                 options_.prefix(), family == Family::aggregation ? "agg" : "classical",
                                 aggressive_levels, visits == 1 ? "v" : "w");
  if (family == Family::aggregation)
    text += fmt::format(" -{}pc_gamg_agg_nsmooths {}", options_.prefix(), smoothing_steps);
  // Not fmt::join: on doubles, g++ 13 finds a false overflow in fmt 9.
  if (!thresholds.empty()) text += fmt::format(" -{}pc_gamg_threshold {}", options_.prefix(), thresholds.front());
  for (std::size_t level = 1; level < thresholds.size(); ++level) text += fmt::format(",{}", thresholds[level]);
  return text;
}

}  // namespace krait::detail::amg
