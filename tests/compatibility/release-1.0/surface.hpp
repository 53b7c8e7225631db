// Checks and small problems for the program that uses all of release 1.0's C++ interface.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdio>
#include <functional>
#include <krait/krait.hpp>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#define CHECK(...) surface::check(__VA_ARGS__, #__VA_ARGS__, __FILE__, __LINE__, __PRETTY_FUNCTION__)
#define CHECK_THROWS(kind, ...) CHECK(surface::kind_thrown_by([&] { __VA_ARGS__; }) == krait::Error::Kind::kind)
#define CHECK_REFUSED(...) CHECK_THROWS(invalid_input, __VA_ARGS__)

namespace surface {

using krait::Context;
using krait::CsrMatrix;
using krait::Index;
using krait::Layout;
using krait::MemorySpace;
using krait::Vector;

void use_algebra(const Context& context);
void use_files(const Context& context, const std::string& folder);
void use_solvers(const Context& context);

inline int failed_checks = 0;

inline void check(bool passed, const char* expression, const char* file, int line, const char* function) {
  if (passed) return;
  ++failed_checks;
  std::fprintf(stderr, "%s:%d: failed on rank %d: %s\n  in %s\n", file, line, Context::world_rank(), expression,
               function);
}

template <class Work>
std::optional<krait::Error::Kind> kind_thrown_by(const Work& work) {
  try {
    work();
  } catch (const krait::Error& error) {
    return error.kind();
  }
  return std::nullopt;
}

inline bool mentions(std::string_view text, std::string_view part) { return text.find(part) != text.npos; }

// Calls use(T{}) for each scalar that the library was built for.
template <class Use>
void for_each_scalar(const Use& use) {
  if constexpr (krait::has_scalar<float>) use(float{});
  if constexpr (krait::has_scalar<double>) use(double{});
  if constexpr (krait::has_scalar<std::complex<float>>) use(std::complex<float>{});
  if constexpr (krait::has_scalar<std::complex<double>>) use(std::complex<double>{});
}

// Expected values have one type for all scalars.
using Number = std::complex<double>;
using VectorEntries = std::function<Number(Index row)>;
using MatrixEntries = std::function<Number(Index row, Index column)>;

template <class T>
constexpr bool is_complex = !std::is_floating_point_v<T>;

template <class T>
T as(Number number) {
  if constexpr (is_complex<T>) {
    return T(number);
  } else {
    return T(number.real());
  }
}

// Of magnitude 1, and imaginary if T allows, so that a wrong conjugation shows.
template <class T>
constexpr Number phase = is_complex<T> ? Number(0, 1) : Number(1);

// Loose enough for a solve in single precision.
inline bool is_near(Number found, Number expected) {
  return std::abs(found - expected) <= 1e-3 * std::max(1.0, std::abs(expected));
}

// Two and three ranks split it differently, and three unevenly.
constexpr Index order = 10;

inline Number counting(Index row) { return double(row + 1); }
inline VectorEntries all(Number value) {
  return [=](Index) { return value; };
}
inline VectorEntries counting_times(Number factor) {
  return [=](Index row) { return factor * counting(row); };
}
inline MatrixEntries tridiagonal(Number below, Number on, Number above) {
  return [=](Index row, Index column) {
    return column == row ? on : column == row - 1 ? below : column == row + 1 ? above : 0;
  };
}
inline MatrixEntries diagonal(Number on) { return tridiagonal(0, on, 0); }

// The Laplacian of a chain with free ends, which maps constants to zero.
inline Number free_chain(Index row, Index column) {
  return tridiagonal(-1, row == 0 || row == order - 1 ? 1 : 2, -1)(row, column);
}

inline std::vector<Index> own_rows(const Layout& layout) {
  std::vector<Index> rows;
  rows.reserve(layout.local_size());
  for (Index row = 0; row < layout.local_size(); ++row) rows.push_back(layout.first() + row);
  return rows;
}

template <class T>
std::vector<T> own_values(const Layout& layout, const VectorEntries& entry) {
  std::vector<T> values;
  for (const Index row : own_rows(layout)) values.push_back(as<T>(entry(row)));
  return values;
}

template <class T>
Vector<T> make_vector(const Layout& layout, const VectorEntries& entry) {
  return Vector<T>(layout, own_values<T>(layout, entry));
}

template <class T>
krait::HostRows<T> make_rows(const Layout& layout, Index columns, const MatrixEntries& entry) {
  krait::HostRows<T> rows{.offsets = {0}, .columns = {}, .values = {}};
  for (const Index row : own_rows(layout)) {
    for (Index column = 0; column < columns; ++column) {
      if (entry(row, column) == 0.0) continue;
      rows.columns.push_back(column);
      rows.values.push_back(as<T>(entry(row, column)));
    }
    rows.offsets.push_back(Index(rows.columns.size()));
  }
  return rows;
}

template <class T>
CsrMatrix<T> make_matrix(const Layout& rows, const Layout& columns, const MatrixEntries& entry) {
  const krait::HostRows<T> arrays = make_rows<T>(rows, columns.size(), entry);
  return CsrMatrix<T>(rows, columns, {arrays.offsets, arrays.columns, arrays.values});
}

template <class T>
CsrMatrix<T> make_matrix(const Layout& layout, const MatrixEntries& entry) {
  return make_matrix<T>(layout, layout, entry);
}

template <class T>
Vector<T> times(const krait::Operator<T>& A, const Vector<T>& x) {
  Vector<T> y = A.left_vector();
  A.apply(x, y);
  return y;
}

// Both look at this rank's rows only.
template <class T>
bool holds(const Vector<T>& v, const VectorEntries& entry) {
  Index row = v.layout().first();
  for (const T value : v.local_values()) {
    if (!is_near(value, entry(row++))) return false;
  }
  return row == v.layout().first() + v.layout().local_size();
}

template <class T>
bool holds(const CsrMatrix<T>& A, const MatrixEntries& entry) {
  const auto [offsets, columns, values] = A.read_rows();
  for (Index row = 0; row < A.row_layout().local_size(); ++row) {
    Index at = offsets.at(row);
    for (Index column = 0; column < A.columns(); ++column) {
      const bool is_stored = at < offsets.at(row + 1) && columns.at(at) == column;
      if (!is_near(is_stored ? values.at(at++) : T(0), entry(A.row_layout().first() + row, column))) return false;
    }
    if (at != offsets.at(row + 1)) return false;
  }
  return true;
}

}  // namespace surface
