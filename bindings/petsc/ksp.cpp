// -ksp_type krait: the whole solve, with Krait's method and preconditioner.
#include <petsc/private/kspimpl.h>

#include <algorithm>
#include <krait/solver.hpp>

#include "context.hpp"
#include "plugin.hpp"

namespace krait::petsc {
namespace {

struct KspState {
  OwnOptions options;
  bool has_atol = false;
  MatrixCopy of_system = {}, of_preconditioner = {};
  std::optional<Operator<Scalar>> A = {};
  bool is_of_transpose = false;     // Krait cannot transpose a shell, so A is then PETSc's MatMultTranspose.
  MatrixCopy::States sources = {};  // All that the solver does not follow by itself.
  std::optional<Solver<Scalar>> solver = {};
  std::string explanation = {};
};

KspState& state_of(KSP ksp) { return *static_cast<KspState*>(ksp->data); }

// The numbers have changed between PETSc's releases.
constexpr std::pair<Reason, KSPConvergedReason> reasons[] = {
    {Reason::iterating, KSP_CONVERGED_ITERATING},
    {Reason::converged_rtol, KSP_CONVERGED_RTOL},
    {Reason::converged_atol, KSP_CONVERGED_ATOL},
    {Reason::converged_rtol_normal_equations, KSP_CONVERGED_RTOL},
    {Reason::converged_atol_normal_equations, KSP_CONVERGED_ATOL},
    {Reason::converged_its, KSP_CONVERGED_ITS},
    {Reason::converged_happy_breakdown, KSP_CONVERGED_HAPPY_BREAKDOWN},
    {Reason::diverged_null, KSP_DIVERGED_NULL},
    {Reason::diverged_its, KSP_DIVERGED_ITS},
    {Reason::diverged_dtol, KSP_DIVERGED_DTOL},
    {Reason::diverged_breakdown_bicg, KSP_DIVERGED_BREAKDOWN_BICG},
    {Reason::diverged_nonsymmetric, KSP_DIVERGED_NONSYMMETRIC},
    {Reason::diverged_indefinite_pc, KSP_DIVERGED_INDEFINITE_PC},
    {Reason::diverged_nanorinf, KSP_DIVERGED_NANORINF},
    {Reason::diverged_indefinite_mat, KSP_DIVERGED_INDEFINITE_MAT},
    {Reason::diverged_pc_failed, KSP_DIVERGED_PC_FAILED},
};

KSPConvergedReason for_petsc(Reason reason) {
  const auto* found = std::ranges::find(reasons, reason, [](const auto& both) { return both.first; });
  return found != std::end(reasons) ? found->second : KSP_DIVERGED_BREAKDOWN;
}

void follow_matrices(KSP ksp) {
  KspState& state = state_of(ksp);
  Mat A = nullptr, P = nullptr;
  check(KSPGetOperators(ksp, &A, &P));
  const PcHints& hints = keep_for_hints(ksp->pc);
  const bool is_assembled = A != P && has_entries(A);
  const bool is_shell = A != P && !is_assembled, is_of_transpose = is_shell && ksp->transpose_solve;
  const bool is_new_P = state.of_preconditioner.follow(P, hints),
             is_new_A = is_assembled && state.of_system.follow(A, hints);
  MatNullSpace null = nullptr;
  if (is_shell) check((is_of_transpose ? MatGetTransposeNullSpace : MatGetNullSpace)(A, &null));
  MatrixCopy::States sources = is_of_transpose ? state.of_preconditioner.states() : MatrixCopy::States();
  sources.insert(sources.end(), {{id_of(A), 0}, {id_of(P), 0}, {id_of(null), 0}});
  if (state.solver && !is_new_P && !is_new_A && sources == state.sources) return;

  state.solver.reset();
  state.sources = sources, state.is_of_transpose = is_of_transpose;
  const CsrMatrix<Scalar>& copy = state.of_preconditioner.get();
  state.A = is_assembled ? state.of_system.get() : copy;
  if (is_shell) state.A = operator_for(A, copy.row_layout(), is_of_transpose);
  state.options.read(as_object(ksp));
  state.solver.emplace(*state.A, state.options.get());
  if (A != P) state.solver->set_preconditioner_matrix(is_of_transpose ? copy.transpose() : copy);
}

// PETSc's monitor of the true residual needs x, which stays with Krait during a solve. So Krait prints those lines.
bool needs_solution(KSP ksp, PetscInt monitor) {
  return reinterpret_cast<void (*)()>(ksp->monitor[monitor]) == reinterpret_cast<void (*)()>(KSPMonitorTrueResidual);
}

// PETSc's defaults for -ksp_atol and -ksp_divtol stand for Krait's own.
void pass_settings(KSP ksp, Solver<Scalar>& solver) {
  KspState& state = state_of(ksp);
  const Options own = state.options.get();
  Options settings;
  const auto set = [&](const char* name, auto value) { own.has(name) ? void() : void(settings.set(name, value)); };
  PetscBool reuses = PETSC_FALSE;
  check(PCGetReusePreconditioner(ksp->pc, &reuses));
  set("ksp_rtol", ksp->rtol);
  state.has_atol |= ksp->abstol > (sizeof(PetscReal) > sizeof(float) ? 1e-50 : 2e-25);
  if (state.has_atol) set("ksp_atol", ksp->abstol);
  set("ksp_divtol", ksp->divtol == 1e4 ? -1 : ksp->divtol);
  set("ksp_max_it", std::min<PetscInt>(ksp->max_it, std::numeric_limits<int>::max()));
  set("ksp_initial_guess_nonzero", ksp->guess_zero == PETSC_FALSE);
  set("ksp_reuse_preconditioner", reuses == PETSC_TRUE);
  if (ksp->converged == KSPConvergedDefault) {
    const auto* test = static_cast<const KSPConvergedDefaultCtx*>(ksp->cnvP);
    set("ksp_converged_use_initial_residual_norm", test->initialrtol == PETSC_TRUE);
    set("ksp_converged_use_min_initial_residual_norm", test->mininitialrtol == PETSC_TRUE);
  }
  bool prints_true_residuals = false;
  for (PetscInt k = 0; k < ksp->numbermonitors; ++k) prints_true_residuals |= needs_solution(ksp, k);
  set("ksp_monitor_true_residual", prints_true_residuals);
  solver.set_options(settings);
}

void pass_callbacks(KSP ksp, Solver<Scalar>& solver) {
  const auto monitor = [ksp](int iteration, double norm) {
    ksp->its = iteration, ksp->rnorm = PetscReal(norm);
    for (PetscInt k = 0; k < ksp->numbermonitors; ++k) {
      if (!needs_solution(ksp, k)) check(ksp->monitor[k](ksp, iteration, ksp->rnorm, ksp->monitorcontext[k]));
    }
  };
  const auto test = [ksp](int iteration, double norm) {
    ksp->its = iteration, ksp->rnorm = PetscReal(norm);
    check(ksp->converged(ksp, iteration, ksp->rnorm, &ksp->reason, ksp->cnvP));
    return ksp->reason > 0 ? Reason::converged_user : ksp->reason < 0 ? Reason::diverged_user : Reason::iterating;
  };
  ksp->numbermonitors > 0 ? solver.set_monitor(monitor) : solver.set_monitor({});
  ksp->converged != KSPConvergedDefault ? solver.set_stopping_test(test) : solver.set_stopping_test({});
}

Solver<Scalar>& prepared_solver(KSP ksp) {
  follow_matrices(ksp);
  Solver<Scalar>& solver = state_of(ksp).solver.value();
  pass_settings(ksp, solver);
  pass_callbacks(ksp, solver);
  return solver;
}

// The type of the second argument has changed between PETSc's releases.
template <class Items>
PetscErrorCode read_options_of_ksp(KSP ksp, Items /*items*/) {
  return guard(ksp, __func__, [&] {
    context_of(as_object(ksp));
    if (state_of(ksp).options.read(as_object(ksp))) state_of(ksp).solver.reset();
  });
}

PetscErrorCode set_up_ksp(KSP ksp) {
  return guard(ksp, __func__, [&] { prepared_solver(ksp).set_up(); });
}

void report(KSP ksp, const Result& result) {
  ksp->its = result.iterations();
  ksp->rnorm0 = PetscReal(result.residual_history().front()), ksp->rnorm = PetscReal(result.residual_history().back());
  for (const double norm : result.residual_history()) check(KSPLogResidualHistory(ksp, PetscReal(norm)));
  if (result.reason() != Reason::converged_user && result.reason() != Reason::diverged_user)
    ksp->reason = for_petsc(result.reason());
  if (ksp->reason == KSP_DIVERGED_ITS && ksp->converged == KSPConvergedDefault &&
      static_cast<const KSPConvergedDefaultCtx*>(ksp->cnvP)->convmaxits)
    ksp->reason = KSP_CONVERGED_ITS;
  state_of(ksp).explanation = ksp->reason == KSP_CONVERGED_ITS ? "" : result.explanation();
  // PETSc raises the error for too many iterations itself, since it forgives them in an inner solve.
  if (ksp->reason < 0 && ksp->reason != KSP_DIVERGED_ITS && ksp->errorifnotconverged)
    throw Error(result.explanation(), Error::Kind::not_converged);
  explain(as_object(ksp), state_of(ksp).explanation);
}

PetscErrorCode solve_ksp(KSP ksp) {
  return guard(ksp, __func__, [&] {
    Solver<Scalar>& solver = prepared_solver(ksp);
    const Operator<Scalar>& A = state_of(ksp).A.value();
    const bool is_transposed = ksp->transpose_solve && !state_of(ksp).is_of_transpose;
    std::optional<Result> result;
    ksp->reason = KSP_CONVERGED_ITERATING;
    with_vectors(ksp->vec_rhs, is_transposed ? A.column_layout() : A.row_layout(), ksp->vec_sol,
                 is_transposed ? A.row_layout() : A.column_layout(), [&](const auto& b, auto& x) {
                   result = is_transposed ? solver.solve_transpose(b, x) : solver.solve(b, x);
                 });
    report(ksp, result.value());
  });
}

PetscErrorCode build_solution(KSP ksp, Vec given, Vec* solution) {
  return guard(ksp, __func__, [&] {
    if (ksp->reason == KSP_CONVERGED_ITERATING)
      throw Error("KSPBuildSolution is not available during a solve; use -pc_type krait with one of PETSc's methods");
    if (given) check(VecCopy(ksp->vec_sol, given));
    if (solution) *solution = given ? given : ksp->vec_sol;
  });
}

PetscErrorCode view_ksp(KSP ksp, PetscViewer viewer) {
  return guard(ksp, __func__, [&] {
    KspState& state = state_of(ksp);
    if (state.solver) print(viewer, state.solver->view() + state.explanation);
  });
}

PetscErrorCode reset_ksp(KSP ksp) {
  return guard(ksp, __func__, [&] { state_of(ksp) = {state_of(ksp).options}; });
}

PetscErrorCode destroy_ksp(KSP ksp) {
  return guard(ksp, __func__, [&] {
    delete static_cast<KspState*>(std::exchange(ksp->data, nullptr));
    release(ksp->pc);
  });
}

}  // namespace

PetscErrorCode create_ksp(KSP ksp) {
  return guard(ksp, __func__, [&] {
    ksp->data = new KspState;
    ksp->ops->setfromoptions = read_options_of_ksp;
    ksp->ops->setup = set_up_ksp;
    ksp->ops->solve = solve_ksp;
    ksp->ops->buildsolution = build_solution;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->view = view_ksp;
    ksp->ops->reset = reset_ksp;
    ksp->ops->destroy = destroy_ksp;
    ksp->setupnewmatrix = PETSC_TRUE;

    // Krait picks the side and the norm, so whatever a program has set is accepted.
    for (const PCSide side : {PC_LEFT, PC_RIGHT}) {
      for (const KSPNormType norm :
           {KSP_NORM_NONE, KSP_NORM_PRECONDITIONED, KSP_NORM_NATURAL, KSP_NORM_UNPRECONDITIONED})
        check(KSPSetSupportedNorm(ksp, norm, side, norm == KSP_NORM_UNPRECONDITIONED ? 3 : 1));
    }
    PC pc = nullptr;
    check(KSPGetPC(ksp, &pc));
    keep_for_hints(pc);
  });
}

}  // namespace krait::petsc
