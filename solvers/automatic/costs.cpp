#include "solvers/automatic/costs.hpp"

#include <cmath>

#include "solvers/factor/direct.hpp"
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {
namespace {

// Cores share their memory, so they gain less than their number. They take complex numbers at half the rate.
constexpr double bytes_a_second_on_a_core = 2e10, gain_from_cores = 0.7;
constexpr double bytes_a_second_on_a_gpu = 2e12, seconds_a_launch = 3e-6;

// For each entry of the matrix.
constexpr double seconds_for_threshold_ilu = 1e-5;

// An iteration's passes over the matrix, and its kernels.
std::pair<double, double> passes_and_launches(Pc preconditioner) {
  switch (preconditioner) {
    case Pc::none:
    case Pc::jacobi: return {1, 3};
    case Pc::gamg:
    case Pc::fieldsplit: return {6, 50};
    case Pc::ams: return {9, 60};
    case Pc::dilu:
    case Pc::mcilu: return {3, 40};
    default: return {20, 2000};
  }
}

}  // namespace

template <class T>
Costs<T>::Costs(const Matrix<T>& A, const OptionReader& options)
    : A_(A), options_(options), cores_(A.device().comm().allreduce(A.device().threads())) {}

template <class T>
double Costs<T>::of_iteration(Ksp method, Pc preconditioner) const {
  const auto [passes, launches] = passes_and_launches(preconditioner);
  const double vectors = method == Ksp::gmres || method == Ksp::fgmres ? 40 : 12;
  const double bytes = passes * double(A_.pattern().nonzeros) * (sizeof(T) + sizeof(Local)) +
                       vectors * double(A_.rows().size()) * sizeof(T);
  const Device& device = A_.device();
  return device.is_gpu()
             ? bytes / (bytes_a_second_on_a_gpu * device.comm().size()) + launches * seconds_a_launch
             : bytes * (is_complex<T> ? 2 : 1) / (bytes_a_second_on_a_core * std::pow(cores_, gain_from_cores));
}

template <class T>
double Costs<T>::of_threshold_ilu() const {
  return seconds_for_threshold_ilu * double(A_.pattern().most_entries);
}

template <class T>
double Costs<T>::least_of_factors() const {
  return std::min(seconds_to_dissect(A_.rows().size(), A_.pattern().nonzeros), of_threshold_ilu());
}

// Each rank orders its own block by minimum degree. If that block's work is its entries to the power p, then so is the
// whole matrix's. Nested dissection halves the work, and so does symmetry.
template <class T>
double Costs<T>::of_direct_solver() {
  if (direct_) return *direct_;
  const Communicator& comm = A_.device().comm();
  const auto entries = double(A_.pattern().nonzeros);
  Largest<double> fill{entries}, work{entries};
  comm.share_errors([&] {
    const double own = A_.local().entries;
    if (own < 2 || 2 * own < double(A_.pattern().most_entries)) return;
    const HostPattern block = downloaded(A_.pattern().local);
    const Order order = order_of(block, Ordering::amd);
    const FactorWork found = predicted_work(permuted(block, order, order));
    const auto scaled = [&](double count) { return count * std::pow(entries / own, std::log(count) / std::log(own)); };
    fill += {scaled(double(found.entries))}, work += {scaled(found.multiplications)};
  });
  fill = comm.allreduce(fill), work = comm.allreduce(work);
  const DirectLibrary library = library_for(A_, options_);
  const bool is_eigen = library == DirectLibrary::eigen, is_mumps = library == DirectLibrary::mumps;
  const double share = is_eigen ? 1 : A_.properties().symmetric ? 0.25 : 0.5;
  const double memory = library == DirectLibrary::cudss ? double(A_.device().free_bytes()) : double(host_free_bytes());
  const double room = comm.allreduce(Smallest<double>{memory}).value * (is_mumps ? comm.size() : 1);
  if (share * fill.value * sizeof(T) > room || (is_eigen && entries > most_gathered_entries))
    return direct_.emplace(infinity<double>);
  const double rate = multiplications_a_second(library) * (is_mumps ? cores_ : 1);
  return direct_.emplace(seconds_to_dissect(A_.rows().size(), A_.pattern().nonzeros) +
                         share * work.value * (is_complex<T> ? 4 : 1) / rate);
}

KRAIT_INSTANTIATE_CLASS(Costs)

}  // namespace krait::detail
