// Why a preconditioner could not be built. These are facts only: solvers/report/failure.cpp puts them into words.
#pragma once

#include <krait/error.hpp>
#include <krait/types.hpp>
#include <string>
#include <utility>

namespace krait::detail {

struct Failure {
  enum class Cause {
    not_finite,
    zero_diagonal,      // In `row`, which a relaxation divides by.
    singular_block,     // That of the node of `row`.
    incomplete_pivot,   // Zero in `row` of an incomplete factor.
    singular_pivot,     // Zero in `row`, in spite of pivoting.
    singular_pivots,    // So many as `needed` are zero, in rows that are not known.
    singular_pattern,   // No entry is left as the pivot of `row`.
    too_much_fill,      // Over `limit` entries.
    factors_too_large,  // They take `needed` bytes, and the memory that `subject` names has `limit` free.
    out_of_time,
    zero_field,     // The diagonal block of the field `subject`.
    out_of_memory,  // `subject` is the allocator's account.
    refused,        // By a user's preconditioner, whose message is `subject`.
  };

  struct Figures {
    Index row = 0;  // In the user's numbering.
    Index limit = 0;
    Index needed = 0;
    int rank = -1;  // The rank that met it; -1 if all did.

    bool operator==(const Figures&) const = default;
  };

  bool shows_singularity() const {
    return cause == Cause::singular_pivot || cause == Cause::singular_pivots || cause == Cause::singular_pattern;
  }

  Cause cause;
  Figures figures = {};
  std::string subject = {};
  std::string prefix = {}, pc_type = {};  // Of the preconditioner that failed, whose slot fills them in.
};

// It must reach all ranks: throw it on all, or inside share_errors().
class FailedSetUp : public Error {
 public:
  explicit FailedSetUp(Failure facts, const std::string& message = "a preconditioner could not be built")
      : Error(message, Kind::preconditioner_failed), failure(std::move(facts)) {}

  Failure failure;
};

}  // namespace krait::detail
