#include "core/petsc_names.hpp"

#include <algorithm>

#include "core/option_table.hpp"

namespace krait::detail {
namespace {

struct PetscName {
  std::string_view options;  // Joined by '|'. A last '*' stands for any ending.
  std::string_view values;   // Of an option that Krait has; or empty, for one that it lacks.
  std::string_view advice;
};

// The first match counts. scripts/manual.py makes the manual's table from this one.
constexpr PetscName petsc_names[] = {
    {"ksp_type", "tfqmr|cgs|tcqmr|bicg|qmrcgs", "use -ksp_type bcgs, or bcgsl where that breaks down"},
    {"ksp_type", "ibcgs|fbcgs|fbcgsr|pipebcgs", "use -ksp_type bcgs; for a preconditioner that varies, fgmres"},
    {"ksp_type", "gcr|pipegcr|pipefgmres", "use -ksp_type fgmres"},
    {"ksp_type", "lgmres|dgmres", "use -ksp_type gmres, with a larger -ksp_gmres_restart"},
    {"ksp_type", "pgmres", "use -ksp_type gmres -ksp_orthogonalization cgs_lagged"},
    {"ksp_type", "groppcg|pipecgrr|pipelcg|pipeprcg|pipecg2", "use -ksp_type pipecg"},
    {"ksp_type", "pipefcg", "use -ksp_type fcg"},
    {"ksp_type", "cr|pipecr|symmlq", "use -ksp_type minres"},
    {"ksp_type", "cgne|cgls", "use -ksp_type lsqr"},
    {"ksp_type", "hpddm", "give several right-hand sides to one solve, with any method"},
    {"ksp_type", "none", "use -ksp_type preonly"},
    {"pc_type", "hypre|ml|amgx|hmg|pfmg|air", "use -pc_type gamg; in place of hypre's AMS, -pc_type ams"},
    {"pc_type", "bddc|nn|hpddm|deflation", "use -pc_type gamg, or asm for subdomains"},
    {"pc_type", "gasm", "use -pc_type asm"},
    {"pc_type", "redundant|telescope",
     "use -pc_type lu, or leave it out; multigrid moves small levels to fewer ranks by itself"},
    {"pc_type", "composite", "name one preconditioner, or make the other its smoother with -mg_levels_pc_type"},
    {"pc_type", "eisenstat|kaczmarz", "use -pc_type sor"},
    {"pc_type", "vpbjacobi", "use -pc_type pbjacobi, for blocks of one size"},
    {"pc_type", "spai|parms|chowiluviennacl", "use -pc_type mcilu, which suits a GPU, or ilut"},
    {"pc_type", "redistribute",
     "leave it out; -ksp_presolve solves Dirichlet rows first, and -mat_partitioning_type balances"},
    {"pc_type", "qr", "use -ksp_type lsqr, or -pc_type svd for a small matrix"},
    {"pc_type", "shell|mat|python", "give the operator to Solver::set_preconditioner"},
    {"pc_factor_mat_solver_type",
     "superlu_dist|superlu|umfpack|cholmod|klu|petsc|pastix|strumpack|mkl_pardiso|mkl_cpardiso|cusparse",
     "leave it out, and Krait takes cuDSS or MUMPS"},
    {"pc_factor_shift_type", "inblocks", "use nonzero"},
    {"pc_factor_mat_ordering_type", "qmd|1wd|metisnd|external", "use nd or amd"},
    {"pc_jacobi_type", "rowsum|rowmax", "use rowl1"},
    {"pc_gamg_type", "geo", "use agg, or -pc_type mg with your own prolongations"},
    {"pc_fieldsplit_type", "gkb|special", "use schur"},
    {"pc_fieldsplit_schur_precondition", "full", "use selfp, or self with -fieldsplit_1_pc_type lsc"},
    {"mat_partitioning_type", "parmetis|chaco|party|hierarch", "use ptscotch or metis"},
    {"pc_hypre_boomeramg_strong_threshold", "", "use -pc_gamg_threshold with -pc_gamg_type classical"},
    {"pc_hypre_boomeramg_agg_nl", "", "use -pc_gamg_aggressive_coarsening"},
    {"pc_hypre_boomeramg_p_max", "", "use -pc_gamg_interpolation_entries"},
    {"pc_hypre_*|pc_ml_*|pc_amgx_*|pc_bddc_*", "", "use -pc_type gamg, which chooses its parameters from the matrix"},
    {"mat_mumps_icntl_14", "", "it is not needed, for Krait gives MUMPS more workspace by itself"},
    {"mat_mumps_icntl_24", "",
     "it is not needed, for Krait looks for null pivots; -pc_factor_shift_type nonzero goes past them"},
    {"mat_mumps_*|mat_superlu_*|mat_mkl_*|mat_umfpack_*|mat_cholmod_*", "",
     "it is not needed; the -pc_factor_ options serve every direct solver"},
    {"pc_factor_nonzeros_along_diagonal|pc_factor_in_place|pc_factor_reuse_*|pc_factor_diagonal_fill", "",
     "it is not needed"},
    {"pc_gamg_sym_graph|pc_gamg_symmetrize_graph", "", "it is not needed, for the graph is always made symmetric"},
    {"pc_gamg_repartition|pc_gamg_use_parallel_coarse_grid_solver|pc_gamg_parallel_coarse_grid_solver", "",
     "it is not needed; see -pc_gamg_process_eq_limit"},
    {"pc_gamg_threshold_scale", "", "give -pc_gamg_threshold a value for each level"},
    {"pc_gamg_esteig_*|pc_gamg_use_sa_esteig|pc_gamg_eigenvalues|pc_gamg_mis_*|pc_gamg_aggressive_square_graph|mat_"
     "coarsen_*",
     "", "it is not needed"},
    {"ksp_chebyshev_esteig_noisy|ksp_chebyshev_kind", "", "it is not needed"},
    {"pc_mg_type", "", "it is not needed, for the cycle is multiplicative; -pc_mg_cycle_type w makes it stronger"},
    {"pc_mg_galerkin", "", "it is not needed, for coarse matrices are always Galerkin products"},
    {"pc_composite_*", "", "name one preconditioner, or make the other its smoother with -mg_levels_pc_type"},
    {"pc_asm_local_type|pc_gasm_*", "", "use -pc_asm_type, -pc_asm_blocks and -pc_asm_overlap"},
    {"pc_use_amat|pc_fieldsplit_diag_use_amat|pc_fieldsplit_off_diag_use_amat", "",
     "leave it out; to build a field from a matrix of its own, use CsrMatrix::set_field_matrix"},
    {"mat_schur_complement_ainv_type", "",
     "leave it out; selfp uses the diagonal, and -fieldsplit_1_pc_type lsc is stronger"},
    {"ksp_guess_*|ksp_fischer_guess|ksp_knoll", "", "use -ksp_initial_guess_nonzero, to start from the last solution"},
    {"ksp_diagonal_scale|ksp_diagonal_scale_fix", "", "it is not needed; -ksp_presolve scales the rows on a copy"},
    {"ksp_cg_single_reduction", "", "use -ksp_type pipecg, which has one reduction an iteration"},
    {"ksp_gmres_preallocate|ksp_gmres_haptol|ksp_lag_norm|ksp_check_norm_iteration", "", "it is not needed"},
    {"ksp_lgmres_*|ksp_dgmres_*|ksp_gcr_*", "", "use -ksp_gmres_restart with -ksp_type gmres or fgmres"},
    {"ksp_monitor_singular_value", "", "use -ksp_view_singularvalues"},
    {"ksp_monitor_*|ksp_view_final_residual|ksp_converged_rate", "", "use -ksp_monitor or -ksp_monitor_true_residual"},
    {"ksp_view_pmat", "", "write that matrix with write_matrix"},
    {"mat_type|vec_type|dm_mat_type|dm_vec_type", "", "it is not needed; -backend chooses the CPU or the GPU"},
    {"use_gpu_aware_mpi", "", "use -transport"},
    {"matload_block_size", "", "use -mat_block_size"},
    {"options_view", "", "use -ksp_view, which shows the options in force"},
    {"log_summary|log_view_*|malloc_*|memory_view", "", "use -log_view"},
    {"mat_view|pc_view|info", "", "use -ksp_view, or the command krait info"},
};

bool matches(std::string_view name, std::string_view pattern) {
  const bool is_open = pattern.ends_with('*');
  const std::string whole = '_' + std::string(name), part = '_' + std::string(pattern.substr(0, pattern.find('*')));
  return is_open ? whole.find(part) != std::string::npos : whole.ends_with(part);
}

}  // namespace

std::string advice_on_option(std::string_view name) {
  for (const auto& [options, values, advice] : petsc_names) {
    const auto is_it = [&](const std::string& pattern) { return matches(name, pattern); };
    if (values.empty() && std::ranges::any_of(choices_in(options), is_it)) return std::string(advice);
  }
  return {};
}

std::string advice_on_value(std::string_view option, std::string_view value) {
  for (const auto& [options, values, advice] : petsc_names) {
    if (options == option && std::ranges::count(choices_in(values), value) > 0) return std::string(advice);
  }
  return {};
}

}  // namespace krait::detail
