#pragma once

#include <krait/operator.hpp>
#include <memory>
#include <optional>
#include <string>

#include "exec/portable.hpp"
#include "exec/runtime.hpp"

namespace krait::detail {

// A diagonal map, which a kernel can apply in passing. With no factors it is the identity.
template <class T>
struct Pointwise {
  const T* factors = nullptr;

  KRAIT_INLINE T operator()(Local i, T value) const { return factors ? factors[i] * value : value; }
};

// What an Operator refers to: a map between arrays in back-end memory.
template <class T>
class LinearMap {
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

  // Changes whenever apply() would launch other kernels than before, which makes a recording of it stale.
  virtual int version() const { return 0; }

  // Collective. y = A x, for arrays that do not overlap. Behind a closed gate, y may be written all the same.
  virtual void apply(const T* x, T* y) const = 0;

  virtual std::optional<Pointwise<T>> pointwise() const { return std::nullopt; }

 private:
  Layout rows_;
  Layout columns_;
};

template <class T>
const std::shared_ptr<LinearMap<Value<T>>>& map_of(const Operator<T>& A) {
  A.row_layout();  // Throws if it was moved from.
  return Access::impl(A);
}

}  // namespace krait::detail
