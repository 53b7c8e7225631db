// The auxiliary-space Maxwell solver (Hiptmair and Xu, 2007; Kolev and Vassilevski, 2009), for lowest-order edge
// elements.
//
// What a smoother leaves of the error is a gradient of a nodal function, plus a smooth vector field, which is a nodal
// function for each direction. The gradient G and the interpolations P[d] bring those spaces to the edges. Their
// Galerkin matrices form one block-diagonal matrix, interleaved node by node, so that one multigrid cycle serves them
// all:
//
//   smooth;  x += [G P] multigrid([G P]^T (b - A x));  smooth
#include "core/progress.hpp"
#include "core/text.hpp"
#include "linalg/form/row_form.hpp"
#include "linalg/matrix/edits.hpp"
#include "linalg/matrix/input.hpp"
#include "solvers/automatic/inner_solver.hpp"
#include "solvers/multigrid/cycle.hpp"
#include "solvers/multigrid/galerkin.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* of_ams = "the auxiliary spaces";
constexpr std::string_view ams_prefixes[] = {"ams_smoother_", "ams_nodal_"};

// K + i M has the same smooth errors as the definite K + M, which preconditions it well. `turn` is the sign of M.
template <class T>
void add_imaginary_parts(const Matrix<T>& A, const Matrix<T>& sum) {
  Executor& exec = executor(A.device());
  const MatrixView<T> given = A.view();
  const double total = exec.comm().allreduce(exec.reduce<double>(
      given.rows, KRAIT_LAMBDA(Local i) { return double(imag(sign(given.diagonal(i)))); }));
  const Real<T> turn = total < 0 ? -1 : 1;
  T* values = sum.values().data();
  exec.for_each(
      given.entries, KRAIT_LAMBDA(Offset k) { values[k] = real(given.values[k]) + turn * imag(given.values[k]); });
}

// 0 for an edge that a boundary condition fixes, which no correction may move; else 1.
template <class T>
Buffer<T> free_edges(const GhostedCsr<T>& matrix) {
  const CsrView<T> A = matrix.view();
  Buffer<T> marks = make_buffer<T>(matrix.exec(), A.rows, of_ams);
  T* is_free = marks.data();
  for_each_team(
      matrix.exec(), A, KRAIT_LAMBDA(const Team& team, Local i) {
        const auto sums = team.sum<Sums<Real<T>, 2>>(A.offsets[i], A.offsets[i + 1], [&](Offset k) {
          const Real<T> size = abs(A.values[k]), own = A.columns[k] == i;
          return Sums<Real<T>, 2>{own * size, (1 - own) * size};
        });
        if (team.leads()) is_free[i] = T(sums[1] > Real<T>(1e-4) * sums[0] ? 1 : 0);
      });
  return marks;
}

// G itself; or given the edges' extents in a direction, the mean of their ends' values times that.
template <class T>
Entries<T> interpolation(const Matrix<T>& gradient, const T* extents, const T* is_free) {
  Executor& exec = executor(gradient.device());
  const MatrixView<T> G = gradient.view();
  Entries<T> P{gradient.entries().pattern, make_buffer<T>(exec, G.entries, of_ams)};
  T* values = P.values.data();
  exec.for_each(
      G.rows, KRAIT_LAMBDA(Local edge) {
        G.each(edge, [&](Offset k, Local /*node*/) {
          values[k] = is_free[edge] * (extents && G.values[k] != T{} ? Real<T>(0.5) * extents[edge] : G.values[k]);
        });
      });
  return P;
}

// The curl cancels in G^T A G, and leaves a rounding error beside the conductivity's share. This removes the nodes
// where nothing else is left, and those on the boundary; lifts the others' diagonal above that error, in case a
// conductor floats; and makes the matrix symmetric and positive again.
template <class T>
Entries<T> cleaned(Entries<T> product, const Entries<T>& restriction, const Matrix<T>& edges) {
  Executor& exec = executor(edges.device());
  const auto sum = matrix_with(std::move(product));
  merge(*sum, T{1}, adjoint(sum->entries()), Insertion::add);
  const GhostedCsr<T> of_nodes = ghosted(restriction);
  const CsrView<T> R = of_nodes.view();
  const MatrixView<T> C = sum->view();
  const Buffer<T> diagonals = make_buffer<T>(exec, R.cols, of_ams), marks = make_buffer<T>(exec, C.rows, of_ams);
  const Buffer<Real<T>> sizes = make_buffer<Real<T>>(exec, C.rows, of_ams);
  edges.ops().diagonal(edges, diagonals.data());
  fill_ghosts(exec, restriction.pattern->halo, diagonals);
  T *diagonal = diagonals.data(), *is_kept = marks.data();
  Real<T>* size = sizes.data();
  const Real<T> noise = 200 * epsilon<T>;
  const double balance = exec.comm().allreduce(exec.reduce<double>(
      C.rows, KRAIT_LAMBDA(Local i) {
        Real<T> terms = 0, couplings = 0;
        bool is_inside = true;
        for (Offset k = R.offsets[i]; k < R.offsets[i + 1]; ++k) {
          terms += abs2(R.values[k]) * abs(diagonal[R.columns[k]]);
          is_inside = is_inside && R.values[k] != T{};
        }
        C.each(i, [&](Offset k, Local j) { couplings += j == i ? 0 : abs(C.values[k]); });
        size[i] = terms;
        is_kept[i] = T(is_inside && couplings > 2 * noise * terms ? 1 : 0);
        return double(real(is_kept[i] * sign(C.diagonal(i))));
      }));
  const Real<T> half = balance < 0 ? -0.5 : 0.5;
  const Ghosted<T> kept = with_ghosts<T>(*sum, is_kept);
  Entries<T> result{sum->entries().pattern, make_buffer<T>(exec, C.entries, of_ams)};
  T* values = result.values.data();
  exec.for_each(
      C.rows, KRAIT_LAMBDA(Local i) {
        C.each(i, [&](Offset k, Local j) {
          const bool is_dropped = j == i && kept[i] == T{};
          values[k] = is_dropped ? T(larger(size[i], abs(C.values[k])))
                                 : half * kept[i] * kept[j] * C.values[k] + T(j == i ? noise * size[i] : 0);
        });
      });
  exec.wait();  // The halo's buffers may go with `sum`.
  return result;
}

enum class Stacking { side_by_side, diagonal };

// Several matrices of one pattern, as one whose column count j + c is column j of matrix c; and if they stand on the
// diagonal, likewise for the rows. Each call of put() fills in one of them.
template <class T>
class Interleaved {
 public:
  Interleaved(int count, Stacking stacking) : count_(count), stacking_(stacking) {}

  void put(int c, const Entries<T>& entries) {
    const GhostedCsr<T> part = ghosted(entries);
    if (c == 0) allocate(part);
    const CsrView<T> A = part.view();
    const int count = count_;
    const bool is_diagonal = stacking_ == Stacking::diagonal;
    Offset* offsets = whole_->block.offsets.data();
    Local* columns = whole_->block.columns.data();
    T* values = whole_->values.data();
    for_each_team(
        part.exec(), A, KRAIT_LAMBDA(const Team& team, Local i) {
          const Offset begin = A.offsets[i], start = count * begin + (is_diagonal ? c * A.length(i) : c);
          team.each(begin, A.offsets[i + 1], [&](Offset k) {
            const Offset to = start + (k - begin) * (is_diagonal ? 1 : count);
            columns[to] = count * A.columns[k] + c;
            values[to] = A.values[k];
          });
          if (team.leads())
            offsets[is_diagonal ? count * i + c + 1 : i + 1] =
                is_diagonal ? start + A.length(i) : count * A.offsets[i + 1];
        });
  }

  // Stores the whole in `matrix`, in place if that has been done before.
  void store_in(std::shared_ptr<Matrix<T>>& matrix) && {
    if (matrix) return matrix->update(split(std::move(*whole_), matrix->entries().pattern));
    matrix = matrix_with(split(std::move(*whole_)));
  }

 private:
  void allocate(const GhostedPattern& part) {
    Executor& exec = part.exec();
    const auto widened = [&](const Layout& layout) {
      return Layout::from_local_size(layout.context(), count_ * layout.local_size());
    };
    const bool is_diagonal = stacking_ == Stacking::diagonal;
    const Layout columns = widened(part.columns), rows = is_diagonal ? columns : part.rows;
    exec.comm().share_errors([&] {
      const Local height = checked_count(rows.local_size()), width = checked_count(Index{count_} * part.block.cols);
      const Offset entries = checked_count(count_ * std::ssize(part.block.columns));
      BlockPattern block{height, width, part.block.longest_row * (is_diagonal ? 1 : count_),
                         Buffer<Offset>(exec, height + 1, of_ams), Buffer<Local>(exec, entries, of_ams)};
      exec.zero(block.offsets.data(), sizeof(Offset));
      std::vector<Index> ghosts;
      for (const Index ghost : part.ghosts) {
        for (int c = 0; c < count_; ++c) ghosts.push_back(count_ * ghost + c);
      }
      whole_.emplace(
          GhostedCsr<T>{{rows, columns, std::move(block), std::move(ghosts)}, Buffer<T>(exec, entries, of_ams)});
    });
  }

  int count_;
  Stacking stacking_;
  std::optional<GhostedCsr<T>> whole_;
};

template <class T>
class AuxiliarySpaces final : public Preconditioner<T> {
 public:
  AuxiliarySpaces(const PreconditionerRequest<T>& request, EdgeGeometry<T> geometry)
      : Preconditioner<T>(request.A),
        options_(request.options),
        rounding_(request.rounding),
        geometry_(std::move(geometry)),
        is_summed_(is_complex<T> && !request.matrix("ams").properties().hermitian),
        edges_{request.shared()} {}

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& given = *as_matrix(source);
    if (is_summed_ != (is_complex<T> && !given.properties().hermitian)) return false;
    Progress::stage("Building the auxiliary spaces");
    if (is_summed_) {
      if (!smoother_exists()) edges_.A = matrix_with(copy_of_entries(*source.source_matrix()));
      add_imaginary_parts(given, *as_matrix(*edges_.A));
      edges_.A->source_matrix()->values_changed();
    }
    project(*as_matrix(*edges_.A));
    if (!smoother_exists()) make_solvers();
    edges_.set_up_solvers();
    nodal_solver_->set_up();
    return true;
  }

  void apply(const T* b, T* z) const override {
    Iterate<T> iterate = edges_.iterate();
    edges_.before->solve(b, iterate, Start::zero);
    subtract_product<T>(*edges_.A, iterate.x, b, iterate.spare);
    R_->apply(iterate.spare, nodal_b_.data());
    nodal_solver_->apply(nodal_b_.data(), nodal_x_.data());
    T* x = iterate.x;
    for_each_product<T>(
        *P_, nodal_x_.data(), iterate.spare, KRAIT_LAMBDA(Local i, T value) { x[i] += value; });
    edges_.after->solve(b, iterate, Start::guess);
    convert(executor(this->device()), this->local_rows(), iterate.x, z);
  }

  std::vector<LinearOperator<T>*> children() const override {
    return {edges_.before.get(), nodal_solver_.get(), P_.get(), R_.get()};
  }

  OperatorTraits own_traits() const override { return {.keeps_definiteness = true}; }

  std::string describe() const override {
    return "on the edges:\n" + indented(edges_.before->describe()) + "on " + std::to_string(spaces()) +
           " auxiliary spaces of " + std::to_string(geometry_.gradient->columns().size()) + " nodes:\n" +
           indented(nodal_solver_->describe());
  }

 private:
  bool smoother_exists() const { return edges_.before != nullptr; }
  int spaces() const { return 1 + static_cast<int>(geometry_.extents.basis.size()); }

  // All the spaces' products have one pattern, and so share one plan.
  void project(const Matrix<T>& edges) {
    const GhostedCsr<T> A = ghosted(edges.entries());
    const Buffer<T> is_free = free_edges(A);
    Interleaved<T> interpolations(spaces(), Stacking::side_by_side), products(spaces(), Stacking::diagonal);
    for (int c = 0; c < spaces(); ++c) {
      Entries<T> P =
          interpolation(*geometry_.gradient, c == 0 ? nullptr : geometry_.extents.basis[c - 1], is_free.data());
      interpolations.put(c, P);
      const Entries<T> R = adjoint(P);
      Entries<T> product = galerkin_({R.pattern, Buffer<T>::borrow(A.exec(), R.values.data(), R.values.size())},
                                     borrowed(A), std::move(P));
      products.put(c, c == 0 ? cleaned(std::move(product), R, edges) : std::move(product));
    }
    std::move(products).store_in(nodal_);
    std::move(interpolations).store_in(P_);
    Entries<T> restriction = adjoint(P_->entries());
    if (R_) restriction.pattern = R_->entries().pattern;
    R_ ? R_->update(std::move(restriction)) : void(R_ = matrix_with(std::move(restriction)));
    for (Matrix<T>* transfer : {P_.get(), R_.get()}) transfer->use_format(Format::teams);
  }

  void make_solvers() {
    using namespace parameter;
    Device& device = this->device();
    edges_.allocate();
    Defaults smoothing;
    smoothing.set(ksp_type, Ksp::chebyshev).set(norm, NormType::none).set(max_it, 2).set(pc_type, Pc::jacobi);
    smoothing.set(jacobi_divisor, JacobiDivisor::row_l1_norm).set(chebyshev_estimate, {0, 0.15, 0, 1});
    const Nesting<T> nesting{Nesting<T>::Role::smoother, Rounding::refused, true, edges_.iterate()};
    edges_.before = edges_.after = std::make_shared<KrylovSolver<T>>(
        Operators<T>{edges_.A, edges_.A}, SolverSpec(options_.inner("ams_smoother_").with_defaults(smoothing)),
        nesting);

    // With the constants named, multigrid does not take the interleaved spaces for the unknowns of a solid.
    const auto vector = [&] { return make_buffer<T>(device, nodal_->local_rows(), of_ams); };
    const auto constants = std::make_shared<Buffer<T>>(vector());
    vector_ops<T>(device).fill(device, array_of(*constants), Real<T>(1 / std::sqrt(double(nodal_->rows().size()))));
    nodal_->change_hints().near_null_space = {{constants->data()}, constants};
    nodal_b_ = vector(), nodal_x_ = vector();
    nodal_solver_ = inner_solver<T>(
        {nodal_, nodal_}, options_.inner("ams_nodal_").with_defaults(Defaults().set(pc_type, Pc::gamg)), rounding_);
  }

  OptionReader options_;
  Rounding rounding_;
  EdgeGeometry<T> geometry_;
  bool is_summed_;  // The edges' matrix is a copy that holds the real parts plus the imaginary ones.
  Grid<T> edges_;
  Galerkin<T> galerkin_;
  std::shared_ptr<Matrix<T>> P_, R_, nodal_;
  std::shared_ptr<KrylovSolver<T>> nodal_solver_;
  Buffer<T> nodal_b_, nodal_x_;
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_ams(const PreconditionerRequest<T>& request) {
  const EdgeGeometry<T>& geometry =
      (request.matrix("ams").hints().edges.gradient ? request.A : request.system).hints().edges;
  if (!geometry.gradient) {
    throw Error("-" + request.options.prefix() +
                "pc_type ams needs the discrete gradient and the nodes' coordinates, and this matrix has none: call "
                "CsrMatrix::set_discrete_gradient, or give the command -gradient and -coordinates");
  }
  auto M = std::make_shared<AuxiliarySpaces<T>>(request, geometry);
  M->update(request.A);
  return M;
}

}  // namespace

template <class T>
PreconditionerType<T> ams() {
  return {.name = "ams", .make = new_ams<T>, .inner_prefixes = ams_prefixes, .needs_standard_form = true};
}

KRAIT_INSTANTIATE_FUNCTION(ams)

}  // namespace krait::detail::KRAIT_BACKEND
