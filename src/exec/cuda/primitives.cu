// The GPU's set-up primitives. They call CUB, since Thrust cannot be told how few of a key's bits matter.
#include <bit>
#include <cub/block/block_scan.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>

#include "exec/cuda/executor.hpp"
#include "exec/cuda/workspace.hpp"

namespace krait::detail::cuda {
namespace {

void number(Executor& exec, Offset* order, Offset count) {
  exec.for_each(
      count, KRAIT_LAMBDA(Offset at) { order[at] = at; });
}

// On a small multigrid level, CUB's three launches and its workspace take longer than one block does.
constexpr int scan_threads = 1024, counts_for_a_thread = 4;
constexpr Local most_counts_for_a_block = 6 * scan_threads * counts_for_a_thread;

__global__ void __launch_bounds__(scan_threads) scan_kernel(const int* gate, Offset* counts, Local n) {
  using Scan = cub::BlockScan<unsigned, scan_threads>;
  __shared__ Scan::TempStorage storage;
  if (!pass_gate(gate)) return;
  unsigned before = 0;
  for (Local first = 0; first <= n; first += scan_threads * counts_for_a_thread) {
    const Local own = first + threadIdx.x * counts_for_a_thread;
    unsigned items[counts_for_a_thread], total = 0;
    for (int at = 0; at < counts_for_a_thread; ++at) items[at] = own + at < n ? counts[own + at] : 0;
    Scan(storage).ExclusiveSum(items, items, total);
    for (int at = 0; at < counts_for_a_thread && own + at <= n; ++at) counts[own + at] = Offset(before + items[at]);
    before += total;
    __syncthreads();
  }
}

}  // namespace

void Gpu::scan(Offset* counts, Local n) {
  if (n < most_counts_for_a_block) return executor(*this).launch(scan_kernel, 1, scan_threads, counts, n);
  zero(counts + n, sizeof(Offset));
  with_workspace(*this, "a scan", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, counts, counts, n + 1, stream());
  });
}

Buffer<Offset> Gpu::sort(Buffer<std::uint64_t>& keys, int low_bits, std::int64_t groups) {
  const Offset count = checked_count(std::ssize(keys));
  if (count == 0) return {};
  Buffer<std::uint64_t> other_keys(*this, count, "a sort");
  Buffer<Offset> order(*this, count, "a sort"), other_order(*this, count, "a sort");
  number(executor(*this), order.data(), count);
  cub::DoubleBuffer<std::uint64_t> both_keys(keys.data(), other_keys.data());
  cub::DoubleBuffer<Offset> both_orders(order.data(), other_order.data());
  const int bits = std::max(1, low_bits + int(std::bit_width(std::uint64_t(groups - 1))));
  with_workspace(*this, "a sort", [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, both_keys, both_orders, count, 0, bits, stream());
  });
  wait();
  if (both_keys.Current() != keys.data()) keys = std::move(other_keys);
  return std::move(both_orders.Current() == order.data() ? order : other_order);
}

}  // namespace krait::detail::cuda
