// Direct solvers, for -pc_type lu and cholesky. Three libraries can do the work; direct.cpp picks one.
#pragma once

#include <optional>

#include "solvers/factor/ordering.hpp"
#include "solvers/interface/preconditioner.hpp"

namespace krait::detail {

// Eigen takes no more rows or entries.
constexpr Index most_gathered_entries = 50000000;

// Nominal rates, for choices that must not depend on the clock. MUMPS's is that of one core, in real multiplications.
constexpr double seconds_to_dissect(Index rows, Index entries) {
  return 6e-6 * double(rows) + 1.5e-7 * double(entries);
}
constexpr double multiplications_a_second(DirectLibrary library) {
  return library == DirectLibrary::cudss ? 3e12 : library == DirectLibrary::mumps ? 1.2e10 : 1e9;
}

// The functions below are collective.

// The library that the options name, or else the best one that is there.
template <class T>
DirectLibrary library_for(const Matrix<T>& A, const OptionReader& options);

template <class T>
std::shared_ptr<Preconditioner<T>> direct_solver(const PreconditionerRequest<T>& request, Pc type);

// The rest is for the libraries' adaptors.

// Factors solve with the transpose too.
template <class T>
class DirectSolver : public Preconditioner<T> {
 public:
  using Preconditioner<T>::Preconditioner;

  virtual void solve(const T* b, T* x, bool is_transposed) const = 0;

  void apply(const T* b, T* x) const final { solve(b, x, false); }
  std::shared_ptr<Preconditioner<T>> transposed() final { return std::make_shared<Transposed>(this->shared()); }

 private:
  struct Transposed final : Preconditioner<T> {
    explicit Transposed(std::shared_ptr<Preconditioner<T>> M)
        : Preconditioner<T>(M->columns(), M->rows()), factors(std::move(M)) {}

    void apply(const T* b, T* x) const override { static_cast<DirectSolver&>(*factors).solve(b, x, true); }
    OperatorTraits own_traits() const override { return factors->traits(); }

    std::shared_ptr<Preconditioner<T>> factors;
  };
};

struct DirectRequest {
  bool is_cholesky;  // Only Eigen needs telling. The others use whatever symmetry the matrix has.
  std::optional<Ordering> ordering;
  Index most_entries;  // The limit on the factors' predicted number of entries.
  double shift;        // If not 0, the matrix may be singular, and a pivot of this relative size counts as zero.
  bool misses_cudss;   // It would be much quicker, and is not installed.
};

// Why this rank cannot use a library; empty if it can. These are not collective.
template <class T>
std::string why_no_mumps();
std::string why_no_cudss();

template <class T>
std::shared_ptr<Preconditioner<T>> eigen_solver(const Matrix<T>& A, const DirectRequest& request);
template <class T>
std::shared_ptr<Preconditioner<T>> mumps_solver(const Matrix<T>& A, const DirectRequest& request);
template <class T>
std::shared_ptr<Preconditioner<T>> cudss_solver(const Matrix<T>& A, const DirectRequest& request);

// A failure at a global row, which all ranks pass. Only its owner knows the user's number for it.
template <class T>
FailedSetUp failure_in_row(const Matrix<T>& A, Failure::Cause cause, Index row) {
  const Communicator& comm = A.device().comm();
  return FailedSetUp({cause,
                      {.row = comm.allreduce(A.owns(row) ? A.users_row(row) : 0),
                       .rank = comm.size() > 1 ? comm.users_rank(A.rows().owner(row)) : -1}});
}

}  // namespace krait::detail
