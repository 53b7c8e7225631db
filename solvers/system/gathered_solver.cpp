// Where ranks share a GPU, the whole solve runs on the drivers of their groups; see exec/group.hpp.
#include "linalg/gather/gathered_matrix.hpp"
#include "solvers/system/system_solver.hpp"

namespace krait::detail {
namespace {

// Collective. Gives all ranks what a Result shows of rank 0's outcome.
void broadcast(const Communicator& comm, Outcome& outcome) {
  const auto share = [&](auto&... parts) { ((parts = comm.broadcast(std::move(parts), 0)), ...); };
  share(outcome.reason, outcome.iterations, outcome.history, outcome.residual_norm, outcome.relative_residual,
        outcome.scaled_residual, outcome.true_residual_met, outcome.limit, outcome.explanation, outcome.options,
        outcome.spectrum.eigenvalues, outcome.spectrum.condition);
  outcome.attempts.resize(comm.broadcast(outcome.attempts.size(), 0));
  for (auto& [options, reason, iterations, residual, remark, history] : outcome.attempts)
    share(options, reason, iterations, residual, remark, history);
}

template <class T>
class GatheredSolver final : public SystemSolver<T> {
 public:
  explicit GatheredSolver(Operators<T> operators) : users_(std::move(operators)), group_(*group_of(users_.A->rows())) {}

  void set_up(const SolverSpec& spec, const Settings& settings) override {
    follow_matrices();
    group_.run([&] { solver_->set_up(spec, settings); });
  }

  void forget_methods() override {
    if (solver_) solver_->forget_methods();
  }

  std::vector<Outcome> solve(const SolverSpec& spec, const Settings& settings, std::span<const Task<T>> tasks,
                             Orientation orientation) override {
    follow_matrices();
    const typename LinearOperator<T>::Hold hold(*users_.A);
    std::vector<Buffer<T>> vectors;
    std::vector<Task<T>> on_card;
    for (const auto& [b, x] : tasks) {
      for (const Array<T> own : {b, x}) vectors.push_back(group_.room_for<T>(own.size, "a solver's vectors"));
      on_card.push_back({array_of(vectors.end()[-2]), array_of(vectors.back())});
      group_.collect<T>(span_of(b), on_card.back().b.data);
      if (settings.has_guess) group_.collect<T>(span_of(x), on_card.back().x.data);
    }
    const Callbacks relayed = relayed_callbacks(*settings.callbacks);
    Settings of_drivers = settings;
    of_drivers.callbacks = &relayed;
    std::vector<Outcome> outcomes(tasks.size());
    group_.run([&] { outcomes = solver_->solve(spec, of_drivers, on_card, orientation); },
               [&] { call_back(*settings.callbacks, {}); });
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      group_.deal(on_card[k].x.data, span_of(tasks[k].x));
      broadcast(group_.members(), outcomes[k]);
    }
    return outcomes;
  }

  Description describe(const Settings& settings) const override {
    const auto [ksp_type, pc_type, view] = solver_ ? solver_->describe(settings) : Description{};
    const Communicator& members = group_.members();
    return {members.broadcast(ksp_type, 0), members.broadcast(pc_type, 0), members.broadcast(view, 0)};
  }

 private:
  struct Call {
    bool is_test;
    int iteration;
    double norm;
  };

  static std::span<T> span_of(Array<T> array) { return {array.data, static_cast<std::size_t>(array.size)}; }

  // A new pattern gives a new copy, and the old one goes first, to lower the peak memory.
  void follow_matrices() {
    Matrix<T>&A = *users_.A->source_matrix(), &P = *users_.source->source_matrix();
    if (!A.gathered() || !P.gathered()) solver_.reset(), on_card_ = {};
    const Operators<T> now{gathered(A), gathered(P)};
    if (group_.drives() && (now.A != on_card_.A || now.source != on_card_.source))
      solver_ = resident_solver(on_card_ = now);
  }

  // The user's functions may be collective, so the drivers wake the other ranks for each call.
  Callbacks relayed_callbacks(const Callbacks& users) const {
    const auto relay = [this, &users](bool is_test, int iteration, double norm) {
      group_.summon();
      return call_back(users, {is_test, iteration, norm});
    };
    Callbacks relayed;
    if (users.monitor) relayed.monitor = std::bind_front(relay, false);
    if (users.stopping_test) relayed.stopping_test = std::bind_front(relay, true);
    return relayed;
  }

  Reason call_back(const Callbacks& users, Call of_driver) const {
    const Call call = group_.members().broadcast(of_driver, 0);
    Reason verdict = Reason::iterating;
    users_.A->device().comm().share_errors_or_abort([&] {
      const NoTraps::Pause users_traps;
      call.is_test ? void(verdict = users.stopping_test(call.iteration, call.norm))
                   : users.monitor(call.iteration, call.norm);
    });
    return verdict;
  }

  Operators<T> users_, on_card_;
  Group& group_;
  std::unique_ptr<SystemSolver<T>> solver_;  // Null but on the drivers.
};

}  // namespace

template <class T>
std::unique_ptr<SystemSolver<T>> gathered_solver(const Operators<T>& operators) {
  return std::make_unique<GatheredSolver<T>>(operators);
}

KRAIT_INSTANTIATE_FUNCTION(gathered_solver)

}  // namespace krait::detail
