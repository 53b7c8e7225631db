// Square sparse matrices on the host, for the steps of a factorisation that are serial by nature.
#pragma once

#include <complex>
#include <span>
#include <vector>

#include "exec/scalar.hpp"

namespace krait::detail {

// Within a row, the columns rise.
struct HostPattern {
  std::vector<Offset> offsets{0};
  std::vector<Local> columns = {};

  Local rows() const { return static_cast<Local>(offsets.size() - 1); }
  std::span<const Local> row(Local i) const { return {columns.data() + offsets[i], columns.data() + offsets[i + 1]}; }

  // After the row's columns have been appended. Throws if they no longer fit in an Offset.
  void end_row();
};

template <class W>
struct HostMatrix : HostPattern {
  std::vector<W> values = {};
};

// What the host factors in, whatever the back end's scalar.
template <class T>
using Double = std::conditional_t<is_complex<T>, std::complex<double>, double>;

// converted(), for std::complex too.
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

// The rows and the columns in new orders. Its values are the places that the entries had.
HostMatrix<Offset> permuted(const HostPattern& A, const Order& rows, const Order& columns);

// The pattern of A + A^T + I.
HostPattern symmetrised(const HostPattern& A);

}  // namespace krait::detail
