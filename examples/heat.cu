// The program's own kernel computes each step's values, on Krait's stream, and they never leave the GPU.
#include "heat.hpp"

__global__ void assemble(double* values, krait::Index count, double rate) {
  const krait::Index k = krait::Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (k < count) values[k] = k % entries_per_point == 0 ? 1 + 4 * rate : -rate;
}

int main(int argc, char** argv) try {
  const krait::Context context(argc, argv, "-backend cuda");
  cudaSetDevice(context.device().value());  // Krait chose this rank's GPU, but did not make it current.
  double* values = nullptr;
  conduct_heat(context, [&](krait::CsrMatrix<double>& A, krait::Index points, double rate) {
    const std::size_t count = points * entries_per_point;
    if (!values) cudaMalloc(&values, count * sizeof(double));
    assemble<<<count / 256 + 1, 256, 0, context.stream()>>>(values, count, rate);
    A.set_values({values, count}, krait::MemorySpace::device);
  });
  cudaFree(values);
} catch (const std::exception& error) {
  if (krait::Context::world_rank() == 0) std::cerr << error.what() << '\n';
  return 1;
}
