#include "solvers/factor/direct.hpp"

#include "core/fail.hpp"
#include "linalg/gather/gathered_layout.hpp"
#include "solvers/factor/options.hpp"

namespace krait::detail {
namespace {

// Up to this size Eigen is the quickest, for a call of the others costs a millisecond.
constexpr Index rows_for_eigen = 2000;

// From this size on cuDSS is worth installing.
constexpr Index entries_for_cudss = 500000;

// Collective. The first reason that any rank has.
template <class T>
std::string why_not(DirectLibrary library, const Matrix<T>& A, const OptionReader& options) {
  std::string reason;
  if (library == DirectLibrary::mumps) reason = why_no_mumps<T>();
  if (library == DirectLibrary::cudss) {
    reason = !A.device().is_gpu()                                        ? "the back end is not a GPU"
             : ordering_from(options, Ordering::nd) != Ordering::nd      ? "it orders by nested dissection only"
             : A.pattern().nonzeros + A.rows().size() > most_local_items ? "the matrix does not fit one rank"
                                                                         : why_no_cudss();
  }
  const Communicator& comm = A.device().comm();
  const int first = comm.allreduce(Smallest<int>{reason.empty() ? comm.size() : comm.rank()}).value;
  return first < comm.size() ? comm.broadcast(reason, first) : "";
}

// Collective. The ranks of a group keep the matrix on the host, and only their driver has the GPU.
template <class T>
bool misses_cudss(const Matrix<T>& A, const OptionReader& options) {
  if (A.pattern().nonzeros < entries_for_cudss || options.choice(factor_options(), parameter::direct_library))
    return false;
  const Group* group = group_of(A.rows());
  const bool has_gpu = group ? group->drives() && group->backend() == Backend::cuda : A.device().is_gpu();
  return A.device().comm().allreduce(has_gpu && !why_no_cudss().empty() ? 1 : 0) > 0;
}

// Collective. MUMPS finds no matching for a distributed matrix, so with a mostly empty diagonal it would delay nearly
// every pivot. Eigen's order allows for that, if the matrix can be gathered.
template <class T>
bool needs_row_exchanges(const Matrix<T>& A) {
  const MatrixProperties& found = A.properties();
  return 2 * found.zero_diagonals > A.rows().size() && !found.symmetric && !found.hermitian &&
         A.pattern().nonzeros <= most_gathered_entries;
}

}  // namespace

template <class T>
DirectLibrary library_for(const Matrix<T>& A, const OptionReader& options) {
  if (const auto named = options.choice(factor_options(), parameter::direct_library)) {
    if (const std::string reason = why_not(*named, A, options); !reason.empty()) {
      fail("-{}{} {} cannot be used: {}", options.prefix(), parameter::direct_library.name,
           options.choice(factor_options(), parameter::direct_library.name), reason);
    }
    return *named;
  }
  if (A.rows().size() <= rows_for_eigen) return DirectLibrary::eigen;
  if (why_not(DirectLibrary::cudss, A, options).empty()) return DirectLibrary::cudss;
  const bool takes_mumps = why_not(DirectLibrary::mumps, A, options).empty() && !needs_row_exchanges(A);
  return takes_mumps ? DirectLibrary::mumps : DirectLibrary::eigen;
}

template <class T>
std::shared_ptr<Preconditioner<T>> direct_solver(const PreconditionerRequest<T>& request, Pc type) {
  const Matrix<T>& A = request.matrix(name(type));
  const OptionReader& options = request.options;
  const DirectLibrary library = library_for(A, options);
  const bool is_eigen = library == DirectLibrary::eigen;
  const Index most = is_eigen ? most_gathered_entries : most_local_items;
  if (A.rows().size() > most || (is_eigen && A.pattern().nonzeros > most)) {
    fail("-{}pc_type {} takes at most {} rows{}, but this matrix has {} rows and {} entries", options.prefix(),
         name(type), most, is_eigen ? " and entries without MUMPS" : "", A.rows().size(), A.pattern().nonzeros);
  }
  require_finite(A);
  if (type == Pc::cholesky && !A.properties().symmetric) require_hermitian(A, options, name(type), "lu");
  const DirectRequest how{
      type == Pc::cholesky, options.choice(factor_options(), parameter::factor_ordering),
      options.integer_or(factor_options(), "pc_factor_max_entries", is_eigen ? 1000000000 : top<Index>),
      first_shift(options, A.null_space().owner != nullptr), misses_cudss(A, options)};
  if (is_eigen || A.rows().size() == 0) return eigen_solver(A, how);
  return library == DirectLibrary::mumps ? mumps_solver(A, how) : cudss_solver(A, how);
}

KRAIT_INSTANTIATE_FUNCTION(library_for)
KRAIT_INSTANTIATE_FUNCTION(direct_solver)

}  // namespace krait::detail
