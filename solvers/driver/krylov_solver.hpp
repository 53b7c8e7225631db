#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>

#include "solvers/driver/checked_solve.hpp"

namespace krait::detail {

enum class ChosenBy { user, krait };

// One preconditioner and a Krylov method for it, kept up with their matrices.
template <class T>
class Scheme {
 public:
  // Not collective. The options name a -pc_type, unless a preconditioner is given.
  Scheme(Operators<T> operators, OptionReader options, ChosenBy preconditioner_by);

  // Collective. Comes first, and again before each solve. A preconditioner that cannot be built is no error here.
  void set_up(const Settings& settings);

  // Why it could not be built; else empty.
  const std::string& failure() const { return failure_; }

  // Turns to the method in reserve, if there is one. set_up() must follow.
  bool turn_to_next_method();

  // Collective. Fills in all but the explanation and the attempts.
  Outcome solve(const Settings& settings, const Callbacks& callbacks, const Deadline& deadline, const Check<T>& check,
                Task<T> task);

  // Collective. The same for several, in a Convoy. Returns none if they are better solved one by one.
  std::vector<Outcome> solve_abreast(const Settings& settings, const Deadline& deadline, std::span<const Task<T>> tasks,
                                     const std::function<const Check<T>&(std::size_t task)>& check_for);

  // The rest is not collective.
  Engine<T>& engine() const { return *engine_; }
  const Choice& choice() const { return engine_->choice(); }
  const Request& request() const { return request_; }
  const OptionReader& options() const { return options_; }
  const LinearOperator<T>& matrix() const { return *operators_.A; }
  const LinearOperator<T>& preconditioner() const { return *M_; }
  const LinearOperator<T>& applied() const { return substitute_ ? *substitute_ : *M_; }

  // Options that name it.
  std::string spelled() const;

 private:
  Outcome completed(Outcome outcome, const Check<T>& check);
  void follow_adjoint();
  void follow_preconditioner(bool reuses);

  Operators<T> operators_;
  OptionReader options_;
  Request request_;
  ChosenBy preconditioner_by_;
  std::shared_ptr<Matrix<T>> adjoint_, normal_;  // A^H, and A^H A or its diagonal; for Needs::adjoint.
  Stamp adjoint_of_ = 0;
  std::shared_ptr<LinearOperator<T>> M_;
  std::shared_ptr<LinearOperator<T>> substitute_;  // M with A's null space taken out; or the identity, if M has failed.
  std::string failure_;
  std::optional<Stamp> failed_on_;
  std::vector<Choice> methods_;
  std::size_t method_ = 0;
  std::unique_ptr<Engine<T>> engine_;
};

}  // namespace krait::detail
