#include "linalg/matrix/analysis.hpp"
#include "solvers/driver/repartitioned.hpp"
#include "solvers/report/view.hpp"
#include "solvers/system/system_solver.hpp"
#include "solvers/system/transposed_solver.hpp"

namespace krait::detail {
namespace {

template <class T>
class ResidentSolver final : public SystemSolver<T> {
 public:
  explicit ResidentSolver(Operators<T> operators) : operators_(std::move(operators)) {}

  void set_up(const SolverSpec& spec, const Settings& settings) override {
    const Event event(device(), "KSPSetUp");
    if (!split_ || split_->is_stale()) {
      transposed_.reset(), solver_.reset(), split_.reset();
      split_ = std::make_unique<Repartitioned<T>>(operators_);
      solver_.emplace(split_->operators());
    }
    split_->follow_values();
    solver_->set_up(spec, settings);
  }

  void forget_methods() override {
    transposed_.reset();
    if (solver_) solver_->fallback.reset();
  }

  // Solves the tasks together if it can, and then one by one those that are left.
  std::vector<Outcome> solve(const SolverSpec& spec, const Settings& settings, std::span<const Task<T>> tasks,
                             Orientation orientation) override {
    std::vector<std::optional<Outcome>> together(tasks.size());
    std::vector<Outcome> outcomes;
    for (std::size_t k = 0; k < tasks.size(); ++k) {
      if (!together[k]) {
        if (solver_) solver_->forget_failure();
        set_up(spec, settings);
      }
      const Event event(device(), "KSPSolve");
      const Way way = way_for(orientation);
      const bool is_plain = !way.transposes && !way.conjugates && !split_->moves_rows();
      if (k == 0 && tasks.size() > 1 && is_plain && !settings.prints_iterations() && !runs_users_code(settings))
        together = solver_->fallback->solve_together(settings, tasks);
      outcomes.push_back(together[k] ? std::move(*together[k]) : solve_one(spec, settings, tasks[k], way));
    }
    return outcomes;
  }

  Description describe(const Settings& settings) const override {
    const KrylovSolver<T>& solver = solver_->fallback->solver();
    return {std::string(name(solver.choice().method)), solver.slot().type(),
            view_of_method(operators_.A->rows().context(), solver.spec(), solver.choice(), settings,
                           solver.as_options(), solver_->fallback->attempts()) +
                view_of_operators<T>(solver.spec(), solver.slot(), *solver.matrix()) + solver_->equations.describe() +
                split_->describe()};
  }

 private:
  // A^H x = b is A^T conj(x) = conj(b), and symmetry spares the transpose.
  struct Way {
    bool transposes = false, conjugates = false;
  };

  Way way_for(Orientation orientation) const {
    if (orientation == Orientation::plain) return {};
    const bool is_adjoint = is_complex<T> && orientation == Orientation::adjoint;
    const Matrix<T>& A = *as_matrix(*operators_.A);
    if (A.rows() != A.columns()) return {true, is_adjoint};
    // What passes for rounding in single precision is more than a usual tolerance.
    const auto holds = [&](Symmetry kind) { return std::is_same_v<Real<T>, double> || has_exact_symmetry(A, kind); };
    if (A.properties().symmetric && holds(Symmetry::plain)) return {false, is_adjoint};
    return A.properties().hermitian && holds(Symmetry::hermitian) ? Way{false, !is_adjoint} : Way{true, is_adjoint};
  }

  // Where the user's code may run, it solves on a copy of x, so that a callback that throws leaves x as it was.
  Outcome solve_one(const SolverSpec& spec, const Settings& settings, const Task<T> given, Way way) {
    const typename LinearOperator<T>::Hold hold(*operators_.A);
    const auto copy = [&](Array<T> to, const T* from) {
      way.conjugates ? vector_ops<T>(device()).conjugate(device(), to, from)
                     : device().copy(to.data, from, to.size * sizeof(T));
    };
    const bool works_on_copy = way.conjugates || runs_users_code(settings);
    const Task<T> task{way.conjugates ? spare(b_copy_, given.b) : given.b,
                       works_on_copy ? spare(x_copy_, given.x) : given.x};
    if (way.conjugates) copy(task.b, given.b.data);
    if (works_on_copy && settings.has_guess) copy(task.x, given.x.data);

    const Task<T> moved = split_->move_there(task, settings.has_guess);
    if (way.transposes && !transposed_) transposed_.emplace();
    Outcome outcome = way.transposes ? transposed_->solve(*solver_, spec, settings, moved)
                                     : solver_->fallback->solve(settings, moved);
    split_->move_back(task.x);
    if (works_on_copy) copy(given.x, task.x.data);
    if (works_on_copy || split_->moves_rows()) device().wait();
    return outcome;
  }

  // It has room for either side of a rectangular matrix.
  Array<T> spare(std::optional<Buffer<T>>& kept, Array<T> like) {
    const Index size = std::max(operators_.A->rows().local_size(), operators_.A->columns().local_size());
    if (!kept) kept = make_buffer<T>(device(), size, "a solver's vectors");
    return {kept->data(), like.size};
  }

  bool runs_users_code(const Settings& settings) const {
    return settings.has_callbacks() || solver_->fallback->solver().preconditioner().traits().needs_host ||
           operators_.A->traits().needs_host;
  }

  Device& device() const { return operators_.A->device(); }

  Operators<T> operators_;

  // Each works on the one before.
  std::unique_ptr<Repartitioned<T>> split_;
  std::optional<PresolvedSolver<T>> solver_;
  std::optional<TransposedSolver<T>> transposed_;

  std::optional<Buffer<T>> b_copy_, x_copy_;
};

}  // namespace

template <class T>
std::unique_ptr<SystemSolver<T>> resident_solver(const Operators<T>& operators) {
  return std::make_unique<ResidentSolver<T>>(operators);
}

KRAIT_INSTANTIATE_FUNCTION(resident_solver)

}  // namespace krait::detail
