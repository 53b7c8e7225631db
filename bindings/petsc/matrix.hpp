#pragma once

#include <petscmat.h>

#include <krait/csr_matrix.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "vectors.hpp"

namespace krait::petsc {

// What a program has told a PC, beyond what its matrices hold.
struct PcHints {
  struct NamedRows {
    std::string name;
    std::shared_ptr<std::remove_pointer_t<IS>> rows;
  };

  void add_field(const char* name, IS rows);

  std::vector<NamedRows> fields;
  std::vector<Scalar> coordinates;
  int dimensions = 0;
  int changes = 0;
};

// 0 for a null pointer.
PetscObjectId id_of(void* object);

// False for a shell, and other matrices that can only be applied.
bool has_entries(Mat mat);

// Krait's copy of a Mat. All is collective.
class MatrixCopy {
 public:
  using States = std::vector<std::pair<PetscObjectId, PetscObjectState>>;

  // Takes what has changed. Returns whether get() is now another matrix.
  bool follow(Mat mat, const PcHints& hints);

  const CsrMatrix<Scalar>& get() const { return copy_.value(); }
  const States& states() const { return states_; }

 private:
  void take_entries(Mat mat);
  void take_hints(Mat mat, const PcHints& hints);

  std::optional<CsrMatrix<Scalar>> copy_;
  PetscObjectId id_ = 0;
  States states_;
  std::vector<PetscObjectId> of_hints_;
  std::optional<std::size_t> hash_of_pattern_;
};

// Collective. Applies a square Mat by PETSc's MatMult, or MatMultTranspose.
Operator<Scalar> operator_for(Mat mat, const Layout& layout, bool is_transposed);

}  // namespace krait::petsc
