#include "solvers/multigrid/parameters.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace krait::detail::amg {
namespace {

#define KRAIT_CHOICE(name) "|" #name
constexpr Parameter<CoarseningType> coarsening_type{"pc_gamg_type",
                                                    std::string_view(KRAIT_COARSENINGS(KRAIT_CHOICE)).substr(1)};

// Aggregation is cheaper on a mesh, but needs many couplings per row, in both directions.
CoarseningType coarsening_for(const OptionReader& reader, const MatrixFacts& A) {
  if (const auto named = reader.choice(options(), coarsening_type)) return *named;
  const bool is_scalar = A.block_size == 1 && A.near_null_vectors == 0;
  const bool names_smoothing = reader.get(options(), "pc_gamg_agg_nsmooths").was_given();
  const bool is_convection = A.is_like_m_matrix ? A.is_one_sided : A.is_like_diffusion && !A.is_hermitian;
  const bool is_classical = is_scalar && (is_convection || (A.is_like_m_matrix && A.is_network)) && !names_smoothing;
  return is_classical ? CoarseningType::classical : CoarseningType::agg;
}

// l1-Jacobi needs no estimate of an eigenvalue, and for diffusion its bound is close. Chebyshev needs a real spectrum.
// Below the first two levels, more steps cost little; but transport coarsens slowly, and so has many such levels.
SolverSpec with_usual_smoother(const SolverSpec& given, const MatrixFacts& A, int level, bool is_minor) {
  using namespace parameter;
  const bool uses_l1 = (A.is_like_m_matrix || A.is_like_diffusion || !A.is_hermitian) && !given.preconditioner;
  const int coarse_steps = A.is_one_sided && A.is_like_m_matrix ? 2 : uses_l1 && A.is_hermitian && !is_minor ? 3 : 4;
  const int steps = level >= 2 ? coarse_steps : A.has_known_near_null_space() ? 2 : 3;
  // Only a bipartite graph, such as a seven-point stencil's, reaches the l1 bound. The polynomial damps up to the sum
  // of the interval's ends, so that is above 1 all the same.
  const bool is_below_bound = uses_l1 && steps == 2 && A.nonzeros - A.negligible > 8 * A.rows;
  const double low = steps > 2 ? 0.1 : !uses_l1 ? 0.12 : is_below_bound ? 0.15 : 0.2;
  Defaults usual;
  usual.set(ksp_type, A.is_hermitian ? Ksp::chebyshev : Ksp::richardson).set(norm, NormType::none).set(max_it, steps);
  usual.set(pc_type, Pc::jacobi).set(jacobi_divisor, uses_l1 ? JacobiDivisor::row_l1_norm : JacobiDivisor::diagonal);
  usual.set(chebyshev_estimate, {0, low, 0, !uses_l1 ? 1.1 : is_below_bound ? 0.9 : 1});
  if (uses_l1 && A.needs_cautious_multigrid()) usual.set(richardson_scale, 1);
  return given.with(usual);
}

}  // namespace

OptionTable options() {
  using enum OptionSpec::Type;
  static constexpr auto table = std::to_array<OptionSpec>({
      {"pc_gamg_type", choice, "", "The coarsening; agg is smoothed aggregation. Default: from the matrix.",
       coarsening_type.choices},
      {"pc_gamg_threshold", reals, "",
       "For each level, the last serving the rest: couplings up to this size are weak. For agg that is |aij| / "
       "sqrt(aii ajj), and for classical the share of the row's strongest. Default: from the matrix."},
      {"pc_gamg_agg_nsmooths",
       integer,
       "",
       "Smoothing steps on the interpolation; 0 is plain aggregation. Default: from the matrix.",
       {},
       0,
       10},
      {"pc_gamg_aggressive_coarsening", integer, "",
       "How many levels coarsen at distance two. Default: from the matrix."},
      {.name = "pc_gamg_square_graph", .type = integer, .alias_of = "pc_gamg_aggressive_coarsening"},
      {"pc_gamg_interpolation_entries", integer, "",
       "The most entries in a row of a scalar problem's interpolation; 0 for no limit. Default: from the matrix."},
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
       "A level uses fewer ranks if each would have fewer rows. Default: 200, and 10000 on GPUs.",
       {},
       1},
      {"pc_gamg_reuse_interpolation", flag, "",
       "Whether new values keep the interpolation. Default: until the iterations have grown by half."},
      {"pc_gamg_precision", choice, "mixed",
       "mixed runs the cycle in single precision where the matrix and the method allow it.", "mixed|full"},
      {"pc_mg_levels", integer, "30", "The most levels, the finest among them.", {}, 1},
      {"pc_mg_cycle_type", choice, "v", "The cycle.", "v|w"},
      {"pc_mg_distinct_smoothup", flag, "false",
       "Give the post-smoother a solver of its own, as any option under -mg_levels_up_ does."},
  });
  return table;
}

Parameters::Parameters(OptionReader reader, const MatrixFacts& found, Levels source)
    : options(std::move(reader)),
      facts(found),
      coarsening(source == Levels::given ? std::nullopt : std::optional(coarsening_for(options, found))),
      coarse_rows(coarsening ? options.get(amg::options(), "pc_gamg_coarse_eq_limit").integer() : 0),
      rows_for_a_rank(integer_or("pc_gamg_process_eq_limit", found.is_on_gpu ? 10000 : 200)),
      most_levels(static_cast<int>(options.get(amg::options(), "pc_mg_levels").integer())),
      visits(options.choice(amg::options(), "pc_mg_cycle_type") == "w" ? 2 : 1) {
  const Option reuse = options.get(amg::options(), "pc_gamg_reuse_interpolation");
  if (reuse.was_given() || !coarsening) reuses_prolongation = !coarsening || reuse.flag();
}

int Parameters::integer_or(std::string_view name, int usual) const {
  return static_cast<int>(options.integer_or(amg::options(), name, usual));
}

std::optional<double> Parameters::threshold(int level) const {
  const Option given = options.get(amg::options(), "pc_gamg_threshold");
  if (!given.was_given()) return std::nullopt;
  const std::vector<double> all = given.reals();
  return std::max(0.0, all[std::min<std::size_t>(level, all.size() - 1)]);
}

std::string Parameters::as_option(std::string_view name, int value) const {
  return fmt::format("-{}{} {} ", options.prefix(), name, value);
}

// Launching a kernel takes as long as reading a million entries.
bool Parameters::is_minor(Index nonzeros) const { return 20 * (nonzeros + 1'000'000) < facts.nonzeros; }

SolverSpec Parameters::smoother(int level, bool is_minor) const {
  return with_usual_smoother(SolverSpec(options.inner("mg_levels_")), facts, level, is_minor);
}

std::optional<SolverSpec> Parameters::post_smoother(int level, bool is_minor) const {
  const std::string prefixes[] = {"mg_levels_", "mg_levels_up_"};
  const bool is_distinct = options.get(amg::options(), "pc_mg_distinct_smoothup").flag();
  if (!is_distinct && options.describe_inner(prefixes[1]).empty()) return std::nullopt;
  return with_usual_smoother(SolverSpec(options.inner(prefixes)), facts, level, is_minor);
}

// A dense inverse of thousands of rows takes seconds, so it is used only if the user stopped the coarsening there. With
// -pc_type mg, a large coarsest grid is solved by algebraic multigrid.
SolverSpec Parameters::coarse_solver(Index rows) const {
  using namespace parameter;
  const bool is_asked_for =
      rows <= this->coarse_rows || (coarsening && options.get(amg::options(), "pc_mg_levels").was_given());
  const bool is_dense =
      rows <= (is_asked_for ? most_dense_rows : options.get(amg::options(), dense_rows.name).integer());
  const SolverSpec given(options.inner("mg_coarse_"));
  Defaults usual = Defaults().set(pc_type, is_dense ? Pc::svd : coarsening ? Pc::jacobi : Pc::gamg);
  if (!is_dense) usual.set(jacobi_divisor, JacobiDivisor::row_l1_norm);
  // A Krylov method that is named here solves to its tolerance.
  if (!given.method || about(*given.method).make_smoother) {
    const bool is_once = is_dense || !coarsening || about(given.preconditioner).solves_directly;
    usual.set(norm, NormType::none).set(richardson_scale, 1);
    usual.set(ksp_type, is_once ? Ksp::preonly : Ksp::richardson).set(max_it, is_once ? 1 : 4);
  }
  return given.with(usual);
}

// Every level's solver must allow it. With -pc_type none, a smoother's options depend on the matrix's scale; a
// registered preconditioner may not exist for float; and pivots and tolerances need full precision.
bool Parameters::allows_single_precision() const {
  const auto is_indifferent = [](const SolverSpec& solver) {
    return about(solver.preconditioner).takes_single_precision && solver.has_fixed_steps();
  };
  const std::optional<SolverSpec> after = post_smoother(0);
  return options.choice(amg::options(), "pc_gamg_precision") == "mixed" && facts.has_known_near_null_space() &&
         is_indifferent(smoother(0)) && (!after || is_indifferent(*after)) && is_indifferent(coarse_solver(0));
}

// Elsewhere zeros have a use: they fill the blocks of a solid, move with an upwind flow, and count as couplings under a
// threshold of 0.
bool Parameters::prunes() const {
  return coarsening && facts.is_hermitian && facts.block_size == 1 && facts.rows > coarse_rows &&
         3 * facts.negligible > facts.nonzeros && threshold(0) != 0.0;
}

std::string Parameters::describe(const std::string& of_coarsening) const {
  const std::string& prefix = options.prefix();
  std::string text = fmt::format("{}-{}pc_mg_cycle_type {}", of_coarsening, prefix, visits == 1 ? "v" : "w");
  if (!coarsening) return text;
  if (const Option given = options.get(amg::options(), "pc_gamg_threshold"); given.was_given())
    text += fmt::format(" -{}pc_gamg_threshold {}", prefix, with_commas(given.reals()));
  return fmt::format("-{}pc_gamg_type {} {}", prefix, choices_in(coarsening_type.choices)[std::size_t(*coarsening)],
                     text);
}

}  // namespace krait::detail::amg
