#include "linalg/lanes.hpp"

#include "exec/event_log.hpp"
#include "exec/scalar_list.hpp"
#include "lane_kernels.hpp"
#include "linalg/algebra/joined.hpp"
#include "linalg/product.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* purpose = "several right-hand sides";

template <class T>
using AllLanes = Abreast<T, lanes>;

template <class T>
void interleave(Executor& exec, Local n, LaneVectors<const T> from, T* to) {
  auto* abreast = reinterpret_cast<AllLanes<T>*>(to);
  note_bytes(exec, passes<T>(2 * lanes, n));
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) {
        AllLanes<T> entry;
        for (int k = 0; k < lanes; ++k) entry.terms[k] = from.in[k] ? from.in[k][i] : T{};
        abreast[i] = entry;
      });
}

template <class T>
void separate(Executor& exec, Local n, const T* from, LaneVectors<T> to) {
  const auto* abreast = reinterpret_cast<const AllLanes<T>*>(from);
  note_bytes(exec, passes<T>(2 * lanes, n));
  exec.for_each(
      n, KRAIT_LAMBDA(Local i) {
        const AllLanes<T> entry = abreast[i];
        for (int k = 0; k < lanes; ++k) {
          if (to.in[k]) to.in[k][i] = entry[k];
        }
      });
}

template <class T>
class WideMap : public LinearMap<T> {
 public:
  explicit WideMap(const LinearMap<T>& narrow)
      : LinearMap<T>{wide(narrow.rows()), wide(narrow.columns())}, narrow_(narrow), exec_(executor(narrow.device())) {}

  std::string type() const override { return narrow_.type(); }

 protected:
  const LinearMap<T>& narrow_;
  Executor& exec_;
};

// Its halo is its own, since recorded loops hold the addresses of the matrix's messages.
template <class T>
class WideMatrix final : public WideMap<T> {
 public:
  explicit WideMatrix(const Matrix<T>& A) : WideMap<T>(A), A_(A), halo_(A.halo().twin()) {
    halo_.reserve_on_all(A.device().comm(), sizeof(AllLanes<T>));
  }

  void apply(const T* wide_x, T* wide_y) const override {
    Executor& exec = this->exec_;
    const CsrView<T> local = A_.local(), remote = A_.remote();
    const Event event(exec, "MatMultWide", double(local.bytes()) + passes<T>(lanes, local.rows + local.cols));
    const auto* x = reinterpret_cast<const AllLanes<T>*>(wide_x);
    auto* y = reinterpret_cast<AllLanes<T>*>(wide_y);
    if (!halo_.empty()) {
      AllLanes<T>* outgoing = halo_.outgoing<AllLanes<T>>().data;
      const Local* sent = halo_.sent_places();
      exec.for_each(
          halo_.sent_count(), KRAIT_LAMBDA(Local at) { outgoing[at] = x[sent[at]]; });
      halo_.send(sizeof *x);
    }
    multiply_lanes(exec, local, static_cast<const MatrixProduct<T>&>(A_.product()).local(), x, y);
    const auto* ghosts = halo_.finish<AllLanes<T>>();
    if (remote.rows > 0) multiply_lanes(exec, remote, ghosts, y, A_.pattern().boundary_rows.data());
  }

 private:
  const Matrix<T>& A_;
  Exchange halo_;
};

template <class T>
class WideDiagonal final : public WideMap<T> {
 public:
  explicit WideDiagonal(const LinearMap<T>& M) : WideMap<T>(M) {
    LaneVectors<const T> same;
    std::fill_n(same.in, lanes, M.pointwise().value().factors);
    factors_ = make_buffer<T>(this->exec_, same.in[0] ? this->local_rows() : 0, purpose);
    if (same.in[0]) interleave(this->exec_, M.local_rows(), same, factors_.data());
  }

  std::optional<Pointwise<T>> pointwise() const override { return Pointwise<T>{factors_.data()}; }

  void apply(const T* x, T* y) const override {
    const Pointwise<T> M{factors_.data()};
    this->exec_.for_each(
        this->local_rows(), KRAIT_LAMBDA(Local i) { y[i] = M(i, x[i]); });
  }

 private:
  Buffer<T> factors_;
};

// For a square map that can share nothing.
template <class T>
class LaneByLane final : public WideMap<T> {
 public:
  explicit LaneByLane(const LinearMap<T>& M)
      : WideMap<T>(M), vectors_(make_buffer<T>(this->exec_, 2 * lanes * padded_stride(M.local_rows()), purpose)) {}

  void apply(const T* x, T* y) const override {
    const Local n = this->narrow_.local_rows();
    LaneVectors<T> given;
    LaneVectors<const T> results;
    for (int k = 0; k < lanes; ++k) given.in[k] = vectors_.data() + k * padded_stride(n);
    separate(this->exec_, n, x, given);
    for (int k = 0; k < lanes; ++k) {
      T* result = given.in[k] + lanes * padded_stride(n);
      this->narrow_.apply(given.in[k], result);
      results.in[k] = result;
    }
    interleave(this->exec_, n, results, y);
  }

 private:
  Buffer<T> vectors_;
};

template <class T>
class Ops final : public LaneOps<T> {
 public:
  void interleave(Device& device, Local n, LaneVectors<const T> from, T* to) const override {
    KRAIT_BACKEND::interleave(executor(device), n, from, to);
  }

  void separate(Device& device, Local n, const T* from, LaneVectors<T> to) const override {
    KRAIT_BACKEND::separate(executor(device), n, from, to);
  }

  std::shared_ptr<LinearMap<T>> wide(const LinearMap<T>& map) const override {
    if (as_matrix(map)) return std::make_shared<WideMatrix<T>>(*as_matrix(map));
    if (map.pointwise()) return std::make_shared<WideDiagonal<T>>(map);
    if (auto own = map.make_wide()) return own;
    return std::make_shared<LaneByLane<T>>(map);
  }
};

}  // namespace

#define KRAIT_INSTANTIATE(T) KRAIT_PROVIDE_TABLE(LaneOps<T>, Ops<T>())
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
