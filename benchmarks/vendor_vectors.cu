#include <cublas_v2.h>
#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/transform.h>

#include "bench.hpp"

#include "vector_kernels.hpp"

namespace bench {
namespace {

using namespace krait::detail;
using krait::detail::cuda::check_library;
using krait::detail::cuda::Executor;

constexpr double alpha = 0.5;

struct Square {
  __host__ __device__ double operator()(double x) const { return x * x; }
};

struct Axpy {
  __host__ __device__ double operator()(double x, double y) const { return y + alpha * x; }
};

void by_thrust(Executor& exec, VectorOperation operation, int n, const double* x, double* y) {
  krait::detail::cuda::ThrustAllocator allocator{exec};
  const auto policy = thrust::cuda::par_nosync(allocator).on(exec.stream());
  if (operation == VectorOperation::dot) thrust::inner_product(policy, x, x + n, y, 0.0);
  if (operation == VectorOperation::norm)
    thrust::transform_reduce(policy, x, x + n, Square{}, 0.0, krait::detail::cuda::AddTerms<double>{});
  if (operation == VectorOperation::axpy) thrust::transform(policy, x, x + n, y, y, Axpy{});
}

void by_cublas(Executor& exec, VectorOperation operation, int n, const double* x, double* y) {
  double result = 0;
  if (operation == VectorOperation::dot) check_library(cublasDdot(exec.cublas(), n, x, 1, y, 1, &result), "dot");
  if (operation == VectorOperation::norm) check_library(cublasDnrm2(exec.cublas(), n, x, 1, &result), "nrm2");
  if (operation == VectorOperation::axpy) check_library(cublasDaxpy(exec.cublas(), n, &alpha, x, 1, y, 1), "axpy");
}

void by_own_kernel(Executor& exec, VectorOperation operation, int n, const double* x, double* y) {
  if (operation == VectorOperation::dot)
    exec.reduce<double>(
        n, KRAIT_LAMBDA(Local i) { return x[i] * y[i]; });
  if (operation == VectorOperation::norm)
    exec.reduce<double>(
        n, KRAIT_LAMBDA(Local i) { return x[i] * x[i]; });
  if (operation == VectorOperation::axpy)
    exec.for_each(
        n, KRAIT_LAMBDA(Local i) { y[i] += alpha * x[i]; });
}

}  // namespace

std::optional<double> vendor_seconds(VectorOperation operation, Provider provider, const Vector& x, Vector& y) {
  const krait::Context& context = x.layout().context();
  if (!has_baselines(context)) return std::nullopt;
  Executor& exec = krait::detail::cuda::executor(device_of(context));
  const auto call = provider == Provider::thrust ? by_thrust : provider == Provider::cublas ? by_cublas : by_own_kernel;
  const int n = static_cast<int>(x.size());
  return median_seconds(context, [&] { call(exec, operation, n, x.data(), y.data()); });
}

}  // namespace bench
