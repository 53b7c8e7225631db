// The ways by which values enter a matrix. All are collective, and leave it as it was if they refuse their input.
#pragma once

#include "linalg/assembly/plan.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {

// Takes over the values' array where it can.
template <class T>
Entries<T> store(const Layout& rows, const Layout& columns, HostCsr<T> csr);

// A's pattern, or a copy if that may be a user's arrays.
template <class T>
std::shared_ptr<const Pattern> lasting_pattern(const Matrix<T>& A);
template <class T>
Entries<T> copy_of_entries(Matrix<T>& A);

template <class T>
void assemble_blocks(Matrix<T>& A);

template <class T>
void set_csr(Matrix<T>& A, const CsrIndices& indices, std::span<const T> values, Ownership ownership);

// A gets the plan's pattern, with zeros, and takes values in the plan's order from then on.
template <class T>
void set_plan(Matrix<T>& A, Plan plan);

template <class T>
void take_values(Matrix<T>& A, std::span<const T> values, MemorySpace space, Insertion how);

// False if it borrows none.
template <class T>
bool borrowed_values_have_changed(Matrix<T>& A);

template <class T>
void read_borrowed_values(Matrix<T>& A);

}  // namespace krait::detail
