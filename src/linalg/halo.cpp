#include "linalg/halo.hpp"

#include "core/fail.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {
namespace {

std::vector<Route> routes_of(const Mail<Index>& mail) {
  std::vector<Route> routes;
  Index first = 0;
  for (const auto& [rank, indices] : mail) {
    routes.push_back({rank, static_cast<int>(first), static_cast<int>(indices.size())});
    first += std::ssize(indices);
  }
  if (first > most_local_items) fail("a halo of {} entries passes the limit of {}", first, most_local_items);
  return routes;
}

}  // namespace

Halo::Halo(const Layout& layout, std::vector<Index> ghosts)
    : comm_(*runtime(layout.context()).comm), ghosts_(std::move(ghosts)) {
  Mail<Index> wanted;
  for (const Index ghost : ghosts_) wanted[layout.owner(ghost)].push_back(ghost);
  const Mail<Index> asked_for = comm_.deliver(wanted);
  comm_.agree([&] {
    receives_ = routes_of(wanted);
    sends_ = routes_of(asked_for);
    std::vector<Local> sent;
    for (const auto& [rank, indices] : asked_for) {
      for (const Index index : indices) sent.push_back(static_cast<Local>(index - layout.first()));
    }
    sent_ = Buffer<Local>(device_of(layout.context()), sent, "a halo");
  });
}

}  // namespace krait::detail
