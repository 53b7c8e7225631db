// For programs that call MPI themselves.
#pragma once

#include <mpi.h>

#include <krait/context.hpp>

namespace krait {

namespace detail {
Context join(long fortran_communicator, int argc, const char* const* argv, const Options& defaults,
             const GpuResources& gpu);
}

/// Collective over `communicator`. A Context on its ranks, with options as for Context's constructor.
/// Krait talks on a duplicate, so the caller may free the communicator; the caller also ends MPI.
inline Context join(MPI_Comm communicator, int argc, const char* const* argv, const Options& defaults = {},
                    const GpuResources& gpu = {}) {
  return detail::join(MPI_Comm_c2f(communicator), argc, argv, defaults, gpu);
}
inline Context join(MPI_Comm communicator, const Options& defaults = {}, const GpuResources& gpu = {}) {
  return join(communicator, 0, nullptr, defaults, gpu);
}

}  // namespace krait
