#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>

#include "exec/cpu/vector_units.hpp"
#include "exec/device.hpp"
#include "exec/terms.hpp"
#include "exec/transport.hpp"

namespace krait::detail::KRAIT_BACKEND {

// A loop is cut into chunks by its length alone, and their partial sums are added in order. So a result does not
// depend on the number of threads.
constexpr int most_chunks = 256;

// Adds f(i) over a range, in independent SIMD lanes that the compiler can vectorise without reordering a sum.
template <class Terms, class F>
Terms add_range(Local begin, Local end, const F& f) {
  constexpr Local lanes = 32;
  std::array<Terms, lanes> partial{};
  for (Local first = begin; first < end; first += lanes) {
    const Local count = std::min(lanes, end - first);
#pragma GCC ivdep
    for (Local lane = 0; lane < count; ++lane) partial[lane] += f(first + lane);
  }
  Terms total{};
  for (const Terms& terms : partial) total += terms;
  return total;
}

// The verbs of a back end that computes on the host; see docs/architecture.md. `Queue` is a Device that also has
//   chunks(n): the number of chunks of a loop of length n;
//   for_chunks(n, f): calls f(chunk, begin, end) for each, in any order;
//   once(f): calls f().
template <class Queue>
class HostExecutor final : public Queue {
 public:
  using Queue::Queue;

  template <class F>
  void for_each(Local n, F f) {
    this->for_chunks(n, [f](int /*chunk*/, Local begin, Local end) {
      const F body = f;  // A local copy cannot alias the arrays, so its pointers stay in registers.
#pragma GCC ivdep
      for (Local i = begin; i < end; ++i) body(i);
    });
  }

  template <class Terms, class F, class Then>
  void sum(Local n, F f, Then then, PartialSum<Terms> partial = {}) {
    const auto add = [plain = range_adder<Terms>(f)](Local begin, Local end) {
      return with_widest_vectors([&] { return plain(begin, end); });
    };
    sum_ranges<Terms>(n, add, then, partial);
  }

  template <class Terms, class F, class Then>
  void sum_while(Local n, F f, Then then, Terms* total, const std::function<void()>& meanwhile) {
    sum<Terms>(n, f, then, {nullptr, this->transport() ? total : nullptr});
    if (!this->transport()) return meanwhile();
    this->transport()->sum_while(this->comm(), as_reals(total), meanwhile);
    this->once([then, total] { then(*total); });
  }

  template <class Terms>
  Terms* carry() {
    return slot<Terms>(carried);
  }

  template <class Terms, class F>
  Terms reduce(Local n, F f) {
    const Terms* partials = add_chunks<Terms>(n, range_adder<Terms>(f));
    this->wait();
    return total_of(partials, Queue::chunks(n));
  }

  // sum() for kernels that take a whole range: add(begin, end) returns its terms.
  template <class Terms, class Add, class Then>
  void sum_ranges(Local n, const Add& add, Then then, PartialSum<Terms> partial = {}) {
    const Terms* partials = add_chunks<Terms>(n, add);
    Transport* transport = partial.to ? nullptr : this->transport();
    Terms* total = transport ? slot<Terms>(usual) : partial.to;
    this->once([partials, n, then, from = partial.from, total] {
      Terms own = total_of(partials, Queue::chunks(n));
      if (from) own += *from;
      total ? void(*total = own) : then(own);
    });
    if (!transport) return;
    transport->sum(as_reals(total));
    this->once([then, total] { then(*total); });
  }

 private:
  enum Slot { usual, carried, slots };

  template <class Terms>
  Terms* slot(Slot which) {
    return reinterpret_cast<Terms*>(totals_.data() + which * largest_terms_bytes);
  }

  template <class Terms, class F>
  static auto range_adder(F f) {
    return [f](Local begin, Local end) {
      const F body = f;
      return add_range<Terms>(begin, end, body);
    };
  }

  template <class Terms, class Add>
  const Terms* add_chunks(Local n, const Add& add) {
    static_assert(sizeof(Terms) <= largest_terms_bytes);
    auto* partials = reinterpret_cast<Terms*>(partials_.data());
    this->for_chunks(n, [partials, add](int chunk, Local begin, Local end) { partials[chunk] = add(begin, end); });
    return partials;
  }

  template <class Terms>
  static Terms total_of(const Terms* partials, int count) {
    Terms total{};
    for (int chunk = 0; chunk < count; ++chunk) total += partials[chunk];
    return total;
  }

  alignas(std::max_align_t) std::array<std::byte, most_chunks * largest_terms_bytes> partials_{};
  alignas(std::max_align_t) std::array<std::byte, slots * largest_terms_bytes> totals_{};
};

// For set-up kernels whose items write to one place. There are no floating-point atomics, so results are reproducible.
inline int atomic_increment(int& counter) { return std::atomic_ref(counter).fetch_add(1, std::memory_order_relaxed); }

inline void raise_flag(bool& flag) {
  const std::atomic_ref shared(flag);
  if (!shared.load(std::memory_order_relaxed)) shared.store(true, std::memory_order_relaxed);
}

}  // namespace krait::detail::KRAIT_BACKEND
