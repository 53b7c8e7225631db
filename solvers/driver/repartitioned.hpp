#pragma once

#include <memory>
#include <optional>
#include <string>

#include "linalg/partition/moved.hpp"
#include "linalg/partition/partition.hpp"
#include "solvers/interface/operators.hpp"

namespace krait::detail {

// A copy of a Solver's system, repartitioned by -mat_partitioning_type. All but the accessors is collective.
template <class T>
class Repartitioned {
 public:
  // No rows move unless both operators are square matrices, and no field has a matrix or vectors in the user's order.
  explicit Repartitioned(const Operators<T>& users) : users_(users), version_(version_of_users()) {
    const Matrix<T>*A = as_matrix(*users.A), *P = users.source ? as_matrix(*users.source) : nullptr;
    type_ = requested_partitioning(users.A->rows().context());
    is_asked_for_ = type_ != Partitioning::even && users.A->device().comm().size() > 1;
    const bool can_move =
        A && P && A->rows() == A->columns() && A->hints().of_fields.empty() && P->hints().of_fields.empty();
    if (A) type_ = resolved(type_, A->pattern());
    auto rows = can_move ? partition(A->pattern(), type_) : std::nullopt;
    if (!rows) return;
    move_.emplace(A->rows(), std::move(*rows));
    A_.emplace(*move_, *A);
    if (P != A) P_.emplace(*move_, *P);
    for (Buffer<T>* vector : {&b_, &x_})
      *vector = make_buffer<T>(A->device(), move_->to().local_size(), "a solver's vectors");
  }

  bool moves_rows() const { return move_.has_value(); }
  bool is_stale() const { return is_asked_for_ && version_ != version_of_users(); }
  std::string describe() const {
    return type_ == Partitioning::even || type_ == Partitioning::automatic
               ? ""
               : "Partitioning: " + std::string(name(type_)) + (move_ ? "\n" : ", which moves no row\n");
  }
  Operators<T> operators() const { return A_ ? Operators<T>{A_->matrix(), (P_ ? P_ : A_)->matrix()} : users_; }

  void follow_values() {
    if (A_) A_->follow_values();
    if (P_) P_->follow_values();
  }

  // Moves b, and any guess, to the new partition. move_back() returns the solution to the user's x.
  Task<T> move_there(Task<T> task, bool has_guess) const {
    if (!move_) return task;
    move_->there().apply(task.b.data, b_.data());
    if (has_guess) move_->there().apply(task.x.data, x_.data());
    return {array_of(b_), array_of(x_)};
  }

  void move_back(Array<T> x) const {
    if (move_) move_->back().apply(x_.data(), x.data);
  }

 private:
  Stamp version_of_users() const { return std::max(users_.A->version(), users_.source ? users_.source->version() : 0); }

  Operators<T> users_;
  Stamp version_;
  Partitioning type_;
  bool is_asked_for_;
  std::optional<Move<T>> move_;
  std::optional<MovedMatrix<T>> A_, P_;
  Buffer<T> b_, x_;
};

}  // namespace krait::detail
