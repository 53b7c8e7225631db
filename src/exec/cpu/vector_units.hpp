// One binary for every processor: a hot loop is compiled for each width of vector, and chosen as it runs. The build
// fuses no multiplication with an addition, so the choice changes no sum.
#pragma once

namespace krait::detail {

#ifdef __x86_64__
template <class Loop>
[[gnu::target("avx512f"), gnu::flatten]] auto with_avx512(const Loop& loop) {
  return loop();
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] auto with_avx2(const Loop& loop) {
  return loop();
}
#endif

template <class Loop>
auto with_widest_vectors(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512f")) return with_avx512(loop);
  if (__builtin_cpu_supports("avx2")) return with_avx2(loop);
#endif
  return loop();
}

}  // namespace krait::detail
