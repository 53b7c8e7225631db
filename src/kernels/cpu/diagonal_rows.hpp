#pragma once

#include <span>
#include <vector>

#include "exec/scalar.hpp"
#include "kernels/diagonals.hpp"

namespace krait::detail::KRAIT_BACKEND {

// One diagonal of the whole matrix: a stored one, or the mirror image of one.
template <class T>
struct Band {
  const T* values;
  std::int64_t step;
  bool is_mirror;

  const T* entries_from(std::int64_t row) const { return values + (is_mirror ? row + step : row); }
};

// The source of the rows of A x, for a matrix stored by diagonals.
template <class T>
struct DiagonalRows {
  using Value = T;
  Local rows;
  std::span<const Band<T>> bands;
  const T* x;
  const T* destination;  // Where the values are likely to go, which is fetched meanwhile.

  void fill(Local first, Local count, T* out) const;
};

template <class T>
class DiagonalFormat : public Diagonals<T> {
 public:
  DiagonalFormat(Executor& exec, const CsrView<T>& A, const Structure& structure) : Diagonals<T>(exec, A, structure) {
    const DiagonalsView<T>& D = this->view();
    for (int d = 0; d < D.count; ++d) {
      bands_.push_back({D.values + d * D.stride, D.steps[d], false});
      if (D.mirrored && D.steps[d] > 0) bands_.push_back({D.values + d * D.stride, -D.steps[d], true});
    }
  }

  template <class Use>
  void with_rows(const CsrView<T>& A, const T* x, T* scratch, const Use& use) const {
    use(DiagonalRows<T>{A.rows, bands_, x, scratch});
  }

 private:
  std::vector<Band<T>> bands_;
};

}  // namespace krait::detail::KRAIT_BACKEND
