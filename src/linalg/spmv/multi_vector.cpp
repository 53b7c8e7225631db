#include "linalg/spmv/multi_vector.hpp"

#include "exec/event_log.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/spgemm/ghosted_csr.hpp"
#include "linalg/spmv/spmv.hpp"
#include "multi_vector_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* purpose = "several right-hand sides";

template <class T>
using MultiRow = MultiEntry<T, multi_width>;

template <class T>
void interleave(Executor& exec, Local n, Columns<const T> from, T* to) {
  auto* abreast = reinterpret_cast<MultiRow<T>*>(to);
  note_bytes(exec, passes<T>(2 * multi_width, n));
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) {
        MultiRow<T> entry;
        for (int k = 0; k < multi_width; ++k) entry.terms[k] = from.in[k] ? from.in[k][i] : T{};
        abreast[i] = entry;
      });
}

template <class T>
void separate(Executor& exec, Local n, const T* from, Columns<T> to) {
  const auto* abreast = reinterpret_cast<const MultiRow<T>*>(from);
  note_bytes(exec, passes<T>(2 * multi_width, n));
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) {
        const MultiRow<T> entry = abreast[i];
        for (int k = 0; k < multi_width; ++k) {
          if (to.in[k]) to.in[k][i] = entry[k];
        }
      });
}

template <class T>
class MultiOperator : public LinearOperator<T> {
 public:
  explicit MultiOperator(const LinearOperator<T>& narrow)
      : LinearOperator<T>{wide(narrow.rows()), wide(narrow.columns())},
        narrow_(narrow),
        exec_(executor(narrow.device())) {}

  std::string type() const override { return narrow_.type(); }

 protected:
  const LinearOperator<T>& narrow_;
  Executor& exec_;
};

// Its halo is its own, since recorded loops hold the addresses of the matrix's messages.
template <class T>
class MultiMatrix final : public MultiOperator<T> {
 public:
  explicit MultiMatrix(const Matrix<T>& A) : MultiOperator<T>(A), A_(A), halo_(A.halo().twin()) {
    halo_.reserve_on_all(A.device().comm(), sizeof(MultiRow<T>));
  }

  void apply(const T* wide_x, T* wide_y) const override {
    Executor& exec = this->exec_;
    const CsrView<T> local = A_.local(), remote = A_.remote();
    const Event event(exec, "MatMatMult", double(local.bytes()) + passes<T>(multi_width, local.rows + local.cols));
    const auto* x = reinterpret_cast<const MultiRow<T>*>(wide_x);
    auto* y = reinterpret_cast<MultiRow<T>*>(wide_y);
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
class MultiDiagonal final : public MultiOperator<T> {
 public:
  explicit MultiDiagonal(const LinearOperator<T>& M) : MultiOperator<T>(M) {
    Columns<const T> same;
    std::fill_n(same.in, multi_width, M.diagonal_scaling().value().factors);
    factors_ = make_buffer<T>(this->exec_, same.in[0] ? this->local_rows() : 0, purpose);
    if (same.in[0]) interleave(this->exec_, M.local_rows(), same, factors_.data());
  }

  std::optional<DiagonalScaling<T>> diagonal_scaling() const override { return DiagonalScaling<T>{factors_.data()}; }

  void apply(const T* x, T* y) const override {
    const DiagonalScaling<T> M{factors_.data()};
    this->exec_.for_each(
        this->local_rows(), KRAIT_LAMBDA(Local i) { y[i] = M(i, x[i]); });
  }

 private:
  Buffer<T> factors_;
};

// For a square map that can share nothing.
template <class T>
class ColumnByColumn final : public MultiOperator<T> {
 public:
  explicit ColumnByColumn(const LinearOperator<T>& M)
      : MultiOperator<T>(M),
        vectors_(make_buffer<T>(this->exec_, 2 * multi_width * padded_stride(M.local_rows()), purpose)) {}

  void apply(const T* x, T* y) const override {
    const Local n = this->narrow_.local_rows();
    Columns<T> given;
    Columns<const T> results;
    for (int k = 0; k < multi_width; ++k) given.in[k] = vectors_.data() + k * padded_stride(n);
    separate(this->exec_, n, x, given);
    for (int k = 0; k < multi_width; ++k) {
      T* result = given.in[k] + multi_width * padded_stride(n);
      this->narrow_.apply(given.in[k], result);
      results.in[k] = result;
    }
    interleave(this->exec_, n, results, y);
  }

 private:
  Buffer<T> vectors_;
};

template <class T>
class Ops final : public MultiVectorOps<T> {
 public:
  void interleave(Device& device, Local n, Columns<const T> from, T* to) const override {
    KRAIT_BACKEND::interleave(executor(device), n, from, to);
  }

  void separate(Device& device, Local n, const T* from, Columns<T> to) const override {
    KRAIT_BACKEND::separate(executor(device), n, from, to);
  }

  std::shared_ptr<LinearOperator<T>> wide(const LinearOperator<T>& map) const override {
    if (as_matrix(map)) return std::make_shared<MultiMatrix<T>>(*as_matrix(map));
    if (map.diagonal_scaling()) return std::make_shared<MultiDiagonal<T>>(map);
    if (auto own = map.make_wide()) return own;
    return std::make_shared<ColumnByColumn<T>>(map);
  }
};

}  // namespace

#define KRAIT_INSTANTIATE(T) KRAIT_PROVIDE_TABLE(MultiVectorOps<T>, Ops<T>())
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
