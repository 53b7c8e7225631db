#pragma once

#include <mpi.h>

#include <map>
#include <memory>
#include <vector>

#include "comm/communicator.hpp"

namespace krait::detail {

// Initialises MPI if necessary. If Krait did so, it finalises MPI at process exit, provided that no holder remains.
std::shared_ptr<void> hold_mpi();

struct Communicator::Handles {
  std::shared_ptr<void> mpi = hold_mpi();
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm alarm = MPI_COMM_NULL;  // For errors, when ranks may be blocked in different calls on `comm`.
  int alarm_value = 0;
  std::vector<MPI_Request> exchange;
  std::map<void*, MPI_Request> sums;
  unsigned deliveries = 0;
};

}  // namespace krait::detail
