#include "solvers/report/explanation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "linalg/matrix/analysis.hpp"
#include "solvers/report/failure.hpp"

namespace krait::detail {
namespace {

// A true residual this many times the tolerance is reported, even after convergence.
constexpr double far_miss = 10;

template <class T>
class Explainer {
 public:
  explicit Explainer(const Solve<T>& solve)
      : solve_(solve), outcome_(solve.outcome), matrix_(as_matrix(solve.A)), diagnosis_(solve) {}

  std::string explain() const {
    if (outcome_.reason == Reason::converged_user) return misled_user();
    if (outcome_.reason == Reason::diverged_user)
      return fmt::format("The program's stopping test gave up; {}.", standing());
    if (needs() == Needs::adjoint && is_least_squares_solution()) return least_squares();
    const bool is_solved = outcome_.true_residual_met || (is_checked() && outcome_.has_converged());
    if (const auto inconsistent = is_solved ? std::nullopt : inconsistency()) return *inconsistent;
    if (outcome_.has_converged()) return is_checked() ? rounding_note() : false_convergence();
    if (outcome_.reason == Reason::diverged_nanorinf) return not_finite();
    if (outcome_.limit == Outcome::Limit::time) return out_of_time();
    if (outcome_.failure && solve_.attempts.empty()) return message_for(*outcome_.failure);
    if (outcome_.iterations >= solve_.settings.max_it && solve_.settings.min_it > solve_.settings.max_it) {
      return fmt::format("{} is above {}, so convergence was never tested.", option("ksp_min_it"),
                         option("ksp_max_it"));
    }
    if (!solve_.A.null_space().owner && diagnosis_.maps_constants_to_zero()) return constant_null_space();
    if (const auto row = empty_row()) return *row;
    if (diagnosis_.is_partly_supported()) return partly_supported();
    if (solve_.attempts.empty() && diagnosis_.has_run_off()) return singular_to_rounding();
    if (solve_.choice.method == Ksp::preonly && !diagnosis_.is_at_rounding_level()) return applied_once();
    if (const auto unsuitable = solve_.attempts.empty() ? unsuitable_matrix() : std::nullopt) return *unsuitable;
    if (!solve_.attempts.empty() && !diagnosis_.is_at_rounding_level()) return exhausted_candidates();
    if (const auto unsuitable = unsuitable_preconditioner()) return *unsuitable;
    if (outcome_.reason == Reason::diverged_dtol) return divergence();
    if (diagnosis_.is_at_rounding_level()) return rounding_limit();
    if (outcome_.reason == Reason::diverged_its) return out_of_iterations();
    return outcome_.was_overruled ? overruled() : breakdown();
  }

 private:
  const KrylovType<double>& method() const { return about(solve_.choice.method); }
  bool is_cocg() const { return is_complex<T> && solve_.choice.is_cocg; }
  Needs needs() const { return is_cocg() ? Needs::nothing : method().needs; }

  bool is_flexible() const {
    return method().flexible == Flexible::always ||
           (method().flexible == Flexible::from_right && solve_.choice.variant.side == Side::right);
  }

  std::string option(std::string_view text) const { return fmt::format("-{}{}", solve_.prefix, text); }
  std::string method_option() const { return option(fmt::format("ksp_type {}", method().name)); }

  bool is_checked() const { return solve_.check.tolerance().rigour() != Rigour::none; }
  bool misses_plainly() const { return outcome_.residual_norm > far_miss * solve_.check.tolerance().plain_target(); }
  bool misses_scaled() const { return outcome_.scaled_residual > far_miss * solve_.settings.rtol; }

  std::string standing() const {
    const auto [least, most] = std::minmax(outcome_.relative_residual, outcome_.scaled_residual);
    return fmt::format(
        "the relative residual is {:.2e}{}", outcome_.relative_residual,
        most > far_miss * least ? fmt::format(", or {:.2e} with the rows scaled", outcome_.scaled_residual) : "");
  }

  // A checked solve can converge this far from the tolerance only if the residual is all rounding error.
  std::string rounding_note() const {
    if (!misses_plainly() || !misses_scaled() || needs() == Needs::adjoint || !diagnosis_.is_at_rounding_level())
      return {};
    return fmt::format("The tolerance is below what rounding allows for this matrix and this x: {}.", standing());
  }

  std::string singular_to_rounding() const {
    return fmt::format(
        "The matrix is singular to within rounding, and b is probably inconsistent: the method's x was so large that "
        "rounding hid its residual. Now {}. Check the system, or use {} for a least-squares solution.",
        standing(), option("ksp_type lsqr"));
  }

  std::string partly_supported() const {
    return fmt::format(
        "The matrix is singular: it lets all nodes shift in one direction, as when a solid has too few supports and "
        "can move freely. b pushes that way, so it is inconsistent, and {}. Fix an unknown in that direction.",
        standing());
  }

  std::string presolve_advice() const {
    return solve_.check.equations().is_presolved() ? "" : fmt::format(" Or try {}.", option("ksp_presolve"));
  }

  std::string overruled() const {
    return fmt::format(
        "The method's own norm met the tolerance, but recomputed, {}, and going on did not mend that. The rows differ "
        "too much in size for this method, or the matrix is singular. Name neither {} nor {}.{}",
        standing(), option("ksp_type"), option("pc_type"), presolve_advice());
  }

  std::string misled_user() const {
    const double reduction = outcome_.history.back() / outcome_.history.front();
    if (outcome_.true_residual_met || !(outcome_.relative_residual > far_miss * reduction)) return {};
    return fmt::format("The program's stopping test saw the {} norm fall to {:.2e} of its first, but recomputed, {}.",
                       name(solve_.choice.variant.norm), reduction, standing());
  }

  std::string applied_once() const {
    return fmt::format("{} takes the preconditioner for the inverse, and {}. Name no {} to iterate.",
                       option("ksp_type preonly"), standing(), option("ksp_type"));
  }

  // For an unchecked solve whose true residual misses the tolerance.
  std::string false_convergence() const {
    const bool is_off = misses_plainly() || (misses_scaled() && !solve_.settings.atol_was_given);
    if (!is_off) return {};
    if (outcome_.reason == Reason::converged_its) return solve_.choice.method == Ksp::preonly ? applied_once() : "";
    if (const auto unsuitable = unsuitable_preconditioner()) {
      return fmt::format("The method's own norm met the tolerance, but {}. {}", standing(), *unsuitable);
    }
    if (needs() == Needs::hermitian && matrix_ && !matrix_->properties().hermitian) return *unsuitable_matrix();
    return fmt::format("The {} norm met the tolerance, but recomputed, {}. {} checks that, and goes on.",
                       name(solve_.choice.variant.norm), standing(), option("ksp_convergence_test default"));
  }

  std::string not_finite() const {
    const auto in = [](std::string_view object, Index row) {
      return fmt::format("{} holds a NaN or an infinity in row {} (counted from 0).", object, row);
    };
    const Matrix<T>* written = as_matrix(solve_.check.equations().written());
    if (const auto row = written ? first_row_not_finite(*written) : std::nullopt) return in("The matrix", *row);
    if (const auto row = diagnosis_.first_row_not_finite(solve_.A.rows(), solve_.b))
      return in("The right-hand side", *row);
    if (const auto row = diagnosis_.first_row_not_finite(solve_.A.columns(), solve_.x))
      return in("The initial guess", *row);
    return fmt::format(
        "A NaN or an infinity arose after {} iterations, though the input holds none. The preconditioner gave one, or "
        "a number overflowed: scale the system, or try another {}.",
        outcome_.iterations, option("pc_type"));
  }

  bool is_least_squares_solution() const {
    return !outcome_.true_residual_met && (outcome_.reason == Reason::converged_rtol_normal_equations ||
                                           outcome_.reason == Reason::converged_atol_normal_equations);
  }

  std::string least_squares() const {
    return fmt::format(
        "x is a least-squares solution: A^H (b - A x) met the tolerance, while {}. So b lies that far outside the "
        "matrix's range, or the matrix is so ill-conditioned that a smaller {} would find more.",
        standing(), option(outcome_.reason == Reason::converged_rtol_normal_equations ? "ksp_rtol" : "ksp_atol"));
  }

  std::optional<std::string> empty_row() const {
    const std::optional<Index> row = diagnosis_.first_empty_row();
    if (!row) return std::nullopt;
    return fmt::format(
        "The matrix is singular: row {} (counted from 0) has no entries, and {}. Give that unknown an equation, or use "
        "{} for a least-squares solution.",
        *row, standing(), option("ksp_type lsqr"));
  }

  // For the methods that need symmetry.
  std::optional<std::string> unsuitable_matrix() const {
    if (matrix_ && is_cocg() && !matrix_->properties().symmetric) {
      return fmt::format("{} needs a matrix that equals its transpose, and this one does not; {}. Use {} or bcgs.",
                         option("ksp_cg_type symmetric"), standing(), option("ksp_type gmres"));
    }
    if (needs() != Needs::definite && needs() != Needs::hermitian) return std::nullopt;
    const MatrixProperties* properties = matrix_ ? &matrix_->properties() : nullptr;
    if (properties && !properties->hermitian) {
      const char* lack = is_complex<T> ? "a Hermitian matrix, and this one is not"
                                       : "a symmetric matrix, and this one is nonsymmetric";
      return fmt::format("{} needs {}; {}. Use {}{} or bcgs.{}", method_option(), lack, standing(),
                         properties->symmetric ? option("ksp_type cg ") + option("ksp_cg_type symmetric, ") : "",
                         option("ksp_type gmres"),
                         solve_.check.equations().form().links().reads_identities ? presolve_advice() : "");
    }
    if (needs() != Needs::definite) return std::nullopt;
    const std::string advice = fmt::format("Use {} or minres.", option("ksp_type gmres"));
    if (outcome_.reason == Reason::diverged_indefinite_mat && !diagnosis_.is_at_rounding_level()) {
      return fmt::format(
          "The matrix is indefinite or singular: p.Ap was zero or changed sign in iteration {}, and {} "
          "needs a definite matrix. {}{}",
          outcome_.iterations + 1, method().name, advice,
          solve_.choice.method == Ksp::pipecg ? " Rounding can also do that to pipecg, where cg goes on." : "");
    }
    const Index rows = solve_.A.rows().size();
    if (properties &&
        (properties->zero_diagonals > 0 || properties->positive_diagonals % std::max<Index>(rows, 1) != 0)) {
      return fmt::format(
          "The matrix is indefinite or singular: {} of its {} diagonal entries are positive and {} are "
          "zero, and {} needs a definite matrix. {}",
          properties->positive_diagonals, rows, properties->zero_diagonals, method().name, advice);
    }
    return std::nullopt;
  }

  std::optional<std::string> unsuitable_preconditioner() const {
    if (outcome_.reason == Reason::diverged_indefinite_pc && !diagnosis_.is_at_rounding_level()) {
      return fmt::format(
          "The preconditioner is indefinite: r.Mr was zero or had the wrong sign after {} iterations, and {} "
          "needs a definite one. Use {}, or {} {}.",
          outcome_.iterations, method().name, option("ksp_type gmres"), option("pc_type jacobi"),
          option("pc_jacobi_abs"));
    }
    if (solve_.M.traits().is_nonlinear && !is_flexible()) {
      return fmt::format("The preconditioner holds an inner solve, and so varies, which {} does not allow for. Use {}.",
                         method().name, option("ksp_type fgmres"));
    }
    if (!outcome_.has_failed() || (needs() != Needs::definite && needs() != Needs::hermitian) ||
        solve_.M.traits().is_nonlinear || solve_.M.traits().keeps_definiteness || !outcome_.preconditioner ||
        diagnosis_.is_at_rounding_level()) {
      return std::nullopt;
    }
    return fmt::format(
        "After {} iterations {}. {} needs a symmetric, definite preconditioner, and this {} is not known to be one. "
        "Use {}.",
        outcome_.iterations, standing(), method_option(), about(outcome_.preconditioner).name,
        option("ksp_type gmres"));
  }

  std::string exhausted_candidates() const {
    const std::string start = fmt::format("None of the {} methods that Krait tried met the tolerance; at best, {}.",
                                          solve_.attempts.size() + 1, standing());
    const auto direct = std::ranges::find(solve_.attempts, Pc::lu, &Outcome::preconditioner);
    const bool was_direct = direct != solve_.attempts.end();
    const std::string advice =
        fmt::format("Check the system, or use {} for a least-squares solution.", option("ksp_type lsqr"));
    if (was_direct && direct->failure && direct->failure->shows_singularity()) {
      return fmt::format("{} {}. {}", start, remark_on(*direct), advice);
    }
    if (was_direct && !direct->failure && direct->iterations > 0) {
      return fmt::format(
          "{} A direct solve was among them, so the matrix is singular to within rounding, as for a body with too few "
          "supports, and b is probably "
          "inconsistent. {}",
          start, advice);
    }
    if (solve_.A.device().comm().size() > 1) {
      return fmt::format(
          "{} Incomplete factors miss what couples the ranks. Try {}, fewer ranks, or -mat_partitioning_type metis.",
          start, option("pc_type lu"));
    }
    return fmt::format("{} The matrix may be far from definite, ill-conditioned or singular. Try {}, or {}.", start,
                       option("pc_type lu"), option("pc_type ilut ") + option("pc_factor_max_fill 50"));
  }

  std::string out_of_time() const {
    if (outcome_.failure) {
      return fmt::format("The limit of {:g} seconds was reached: {}, and {}. Raise {}, or try another {}.",
                         solve_.settings.max_seconds, finding_of(*outcome_.failure), standing(),
                         option("ksp_max_seconds"), option("pc_type"));
    }
    return fmt::format(
        "The limit of {:g} seconds was reached after {} iterations, and {}. Raise {}, or try another {}.",
        solve_.settings.max_seconds, outcome_.iterations, standing(), option("ksp_max_seconds"), option("pc_type"));
  }

  std::optional<std::string> inconsistency() const {
    const std::optional<double> part = diagnosis_.part_in_null_space();
    if (!part) return std::nullopt;
    const double share = *part / solve_.check.tolerance().yardstick().of_b.reduced;
    const auto [cause, cure] = cause_and_cure(solve_.check.equations().null_vectors().kind());
    const std::string excuse = share < 1e-3
                                   ? fmt::format(" If that part is only noise in b, x will do: {} {:.0e} accepts it.",
                                                 option("ksp_rtol"), 3 * share)
                                   : "";
    return fmt::format(
        "{} So b is inconsistent: {:.2e} of it lies in the null space, which no x can match, and {}. {}{}", cause,
        share, standing(), cure, excuse);
  }

  static std::pair<const char*, const char*> cause_and_cure(NullKind kind) {
    switch (kind) {
      case NullKind::constants:
        return {"The matrix is singular: it maps constant vectors to zero, as under pure Neumann conditions.",
                "Subtract b's mean from it, or fix one unknown."};
      case NullKind::floating_parts:
        return {
            "The matrix is singular: it has a part that is not connected to the rest, and that no boundary condition "
            "reaches.",
            "Subtract b's mean over each such part, or fix one unknown in each."};
      case NullKind::translations:
        return {
            "The matrix is singular: it lets all nodes shift alike, as when a solid has no supports and can move "
            "freely.",
            "Fix enough unknowns to hold it in place, or balance the loads."};
      case NullKind::multipliers:
        return {"The matrix is singular: a constant pressure changes nothing, as in an enclosed flow.",
                "Make the inflow match the outflow, or fix one pressure."};
      case NullKind::declared:
        return {
            "The matrix is singular, with a declared null space.",
            "Take that part out of b: for constants, subtract its mean; a program can call NullSpace::remove_from."};
      default:
        return {"The operator has a declared null space, and is taken to be Hermitian.",
                "Take that part away with NullSpace::remove_from."};
    }
  }

  std::string constant_null_space() const {
    return fmt::format(
        "The matrix is singular: it maps constant vectors to zero, as under pure Neumann conditions. After "
        "{} iterations {}, so b is probably inconsistent: make its sources and fluxes balance, or fix one "
        "unknown.",
        outcome_.iterations, standing());
  }

  std::string rounding_limit() const {
    return fmt::format(
        "After {} iterations {}. That is as small as rounding allows for this matrix and this x: raise {}.",
        outcome_.iterations, standing(), option("ksp_rtol"));
  }

  // Right preconditioning does not undo a bad row scaling.
  std::string remedies() const {
    const bool from_right = solve_.choice.variant.side == Side::right && solve_.choice.method != Ksp::fgmres;
    std::string text = from_right ? option("ksp_pc_side left, ") : "";
    if (solve_.choice.method == Ksp::gmres || solve_.choice.method == Ksp::fgmres)
      text += fmt::format("a larger {}, ", option("ksp_gmres_restart"));
    return fmt::format("{}{}another {}", text, text.empty() ? "" : "or ", option("pc_type"));
  }

  std::string out_of_iterations() const {
    const std::string start = fmt::format(
        "{}The limit of {} iterations was reached, and {}.",
        outcome_.was_overruled
            ? "The method's own norm met the tolerance, but the recomputed residual did not, so it went on. "
            : "",
        outcome_.iterations, standing());
    if (!diagnosis_.has_stalled())
      return fmt::format("{} Raise {}, or try another {}.", start, option("ksp_max_it"), option("pc_type"));
    return fmt::format(
        "{} The method stagnates, for the later half of them gained almost nothing: the matrix may be singular, or too "
        "ill-conditioned for this preconditioner. Try {}.",
        start, remedies());
  }

  std::string divergence() const {
    const std::string advice =
        outcome_.iterations == 0 ? "The guess is far off: start from zero, or"
                                 : "The matrix may be singular, with b outside its range; if it is only badly scaled,";
    return fmt::format("After {} iterations the monitored norm was {:.2e}, over {:g} times that of b. {} raise {}.",
                       outcome_.iterations, outcome_.history.back(), solve_.settings.divtol(solve_.choice.is_automatic),
                       advice, option("ksp_divtol"));
  }

  std::string breakdown() const {
    if (solve_.choice.method == Ksp::bcgs) {
      return fmt::format(
          "BiCGStab broke down after {} iterations: a product that it divides by was zero, and {}. That can happen "
          "on a regular matrix as on a singular one. Use {} or bcgsl.",
          outcome_.iterations, standing(), option("ksp_type gmres"));
    }
    return fmt::format(
        "The method broke down after {} iterations, and {}. The matrix is singular, with b outside its "
        "range, or it is very ill-conditioned or badly scaled. For the last two, try {}.",
        outcome_.iterations, standing(), remedies());
  }

  const Solve<T>& solve_;
  const Outcome& outcome_;
  const Matrix<T>* matrix_;
  Diagnosis<T> diagnosis_;
};

}  // namespace

std::string remark_on(const Outcome& outcome) {
  if (outcome.failure) return finding_of(*outcome.failure);
  if (outcome.limit == Outcome::Limit::patience)
    return fmt::format("after {} iterations it was not on course to finish in good time", outcome.iterations);
  if (outcome.was_overruled && outcome.reason == Reason::diverged_breakdown) return "the true residual stopped falling";
  switch (outcome.reason) {
    case Reason::diverged_its: return "it reached the limit of iterations";
    case Reason::diverged_indefinite_mat: return "the matrix is not definite";
    case Reason::diverged_indefinite_pc: return "the preconditioner is not definite";
    case Reason::diverged_nanorinf: return "a number overflowed";
    case Reason::diverged_dtol: return "it diverged";
    default: return "it broke down";
  }
}

template <class T>
std::string explain(const Solve<T>& solve) {
  std::string text = Explainer<T>(solve).explain();
  if (!text.empty() || !solve.M.traits().misses_cudss) return text;
  return "The matrix was factored on the host. With cuDSS installed, the GPU would do that several times as fast: see "
         "docs/direct.md.";
}

KRAIT_INSTANTIATE_FUNCTION(explain)

}  // namespace krait::detail
