#pragma once

#include <krait/csr_matrix.hpp>
#include <optional>
#include <string>

namespace krait::detail {

// Collective. Writes a matrix, vectors or both in PETSc's format, whatever the file's name.
template <class T>
void write_petsc_objects(const std::optional<CsrMatrix<T>>& A,
                         const std::vector<std::reference_wrapper<const Vector<T>>>& vectors, const std::string& path);

}  // namespace krait::detail
