#include "linalg/form/floating_parts.hpp"

#include <algorithm>
#include <numeric>

namespace krait::detail {
namespace {

// Union-find over a rank's rows. Each set has a label, and a union keeps the smaller one.
class Parts {
 public:
  Parts(Local rows, Index first) : parents_(rows), labels_(rows) {
    std::iota(parents_.begin(), parents_.end(), 0);
    std::iota(labels_.begin(), labels_.end(), first);
  }

  Index& label(Local row) { return labels_[root(row)]; }

  void join(Local a, Local b) {
    const Index least = std::min(label(a), label(b));
    parents_[root(a)] = root(b);
    label(b) = least;
  }

 private:
  Local root(Local row) {
    while (parents_[row] != row) row = parents_[row] = parents_[parents_[row]];
    return row;
  }

  std::vector<Local> parents_;
  std::vector<Index> labels_;
};

template <class T>
Parts own_parts(const Matrix<T>& A) {
  const Index first = A.rows().first();
  Parts parts(A.local_rows(), first);
  std::vector<T> sums(A.local_rows());
  std::vector<double> sizes(A.local_rows());
  for (const auto& [row, column, value] : A.own_entries()) {
    sums[row - first] += value;
    sizes[row - first] += abs(value);
    if (value != T{} && A.owns(column)) parts.join(Local(row - first), Local(column - first));
  }
  for (Local i = 0; i < A.local_rows(); ++i) {
    if (!(abs(sums[i]) < 16 * epsilon<T> * sizes[i])) parts.label(i) = anchored;
  }
  return parts;
}

}  // namespace

template <class T>
std::vector<Index> floating_parts(const Matrix<T>& A) {
  const Communicator& comm = A.device().comm();
  const Index first = A.rows().first();
  Parts parts(0, 0);
  std::vector<Entry<T>> links;
  comm.share_errors([&] { parts = own_parts(A), links = A.remote_entries(); });

  // Label propagation: each component's smallest label spreads across ranks until nothing changes.
  struct Offer {
    Index row, label;
  };
  for (int changes = 1; changes > 0; changes = comm.allreduce(changes)) {
    ItemsByRank<Offer> offers;
    for (const auto& [row, column, value] : links) {
      if (value != T{}) offers[A.rows().owner(column)].push_back({column, parts.label(Local(row - first))});
    }
    changes = 0;
    for (const auto& [rank, received] : comm.sparse_alltoall(offers)) {
      for (const auto& [row, label] : received) {
        if (Index& own = parts.label(Local(row - first)); label < own) own = label, changes = 1;
      }
    }
  }
  std::vector<Index> labels(A.local_rows());
  for (Local i = 0; i < A.local_rows(); ++i) labels[i] = parts.label(i);
  return labels;
}

KRAIT_INSTANTIATE_FUNCTION(floating_parts)

}  // namespace krait::detail
