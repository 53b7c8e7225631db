#pragma once

#include <krait/operator.hpp>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "exec/portable.hpp"
#include "exec/runtime.hpp"
#include "linalg/operator/stamp.hpp"

namespace krait::detail {

// A diagonal map, which a kernel can apply in passing. With no factors it is the identity.
template <class T>
struct DiagonalScaling {
  const T* factors = nullptr;

  KRAIT_INLINE T operator()(Local i, T value) const { return factors ? factors[i] * value : value; }
  KRAIT_INLINE T undo(Local i, T value) const { return factors ? value / factors[i] : value; }
};

// Orthonormal vectors in back-end memory, or none.
template <class T>
struct Subspace {
  std::vector<const T*> basis;
  std::shared_ptr<const void> owner;  // What a NullSpace holds.
};

// Rows that -pc_type fieldsplit solves for together.
struct FieldRows {
  std::string name;
  std::vector<Local> rows;  // This rank's, counted from its first.
  int block_size = 1;
};

// What an Operator refers to: a map between arrays in back-end memory.
//
// A solver sees a built preconditioner through Following (solvers/driver/preconditioner_slot.cpp), so a new virtual
// must also be forwarded there, or the solver gets the default.
template <class T>
class LinearOperator : public std::enable_shared_from_this<LinearOperator<T>> {
 public:
  LinearOperator(const Layout& rows, const Layout& columns) : rows_(rows), columns_(columns) {}
  LinearOperator(const LinearOperator&) = delete;
  LinearOperator& operator=(const LinearOperator&) = delete;
  virtual ~LinearOperator() = default;

  const Layout& rows() const { return rows_; }
  const Layout& columns() const { return columns_; }
  Local local_rows() const { return static_cast<Local>(rows_.local_size()); }
  Device& device() const { return device_of(rows_.context()); }

  // Such as "jacobi".
  virtual std::string type() const = 0;

  // Lines for -ksp_view, if there is more to say than the type.
  virtual std::string describe() const { return {}; }

  // Not collective. Throws if the map, or what it is built from, is not assembled on this rank.
  virtual void require_assembled(std::string_view /*call*/) const {}

  // Collective. Looks for changes that the user has made to borrowed values without saying so.
  virtual void notice_changes() {}

  // Collective. The same, the first time that a solve's callbacks use the map: the solve cannot know of it before.
  void notice_changes_once_a_solve() {
    if (is_held() || noticed_at_ >= WithinSolve::since()) return;
    notice_changes();
    noticed_at_ = new_stamp();
  }

  // Collective. A preconditioner catches up with the matrix that it was built from.
  virtual void follow_matrix() {}

  // Collective, for a method's preconditioner. Takes new values of that matrix, on the same pattern, without changing
  // what apply() launches. Returns false, on all ranks, if it must be made anew instead.
  virtual bool refresh(const LinearOperator& /*A*/) { return false; }

  // Collective. Comes before apply(), and does all that allocates or can fail.
  virtual void prepare() {}

  // Rises whenever a solver that was set up for this map is stale, as when apply() would launch other kernels.
  virtual Stamp version() const { return version_; }

  // Rises with any change of a matrix's values.
  virtual Stamp values_version() const { return 0; }

  // Collective. Whether it is known to be Hermitian, and shows no sign of being indefinite.
  virtual bool looks_positive_definite() const { return false; }

  // Whether apply() keeps the rules of a recorded Loop.
  virtual bool can_be_recorded() const { return true; }

  // Collective. y = A x, for arrays that do not overlap. Behind a closed gate, y may be written all the same.
  virtual void apply(const T* x, T* y) const = 0;

  // For preconditioners.

  virtual std::optional<DiagonalScaling<T>> diagonal_scaling() const { return std::nullopt; }

  // Collective. Its wide form (see lanes.hpp), if it has one that shares work between the lanes.
  virtual std::shared_ptr<LinearOperator> make_wide() const { return nullptr; }

  // No eigenvalue of its product with the matrix that it was built from is larger.
  virtual std::optional<double> spectral_bound() const { return std::nullopt; }

  // Whether it is Hermitian and definite if the matrix that it was built from is, as CG needs.
  virtual bool keeps_definiteness() const { return false; }

  // Whether apply() computes in a lower precision than T; and whether it is not linear at all, as an inner solve is
  // not.
  virtual bool rounds() const { return false; }
  virtual bool varies() const { return false; }
  virtual bool launches_many_kernels() const { return false; }

  // A solve took so many iterations to shrink its residual by this factor. From that, a preconditioner may find that
  // refresh() has served too long.
  virtual void note_solve(int /*iterations*/, double /*reduction*/) {}
  virtual bool has_decayed() const { return false; }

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

  const std::vector<FieldRows>& fields() const { return fields_; }

  void set_fields(std::vector<FieldRows> fields) {
    fields_ = std::move(fields);
    advance_version();
  }

  // While a Hold lives, a solve rests on the map, and callbacks must not change it.
  class Hold {
   public:
    explicit Hold(LinearOperator& map) : map_(map) { ++map.holds_; }
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold() { --map_.holds_; }

   private:
    LinearOperator& map_;
  };

  bool is_held() const { return holds_ > 0; }

 protected:
  void advance_version() { version_ = new_stamp(); }

 private:
  Layout rows_;
  Layout columns_;
  Subspace<T> null_space_;
  Subspace<T> near_null_space_;
  std::vector<FieldRows> fields_;
  Stamp version_ = 0;
  Stamp noticed_at_ = 0;
  int holds_ = 0;
};

// The type() of a map whose apply() is a function of the user's.
constexpr const char* users_function_type = "shell";

template <class T>
bool is_users_function(const LinearOperator<T>& map) {
  return map.type() == users_function_type;
}

template <class T>
const std::shared_ptr<LinearOperator<Value<T>>>& operator_of(const Operator<T>& A) {
  A.row_layout();  // Throws if it was moved from.
  return Access::impl(A);
}

}  // namespace krait::detail
