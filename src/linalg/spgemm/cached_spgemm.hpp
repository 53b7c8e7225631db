#pragma once

#include <memory>

#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// An SpGEMM that reuses its symbolic phase and its result's pattern until an operand's pattern changes.
template <class T>
class CachedSpgemm {
 public:
  // Collective.
  Entries<T> operator()(const Entries<T>& A, const Entries<T>& B) {
    if (of_left_ != A.pattern || of_right_ != B.pattern) of_result_.reset();
    const auto& ops = table<MatrixOps<T>>(device_of(A.pattern->rows.context()).backend());
    Entries<T> result = ops.spgemm(A, B, plan_, of_result_);
    of_left_ = A.pattern;
    of_right_ = B.pattern;
    of_result_ = result.pattern;
    return result;
  }

 private:
  SpgemmPlan plan_;
  std::shared_ptr<const Pattern> of_left_, of_right_, of_result_;
};

}  // namespace krait::detail
