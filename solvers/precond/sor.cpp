// Successive over-relaxation within each rank's diagonal block. From zero, a sweep is a triangular solve.
#include "core/fail.hpp"
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {
namespace {

constexpr OptionSpec sor_table[] = {
    {"pc_sor_omega", OptionSpec::Type::real, "1", "The relaxation, between 0 and 2.", {}, 0, 2},
    {"pc_sor_its", OptionSpec::Type::integer, "1", "The sweeps.", {}, 1, 1000},
    {"pc_sor_sweep", OptionSpec::Type::choice, "symmetric", "Their direction.", "symmetric|forward|backward"},
    {"pc_sor_multicolor", OptionSpec::Type::flag, "false", "Sweep colour by colour, which suits a GPU."},
    {.name = "pc_sor_symmetric", .choices = "symmetric", .alias_of = "pc_sor_sweep"},
    {.name = "pc_sor_forward", .choices = "forward", .alias_of = "pc_sor_sweep"},
    {.name = "pc_sor_backward", .choices = "backward", .alias_of = "pc_sor_sweep"},
    {.name = "pc_sor_local_symmetric", .choices = "symmetric", .alias_of = "pc_sor_sweep"},
    {.name = "pc_sor_local_forward", .choices = "forward", .alias_of = "pc_sor_sweep"},
    {.name = "pc_sor_local_backward", .choices = "backward", .alias_of = "pc_sor_sweep"},
};

// x = M b, and then x += M (b - A x) for each further sweep.
template <class T>
class Sweeps final : public Preconditioner<T> {
 public:
  Sweeps(std::shared_ptr<LinearOperator<T>> A, std::shared_ptr<Preconditioner<T>> M, Index count)
      : Preconditioner<T>(*A),
        A_(std::move(A)),
        M_(std::move(M)),
        count_(count),
        r_(this->device(), this->local_rows(), "SOR's vectors"),
        z_(this->device(), this->local_rows(), "SOR's vectors") {}

  std::string describe() const override { return M_->describe(); }
  bool update(const LinearOperator<T>& A) override { return M_->update(A); }
  std::vector<LinearOperator<T>*> children() const override { return {A_.get(), M_.get()}; }
  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }

  void apply(const T* b, T* x) const override {
    Device& device = this->device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    M_->apply(b, x);
    for (Index sweep = 1; sweep < count_; ++sweep) {
      A_->apply(x, r_.data());
      ops.waxpy(device, array_of(r_), T{-1}, r_.data(), b);
      M_->apply(r_.data(), z_.data());
      ops.waxpy(device, {x, this->local_rows()}, T{1}, z_.data(), x);
    }
  }

 private:
  std::shared_ptr<LinearOperator<T>> A_;
  std::shared_ptr<Preconditioner<T>> M_;
  Index count_;
  Buffer<T> r_, z_;
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_sor(const PreconditionerRequest<T>& request) {
  const OptionReader& reader = request.options;
  const double omega = reader.get(sor_table, "pc_sor_omega").real();
  if (omega == 0) fail("option -{}pc_sor_omega must be more than 0", reader.prefix());
  const std::string named = reader.choice(sor_table, "pc_sor_sweep");
  const Sweep sweep = named == "symmetric" ? Sweep::symmetric : named == "forward" ? Sweep::forward : Sweep::backward;
  auto M = incomplete_factors(request, {.name = "sor",
                                        .elimination = {.rule = Elimination::Rule::sor, .omega = omega, .sweep = sweep},
                                        .is_coloured = reader.get(sor_table, "pc_sor_multicolor").flag()});
  const Index count = reader.get(sor_table, "pc_sor_its").integer();
  if (count > 1)
    request.A.device().comm().share_errors([&] { M = std::make_shared<Sweeps<T>>(request.shared(), M, count); });
  return M;
}

}  // namespace

template <class T>
PreconditionerType<T> sor() {
  return {.name = "sor", .options = sor_table, .make = new_sor<T>, .takes_single_precision = true};
}

KRAIT_INSTANTIATE_FUNCTION(sor)

}  // namespace krait::detail
