// Square CSR matrices on the host, for the inherently serial steps of a factorisation.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "exec/scalar.hpp"

namespace krait::detail {

// The columns of each row are sorted.
struct HostPattern {
  std::vector<Offset> offsets{0};
  std::vector<Local> columns = {};

  Local rows() const { return static_cast<Local>(offsets.size() - 1); }
  std::span<const Local> row(Local i) const { return {columns.data() + offsets[i], columns.data() + offsets[i + 1]}; }

  // Call after appending a row's columns. Throws if the number of entries overflows an Offset.
  void end_row();
};

template <class W>
struct HostMatrix : HostPattern {
  std::vector<W> values = {};
};

// The host always factors in double precision.
template <class T>
using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;

// Like converted(), but also takes std::complex.
template <class To, class From>
To on_host(From x) {
  if constexpr (is_complex<To>) {
    return To(Real<To>(real(x)), Real<To>(imag(x)));
  } else {
    return To(x);
  }
}

template <class To, class From>
std::vector<To> all_on_host(const std::vector<From>& given) {
  std::vector<To> result(given.size());
  for (std::size_t at = 0; at < given.size(); ++at) result[at] = on_host<To>(given[at]);
  return result;
}

// Item i of the new order is item order[i] of the old.
using Order = std::vector<Local>;

Order natural_order(Local n);
Order inverse(const Order& order);

// Permutes the rows and the columns. The result's values are the entries' positions in A.
HostMatrix<Offset> permuted(const HostPattern& A, const Order& rows, const Order& columns);

// The pattern of A + A^T + I.
HostPattern symmetrised(const HostPattern& A);

}  // namespace krait::detail
