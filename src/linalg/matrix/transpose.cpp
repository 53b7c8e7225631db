#include "linalg/matrix/transpose.hpp"

#include <algorithm>

#include "linalg/matrix/input.hpp"

namespace krait::detail {
namespace {

// The local block is transposed on its own rank. The remote entries go to the owners of their columns.
Plan plan_transpose(const Pattern& A, std::size_t value_bytes) {
  Device& device = device_of(A.rows.context());
  const BlockView own = A.local.view();
  ItemsByRank<PlacedEntry> outgoing;
  ItemsByRank<Local> sent;
  device.comm().share_errors([&] {
    const auto& [rows, offsets, ghosts] = A.on_host;
    const std::vector<Local> columns = A.remote.columns.download();
    for (std::size_t at = 0; at < rows.size(); ++at) {
      for (Offset k = offsets[at]; k < offsets[at + 1]; ++k) {
        const int owner = A.columns.owner(ghosts[columns[k]]);
        outgoing[owner].push_back({0, ghosts[columns[k]], A.rows.first() + rows[at]});
        sent[owner].push_back(own.entries + k);
      }
    }
  });
  const ItemsByRank<PlacedEntry> received = device.comm().sparse_alltoall(std::exchange(outgoing, {}));

  BlockPattern local;
  std::vector<PlacedEntry> foreign;
  AssemblyMap values{A.entries()};
  device.comm().share_errors([&] {
    values.exchange = Exchange(device, sent, routes_of(received));
    values.exchange.reserve(value_bytes);
    checked_count(values.given + Index(values.exchange.received_count()));
    for (const auto& [rank, entries] : received) {
      for (const PlacedEntry& entry : entries) {
        foreign.push_back({values.given + Offset(foreign.size()), entry.row - A.columns.first(), entry.column});
      }
    }
    std::ranges::stable_sort(foreign, {}, &PlacedEntry::row);  // They arrived sorted by column.
    std::vector<Offset> sources(foreign.size());
    std::ranges::transform(foreign, sources.begin(), &PlacedEntry::place);

    values.size = own.entries + Offset(foreign.size());
    values.order = Buffer<Offset>(device, values.size, "a transpose");
    local = pattern_ops(device).transpose(device, own, values.order.data());
    device.copy(values.order.data() + own.entries, sources.data(), sources.size() * sizeof(Offset));
  });
  return {pattern_of(A.columns, A.rows, std::move(local), foreign), std::move(values)};
}

}  // namespace

template <class T>
Entries<T> transposed(const Entries<T>& A) {
  Device& device = device_of(A.pattern->rows.context());
  const Event event(device, "MatTranspose");
  const Plan plan = plan_transpose(*A.pattern, sizeof(T));
  Entries<T> result{plan.pattern};
  device.comm().share_errors([&] { result.values = Buffer<T>(device, plan.values.size, "a transpose"); });
  plan.values.run(device, A.values.data(), result.values.data());
  return result;
}

template <class T>
Matrix<T>& cached_transpose(Matrix<T>& A) {
  auto& [transpose, of_values] = A.transposed();
  if (of_values == A.values_version()) return *transpose;
  const Event event(A.device(), "MatTranspose");
  if (!transpose) {
    auto made = std::make_shared<Matrix<T>>(A.columns(), A.rows());
    set_plan(*made, plan_transpose(A.pattern(), sizeof(T)));
    transpose = std::move(made);
  }
  transpose->source().value().plan.run(A.device(), A.values().data(), transpose->values().data());
  transpose->values_changed();
  of_values = A.values_version();
  return *transpose;
}

template <class T>
std::shared_ptr<Matrix<T>> transpose_with_hints(Matrix<T>& A) {
  Matrix<T>& transpose = cached_transpose(A);
  if (A.rows() == A.columns() && transpose.hints_version() < A.hints_version()) {
    Hints<T>& hints = transpose.change_hints() = A.hints();
    hints.null_space = {};
  }
  return A.transposed().matrix;
}

KRAIT_INSTANTIATE_FUNCTION(transpose_with_hints)
KRAIT_INSTANTIATE_FUNCTION(transposed)
KRAIT_INSTANTIATE_FUNCTION(cached_transpose)

}  // namespace krait::detail
