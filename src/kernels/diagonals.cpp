#include "kernels/diagonals.hpp"

#include "exec/scalar_list.hpp"
#include "kernels/survey.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
void scatter(Executor& exec, const CsrView<T>& A, Local longest_row, const DiagonalsView<T>& D) {
  const EntryWalk walk(A.rows, A.entries, longest_row);
  const Buffer<Local> listed(exec, std::span<const Local>(D.steps, D.count), "a matrix's diagonals");
  const Local* steps = listed.data();
  T* values = D.values;
  const std::size_t stride = D.stride;
  const bool mirrored = D.mirrored;
  exec.for_each(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item);
        int d = 0;
        walk.each(A, item, [&](Local column, T value) {
          if (mirrored && column < row) return;
          while (steps[d] != column - row) ++d;
          values[d * stride + row] = value;
        });
      });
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
  scatter(exec, A, structure.longest_row, view_);
}

#define KRAIT_INSTANTIATE(T) template class Diagonals<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
