#pragma once

#include <krait/operator.hpp>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "exec/portable.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {

// A diagonal map, which a kernel can apply in passing. With no factors it is the identity.
template <class T>
struct Pointwise {
  const T* factors = nullptr;

  KRAIT_INLINE T operator()(Local i, T value) const { return factors ? factors[i] * value : value; }
};

// Orthonormal vectors in back-end memory, or none.
template <class T>
struct Subspace {
  std::vector<const T*> basis;
  std::shared_ptr<const void> owner;  // What a NullSpace holds.
};

// What an Operator refers to: a map between arrays in back-end memory.
template <class T>
class LinearMap : public std::enable_shared_from_this<LinearMap<T>> {
 public:
  LinearMap(Layout rows, Layout columns) : rows_(std::move(rows)), columns_(std::move(columns)) {}
  LinearMap(const LinearMap&) = delete;
  LinearMap& operator=(const LinearMap&) = delete;
  virtual ~LinearMap() = default;

  const Layout& rows() const { return rows_; }
  const Layout& columns() const { return columns_; }
  Local local_rows() const { return static_cast<Local>(rows_.local_size()); }
  Device& device() const { return device_of(rows_.context()); }

  // Such as "jacobi".
  virtual std::string type() const = 0;

  // A line for -ksp_view, if there is more to say than the type.
  virtual std::string describe() const { return {}; }

  // Collective. Comes before apply(), and does all that allocates or can fail.
  virtual void prepare() {}

  // Changes whenever a solver that was set up for this map is stale, as when apply() would launch other kernels.
  virtual int version() const { return version_; }

  // Whether apply() keeps the rules of a recorded Loop.
  virtual bool can_be_recorded() const { return true; }

  // Collective. y = A x, for arrays that do not overlap. Behind a closed gate, y may be written all the same.
  virtual void apply(const T* x, T* y) const = 0;

  virtual std::optional<Pointwise<T>> pointwise() const { return std::nullopt; }

  const Subspace<T>& null_space() const { return null_space_; }
  const Subspace<T>& near_null_space() const { return near_null_space_; }

  void set_null_space(Subspace<T> space) {
    null_space_ = std::move(space);
    advance_version();
  }

  void set_near_null_space(Subspace<T> space) {
    near_null_space_ = std::move(space);
    advance_version();
  }

 protected:
  void advance_version() { ++version_; }

 private:
  Layout rows_;
  Layout columns_;
  Subspace<T> null_space_;
  Subspace<T> near_null_space_;
  int version_ = 0;
};

template <class T>
const std::shared_ptr<LinearMap<Value<T>>>& map_of(const Operator<T>& A) {
  A.row_layout();  // Throws if it was moved from.
  return Access::impl(A);
}

}  // namespace krait::detail
