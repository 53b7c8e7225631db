#include "linalg/gather/gathered_layout.hpp"

#include <algorithm>
#include <numeric>

#include "exec/scalar_list.hpp"

namespace krait::detail {

GatheredLayout::GatheredLayout(const Layout& users) : users_(users) {
  Group& group = *group_of(users);
  const std::vector<int>& drivers = group.driver_of_ranks();
  const std::vector<Index> sizes = runtime(users.context()).comm->allgather(users.local_size());
  std::vector<Index> starts(sizes.size());
  std::exclusive_scan(sizes.begin(), sizes.end(), starts.begin(), Index{0});
  std::vector<int> order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](int rank) { return drivers[rank]; });

  shifts_.resize(sizes.size());
  Index next = 0, in_group = 0;
  for (const int rank : order) {
    shifts_[rank] = next - starts[rank];
    next += sizes[rank];
    if (drivers[rank] != drivers[users.context().rank()]) continue;
    own_starts_.push_back(in_group), users_starts_.push_back(starts[rank]);
    in_group += sizes[rank];
  }
  group.run([&] { gathered_ = Layout::from_local_size(group.drivers(), in_group, users.block_size()); });
}

Index GatheredLayout::users_row(Index local_row) const {
  const auto member = std::ranges::upper_bound(own_starts_, local_row) - own_starts_.begin() - 1;
  return users_starts_[member] + local_row - own_starts_[member];
}

std::vector<FieldRows> GatheredLayout::gathered(const std::vector<FieldRows>& fields) const {
  const Communicator& members = group_of(users_)->members();
  std::vector<FieldRows> result;
  for (const FieldRows& field : fields) {
    result.push_back({field.name, {}, field.block_size});
    for (const auto& [member, rows] : members.sparse_alltoall(ItemsByRank<Local>{{0, field.rows}})) {
      for (const Local row : rows) result.back().rows.push_back(static_cast<Local>(own_starts_[member] + row));
    }
  }
  return result;
}

template <class T>
Subspace<T> GatheredLayout::gathered(const Subspace<T>& space) const {
  if (!space.owner) return {};
  Group& group = *group_of(users_);
  const auto count = static_cast<std::size_t>(users_.local_size());
  const auto vectors = std::make_shared<std::vector<Buffer<T>>>();
  Subspace<T> result{{}, vectors};
  for (const T* vector : space.basis) {
    T* place = vectors->emplace_back(group.room_for<T>(count, "a null space")).data();
    group.collect(std::span(vector, count), place);
    result.basis.push_back(place);
  }
  return result;
}

#define KRAIT_INSTANTIATE(T) template Subspace<T> GatheredLayout::gathered(const Subspace<T>&) const;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
