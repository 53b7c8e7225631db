#include "solvers/explanation.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "core/scalar_list.hpp"
#include "linalg/matrix_analysis.hpp"

namespace krait::detail {
namespace {

// A true residual this many times the tolerance is worth a word, even after convergence.
constexpr double far_miss = 10;

template <class T>
std::optional<Index> first_row_not_finite(const Layout& layout, Array<T> v) {
  Device& device = device_of(layout.context());
  const Local at = vector_ops<T>(device).first_not_finite(device, v);
  const Index row = device.comm().combine(Smallest<Index>{at < v.size ? layout.first() + at : layout.size()}).value;
  return row < layout.size() ? std::optional(row) : std::nullopt;
}

template <class T>
class Explainer {
 public:
  explicit Explainer(const Solve<T>& solve) : solve_(solve), outcome_(solve.outcome), matrix_(as_matrix(solve.A)) {}

  std::string explain() const {
    if (static_cast<int>(outcome_.reason) > 0) return false_convergence();
    if (outcome_.reason == Reason::diverged_nanorinf) return not_finite();
    if (solve_.choice.ksp_type == "cg") {
      if (const auto unsuitable = unsuitable_for_cg()) return *unsuitable;
    }
    if (outcome_.reason == Reason::diverged_its) return out_of_iterations();
    if (outcome_.reason == Reason::diverged_dtol) return divergence();
    return breakdown();
  }

 private:
  std::string option(std::string_view text) const { return fmt::format("-{}{}", solve_.prefix, text); }

  std::string standing() const { return fmt::format("the relative residual is {:.2e}", outcome_.relative_residual); }

  std::string false_convergence() const {
    if (outcome_.reason == Reason::converged_its || outcome_.residual_norm <= far_miss * outcome_.true_target)
      return {};
    if (solve_.choice.variant.norm == NormType::unpreconditioned || solve_.M.type() == "none" ||
        is_at_rounding_level()) {
      return fmt::format(
          "The method's running estimate met the tolerance, but recomputed, {}. Rounding limits the accuracy on this "
          "matrix: a larger {} is what can be had.",
          standing(), option("ksp_rtol"));
    }
    return fmt::format("The {} norm met the tolerance, but {}. To stop on the true residual, use {}, or name no {}.",
                       name(solve_.choice.variant.norm), standing(), option("ksp_norm_type unpreconditioned"),
                       option("ksp_type"));
  }

  std::string not_finite() const {
    const auto in = [](std::string_view object, Index row) {
      return fmt::format("{} holds a NaN or an infinity in row {} (counted from 0).", object, row);
    };
    if (const auto row = matrix_ ? first_row_not_finite(*matrix_) : std::nullopt) return in("The matrix", *row);
    if (const auto row = first_row_not_finite(solve_.A.rows(), solve_.b)) return in("The right-hand side", *row);
    if (const auto row = first_row_not_finite(solve_.A.rows(), solve_.x)) return in("The initial guess", *row);
    return fmt::format(
        "A NaN or an infinity arose after {} iterations, though the input holds none. The preconditioner gave one, or "
        "a number overflowed: scale the matrix, or try another {}.",
        outcome_.iterations, option("pc_type"));
  }

  std::optional<std::string> unsuitable_for_cg() const {
    const std::string advice = fmt::format("Use {}.", option("ksp_type gmres"));
    const auto properties = matrix_ ? std::optional(properties_of(*matrix_)) : std::nullopt;
    if (properties && !properties->symmetric) {
      return fmt::format("CG needs a symmetric matrix, and this one is nonsymmetric; {}. {}", standing(), advice);
    }
    if (outcome_.reason == Reason::diverged_indefinite_mat) {
      return fmt::format(
          "The matrix is indefinite or singular: p.Ap was zero or changed sign in iteration {}, and CG "
          "needs a definite matrix. {}",
          outcome_.iterations + 1, advice);
    }
    const Index rows = solve_.A.rows().size();
    if (properties &&
        (properties->zero_diagonals > 0 || properties->positive_diagonals % std::max<Index>(rows, 1) != 0)) {
      return fmt::format(
          "The matrix is indefinite or singular: {} of its {} diagonal entries are positive and {} are "
          "zero, and CG needs a definite matrix. {}",
          properties->positive_diagonals, rows, properties->zero_diagonals, advice);
    }
    if (outcome_.reason != Reason::diverged_indefinite_pc) return std::nullopt;
    return fmt::format(
        "The preconditioner is indefinite: r.Mr was zero or changed sign after {} iterations, and CG "
        "needs a definite one. {}",
        outcome_.iterations, advice);
  }

  // Whether the residual is no more than the rounding in A x.
  bool is_at_rounding_level() const {
    if (!matrix_) return false;
    const double size = double{norm_of(*matrix_, MatrixNorm::infinity)} * two_norm(solve_.A.device(), {solve_.x});
    return outcome_.residual_norm <= 10 * epsilon<T> * size;
  }

  std::string out_of_iterations() const {
    const std::vector<double>& history = outcome_.history;
    const std::string start =
        fmt::format("The limit of {} iterations was reached, and {}.", outcome_.iterations, standing());
    const auto middle = history.begin() + std::ssize(history) / 2;
    const bool has_stalled = history.size() >= 20 && *std::min_element(middle, history.end()) >
                                                         0.9 * *std::min_element(history.begin(), middle);
    if (!has_stalled)
      return fmt::format("{} Raise {}, or try another {}.", start, option("ksp_max_it"), option("pc_type"));
    const bool restarts = solve_.choice.ksp_type == "gmres";
    return fmt::format(
        "{} The later half of them gained almost nothing, so the matrix may be singular or too "
        "ill-conditioned for this preconditioner. Try another {}{}.",
        start, option("pc_type"), restarts ? ", or a larger " + option("ksp_gmres_restart") : "");
  }

  std::string divergence() const {
    return fmt::format("The monitored norm reached {:g} times that of b after {} iterations. {}",
                       solve_.settings.divtol, outcome_.iterations,
                       outcome_.iterations == 0
                           ? fmt::format("The guess is far off: start from zero, or raise {}.", option("ksp_divtol"))
                           : fmt::format("The matrix may be singular; if it is only ill-conditioned, raise {}.",
                                         option("ksp_divtol")));
  }

  std::string breakdown() const {
    if (is_at_rounding_level()) {
      return fmt::format(
          "After {} iterations {}, and it stopped falling. That is as small as rounding allows for this "
          "matrix and this x: raise {}.",
          outcome_.iterations, standing(), option("ksp_rtol"));
    }
    return fmt::format(
        "The method broke down after {} iterations, and {}. The matrix is singular or nearly so, and b "
        "may be outside its range. If not, try another {}, or {}.",
        outcome_.iterations, standing(), option("pc_type"),
        option("ksp_type gmres ") + option("ksp_orthogonalization mgs"));
  }

  const Solve<T>& solve_;
  const Outcome& outcome_;
  const Matrix<T>* matrix_;
};

}  // namespace

template <class T>
std::string explain(const Solve<T>& solve) {
  return Explainer<T>(solve).explain();
}

#define KRAIT_INSTANTIATE(T) template std::string explain(const Solve<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
