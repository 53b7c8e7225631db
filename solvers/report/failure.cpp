#include "solvers/report/failure.hpp"

#include <fmt/format.h>

namespace krait::detail {
namespace {

// Format strings. The finding follows the preconditioner's option.
struct Wording {
  const char *finding, *advice;
};

Wording wording_of(Failure::Cause cause) {
  using enum Failure::Cause;
  switch (cause) {
    case not_finite: return {"met a NaN or an infinity", ""};
    case zero_diagonal:
      return {"divides by the diagonal, which is zero in {row}", " Try -{p}pc_type ilut, or name no preconditioner."};
    case singular_block: return {"met a zero pivot in {row}: that node's block is singular", " Try -{p}pc_type ilut."};
    case incomplete_pivot:
      return {"met a zero pivot in {row}",
              " Try -{p}pc_type ilut, which reorders and pivots, or -{p}pc_factor_shift_type nonzero."};
    case singular_pivots:
      return {"met {needed} zero pivot(s), so the matrix is singular",
              " Declare its null space, or use -{p}ksp_type lsqr."};
    case singular_pivot:
      return {"met a zero pivot in {row}, so the matrix is singular",
              " Declare its null space, or use -{p}ksp_type lsqr."};
    case singular_pattern:
      return {"found the matrix singular by its pattern: no nonzero entry is left as a pivot for {row}",
              " Look for empty rows and columns, or use -{p}ksp_type lsqr for a least-squares solution."};
    case too_much_fill:
      return {"would hold over {limit} entries in its factors",
              " Raise -{p}pc_factor_max_entries, or try -{p}pc_type ilut."};
    case factors_too_large:
      return {"would need {needed} bytes of {subject} memory for its factors, and {limit} are free",
              " Use more machines, or an iterative method: name no -{p}pc_type."};
    case out_of_time: return {"ran out of time while it was being built", ""};
    case zero_field:
      return {"cannot precondition field {subject} from its diagonal block, which is zero",
              " Use -{p}pc_fieldsplit_type schur -{p}pc_fieldsplit_schur_precondition selfp."};
    case out_of_memory:
    case refused: break;
  }
  return {nullptr, nullptr};
}

std::string filled_in(const char* text, const Failure& failure) {
  const std::string row = fmt::format("row {} (counted from 0)", failure.figures.row);
  return fmt::format(fmt::runtime(text), fmt::arg("p", failure.prefix), fmt::arg("row", row),
                     fmt::arg("limit", failure.figures.limit), fmt::arg("needed", failure.figures.needed),
                     fmt::arg("subject", failure.subject));
}

}  // namespace

std::string finding_of(const Failure& failure) {
  const char* finding = wording_of(failure.cause).finding;
  if (!finding) return failure.subject;
  return fmt::format("-{}pc_type {} {}", failure.prefix, failure.pc_type, filled_in(finding, failure));
}

std::string message_for(const Failure& failure) {
  const char* advice = wording_of(failure.cause).advice;
  if (!advice) return failure.subject;
  const int rank = failure.figures.rank;
  return fmt::format("{}.{}{}", finding_of(failure), filled_in(advice, failure),
                     rank < 0 ? "" : fmt::format(" (on rank {})", rank));
}

}  // namespace krait::detail
