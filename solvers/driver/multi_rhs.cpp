#include "solvers/driver/multi_rhs.hpp"

#include <deque>
#include <numeric>

#include "core/fiber.hpp"
#include "exec/scalar_list.hpp"
#include "linalg/matrix/matrix.hpp"

namespace krait::detail {
namespace {

// Collective. A wide product may read plain CSR, is fused with nothing, and has its vectors rearranged twice; a
// stencil's diagonals are smaller than that. Where it alone keeps the solves from being recorded, it must also pay for
// a wait.
template <class T>
bool sharing_pays(const Matrix<T>& A, bool costs_waits) {
  constexpr double bytes_in_a_wait = 100e6, slowness = 1.5;
  const double narrow = multi_width * double(A.spmv().bytes());
  const double wide = slowness * double(A.local().bytes()) + passes<T>(6 * multi_width, A.local_rows()) +
                      (costs_waits ? multi_width * bytes_in_a_wait : 0);
  return A.device().comm().combine(narrow - wide) > 0;
}

// Events must nest, and those of solves that take turns do not.
class Unlogged {
 public:
  explicit Unlogged(Device& device) : device_(device), log_(device.log()) { device.set_log(nullptr); }
  Unlogged(const Unlogged&) = delete;
  Unlogged& operator=(const Unlogged&) = delete;
  ~Unlogged() { device_.set_log(log_); }

 private:
  Device& device_;
  EventLog* log_;
};

}  // namespace

template <class T>
class Convoy<T>::Station final : public LinearOperator<T> {
 public:
  Station(Convoy& convoy, std::shared_ptr<LinearOperator<T>> narrow, std::shared_ptr<LinearOperator<T>> wide)
      : LinearOperator<T>(narrow->rows(), narrow->columns()),
        convoy_(convoy),
        narrow_(std::move(narrow)),
        wide_(std::move(wide)) {
    this->set_null_space(narrow_->null_space());
  }

  std::string type() const override { return narrow_->type(); }
  bool looks_positive_definite() const override { return narrow_->looks_positive_definite(); }
  bool rounds() const override { return narrow_->rounds(); }
  bool can_be_recorded() const override { return false; }

  void apply(const T* x, T* y) const override {
    x_.in[convoy_.lane_] = x, y_.in[convoy_.lane_] = y;
    waiting_.push_back(convoy_.lane_);
    const Device::Gate open(this->device(), nullptr);
    convoy_.pause_();
  }

  // Returns the lanes that may go on.
  std::vector<int> serve() {
    Device& device = this->device();
    if (waiting_.size() < fewest_columns) {
      for (const int lane : waiting_) narrow_->apply(x_.in[lane], y_.in[lane]);
    } else {
      multi_vector_ops<T>(device).interleave(device, this->local_rows(), x_, convoy_.wide_x_.data());
      wide_->apply(convoy_.wide_x_.data(), convoy_.wide_y_.data());
      multi_vector_ops<T>(device).separate(device, this->local_rows(), convoy_.wide_y_.data(), y_);
    }
    x_ = {}, y_ = {};
    return std::exchange(waiting_, {});
  }

 private:
  Convoy& convoy_;
  std::shared_ptr<LinearOperator<T>> narrow_, wide_;
  mutable std::vector<int> waiting_;
  mutable Columns<const T> x_;
  mutable Columns<T> y_;
};

template <class T>
Convoy<T>::Convoy(std::shared_ptr<LinearOperator<T>> A, std::shared_ptr<LinearOperator<T>> M)
    : A_(std::move(A)), M_(std::move(M)) {
  Device& device = A_->device();
  const Index length = Index{A_->local_rows()} * multi_width;
  if (device.comm().combine(Largest<Index>{length}).value > most_local_items) return;
  const auto replace = [this](std::shared_ptr<LinearOperator<T>>& map, std::shared_ptr<LinearOperator<T>> wide_map) {
    const auto station = std::make_shared<Station>(*this, map, std::move(wide_map));
    map = station;
    return station.get();
  };
  if (auto own = M_->make_wide()) stations_[1] = replace(M_, std::move(own));
  if (as_matrix(*A_) && sharing_pays(*as_matrix(*A_), !stations_[1] && !device.computes_in_host_memory())) {
    stations_[0] = replace(A_, wide(*A_));
  }
  if (!shares_anything()) return;
  device.comm().share_errors([&] {
    for (Buffer<T>* vector : {&wide_x_, &wide_y_}) *vector = Buffer<T>(device, length, "several right-hand sides");
  });
}

template <class T>
void Convoy<T>::run(int count, const std::function<void(int lane)>& solve) {
  Device& device = A_->device();
  const Device::Gate open(device, nullptr);
  std::deque<Fiber> fibers;
  device.comm().share_errors([&] {
    for (int lane = 0; lane < count; ++lane) fibers.emplace_back([&solve, lane] { solve(lane); });
  });
  pause_ = [&] { fibers[lane_].pause(); };
  std::vector<int> ready(count);
  std::iota(ready.begin(), ready.end(), 0);
  while (!ready.empty()) {
    for (const Unlogged unlogged(device); const int lane : std::exchange(ready, {})) fibers[lane_ = lane].resume();
    for (Station* station : stations_) {
      if (station && ready.empty()) ready = station->serve();
    }
  }
}

#define KRAIT_INSTANTIATE(T) template class Convoy<T>;
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
