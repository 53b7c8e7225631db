// Stands in front of the NCCL at KRAIT_TEST_NCCL, and breaks a link. From the sum that KRAIT_TEST_NCCL_FAULT numbers,
// NCCL reports a fault to rank 0. After the first sum, rank 1 also drops out, so that rank 0's kernel really hangs.
#include <dlfcn.h>
#include <nccl.h>

#include <cstdlib>
#include <string>

namespace {

int sums = 0;

bool is_broken() { return sums >= std::stoi(std::getenv("KRAIT_TEST_NCCL_FAULT")); }
bool is_first_rank() { return std::stoi(std::getenv("OMPI_COMM_WORLD_RANK")) == 0; }

void* find_real(const char* name) {
  static void* const library = dlopen(std::getenv("KRAIT_TEST_NCCL"), RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
  return dlsym(library, name);
}

}  // namespace

#define REAL(name) reinterpret_cast<decltype(&(name))>(find_real(#name))

// NOLINTBEGIN(readability-*)
const char* ncclGetErrorString(ncclResult_t status) { return REAL(ncclGetErrorString)(status); }
const char* ncclGetLastError(ncclComm_t comm) { return REAL(ncclGetLastError)(comm); }
ncclResult_t ncclGetUniqueId(ncclUniqueId* id) { return REAL(ncclGetUniqueId)(id); }
ncclResult_t ncclCommDestroy(ncclComm_t comm) { return REAL(ncclCommDestroy)(comm); }
ncclResult_t ncclCommAbort(ncclComm_t comm) { return REAL(ncclCommAbort)(comm); }
ncclResult_t ncclGroupStart() { return REAL(ncclGroupStart)(); }
ncclResult_t ncclGroupEnd() { return REAL(ncclGroupEnd)(); }

ncclResult_t ncclCommInitRank(ncclComm_t* comm, int ranks, ncclUniqueId id, int rank) {
  return REAL(ncclCommInitRank)(comm, ranks, id, rank);
}

ncclResult_t ncclSend(const void* from, size_t count, ncclDataType_t type, int peer, ncclComm_t comm,
                      cudaStream_t stream) {
  return REAL(ncclSend)(from, count, type, peer, comm, stream);
}

ncclResult_t ncclRecv(void* to, size_t count, ncclDataType_t type, int peer, ncclComm_t comm, cudaStream_t stream) {
  return REAL(ncclRecv)(to, count, type, peer, comm, stream);
}

ncclResult_t ncclAllReduce(const void* from, void* to, size_t count, ncclDataType_t type, ncclRedOp_t operation,
                           ncclComm_t comm, cudaStream_t stream) {
  if (++sums > 1 && is_broken() && !is_first_rank()) return ncclSuccess;
  return REAL(ncclAllReduce)(from, to, count, type, operation, comm, stream);
}

ncclResult_t ncclCommGetAsyncError(ncclComm_t comm, ncclResult_t* error) {
  const ncclResult_t status = REAL(ncclCommGetAsyncError)(comm, error);
  if (is_broken() && is_first_rank()) *error = ncclRemoteError;
  return status;
}
// NOLINTEND(readability-*)
