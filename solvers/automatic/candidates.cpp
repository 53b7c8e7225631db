#include "solvers/automatic/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/form/standard_form.hpp"
#include "solvers/interface/matrix_facts.hpp"
#include "solvers/verdict/normal_equations.hpp"

namespace krait::detail {
namespace {

using namespace parameter;

using Kind = Candidate::Kind;

// A factorisation that is this quick is not worth avoiding.
constexpr double harmless_seconds = 0.1;

// Without a prediction, one of fewer rows is taken to be so.
constexpr Index many_rows = 50000;

// With fewer rows, no special method is worth trying before a factorisation.
constexpr Index few_rows = 5000;

// A method has stalled after this many iterations without gaining a digit.
constexpr int patience = 200;

// Predictions are rough, so a rival must be this many times as quick.
constexpr double margin = 2;

// Columns whose sizes spread this far are probably in different units.
constexpr double mixed_units = 1e3;

// Under -ksp_auto_direct false, no factor holds more than this many times the matrix's entries.
constexpr Index most_fill = 10;

// Up to this many rows on a rank, a basis of 100 vectors takes under a gigabyte or so; and from this many entries a row
// on, under three times what the matrix does.
constexpr Index rows_for_a_long_basis = 1000000, entries_for_a_long_basis = 25;

Defaults use(Pc preconditioner) { return Defaults().set(pc_type, preconditioner); }

// The dense coarse solve counts as a factor, so -ksp_auto_direct false limits its size too.
Defaults multigrid(const SolverSpec& spec, const MatrixFacts& A) {
  const auto rows = static_cast<Index>(std::sqrt(double(most_fill * A.nonzeros)));
  if (spec.allows_direct_solve || rows >= 1000) return use(Pc::gamg);
  return use(Pc::gamg).set(coarse_rows, std::clamp<Index>(rows, 1, 100)).set(dense_rows, rows);
}

Defaults with_long_basis(Defaults choice, const MatrixFacts& A) {
  const bool is_affordable =
      A.rows / A.ranks <= rows_for_a_long_basis || A.nonzeros >= entries_for_a_long_basis * A.rows;
  return is_affordable ? choice.set(gmres_restart, 100) : choice;
}

// A user's two fields are kept, with their names.
Defaults block_triangular(const MatrixFacts& A) {
  Defaults choice = use(Pc::fieldsplit).set(schur_factors, SchurFactors::upper);
  if (A.fields != 2 || A.has_full_diagonal) choice.set(detects_saddle_point, true);
  return with_long_basis(choice, A);
}

// For a symmetric matrix, whose methods have short recurrences. MINRES needs a definite one.
Defaults diagonal(const SolverSpec& spec, const MatrixFacts& A) {
  Defaults choice = use(Pc::jacobi);
  if (!A.has_full_diagonal) choice.set(jacobi_divisor, JacobiDivisor::row_l1_norm);
  if (A.is_hermitian) return choice.set(jacobi_abs, true);
  if (!spec.method && !spec.side && !spec.wants_spectrum)
    choice.set(ksp_type, Ksp::cg).set(cg_type, CgType::symmetric).set(norm, NormType::unpreconditioned);
  return choice;
}

// The shift is for a matrix that is singular, or nearly.
Defaults threshold_ilu(const MatrixFacts& A, Ordering ordering, std::optional<Shift> shift = {}) {
  const std::string_view prefix = A.ranks == 1 ? "" : "sub_";
  Defaults choice = use(Pc::additive_schwarz).set(pc_type, Pc::ilut, prefix).set(factor_ordering, ordering, prefix);
  if (shift) choice.set(factor_shift, *shift, prefix);
  return with_long_basis(choice, A);
}

// Collective. Whether a symmetric matrix has more waves than multigrid's coarsest level could resolve. The sum of its
// entries over that of its diagonal is -(k h)^2 / 6 in three dimensions, where about rows (k h)^3 / 60 waves fit.
template <class T>
bool has_waves(const Matrix<T>& A, const MatrixFacts& facts) {
  constexpr double most_waves = 20;
  const auto are_too_many = [&](double deficit) {
    return deficit > 0 && double(facts.rows) * std::pow(deficit, 1.5) / 4 > most_waves;
  };
  const Couplings& couplings = A.couplings();
  const double mean_deficit = (couplings.total - 2 * couplings.positive) / couplings.coupled_rows - 1;
  if (!facts.is_symmetric || facts.rows < few_rows || !are_too_many(mean_deficit)) return false;
  Device& device = A.device();
  const Buffer<T> diagonal = make_buffer<T>(device, A.local_rows());
  A.ops().diagonal(A, diagonal.data());
  const auto sum_of = [&](const Buffer<T>& items) {
    return real(global_sum(device, vector_ops<T>(device).sum(device, array_of(items))));
  };
  return are_too_many(-sum_of(A.values()) / sum_of(diagonal));
}

// Collective. Whether an unknown that is no multiplier is in so many constraints that the sparse Schur complement, in
// which it couples them all, would dwarf the matrix.
template <class T>
bool has_dense_schur(const Matrix<T>& A) {
  constexpr double most_growth = 20;
  const double longest = std::sqrt(most_growth * double(A.pattern().nonzeros));
  if (double(A.properties().longest_row) <= longest) return false;
  int found = 0;
  A.device().comm().share_errors([&] {
    std::vector<Index> lengths(A.local_rows());
    const std::vector<Entry<T>> entries = A.own_entries();
    for (const Entry<T>& entry : entries) ++lengths[entry.row - A.rows().first()];
    for (const auto& [row, column, value] : entries)
      found += row == column && value != T{} && double(lengths[row - A.rows().first()]) > longest ? 1 : 0;
  });
  return A.device().comm().allreduce(found) > 0;
}

struct Situation {
  bool is_saddle_point;
  bool has_waves;
  std::function<bool()> has_dense_schur;
  bool can_fall_back;
  std::function<bool()> are_factors_harmless;  // It may have to order the matrix.
};

std::vector<Candidate> by_the_rules(const SolverSpec& spec, const MatrixFacts& A, const Situation& at) {
  if (!A.is_finite) return {{use(Pc::none)}};
  const bool may_solve_directly = at.can_fall_back && spec.allows_direct_solve;
  const bool must_be_symmetric = spec.needs() != Needs::nothing, wants_direct_first = spec.method == Ksp::preonly;
  const bool is_elliptic = A.has_full_diagonal && (A.is_like_m_matrix || A.is_like_diffusion || A.has_near_null_space);
  const bool is_stabilised =
      A.has_full_diagonal && 50 * A.negative_diagonals > A.rows && 2 * A.negative_diagonals < A.rows;
  const bool is_complex_symmetric = A.is_symmetric && !A.is_hermitian;
  std::vector<Candidate> list;
  const auto add_if = [&](bool holds, const Defaults& options, Kind kind = Kind::usual) {
    if (holds) list.push_back({options, kind});
  };

  // Those that the matrix's structure calls for.
  add_if(may_solve_directly && wants_direct_first, use(Pc::lu));
  add_if(A.is_strongly_dominant, use(Pc::jacobi));
  add_if(A.has_gradient && A.has_full_diagonal, use(Pc::ams));
  const bool suits_multigrid =
      !A.has_gradient && !at.has_waves && (A.looks_definite || (is_elliptic && !must_be_symmetric));
  add_if(suits_multigrid, multigrid(spec, A));
  const bool has_two_fields = (at.is_saddle_point || is_stabilised) && !must_be_symmetric && A.rows >= few_rows;
  add_if(has_two_fields && !at.has_dense_schur(), block_triangular(A));

  // Cheap ones, unless a factorisation is cheap too.
  const bool is_worth_a_try = list.empty() ? !at.are_factors_harmless() : A.rows >= few_rows;
  const bool is_symmetric = A.is_hermitian || A.is_symmetric;
  const Defaults coloured = use(A.block_size > 1 ? Pc::mcilu : Pc::dilu);
  const bool tries_coloured = A.has_full_diagonal && !must_be_symmetric && !(is_symmetric && at.can_fall_back);
  add_if(is_worth_a_try && is_symmetric && at.can_fall_back, diagonal(spec, A), Kind::cheap);
  add_if(is_worth_a_try && tries_coloured, coloured);

  // Factorisations. The shift is for a matrix that is singular, or nearly.
  if (must_be_symmetric) {
    add_if((A.looks_definite || is_complex_symmetric) && may_solve_directly, use(Pc::cholesky), Kind::direct);
    add_if(A.looks_definite, use(Pc::icc));
  } else {
    add_if(may_solve_directly && !wants_direct_first, use(Pc::lu), Kind::direct);
    add_if(may_solve_directly, use(Pc::lu).set(factor_shift, Shift::nonzero), Kind::direct);
    add_if(!is_worth_a_try && tries_coloured && !A.is_hermitian, coloured);
    list.push_back({threshold_ilu(A, Ordering::amd), Kind::threshold});
    list.push_back({threshold_ilu(A, Ordering::rcm, Shift::nonzero), Kind::threshold});
  }
  list.push_back({use(Pc::jacobi).set(jacobi_divisor, JacobiDivisor::row_l1_norm)});
  if ((must_be_symmetric && !is_complex_symmetric) || A.is_hermitian) list.back().options.set(jacobi_abs, true);
  return list;
}

// A preconditioner changes which solution LSQR finds if there are several. So column scaling is only a fallback for
// badly scaled columns, and is never used on an underdetermined system.
template <class T>
std::vector<Candidate> for_least_squares(const Matrix<T>& A) {
  if (A.rows().size() < A.columns().size() || !(spread_of_columns(A) > mixed_units)) return {{use(Pc::none)}};
  return {{use(Pc::none)}, {use(Pc::jacobi)}};
}

}  // namespace

template <class T>
bool Candidates<T>::follow(const SolverSpec& spec, const Operators<T>& operators, bool is_saddle_point) {
  const Matrix<T>* A = as_matrix(*operators.source);
  std::vector<Candidate> list{{use(Pc::none)}};
  if (A && spec.needs() == Needs::adjoint) {
    list = for_least_squares(*A);
  } else if (A) {
    if (std::exchange(costs_of_, A->version()) != A->version()) costs_.emplace(*A, spec.options);
    const auto are_factors_harmless = [&] {
      const Kind kind = spec.allows_direct_solve ? Kind::direct : Kind::threshold;
      return costs_->least_of_factors() < harmless_seconds && seconds_for(kind) < harmless_seconds;
    };
    MatrixFacts facts = facts_of(*A);
    facts.has_gradient = facts.has_gradient || operators.A->hints().edges.gradient;
    if (facts.fields == 0) facts.fields = static_cast<int>(operators.A->hints().fields.size());
    if (is_saddle_point) facts.looks_definite = facts.has_full_diagonal = false;  // Even if only the system is one.
    list = by_the_rules(
        spec, facts,
        {is_saddle_point, has_waves(*A, facts), [&] { return has_dense_schur(*A); }, true, are_factors_harmless});
  }
  if (list == by_rules_) return false;
  list_ = by_rules_ = std::move(list);
  return true;
}

template <class T>
double Candidates<T>::seconds_for(Kind kind) {
  return kind == Kind::direct ? costs_.value().of_direct_solver() : costs_.value().of_threshold_ilu();
}

// Threshold ILU may fail, and must still iterate, so it goes first only if it is far quicker.
template <class T>
void Candidates<T>::order_factorisations() {
  const auto first = std::ranges::find(list_, Kind::direct, &Candidate::kind);
  if (first == list_.end() || seconds_for(Kind::direct) < 2 * margin * seconds_for(Kind::threshold)) return;
  std::stable_partition(first, list_.end() - 1, [](const Candidate& one) { return one.kind != Kind::direct; });
}

template <class T>
const Candidate& Candidates<T>::at(std::size_t k) {
  if (list_[k].kind == Kind::direct) order_factorisations();
  return list_[k];
}

// The rival is the next factorisation. A method is tried for as long as that would take, or until it stalls or the
// matrix proves to be of another kind; and from then on for as long as it is on course to finish sooner.
template <class T>
bool Candidates<T>::should_drop(std::size_t k, Ksp method, Pc preconditioner, bool was_misjudged,
                                const Course& course) {
  const bool has_stalled = course.since_last_digit >= patience;
  const auto next_factorisation = [&] {
    return std::find_if(list_.begin() + std::ptrdiff_t(k) + 1, list_.end(),
                        [](const Candidate& one) { return one.kind == Kind::direct || one.kind == Kind::threshold; });
  };
  if (next_factorisation() == list_.end()) return has_stalled;
  const double each = costs_.value().of_iteration(method, preconditioner), spent = course.iterations * each;
  const bool has_had_its_turn = (has_stalled || was_misjudged) && list_[k].kind != Kind::cheap;
  const double left = course.iterations_left * each, least = costs_.value().least_of_factors();
  if ((!has_had_its_turn && spent < least) || left < margin * least) return false;
  if (list_[k].kind != Kind::direct) order_factorisations();
  const double rival = seconds_for(next_factorisation()->kind);
  return (has_had_its_turn || spent > rival) && left >= margin * rival;
}

template <class T>
SolverSpec with_first_candidate(const SolverSpec& spec, const LinearOperator<T>& source) {
  const Matrix<T>* A = as_matrix(source);
  if (spec.preconditioner) return spec;
  if (!A || spec.needs() == Needs::adjoint) return spec.with(use(Pc::none));
  RowForm<T> form;
  StandardForm<T> standard;
  if (spec.presolves != false && StandardForm<T>::is_hidden_in(*A, form)) standard.follow(*A, form);
  const MatrixFacts facts = facts_of(standard.matrix() ? *standard.matrix() : *A);
  const Situation situation{form.is_saddle_point(), false, [&] { return has_dense_schur(*A); }, false,
                            [&] { return facts.rows < many_rows; }};
  SolverSpec chosen = spec.with(by_the_rules(spec, facts, situation).front().options);
  chosen.is_for_standard_form = standard.matrix() != nullptr;
  return chosen;
}

KRAIT_INSTANTIATE_CLASS(Candidates)
KRAIT_INSTANTIATE_FUNCTION(with_first_candidate)

}  // namespace krait::detail
