#pragma once

#include <array>
#include <functional>
#include <memory>

#include "linalg/spmv/multi_vector.hpp"

namespace krait::detail {

// Runs a solve in each lane, so that all share their passes over A and M. A solve is the usual code on a Fiber, with
// stand-ins for the two maps. At one of those it pauses; when all have paused, one wide product serves them.
template <class T>
class Convoy {
 public:
  // With fewer, a wide product costs more than narrow ones.
  static constexpr int fewest_columns = 4;

  // Collective. The maps are prepared, square, and call no code of the user's.
  Convoy(std::shared_ptr<LinearOperator<T>> A, std::shared_ptr<LinearOperator<T>> M);
  Convoy(const Convoy&) = delete;
  Convoy& operator=(const Convoy&) = delete;

  bool shares_anything() const { return stations_[0] || stations_[1]; }

  // What the solves are to use: the map itself, if sharing it would not pay.
  const std::shared_ptr<LinearOperator<T>>& matrix() const { return A_; }
  const std::shared_ptr<LinearOperator<T>>& preconditioner() const { return M_; }

  // Collective. Calls solve(lane) in so many multi_width. All ranks switch between them alike.
  void run(int count, const std::function<void(int lane)>& solve);

 private:
  class Station;

  std::shared_ptr<LinearOperator<T>> A_, M_;
  std::array<Station*, 2> stations_{};  // A's is served first, so that the costlier M finds all multi_width waiting.
  Buffer<T> wide_x_, wide_y_;
  std::function<void()> pause_;
  int lane_ = 0;
};

}  // namespace krait::detail
