#pragma once

#include <optional>
#include <span>
#include <vector>

#include "exec/runtime.hpp"
#include "linalg/operator/hints.hpp"

namespace krait::detail {

// Null unless the layout's Context keeps its objects on the host, for the drivers of its groups to gather.
inline Group* group_of(const Layout& layout) { return runtime(layout.context()).group.get(); }

// A user's Layout as the drivers see it: each has its group's rows, in the order of the ranks. So the rows keep their
// numbers if each group's ranks are consecutive.
class GatheredLayout {
 public:
  // Collective.
  explicit GatheredLayout(const Layout& users);

  // On the drivers.
  const Layout& get() const { return gathered_.value(); }
  Index users_row(Index local_row) const;

  Index renumbered(Index users_row) const { return users_row + shifts_[users_.owner(users_row)]; }
  Index first() const { return users_.first() + shifts_[users_.context().rank()]; }

  // Collective. The drivers get the result.
  std::vector<FieldRows> gathered(const std::vector<FieldRows>& fields) const;
  template <class T>
  Subspace<T> gathered(const Subspace<T>& space) const;

 private:
  Layout users_;
  std::vector<Index> shifts_;                     // What each rank's row numbers gain.
  std::vector<Index> own_starts_, users_starts_;  // Of the group's ranks: within the group, and in the user's layout.
  std::optional<Layout> gathered_;
};

}  // namespace krait::detail
