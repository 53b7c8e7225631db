// The program's own kernel computes each step's values, on Krait's stream, and they never leave the GPU.
#include <thrust/device_vector.h>

#include "heat.hpp"

__global__ void assemble(double* values, krait::Index count, double rate) {
  const krait::Index k = krait::Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (k < count) values[k] = k % entries_per_point == 0 ? 1 + 4 * rate : -rate;
}

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv, "-backend cuda");
  cudaSetDevice(context.device().value());  // Krait chose this rank's GPU, but did not make it current.
  thrust::device_vector<double> storage;
  conduct_heat(context, [&](krait::CsrMatrix<double>& A, krait::Index points, double rate) {
    const krait::Index count = points * entries_per_point;
    storage.resize(count);  // Only the first step allocates.
    double* values = storage.data().get();
    assemble<<<count / 256 + 1, 256, 0, context.stream()>>>(values, count, rate);
    A.set_values({values, storage.size()}, krait::MemorySpace::device);
  });
} catch (const std::exception& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
