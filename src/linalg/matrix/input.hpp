// The ways to fill a matrix. All are collective, and leave the matrix unchanged if they reject their input.
#pragma once

#include <array>

#include "linalg/assembly/plan.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Reuses the array of values where it can.
template <class T>
Entries<T> store(const Layout& rows, const Layout& columns, HostCsr<T> csr);

// A's pattern, or a copy of it if it may point into a user's borrowed arrays that can end before a solver does.
template <class T>
std::shared_ptr<const Pattern> lasting_pattern(const Matrix<T>& A);
template <class T>
Entries<T> copy_of_entries(Matrix<T>& A);

template <class T>
void assemble_blocks(Matrix<T>& A);

template <class T>
void set_csr(Matrix<T>& A, const CsrIndices& indices, std::span<const T> values, Ownership ownership);
template <class T>
void set_bsr(Matrix<T>& A, const CsrIndices& indices, BlockOrder order, std::span<const T> values);

// A user's values in two arrays, which stand for one after the other.
template <class T>
using SplitValues = std::array<std::pair<std::span<const T>, MemorySpace>, 2>;

template <class T>
void set_split_csr(Matrix<T>& A, const SplitIndices& indices, const SplitValues<T>& values);
template <class T>
void take_split_values(Matrix<T>& A, const SplitValues<T>& values);

// Gives A the plan's pattern, filled with zeros. Later values arrive in the plan's order.
template <class T>
void set_plan(Matrix<T>& A, Plan plan);

template <class T>
void take_values(Matrix<T>& A, std::span<const T> values, MemorySpace space, Insertion how);

template <class T>
bool borrowed_values_have_changed(Matrix<T>& A);

template <class T>
void read_borrowed_values(Matrix<T>& A);

}  // namespace krait::detail
