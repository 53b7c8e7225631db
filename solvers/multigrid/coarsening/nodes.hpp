// The nodes of a problem with several unknowns at each. All functions are collective.
#pragma once

#include "linalg/spgemm/ghosted_csr.hpp"

namespace krait::detail::KRAIT_BACKEND {

// The largest number of unknowns in a node, from 2 to 6, for which most rows annihilate a constant in any one of them,
// as they do a solid's translations; or else 1. `only`, unless it is 1, is the one size to try.
template <class T>
int size_of_translating_nodes(const Matrix<T>& A, int only);

// Groups each `size` rows. A node belongs to the rank of its first row, so a rank's first rows may be another's node.
class Nodes {
 public:
  Nodes(const Layout& rows, int size);

  int size() const { return size_; }

  // Condenses a matrix to one entry per nonzero block: the sum of the block's magnitudes.
  template <class T>
  GhostedCsr<T> condensed(const GhostedCsr<T>& A) const;

  // Gives each row its node's number.
  Buffer<Index> to_rows(const Index* of_nodes) const;

 private:
  Layout rows_;
  int size_;
  Local lead_;  // The rows that belong to an earlier rank's node.
  Layout nodes_;
};

}  // namespace krait::detail::KRAIT_BACKEND
