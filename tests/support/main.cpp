// Runs the library's tests on the back end that KRAIT_TEST_BACKEND names, and the transport that KRAIT_TEST_TRANSPORT
// does, on however many ranks there are.
#include <mpi.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/systems.hpp"

int main(int argc, char** argv) {
  const std::string reference_data = test::environment("KRAIT_REFERENCE_DATA");
  if (!reference_data.empty() && !std::filesystem::exists(reference_data + "/petsc/recorded.tsv")) {
    std::puts("Skipped: there is no reference data.");
    return test::skipped;
  }
  if (test::environment("KRAIT_TEST_TRANSPORT") == "nccl") {
    // NCCL takes ranks that share a GPU only if each claims a machine of its own.
    setenv("NCCL_HOSTID", std::to_string(getpid()).c_str(), 0);
    setenv("NCCL_SOCKET_IFNAME", "lo", 0);
    setenv("NCCL_IB_DISABLE", "1", 0);
  }
  if (!test::environment("KRAIT_TEST_SERIALIZED_MPI").empty()) {
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_SERIALIZED, &provided);
    std::atexit([] { MPI_Finalize(); });
  }
  const std::string refusal = test::error_of([] { test::new_context(); });
  if (refusal.find("needs a GPU") != std::string::npos || refusal.find("is not available") != std::string::npos) {
    std::printf("Skipped: %s.\n", refusal.c_str());
    return test::skipped;
  }
  const krait::Context context = test::new_context();
  test::set_context(&context);
  return test::run_catch(argc, argv);
}
