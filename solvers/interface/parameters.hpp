// Typed handles for the options that automatic choices set. Their help is in the tables of the methods that read them.
#pragma once

#include <vector>

#include "core/option_table.hpp"
#include "solvers/interface/builtins.hpp"

namespace krait::detail {

enum class Side { left, right };
enum class NormType { preconditioned, unpreconditioned, natural, none };

std::string_view name(Side side);
std::string_view name(NormType norm);

enum class JacobiDivisor { diagonal, row_l1_norm };

enum class Ordering {
  natural,
  rcm,  // Reverse Cuthill-McKee, for a narrow band.
  amd,  // Approximate minimum degree, for little fill.
  nd,   // Nested dissection, for less still on a large mesh.
};

enum class DirectLibrary { cudss, mumps, eigen };

enum class CgType { hermitian, symmetric };

// Which factors of a block LDU factorisation are applied.
enum class SchurFactors { diag, lower, upper, full };

// What a Schur complement's preconditioner is built from.
enum class SchurSource { selfp, a11, self, user };

// What a factorisation does about a bad pivot.
enum class Shift {
  none,
  nonzero,            // Start again with a small number on the diagonal.
  positive_definite,  // Start again with enough for positive pivots (Manteuffel, 1980).
};

namespace parameter {

constexpr Parameter<Ksp> ksp_type{"ksp_type"};
constexpr Parameter<Pc> pc_type{"pc_type"};
constexpr Parameter<Side> side{"ksp_pc_side", "left|right"};
constexpr Parameter<NormType> norm{"ksp_norm_type", "preconditioned|unpreconditioned|natural|none"};
constexpr Parameter<double> rtol{"ksp_rtol"};
constexpr Parameter<Index> max_it{"ksp_max_it"};
constexpr Parameter<Index> gmres_restart{"ksp_gmres_restart"};
constexpr Parameter<CgType> cg_type{"ksp_cg_type", "hermitian|symmetric"};
constexpr Parameter<double> richardson_scale{"ksp_richardson_scale"};
constexpr Parameter<std::vector<double>> chebyshev_estimate{"ksp_chebyshev_esteig"};
constexpr Parameter<JacobiDivisor> jacobi_divisor{"pc_jacobi_type", "diagonal|rowl1"};
constexpr Parameter<bool> jacobi_abs{"pc_jacobi_abs"};
constexpr Parameter<Ordering> factor_ordering{"pc_factor_mat_ordering_type", "natural|rcm|amd|nd"};
constexpr Parameter<DirectLibrary> direct_library{"pc_factor_mat_solver_type", "cudss|mumps|eigen"};
constexpr Parameter<Shift> factor_shift{"pc_factor_shift_type", "none|nonzero|positive_definite"};
constexpr Parameter<Index> factor_max_entries{"pc_factor_max_entries"};
constexpr Parameter<Index> coarse_rows{"pc_gamg_coarse_eq_limit"};
constexpr Parameter<Index> dense_rows{"pc_gamg_dense_eq_limit"};
constexpr Parameter<bool> detects_saddle_point{"pc_fieldsplit_detect_saddle_point"};
constexpr Parameter<SchurFactors> schur_factors{"pc_fieldsplit_schur_fact_type", "diag|lower|upper|full"};
constexpr Parameter<SchurSource> schur_source{"pc_fieldsplit_schur_precondition", "selfp|a11|self|user"};

}  // namespace parameter
}  // namespace krait::detail
