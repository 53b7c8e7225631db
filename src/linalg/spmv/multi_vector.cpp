#include "linalg/spmv/multi_vector.hpp"

#include "exec/event_log.hpp"
#include "linalg/spmv/spmv.hpp"
#include "multi_vector_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class T>
using MultiRow = MultiEntry<T, multi_width>;

// It has its own halo exchange, because recorded loops hold the addresses of the matrix's halo buffers.
template <class T>
class Multiplier final : public LinearOperator<T> {
 public:
  explicit Multiplier(const Matrix<T>& A)
      : LinearOperator<T>{multi_layout(A.rows()), multi_layout(A.columns())}, A_(A), halo_(A.halo().twin()) {
    halo_.reserve_on_all(A.device().comm(), sizeof(MultiRow<T>));
  }

  std::string type() const override { return A_.type(); }

  void apply(const T* multi_x, T* multi_y) const override {
    Executor& exec = executor(this->device());
    const CsrView<T> local = A_.local(), remote = A_.remote();
    const Event event(exec, "MatMatMult", double(local.bytes()) + passes<T>(multi_width, local.rows + local.cols));
    const auto* x = reinterpret_cast<const MultiRow<T>*>(multi_x);
    auto* y = reinterpret_cast<MultiRow<T>*>(multi_y);
    if (!halo_.empty()) {
      MultiRow<T>* outgoing = halo_.outgoing<MultiRow<T>>().data;
      const Local* sent = halo_.sent_places();
      exec.for_each(
          halo_.sent_count(), KRAIT_LAMBDA(Local at) { outgoing[at] = x[sent[at]]; });
      halo_.send(sizeof *x);
    }
    multiply_multi_vector(exec, local, static_cast<const DistributedSpmv<T>&>(A_.spmv()).local(), x, y);
    const auto* ghosts = halo_.finish<MultiRow<T>>();
    if (remote.rows > 0) multiply_multi_vector(exec, remote, ghosts, y, A_.pattern().boundary_rows.data());
  }

 private:
  const Matrix<T>& A_;
  Exchange halo_;
};

template <class T>
class BackendMultiVectorOps final : public MultiVectorOps<T> {
 public:
  void interleave(Device& device, Local n, Columns<const T> from, T* to) const override {
    auto* rows = reinterpret_cast<MultiRow<T>*>(to);
    note_bytes(device, passes<T>(2 * multi_width, n));
    executor(device).for_each(
        n, KRAIT_LAMBDA(Local i) {
          MultiRow<T> row;
          for (int k = 0; k < multi_width; ++k) row.terms[k] = from.in[k] ? from.in[k][i] : T{};
          rows[i] = row;
        });
  }

  void separate(Device& device, Local n, const T* from, Columns<T> to) const override {
    const auto* rows = reinterpret_cast<const MultiRow<T>*>(from);
    note_bytes(device, passes<T>(2 * multi_width, n));
    executor(device).for_each(
        n, KRAIT_LAMBDA(Local i) {
          const MultiRow<T> row = rows[i];
          for (int k = 0; k < multi_width; ++k) {
            if (to.in[k]) to.in[k][i] = row[k];
          }
        });
  }

  std::shared_ptr<LinearOperator<T>> multiplier(const Matrix<T>& A) const override {
    return std::make_shared<Multiplier<T>>(A);
  }
};

}  // namespace

KRAIT_FOR_EACH_SCALAR(KRAIT_PROVIDE_TABLE_FOR, MultiVectorOps, BackendMultiVectorOps)

}  // namespace krait::detail::KRAIT_BACKEND
