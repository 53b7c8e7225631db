#include "solvers/driver/preconditioner_slot.hpp"

#include "exec/scalar_list.hpp"
#include "linalg/matrix/matrix.hpp"
#include "solvers/interface/methods.hpp"

namespace krait::detail {
namespace {

template <class T>
class Following final : public LinearOperator<T> {
 public:
  Following(std::shared_ptr<LinearOperator<T>> matrix, PreconditionerType<T> type, OptionReader options,
            Rounding rounding)
      : LinearOperator<T>(matrix->columns(), matrix->rows()),
        matrix_(std::move(matrix)),
        type_(std::move(type)),
        options_(std::move(options)),
        rounding_(rounding) {}

  std::string type() const override { return std::string(type_.name); }
  std::string describe() const override { return built_ ? built_->describe() : "it could not be built"; }
  void require_assembled(std::string_view call) const override { matrix_->require_assembled(call); }
  void notice_changes() override { matrix_->notice_changes(); }

  void follow_matrix() override {
    const bool can_stay = built_ && of_pattern_ == matrix_->version() && !built_->has_decayed();
    if (this->is_held() || (can_stay && of_values_ == matrix_->values_version())) return;
    const Event event(this->device(), "PCSetUp");
    const bool is_refreshed = can_stay && refresh_or_drop();
    if (!is_refreshed) build();
    of_pattern_ = matrix_->version();
    of_values_ = matrix_->values_version();
  }

  void prepare() override {
    if (!built_) follow_matrix();
    built_->prepare();
  }

  Stamp version() const override { return std::max(LinearOperator<T>::version(), built_ ? built_->version() : 0); }
  bool looks_positive_definite() const override {
    return built_->looks_positive_definite() || (built_->keeps_definiteness() && matrix_->looks_positive_definite());
  }
  bool can_be_recorded() const override { return built_->can_be_recorded(); }
  Stamp values_version() const override { return of_values_; }
  std::optional<DiagonalScaling<T>> diagonal_scaling() const override { return built_->diagonal_scaling(); }
  std::shared_ptr<LinearOperator<T>> make_wide() const override { return built_->make_wide(); }
  std::optional<double> spectral_bound() const override { return built_->spectral_bound(); }
  bool keeps_definiteness() const override { return built_->keeps_definiteness(); }
  bool varies() const override { return built_->varies(); }
  bool rounds() const override { return built_->rounds(); }
  bool launches_many_kernels() const override { return built_->launches_many_kernels(); }
  void note_solve(int iterations, double reduction) override { built_->note_solve(iterations, reduction); }

  void apply(const T* x, T* y) const override {
    const Event event(this->device(), "PCApply");
    built_->apply(x, y);
  }

 private:
  // One that fails half-way is of no use.
  bool refresh_or_drop() {
    try {
      return built_->refresh(*matrix_);
    } catch (...) {
      drop();
      throw;
    }
  }

  void drop() {
    built_.reset();
    this->advance_version();
  }

  // A solver that calls back into the user's code holds nothing of the old one, and can stay as it is. Otherwise the
  // old one goes first, so that two never need room at once.
  void build() {
    if (!built_ || !is_users_function(*built_)) drop();
    built_ = type_.make({*matrix_, options_, rounding_});
    if (built_->can_be_recorded()) this->advance_version();
  }

  std::shared_ptr<LinearOperator<T>> matrix_;
  PreconditionerType<T> type_;
  OptionReader options_;
  Rounding rounding_;
  std::shared_ptr<LinearOperator<T>> built_;
  Stamp of_pattern_ = 0;
  Stamp of_values_ = 0;
};

}  // namespace

template <class T>
std::shared_ptr<LinearOperator<T>> following(std::shared_ptr<LinearOperator<T>> matrix, const OptionReader& options,
                                             Rounding rounding) {
  const std::string pc_type = options.choice(request_options(), "pc_type");
  const PreconditionerType<T>& type = find_preconditioner<T>(matrix->device().backend(), pc_type);
  return std::make_shared<Following<T>>(std::move(matrix), type, options, rounding);
}

std::string spelled_preconditioner(const OptionReader& options) {
  const std::string pc_type = options.choice(request_options(), "pc_type");
  if (pc_type.empty()) return {};
  const PreconditionerType<double>& type = find_type(catalogue().preconditioners, pc_type);
  std::string text = "-" + options.prefix() + "pc_type " + pc_type;
  const auto append = [&](const std::string& more) { text += more.empty() ? "" : " " + more; };
  append(options.describe(type.options, OptionReader::Listing::given));
  for (const std::string_view prefix : type.inner_prefixes) {
    if (prefix.find('*') == std::string_view::npos) append(options.describe_inner(prefix));
  }
  return text;
}

#define KRAIT_INSTANTIATE(T)                                                                                     \
  template std::shared_ptr<LinearOperator<T>> following(std::shared_ptr<LinearOperator<T>>, const OptionReader&, \
                                                        Rounding);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail
