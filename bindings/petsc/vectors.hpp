// PETSc's vectors as Krait's, without a copy.
#pragma once

#include <petscdevice.h>
#include <petscvec.h>

#include <complex>
#include <krait/vector.hpp>
#include <optional>
#include <type_traits>

#include "errors.hpp"

namespace krait::petsc {

using Scalar = std::conditional_t<std::is_floating_point_v<PetscScalar>, PetscReal, std::complex<PetscReal>>;

// PETSc and Krait each have a stream, so one must finish before the other starts on a device array.
inline MemorySpace take_over(PetscMemType type) {
  if (PetscMemTypeHost(type)) return MemorySpace::host;
  PetscDeviceContext queue = nullptr;
  check(PetscDeviceContextGetCurrentContext(&queue));
  check(PetscDeviceContextSynchronize(queue));
  return MemorySpace::device;
}

// A Vec's array, for as long as this lives. It is collective.
class Lent {
 public:
  enum Use { read, write };

  Lent(Vec vec, const Layout& layout, Use use) : vec_(vec), use_(use), on_gpu_(layout.context().backend() == "cuda") {
    PetscMemType type = PETSC_MEMTYPE_HOST;
    if (use == read)
      check(on_gpu_ ? VecGetArrayReadAndMemType(vec, readable(), &type) : VecGetArrayRead(vec, readable()));
    if (use == write) check(on_gpu_ ? VecGetArrayAndMemType(vec, &array_, &type) : VecGetArray(vec, &array_));
    vector_.emplace(Vector<Scalar>::borrow(layout, reinterpret_cast<Scalar*>(array_), take_over(type)));
  }

  Lent(const Lent&) = delete;
  Lent& operator=(const Lent&) = delete;

  ~Lent() {
    if (use_ == read)
      (void)(on_gpu_ ? VecRestoreArrayReadAndMemType(vec_, readable()) : VecRestoreArrayRead(vec_, readable()));
    if (use_ == write) (void)(on_gpu_ ? VecRestoreArrayAndMemType(vec_, &array_) : VecRestoreArray(vec_, &array_));
  }

  Vector<Scalar>& operator*() { return vector_.value(); }

 private:
  const PetscScalar** readable() { return const_cast<const PetscScalar**>(&array_); }

  Vec vec_;
  Use use_;
  bool on_gpu_;
  PetscScalar* array_ = nullptr;
  std::optional<Vector<Scalar>> vector_;
};

// Collective. Calls work(in, out), and leaves both vectors to PETSc again.
template <class Work>
void with_vectors(Vec in, const Layout& of_in, Vec out, const Layout& of_out, const Work& work) {
  Lent input(in, of_in, Lent::read), output(out, of_out, Lent::write);
  work(*input, *output);
  if (of_in.context().backend() == "cuda") of_in.context().synchronize();
}

}  // namespace krait::petsc
