#include "kernels/cuda/sliced.hpp"

namespace krait::detail::cuda {
namespace {

constexpr const char* purpose = "a matrix's slices";

// Each thread reads its own row, so it takes whole cache sectors at a time.
constexpr int batch = 8;

// With no `steps`, it copies only the values.
template <class Step, class T>
void interleave(Executor& exec, const CsrView<T>& A, Step* steps, T* values) {
  exec.for_each(
      in_whole_warps(A.rows), KRAIT_LAMBDA(Local row) {
        Offset from = A.offsets[min(row, A.rows)];
        for (SliceCursor cursor(A.offsets, A.rows, row); cursor.any_left(); from += batch) {
          bool present[batch];
          Offset to[batch];
          Local columns[batch] = {};
          T entries[batch] = {};
#pragma unroll
          for (int k = 0; k < batch; ++k) {
            present[k] = cursor.next(to[k]);
            if (present[k]) entries[k] = A.values[from + k];
            if (present[k] && steps) columns[k] = A.columns[from + k];
          }
#pragma unroll
          for (int k = 0; k < batch; ++k) {
            if (present[k]) values[to[k]] = entries[k];
            if (present[k] && steps) steps[to[k]] = static_cast<Step>(columns[k] - row);
          }
        }
      });
}

}  // namespace

template <class T>
Sliced<T>::Sliced(Executor& exec, const CsrView<T>& A, const Structure& structure)
    : values_(exec, A.entries, purpose),
      columns_(std::static_pointer_cast<SlicedColumns>(structure.sliced_columns->lock())) {
  if (columns_) {
    refresh(exec, A);
    return;
  }
  const bool fits = structure.reach <= std::numeric_limits<std::int16_t>::max();
  columns_.reset(new SlicedColumns{{exec, std::size_t(fits ? A.entries : 0), purpose},
                                   {exec, std::size_t(fits ? 0 : A.entries), purpose}});
  fits ? interleave(exec, A, columns_->short_steps.data(), values_.data())
       : interleave(exec, A, columns_->long_steps.data(), values_.data());
  *structure.sliced_columns = columns_;
}

template <class T>
bool Sliced<T>::refresh(Executor& exec, const CsrView<T>& A) {
  interleave<Local>(exec, A, nullptr, values_.data());
  return true;
}

KRAIT_INSTANTIATE_CLASS(Sliced)

}  // namespace krait::detail::cuda
