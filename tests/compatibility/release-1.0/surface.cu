// Uses the part of release 1.0's C++ interface that needs CUDA. Every later release must pass it unedited.
#include <cuda_runtime.h>
#include <thrust/copy.h>
#include <thrust/fill.h>

#include <cstdlib>
#include <krait/thrust.hpp>
#include <map>

#include "surface.hpp"

namespace surface {
namespace {

constexpr int skipped = 77;

// A copy of a host array in device memory, which is complete when the constructor returns.
template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values) : size_(values.size()) {
    CHECK(cudaMalloc(&data_, size_ * sizeof(T)) == cudaSuccess);
    assign(values);
  }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;
  ~DeviceArray() {
    cudaDeviceSynchronize();
    cudaFree(data_);
  }

  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::span<T> span() const { return {data_, size_}; }

  void assign(const std::vector<T>& values) { copy(data_, values.data()); }
  std::vector<T> on_host() const {
    std::vector<T> values(size_);
    copy(values.data(), data_);
    return values;
  }

 private:
  void copy(T* to, const T* from) const {
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
    CHECK(cudaMemcpy(to, from, size_ * sizeof(T), cudaMemcpyDefault) == cudaSuccess);
    CHECK(cudaDeviceSynchronize() == cudaSuccess);
  }

  T* data_ = nullptr;
  std::size_t size_;
};

template <class T>
void use_thrust(const Layout& layout) {
  using Entry = std::conditional_t<is_complex<T>, thrust::complex<krait::Real<T>>, T>;
  const auto policy = krait::thrust_policy(layout.context());
  const Vector<T> source = make_vector<T>(layout, counting_times(phase<T>));
  Vector<T> target(layout);
  const krait::DeviceRange<const Entry> from = krait::device_range(source);
  const krait::DeviceRange<Entry> to = krait::device_range(target);
  CHECK(to.end() - to.begin() == layout.local_size());
  CHECK(static_cast<void*>(to.begin().get()) == target.data());
  thrust::copy(policy, from.begin(), from.end(), to.begin());
  CHECK(holds(target, counting_times(phase<T>)));
  thrust::fill(policy, to.begin(), to.end(), Entry(2));
  CHECK(is_near(target.sum(), 2 * order));

  const Vector<T> on_cpu(Layout(Context("-backend cpu"), order));
  if (on_cpu.layout().context().backend() == "cpu") CHECK_REFUSED(krait::device_range(on_cpu));
}

template <class T>
void use_device_vectors(const Layout& layout) {
  const DeviceArray<T> entries(own_values<T>(layout, counting)), ghosts(std::vector<T>(3, T(1)));
  Vector<T> v = Vector<T>::borrow(layout, entries.data(), MemorySpace::device);
  CHECK(v.data() == entries.data());
  v.scale(T(2));
  v.gather(krait::IndexMap(layout, {9, -1, 0}), ghosts.span(), MemorySpace::device);
  layout.context().synchronize();
  CHECK(entries.on_host() == own_values<T>(layout, counting_times(2)));
  CHECK(ghosts.on_host() == std::vector<T>{T(20), T(0), T(2)});
}

template <class T>
void use_device_matrices(const Layout& layout) {
  const krait::HostRows<T> rows = make_rows<T>(layout, order, tridiagonal(-1, 4, -2));
  const DeviceArray<int> offsets(std::vector<int>(rows.offsets.begin(), rows.offsets.end()));
  const DeviceArray<int> columns(std::vector<int>(rows.columns.begin(), rows.columns.end()));
  DeviceArray<T> values(rows.values);
  const krait::CsrArrays<T> arrays{offsets.span(), columns.span(), values.span(), MemorySpace::device};
  const CsrMatrix<T> copied(layout, arrays);
  CsrMatrix<T> borrowed = CsrMatrix<T>::borrow(layout, arrays);
  values.assign(make_rows<T>(layout, order, tridiagonal(-2, 8, -4)).values);
  borrowed.values_changed();
  CHECK(holds(copied, tridiagonal(-1, 4, -2)) && holds(borrowed, tridiagonal(-2, 8, -4)));

  Vector<T> x(layout);
  CHECK(krait::Solver<T>(borrowed).solve(times(copied, make_vector<T>(layout, counting)), x).converged());
  CHECK(holds(x, counting_times(0.5)));

  const DeviceArray<Index> indices(own_rows(layout));
  const DeviceArray<T> ones(own_values<T>(layout, all(1)));
  CsrMatrix<T> A(layout);
  A.set_coo_pattern({indices.span(), indices.span(), MemorySpace::device});
  A.set_values(ones.span(), MemorySpace::device);
  A.add_values(ones.span(), MemorySpace::device);
  CHECK(holds(A, diagonal(2)));
}

template <class T>
void use_device(const Context& context) {
  const Layout layout(context, order);
  use_thrust<T>(layout);
  use_device_vectors<T>(layout);
  use_device_matrices<T>(layout);
}

void use_own_resources(int device) {
  cudaStream_t stream = nullptr;
  CHECK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking) == cudaSuccess);
  std::map<void*, std::size_t> blocks;
  krait::GpuResources resources{.device = device, .stream = stream};
  resources.allocate = [&](std::size_t bytes, cudaStream_t on) -> void* {
    CHECK(on == stream);
    void* block = nullptr;
    if (cudaMallocAsync(&block, bytes, on) != cudaSuccess) return nullptr;
    blocks[block] = bytes;
    return block;
  };
  resources.deallocate = [&](void* block, std::size_t bytes, cudaStream_t on) {
    CHECK(on == stream && blocks[block] == bytes);
    blocks.erase(block);
    CHECK(cudaFreeAsync(block, on) == cudaSuccess);
  };
  {
    const Context context("-backend cuda", resources);
    CHECK(context.device() == device && context.stream() == stream);
    for_each_scalar([&](auto scalar) {
      const Vector<decltype(scalar)> v(Layout(context, order));
      CHECK(!blocks.empty());
      use_device<decltype(scalar)>(context);
    });
  }
  CHECK(blocks.empty());
  CHECK(cudaStreamDestroy(stream) == cudaSuccess);
}

}  // namespace
}  // namespace surface

int main(int argc, char** argv) try {
  using namespace surface;
  const Context context(argc, argv);
  if (context.backend() != "cuda") return skipped;
  const int device = context.device().value();
  CHECK(cudaSetDevice(device) == cudaSuccess);
  for_each_scalar([&](auto scalar) { use_device<decltype(scalar)>(context); });
  use_own_resources(device);
  return failed_checks == 0 ? 0 : 1;
} catch (const std::exception& error) {
  // The other ranks may be waiting for this one, so MPI must not end in order.
  std::fprintf(stderr, "surface: %s\n", error.what());
  std::_Exit(1);
}
