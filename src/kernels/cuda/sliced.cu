#include "kernels/cuda/sliced.hpp"

namespace krait::detail::cuda {
namespace {

constexpr const char* purpose = "a matrix's slices";

// Each thread reads its own row, so it takes whole cache sectors at a time.
constexpr int batch = 8;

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
            if (present[k]) columns[k] = A.columns[from + k], entries[k] = A.values[from + k];
          }
#pragma unroll
          for (int k = 0; k < batch; ++k) {
            if (present[k]) steps[to[k]] = static_cast<Step>(columns[k] - row), values[to[k]] = entries[k];
          }
        }
      });
}

}  // namespace

template <class T>
Sliced<T>::Sliced(Executor& exec, const CsrView<T>& A, const Structure& structure) : values_(exec, A.entries, purpose) {
  if (structure.reach <= std::numeric_limits<std::int16_t>::max()) {
    short_steps_ = Buffer<std::int16_t>(exec, A.entries, purpose);
  } else {
    long_steps_ = Buffer<Local>(exec, A.entries, purpose);
  }
  refresh(exec, A);
}

template <class T>
bool Sliced<T>::refresh(Executor& exec, const CsrView<T>& A) {
  short_steps_.size() > 0 ? interleave(exec, A, short_steps_.data(), values_.data())
                          : interleave(exec, A, long_steps_.data(), values_.data());
  return true;
}

KRAIT_INSTANTIATE_CLASS(Sliced)

}  // namespace krait::detail::cuda
