// Additive Schwarz and block Jacobi. The restrictions to all subdomains are stacked in one matrix R, so the subdomain
// matrices are diagonal blocks of R A R^T. With no overlap, R is the identity and is not formed.
#include "solvers/precond/schwarz.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/fail.hpp"
#include "linalg/assembly/plan.hpp"
#include "linalg/spgemm/cached_spgemm.hpp"
#include "linalg/spgemm/selection.hpp"
#include "solvers/automatic/inner_solver.hpp"
#include "solvers/factor/incomplete.hpp"

namespace krait::detail {
namespace {

constexpr const char* for_a_subdomain = "a subdomain";

// This rank's subdomains, one after the other.
struct Stack {
  std::vector<Local> starts;  // One for each subdomain, and the end of the last.
  std::vector<Index> rows;    // Sorted within each subdomain. Empty if there is no overlap.
};

// Splits this rank's rows into subdomains of nearly equal size, without splitting a node.
Stack split_evenly(const Layout& layout, const Option& blocks) {
  const int ranks = layout.context().ranks();
  const Index total = blocks.was_given() ? blocks.integer() : ranks;
  if (total < ranks) fail("{} must be at least the number of ranks, {}, not {}", blocks.title(), ranks, total);
  const Index nodes = layout.local_size() / layout.block_size();
  const Index count = std::min(nodes, total / ranks + (layout.context().rank() < total % ranks ? 1 : 0));
  Stack stack{{0}, {}};
  for (Index at = 0; at < count; ++at) {
    const Index size = layout.block_size() * (nodes / count + (at < nodes % count ? 1 : 0));
    stack.starts.push_back(static_cast<Local>(stack.starts.back() + size));
  }
  return stack;
}

// Collective. Adds one layer of overlap: the nodes that a subdomain's rows are coupled to.
template <class T>
Stack grown(const Matrix<T>& A, const Stack& stack) {
  const Context& context = A.rows().context();
  const Layout stacked = Layout::from_local_size(context, std::ssize(stack.rows));
  Matrix<T> rows(stacked, A.columns());
  rows.replace(CachedSpgemm<T>()(selection<T>(stacked, A.rows(), stack.rows)->entries(), A.entries()));
  Stack result{{0}, {}};
  context.agree([&] {
    const int block_size = A.rows().block_size();
    std::vector<std::vector<Index>> nodes(stack.starts.size() - 1);
    for (const Entry<T>& entry : rows.own_entries()) {
      const auto at = std::ranges::upper_bound(stack.starts, entry.row - stacked.first()) - stack.starts.begin() - 1;
      const Index least = stack.rows[stack.starts[at]], most = stack.rows[stack.starts[at + 1] - 1];
      const bool is_whole_range = most - least + 1 == stack.starts[at + 1] - stack.starts[at];
      if (!is_whole_range || entry.column < least || entry.column > most)
        nodes[at].push_back(entry.column / block_size);
    }
    for (std::size_t at = 0; at < nodes.size(); ++at) {
      for (Local k = stack.starts[at]; k < stack.starts[at + 1]; k += block_size)
        nodes[at].push_back(stack.rows[k] / block_size);
      std::ranges::sort(nodes[at]);
      nodes[at].erase(std::unique(nodes[at].begin(), nodes[at].end()), nodes[at].end());
      for (const Index node : nodes[at]) {
        for (int within = 0; within < block_size; ++within) result.rows.push_back(node * block_size + within);
      }
      checked_count(std::ssize(result.rows));
      result.starts.push_back(static_cast<Local>(result.rows.size()));
    }
  });
  return result;
}

// Extracts the pattern of a diagonal block. Its values are the entries' offsets in `block`.
HostMatrix<Offset> square_of(const HostPattern& block, Local begin, Local end) {
  HostMatrix<Offset> square;
  for (Local row = begin; row < end; ++row) {
    for (Offset k = block.offsets[row]; k < block.offsets[row + 1]; ++k) {
      if (block.columns[k] < begin || block.columns[k] >= end) continue;
      square.columns.push_back(block.columns[k] - begin);
      square.values.push_back(k);
    }
    square.end_row();
  }
  return square;
}

template <class T>
class Schwarz final : public Preconditioner<T> {
 public:
  // Collective.
  Schwarz(const Matrix<T>& A, const PreconditionerRequest<T>& request, Subdomains kind)
      : Preconditioner<T>(A),
        kind_(std::move(kind)),
        options_(request.options.inner("sub_")),
        rounding_(request.rounding),
        alone_(serial_context(A.rows().context())),
        stack_(std::make_shared<Stack>(split_evenly(A.rows(), kind_.blocks))),
        count_(A.device().comm().allreduce(std::ssize(stack_->starts) - 1)) {
    if (kind_.overlap > 0 && count_ > 1) overlap(A);
    // As in PETSc, a tolerance or a limit alone does not make a subdomain iterate.
    const Pc usual = A.looks_positive_definite() ? Pc::icc : Pc::ilu;
    options_ = options_.with_defaults(Defaults().set(parameter::ksp_type, Ksp::preonly).set(parameter::pc_type, usual));
  }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& A = *as_matrix(source);
    if (is_built_ && A.looks_positive_definite() != was_definite_) return false;
    was_definite_ = A.looks_positive_definite();
    const Entries<T> product = R_ ? right_(left_(R_->entries(), A.entries()), R_transposed_->entries()) : Entries<T>{};
    const Entries<T>& stacked = R_ ? product : A.entries();
    Device& device = this->device();
    const Stamp version = this->version();
    device.comm().share_errors([&] {
      const Device::Alone alone(device, *runtime(alone_).comm);
      if (!is_built_) cut_out(A, stacked.pattern->local);
      for (std::size_t at = 0; at < blocks_.size(); ++at) {
        Matrix<T>& block = *blocks_[at].A;
        vector_ops<T>(device).gather(device, array_of(block.values()), Insertion::set,
                                     {.order = blocks_[at].places.data()}, stacked.values.data(), nullptr);
        block.values_changed();
        if (!is_built_) solvers_.push_back(inner_solver<T>({blocks_[at].A, blocks_[at].A}, options_, rounding_));
        solvers_[at]->set_up();
      }
    });
    is_built_ = true;

    // Subdomain solvers differ between ranks, but the traits and any change of version must not.
    traits_ = {.keeps_definiteness = !R_ || kind_.reads_overlap == kind_.adds_overlap, .launches_many_kernels = true};
    traits_ = device.comm().allreduce(this->traits());
    if (device.comm().allreduce(int{this->version() != version}) > 0) this->advance_version();
    return true;
  }

  bool needs_rebuild() const override {
    bool is_needed = false;
    {
      const Device::Alone alone(this->device(), *runtime(alone_).comm);
      is_needed = Preconditioner<T>::needs_rebuild();
    }
    return this->device().comm().allreduce(int{is_needed}) > 0;
  }

  void prepare() override {}  // update() has done that, with each rank alone.
  OperatorTraits own_traits() const override { return traits_; }

  std::vector<LinearOperator<T>*> children() const override {
    std::vector<LinearOperator<T>*> parts(solvers_.size());
    std::ranges::transform(solvers_, parts.begin(), [](const auto& solver) { return solver.get(); });
    return parts;
  }

  void apply(const T* b, T* x) const override {
    if (!R_) return solve_blocks(b, x);
    restriction_->apply(b, b_.data());
    solve_blocks(b_.data(), x_.data());
    prolongation_->apply(x_.data(), x);
  }

  std::string describe() const override {
    std::string text = fmt::format("{} block{}{}\n", count_, count_ == 1 ? "" : "s",
                                   R_ ? fmt::format(", overlap {}", kind_.overlap) : "");
    return solvers_.empty() ? text : text + "this rank's first: " + solvers_[0]->describe();
  }

 private:
  struct Block {
    std::shared_ptr<Matrix<T>> A;
    Buffer<Offset> places;  // Its entries' offsets in the local block; empty if it is the whole block.
  };

  // Collective.
  void overlap(const Matrix<T>& A) {
    const Context& context = A.rows().context();
    const std::vector<Local> own_starts = stack_->starts;
    stack_->rows.resize(A.local_rows());
    std::iota(stack_->rows.begin(), stack_->rows.end(), A.rows().first());
    for (Index layer = 0; layer < kind_.overlap; ++layer) {
      const auto before = std::ssize(stack_->rows);
      *stack_ = grown(A, *stack_);
      if (A.device().comm().allreduce(std::ssize(stack_->rows) - before) == 0) break;
    }
    std::vector<Index> own = stack_->rows;
    for (std::size_t at = 0; at + 1 < own_starts.size(); ++at) {
      const auto is_foreign = [&](Index row) {
        return row < A.rows().first() + own_starts[at] || row >= A.rows().first() + own_starts[at + 1];
      };
      std::replace_if(own.begin() + stack_->starts[at], own.begin() + stack_->starts[at + 1], is_foreign, -1);
    }
    const Layout stacked = Layout::from_local_size(context, std::ssize(own));
    R_ = selection<T>(stacked, A.rows(), stack_->rows);
    R_transposed_ = transposed_selection(*R_);
    const auto R_own = selection<T>(stacked, A.rows(), own);
    restriction_ = kind_.reads_overlap ? R_ : R_own;
    prolongation_ = kind_.adds_overlap ? R_transposed_ : transposed_selection(*R_own);
    context.agree([&] {
      b_ = Buffer<T>(A.device(), own.size(), for_a_subdomain);
      x_ = Buffer<T>(A.device(), own.size(), for_a_subdomain);
    });
  }

  // Builds the subdomain matrices' patterns. It runs under Device::Alone, and sends no messages.
  void cut_out(const Matrix<T>& A, const BlockPattern& local) {
    Device& device = this->device();
    const std::vector<Local>& starts = stack_->starts;
    const HostPattern on_host = starts.size() > 2 ? downloaded(local) : HostPattern{};
    for (std::size_t at = 0; at + 1 < starts.size(); ++at) {
      const Layout layout(alone_, starts[at + 1] - starts[at], A.rows().block_size());
      Block& block = blocks_.emplace_back(Block{std::make_shared<Matrix<T>>(layout, layout), {}});
      BlockPattern pattern;
      if (starts.size() > 2) {
        const HostMatrix<Offset> square = square_of(on_host, starts[at], starts[at + 1]);
        pattern = uploaded(device, square);
        block.places = Buffer<Offset>(device, square.values, for_a_subdomain);
      } else {
        pattern = {local.rows, local.cols, local.longest_row, local.offsets.clone(for_a_subdomain),
                   local.columns.clone(for_a_subdomain)};
      }
      Buffer<T> values(device, pattern.columns.size(), for_a_subdomain);
      block.A->replace({pattern_of(layout, layout, std::move(pattern), {}), std::move(values)});
      if (count_ == 1) block.A->change_hints().null_space = A.null_space();
      if (!R_) block.A->change_hints().near_null_space = part_of(A.near_null_space(), starts[at]);
      block.A->set_users_rows([&A, stack = stack_, first = starts[at]](Index row) {
        return A.users_row(stack->rows.empty() ? A.rows().first() + first + row : stack->rows[first + row]);
      });
    }
  }

  static Subspace<T> part_of(Subspace<T> space, Local first) {
    for (const T*& vector : space.basis) vector += first;
    return space;
  }

  void solve_blocks(const T* b, T* x) const {
    const auto solve = [&] {
      const Device::Alone alone(this->device(), *runtime(alone_).comm);
      for (std::size_t at = 0; at < solvers_.size(); ++at)
        solvers_[at]->apply(b + stack_->starts[at], x + stack_->starts[at]);
    };
    // A solver that needs the host may call the user's code, which may throw on one rank.
    traits_.needs_host ? this->device().comm().share_errors(solve) : solve();
  }

  Subdomains kind_;
  OptionReader options_;
  Rounding rounding_;
  Context alone_;
  std::shared_ptr<Stack> stack_;
  Index count_;  // On all ranks.
  std::shared_ptr<Matrix<T>> R_, R_transposed_, restriction_, prolongation_;
  CachedSpgemm<T> left_, right_;
  Buffer<T> b_, x_;
  std::vector<Block> blocks_;
  std::vector<std::shared_ptr<KrylovSolver<T>>> solvers_;
  OperatorTraits traits_;
  bool is_built_ = false, was_definite_ = false;
};

}  // namespace

template <class T>
std::shared_ptr<Preconditioner<T>> schwarz(const PreconditionerRequest<T>& request, const Subdomains& subdomains) {
  const Matrix<T>& A = request.matrix(subdomains.name);
  auto M = std::make_shared<Schwarz<T>>(A, request, subdomains);
  M->update(A);
  return M;
}

KRAIT_INSTANTIATE_FUNCTION(schwarz)

}  // namespace krait::detail
