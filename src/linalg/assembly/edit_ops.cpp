#include "linalg/assembly/edit_ops.hpp"

#include "kernels/entry_walk.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
class BackendEditOps final : public EditOps<T> {
 public:
  void merge(Device& device, const MatrixView<T>& A, T alpha, const MatrixView<T>& B, Insertion how) const override {
    const EntryWalk walk(B);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          walk.each_of_both(B, item, [&](Offset k, Local column) {
            T& entry = A.values[A.place(walk.row(item), B.global(column), k)];
            entry = how == Insertion::add ? entry + alpha * B.values[k] : alpha * B.values[k];
          });
        });
  }

  void shift(Device& device, const MatrixView<T>& A, T alpha) const override {
    executor(device).for_each(
        A.rows, KRAIT_LAMBDA(Local row) { A.values[A.diagonal_place(row)] += alpha; });
  }

  void scale_rows(Device& device, const MatrixView<T>& A, const T* factors) const override {
    const EntryWalk walk(A);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          walk.each_of_both(A, item, [&](Offset k, Local /*column*/) { A.values[k] *= factors[walk.row(item)]; });
        });
  }

  void scale_columns(Device& device, const MatrixView<T>& A, Ghosted<T> factors) const override {
    const EntryWalk walk(A);
    executor(device).for_each(
        walk.items(), KRAIT_LAMBDA(Local item) {
          walk.each_of_both(A, item, [&](Offset k, Local column) { A.values[k] *= factors[column]; });
        });
  }

  void mark(Device& device, Array<const Local> rows, T* marks) const override {
    executor(device).for_each(
        rows.size, KRAIT_LAMBDA(Local at) { marks[rows.data[at]] = T{1}; });
  }

  void impose(Device& device, const MatrixView<T>& A, const Dirichlet<T>& condition) const override {
    const Dirichlet<T> c = condition;
    executor(device).for_each(
        A.rows, KRAIT_LAMBDA(Local row) {
          if (c.marks[row] != T{}) {
            A.each(row, [&](Offset k, Local column) { A.values[k] = column == row ? c.diagonal : T{}; });
            if (c.b) c.b[row] = c.diagonal * c.x[row];
          } else if (c.zeroes_columns) {
            A.each(row, [&](Offset k, Local column) {
              if (c.marks[column] == T{}) return;
              if (c.b) c.b[row] -= A.values[k] * c.x[column];
              A.values[k] = T{};
            });
          }
        });
  }
};

}  // namespace

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, EditOps, BackendEditOps)

}  // namespace krait::detail::KRAIT_BACKEND
