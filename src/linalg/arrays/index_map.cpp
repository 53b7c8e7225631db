#include "linalg/arrays/index_map.hpp"

#include <algorithm>

#include "exec/runtime.hpp"
#include "linalg/arrays/users_array.hpp"

namespace krait {

using namespace detail;

const Numbering& detail::numbering_of(const IndexMap& map) {
  if (!Access::impl(map)) fail("this IndexMap was moved from");
  return *Access::impl(map);
}

IndexMap::IndexMap(const Layout& layout, IndexSpan global) {
  const Turn turn(layout.context());
  Device& device = device_of(layout.context());
  const Index first = layout.first(), own = layout.local_size();
  const auto is_ghost = [&](Index index) { return index >= 0 && (index < first || index >= first + own); };
  const auto numbering = std::make_shared<Numbering>(Numbering{layout});
  std::vector<Index> ghosts;
  device.comm().share_errors([&] {
    if (global.size() > 0) check_users_array(device, "IndexMap", MemorySpace::host, global.data());
    for (std::size_t at = 0; at < global.size(); ++at) {
      if (global[at] >= layout.size()) fail_out_of_range("IndexMap", "index", global[at], layout.size());
      numbering->global.push_back(global[at]);
      if (is_ghost(global[at])) ghosts.push_back(global[at]);
    }
    std::ranges::sort(ghosts);
    ghosts.erase(std::unique(ghosts.begin(), ghosts.end()), ghosts.end());
    if (std::max(std::ssize(global), own + std::ssize(ghosts)) > most_local_items) {
      fail("IndexMap: a rank's map, and its rows with their ghosts, can number {} at most", most_local_items);
    }
    std::vector<Offset> sources;
    sources.reserve(global.size());
    for (const Index index : numbering->global) {
      const Index source =
          is_ghost(index) ? own + (std::ranges::lower_bound(ghosts, index) - ghosts.begin()) : index - first;
      sources.push_back(index < 0 ? -1 : static_cast<Offset>(source));
    }
    numbering->plan = {.given = static_cast<Offset>(own),
                       .size = static_cast<Offset>(sources.size()),
                       .order = {device, sources, "an IndexMap"}};
  });
  numbering->plan.exchange = halo_for(layout, ghosts);
  impl_ = numbering;
}

const Layout& IndexMap::layout() const { return numbering_of(*this).layout; }

Index IndexMap::size() const { return std::ssize(numbering_of(*this).global); }

Index IndexMap::operator()(Index local) const {
  if (local < 0) return local;
  return local < size() ? impl_->global[local] : unmapped | local;
}

std::vector<Index> IndexMap::operator()(IndexSpan local) const {
  std::vector<Index> global(local.size());
  for (std::size_t at = 0; at < local.size(); ++at) global[at] = (*this)(local[at]);
  return global;
}

}  // namespace krait
