// A build without CUDA has no baselines.
#include "bench.hpp"

namespace bench {

std::optional<Baseline> vendor_step(Step /*step*/, const Matrix& /*A*/, const Vector& /*b*/) { return std::nullopt; }

std::optional<double> vendor_seconds(VectorOperation /*operation*/, Provider /*provider*/, const Vector& /*x*/,
                                     Vector& /*y*/) {
  return std::nullopt;
}

}  // namespace bench
