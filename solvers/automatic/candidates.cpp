#include "solvers/automatic/candidates.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "exec/scalar_list.hpp"
#include "solvers/driver/method_choice.hpp"
#include "solvers/factor/root_direct.hpp"
#include "solvers/verdict/normal_equations.hpp"

namespace krait::detail {
namespace {

// Jacobi then leaves a condition number of at most 19, and its whole solve costs less than multigrid's set-up.
constexpr double dominant_coupling_sum = 0.9;

// From here on, a factorisation on the host takes long enough to try first what runs on the back end.
constexpr Index many_rows = 50000;

// For a matrix that is singular, or nearly.
constexpr const char* shifted = " -pc_factor_shift_type nonzero";

// Columns whose sizes spread this far are probably in different units.
constexpr double mixed_units = 1e3;

constexpr Index most_fill = 10;
constexpr Index harmless_factor_entries = 5000000;

enum class DirectRungs { kept, left_out };

// What the rules rest on.
struct Traits {
  Index rows;
  Index nonzeros;
  int ranks;
  bool has_blocks;
  bool has_fields;
  bool is_hermitian;
  bool has_full_diagonal;
  bool looks_definite;  // Hermitian, with a diagonal of one sign.
  bool is_dominant;
  bool is_elliptic;  // Its couplings are like diffusion's, or the user has described its smooth errors.
};

template <class T>
Traits traits_of(const Matrix<T>& A) {
  const MatrixProperties& properties = A.properties();
  const Index rows = A.rows().size();
  const bool has_full_diagonal = properties.zero_diagonals == 0;
  const bool has_one_sign = properties.positive_diagonals == 0 || properties.positive_diagonals == rows;
  // The mean spares most matrices the pass for the worst row.
  const bool is_dominant = has_full_diagonal && A.couplings().total <= dominant_coupling_sum * double(rows) &&
                           A.device().comm().combine(A.ops().largest_coupling_sum(A)).value <= dominant_coupling_sum;
  return {rows,
          A.pattern().nonzeros,
          A.device().comm().size(),
          A.rows().block_size() > 1,
          !A.fields().empty(),
          properties.hermitian,
          has_full_diagonal,
          properties.hermitian && has_full_diagonal && has_one_sign,
          is_dominant,
          has_full_diagonal && (A.couplings().are_like_diffusion(rows) || A.near_null_space().owner)};
}

// Its dense coarse solve is a factor too.
std::string multigrid(const Request& request, const Traits& A) {
  const auto dense_rows = static_cast<Index>(std::sqrt(double(most_fill * A.nonzeros)));
  if (request.allows_direct_solve || dense_rows >= 1000) return "-pc_type gamg";
  return fmt::format("-pc_type gamg -pc_gamg_coarse_eq_limit {} -pc_gamg_dense_eq_limit {}",
                     std::clamp<Index>(dense_rows, 1, 100), dense_rows);
}

std::string direct(std::string_view pc_type, const Traits& A) {
  return fmt::format("-pc_type {} -pc_factor_max_entries {}", pc_type,
                     std::max(most_fill * A.nonzeros, harmless_factor_entries - 1));
}

// With a long basis, where that takes under a gigabyte or so on each rank.
std::string threshold(std::string_view ordering, const Traits& A) {
  const std::string restart = A.rows / A.ranks <= 1000000 ? " -ksp_gmres_restart 100" : "";
  if (A.ranks == 1) return fmt::format("-pc_type ilut -pc_factor_mat_ordering_type {}{}", ordering, restart);
  return fmt::format("-pc_type asm -sub_pc_type ilut -sub_pc_factor_mat_ordering_type {}{}", ordering, restart);
}

std::vector<std::string> rungs_for(const Request& request, const Traits& A, DirectRungs direct_rungs) {
  const bool may_solve_directly =
      direct_rungs == DirectRungs::kept && request.allows_direct_solve && A.nonzeros <= most_gathered_entries;
  const bool must_be_definite = needs_of(request) != Needs::nothing;
  std::vector<std::string> rungs;
  const auto add_if = [&](bool holds, const std::string& rung) {
    if (holds) rungs.push_back(rung);
  };
  const bool wants_direct_first = applies_once(request.ksp_type);
  add_if(may_solve_directly && wants_direct_first, direct("lu", A));
  add_if(A.is_dominant, "-pc_type jacobi");
  add_if(A.looks_definite || (A.is_elliptic && !must_be_definite), multigrid(request, A));
  if (must_be_definite) {
    add_if(A.looks_definite && may_solve_directly, direct("cholesky", A));
    add_if(A.looks_definite, "-pc_type icc");
  } else {
    const bool is_large = A.rows >= many_rows;
    const std::string coloured = A.has_blocks ? "-pc_type mcilu" : "-pc_type dilu";
    add_if(is_large && A.has_full_diagonal, coloured);
    add_if(is_large && !A.has_full_diagonal && A.is_hermitian && !A.has_fields,
           "-pc_type fieldsplit -pc_fieldsplit_detect_saddle_point");
    add_if(may_solve_directly && !wants_direct_first, direct("lu", A));
    add_if(may_solve_directly && A.is_hermitian && A.has_full_diagonal, direct("cholesky", A));
    add_if(may_solve_directly && A.nonzeros < harmless_factor_entries, direct("lu", A) + shifted);
    add_if(!is_large && A.has_full_diagonal && !A.is_hermitian, coloured);
    add_if(true, threshold("amd", A));
    add_if(true, threshold("rcm", A) + (A.ranks == 1 ? shifted : " -sub_pc_factor_shift_type nonzero"));
  }
  add_if(true, std::string("-pc_type jacobi -pc_jacobi_type rowl1") +
                   (must_be_definite || A.is_hermitian ? " -pc_jacobi_abs" : ""));
  return rungs;
}

// A preconditioner changes which of several solutions LSQR finds. So columns are scaled only if that proves necessary,
// and never where there are more of them than rows.
template <class T>
std::vector<std::string> least_squares_rungs(const Matrix<T>& A) {
  if (A.rows().size() < A.columns().size() || !(spread_of_columns(A) > mixed_units)) return {"-pc_type none"};
  return {"-pc_type none", "-pc_type jacobi"};
}

template <class T>
std::vector<std::string> rungs_for(const Request& request, const LinearOperator<T>& source, DirectRungs direct_rungs) {
  const Matrix<T>* A = as_matrix(source);
  if (A && needs_of(request) == Needs::adjoint) return least_squares_rungs(*A);
  if (!A || !is_finite(A->couplings().largest_entry.value)) return {"-pc_type none"};
  return rungs_for(request, traits_of(*A), direct_rungs);
}

}  // namespace

template <class T>
std::vector<std::string> ladder_for(const Request& request, const LinearOperator<T>& source) {
  return rungs_for(request, source, DirectRungs::kept);
}

template <class T>
OptionReader with_preconditioner(const OptionReader& options, const LinearOperator<T>& source) {
  const Request request(options);
  if (!request.pc_type.empty()) return options;
  return options.with_defaults(rungs_for(request, source, DirectRungs::left_out).front());
}

#define KRAIT_INSTANTIATE(T)                                                              \
  template std::vector<std::string> ladder_for(const Request&, const LinearOperator<T>&); \
  template OptionReader with_preconditioner(const OptionReader&, const LinearOperator<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
