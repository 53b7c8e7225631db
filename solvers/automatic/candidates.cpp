#include "solvers/automatic/candidates.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/form/standard_form.hpp"
#include "solvers/factor/root_direct.hpp"
#include "solvers/interface/matrix_facts.hpp"
#include "solvers/verdict/normal_equations.hpp"

namespace krait::detail {
namespace {

using namespace parameter;

// From this size on, a factorisation on the host is slow, so preconditioners that run on the back end come first.
constexpr Index many_rows = 50000;

// Columns whose sizes spread this far are probably in different units.
constexpr double mixed_units = 1e3;

// A direct factor may hold most_fill times the matrix's entries, or harmless_factor_entries if that is more.
constexpr Index most_fill = 10;
constexpr Index harmless_factor_entries = 5000000;

// Up to this many rows on a rank, a basis of 100 vectors takes under a gigabyte or so.
constexpr Index rows_for_a_long_basis = 1000000;

Defaults use(Pc preconditioner) { return Defaults().set(pc_type, preconditioner); }

// The dense coarse solve counts as a factor, so -ksp_auto_direct false limits its size too.
Defaults multigrid(const SolverSpec& spec, const MatrixFacts& A) {
  const auto rows = static_cast<Index>(std::sqrt(double(most_fill * A.nonzeros)));
  if (spec.allows_direct_solve || rows >= 1000) return use(Pc::gamg);
  return use(Pc::gamg).set(coarse_rows, std::clamp<Index>(rows, 1, 100)).set(dense_rows, rows);
}

Defaults direct(Pc solver, const MatrixFacts& A) {
  return use(solver).set(factor_max_entries, std::max(most_fill * A.nonzeros, harmless_factor_entries - 1));
}

// The shift is for a matrix that is singular, or nearly.
Defaults threshold_ilu(const MatrixFacts& A, Ordering ordering, std::optional<Shift> shift = {}) {
  const std::string_view prefix = A.ranks == 1 ? "" : "sub_";
  Defaults choice = use(Pc::additive_schwarz).set(pc_type, Pc::ilut, prefix).set(factor_ordering, ordering, prefix);
  if (shift) choice.set(factor_shift, *shift, prefix);
  if (A.rows / A.ranks <= rows_for_a_long_basis) choice.set(gmres_restart, 100);
  return choice;
}

std::vector<Defaults> by_the_rules(const SolverSpec& spec, const MatrixFacts& A, bool may_solve_directly) {
  if (!A.is_finite) return {use(Pc::none)};
  may_solve_directly = may_solve_directly && spec.allows_direct_solve && A.nonzeros <= most_gathered_entries;
  const bool must_be_definite = spec.needs() != Needs::nothing, wants_direct_first = spec.method == Ksp::preonly;
  const bool is_elliptic = A.has_full_diagonal && (A.is_like_m_matrix || A.is_like_diffusion || A.has_near_null_space);
  std::vector<Defaults> list;
  const auto add_if = [&](bool holds, const Defaults& candidate) {
    if (holds) list.push_back(candidate);
  };
  add_if(may_solve_directly && wants_direct_first, direct(Pc::lu, A));
  add_if(A.is_strongly_dominant, use(Pc::jacobi));
  add_if(A.looks_definite || (is_elliptic && !must_be_definite), multigrid(spec, A));
  if (must_be_definite) {
    add_if(A.looks_definite && may_solve_directly, direct(Pc::cholesky, A));
    add_if(A.looks_definite, use(Pc::icc));
  } else {
    const bool is_large = A.rows >= many_rows;
    const Defaults coloured = use(A.block_size > 1 ? Pc::mcilu : Pc::dilu);
    add_if(is_large && A.has_full_diagonal, coloured);
    add_if(is_large && !A.has_full_diagonal && A.is_hermitian && !A.has_fields,
           use(Pc::fieldsplit).set(detects_saddle_point, true));
    add_if(may_solve_directly && !wants_direct_first, direct(Pc::lu, A));
    add_if(may_solve_directly && A.is_hermitian && A.has_full_diagonal, direct(Pc::cholesky, A));
    add_if(may_solve_directly && A.nonzeros < harmless_factor_entries,
           direct(Pc::lu, A).set(factor_shift, Shift::nonzero));
    add_if(!is_large && A.has_full_diagonal && !A.is_hermitian, coloured);
    list.push_back(threshold_ilu(A, Ordering::amd));
    list.push_back(threshold_ilu(A, Ordering::rcm, Shift::nonzero));
  }
  list.push_back(use(Pc::jacobi).set(jacobi_divisor, JacobiDivisor::row_l1_norm));
  if (must_be_definite || A.is_hermitian) list.back().set(jacobi_abs, true);
  return list;
}

// A preconditioner changes which solution LSQR finds if there are several. So column scaling is only a fallback for
// badly scaled columns, and is never used on an underdetermined system.
template <class T>
std::vector<Defaults> for_least_squares(const Matrix<T>& A) {
  if (A.rows().size() < A.columns().size() || !(spread_of_columns(A) > mixed_units)) return {use(Pc::none)};
  return {use(Pc::none), use(Pc::jacobi)};
}

}  // namespace

template <class T>
std::vector<Defaults> candidates_for(const SolverSpec& spec, const LinearOperator<T>& source) {
  const Matrix<T>* A = as_matrix(source);
  if (!A) return {use(Pc::none)};
  return spec.needs() == Needs::adjoint ? for_least_squares(*A) : by_the_rules(spec, facts_of(*A), true);
}

template <class T>
SolverSpec with_first_candidate(const SolverSpec& spec, const LinearOperator<T>& source) {
  const Matrix<T>* A = as_matrix(source);
  if (spec.preconditioner) return spec;
  if (!A || spec.needs() == Needs::adjoint) return spec.with(use(Pc::none));
  RowForm<T> form;
  StandardForm<T> standard;
  if (spec.presolves != false && StandardForm<T>::is_hidden_in(*A, form)) standard.follow(*A, form);
  SolverSpec chosen =
      spec.with(by_the_rules(spec, facts_of(standard.matrix() ? *standard.matrix() : *A), false).front());
  chosen.is_for_standard_form = standard.matrix() != nullptr;
  return chosen;
}

KRAIT_INSTANTIATE_FUNCTION(candidates_for)
KRAIT_INSTANTIATE_FUNCTION(with_first_candidate)

}  // namespace krait::detail
