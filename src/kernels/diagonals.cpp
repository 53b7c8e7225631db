#include "kernels/diagonals.hpp"

#include "kernels/entry_walk.hpp"
#include "kernels/survey.hpp"

namespace krait::detail::KRAIT_BACKEND {

namespace {

// Copies A's values into the diagonals. With `checks`, it returns false if A is not Hermitian.
template <bool checks, class T>
bool scatter(Executor& exec, const CsrView<T>& A, const DiagonalsView<T>& D, const Local* steps) {
  const EntryWalk walk(A);
  T* values = D.values;
  const std::size_t stride = D.stride;
  const bool mirrored = D.mirrored;
  const auto store = KRAIT_LAMBDA(Local item) {
    const Local row = walk.row(item);
    std::uint64_t sum = 0;
    int d = 0;
    walk.each(item, [&](Offset k) {
      const Local column = A.columns[k];
      if (checks) sum += asymmetry(row, column, A.values[k]);
      if (mirrored && column < row) return;
      while (steps[d] != column - row) ++d;
      values[d * stride + row] = A.values[k];
    });
    return sum;
  };
  if constexpr (checks) {
    return exec.reduce<std::uint64_t>(walk.items(), store) == 0;
  } else {
    exec.for_each(walk.items(), store);
    return true;
  }
}

}  // namespace

template <class T>
Diagonals<T>::Diagonals(Executor& exec, const CsrView<T>& A, const Structure& structure) {
  view_.rows = A.rows;
  view_.mirrored = structure.hermitian;
  for (const Local step : structure.diagonals) {
    if (step >= 0 || !view_.mirrored) view_.steps[view_.count++] = step;
  }
  view_.stride = padded_stride(A.rows);
  values_ = Buffer<T>(exec, view_.stride * view_.count, "a matrix's diagonals");
  values_.zero();
  view_.values = values_.data();
  steps_ = Buffer<Local>(exec, std::span<const Local>(view_.steps, view_.count), "a matrix's diagonals");
  scatter<false>(exec, A, view_, steps_.data());
}

template <class T>
bool Diagonals<T>::refresh(Executor& exec, const CsrView<T>& A) {
  return view_.mirrored ? scatter<true>(exec, A, view_, steps_.data()) : scatter<false>(exec, A, view_, steps_.data());
}

KRAIT_INSTANTIATE_CLASS(Diagonals)

}  // namespace krait::detail::KRAIT_BACKEND
