// Block preconditioners for systems with several fields (Brown, Knepley, May, McInnes and Smith, 2012).
//
// Each type is a sequence of steps x[i] = solve[i](b[i] - sum of A[i][j] x[j]), summed over the other fields solved so
// far. In symmetric_multiplicative, a field's second step also subtracts its own term, and corrects x[i]. With schur,
// the second field's operator is the Schur complement.
#include <fmt/format.h>

#include <numeric>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "linalg/layout/layout_checks.hpp"
#include "solvers/automatic/inner_solver.hpp"
#include "solvers/precond/schur_choice.hpp"
#include "solvers/precond/splitting.hpp"

namespace krait::detail {
namespace {

constexpr const char* for_a_field = "a field";
constexpr std::string_view fieldsplit_prefixes[] = {"fieldsplit_", "fieldsplit_*_"};

struct Steps {
  std::string description;
  std::vector<std::size_t> fields;
  bool subtracts = true;
  bool is_schur = false;
  bool corrects = false;
  double last_scale = 1;
};

Steps steps_for(const Splitting& splitting, const OptionReader& options) {
  const std::size_t count = splitting.fields.size();
  std::string type = options.choice(fieldsplit_options(), "pc_fieldsplit_type");
  if (type.empty()) type = splitting.is_saddle_point ? "schur" : "multiplicative";
  Steps steps{type, std::vector<std::size_t>(count), type != "additive", type == "schur",
              type == "symmetric_multiplicative"};
  std::iota(steps.fields.begin(), steps.fields.end(), 0);
  for (std::size_t field = count - 1; steps.corrects && field-- > 0;) steps.fields.push_back(field);
  if (!steps.is_schur) return steps;

  if (count != 2) fail("-{}pc_fieldsplit_type schur needs two fields, but there are {}", options.prefix(), count);
  const std::string factors = options.choice(fieldsplit_options(), "pc_fieldsplit_schur_fact_type");
  steps.description += ", " + factors;
  if (factors == "upper") steps.fields = {1, 0};
  if (factors == "full") steps.fields = {0, 1, 0};
  if (factors == "diag")
    steps.subtracts = false, steps.last_scale = options.get(fieldsplit_options(), "pc_fieldsplit_schur_scale").real();
  return steps;
}

template <class T>
class FieldSplit final : public Preconditioner<T> {
 public:
  // Collective.
  FieldSplit(const Matrix<T>& A, const PreconditionerRequest<T>& request, const Splitting& splitting)
      : Preconditioner<T>(A),
        options_(request.options),
        rounding_(request.rounding),
        steps_(steps_for(splitting, options_)),
        system_(request.system),
        hints_(A.hints().of_fields) {
    hints_.insert(system_.hints().of_fields.begin(), system_.hints().of_fields.end());
    for (const auto& [name, hints] : hints_) {
      if (std::ranges::count(splitting.fields, name, &FieldRows::name) == 0)
        fail("the matrix has hints for a field {}, but -{}pc_type fieldsplit has none of that name", quote(name),
             options_.prefix());
    }
    for (const FieldRows& rows : splitting.fields) add_field(A, rows);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      for (std::size_t j = 0; j < fields_.size(); ++j) {
        const bool is_needed = i == j || steps_.subtracts || steps_.is_schur;
        fields_[i].blocks.push_back(is_needed ? std::make_shared<Matrix<T>>(fields_[i].R->rows(), fields_[j].R->rows())
                                              : nullptr);
      }
      fields_[i].products.resize(fields_.size());
    }
  }

  bool update(const LinearOperator<T>& source) override {
    const Matrix<T>& A = *as_matrix(source);
    for (Field& field : fields_) cut_out(A, field);
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (sparse_schur_ && i == 1) sparse_schur_->refresh();
      if (solvers_.size() == i) solvers_.push_back(make_solver(A, i));
      set_up_solver(i);
    }
    return true;
  }

  // A field's own matrix can change while A does not.
  void prepare() override {
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      if (!fields_[i].own) continue;
      fields_[i].own->notice_changes();
      if (fields_[i].of_own != last_change(*fields_[i].own)) set_up_solver(i);
    }
    Preconditioner<T>::prepare();
  }

  std::vector<LinearOperator<T>*> children() const override {
    std::vector<LinearOperator<T>*> parts(solvers_.size());
    std::ranges::transform(solvers_, parts.begin(), [](const auto& solver) { return solver.get(); });
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      for (std::size_t j = 0; j < fields_.size(); ++j) {
        if (i != j || steps_.corrects) parts.push_back(fields_[i].blocks[j].get());
      }
    }
    return parts;
  }

  OperatorTraits own_traits() const override {
    return {.keeps_definiteness = !steps_.is_schur && (!steps_.subtracts || steps_.fields.back() == 0)};
  }

  void apply(const T* b, T* x) const override {
    Device& device = this->device();
    const VectorOps<T>& ops = vector_ops<T>(device);
    std::vector<bool> is_solved(fields_.size());
    for (const std::size_t i : steps_.fields) {
      const Field& field = fields_[i];
      const bool corrects = steps_.corrects && is_solved[i];
      T* work = corrects ? field.correction.data() : field.x.data();
      field.R->apply(b, field.r.data());
      for (std::size_t j = 0; steps_.subtracts && j < fields_.size(); ++j) {
        if (!is_solved[j] || (j == i && !corrects)) continue;
        field.blocks[j]->apply(fields_[j].x.data(), work);
        ops.waxpy(device, array_of(field.r), T{-1}, work, field.r.data());
      }
      solvers_[i]->apply(field.r.data(), work);
      if (corrects) ops.waxpy(device, array_of(field.x), T{1}, work, field.x.data());
      is_solved[i] = true;
    }
    if (steps_.last_scale != 1) ops.scale(device, array_of(fields_.back().x), Real<T>(steps_.last_scale));
    for (const Field& field : fields_) {
      const GatherView scatter{.order = field.places.data()};
      ops.gather(device, {x, this->local_rows()}, &field == fields_.data() ? Insertion::set : Insertion::add, scatter,
                 field.x.data(), nullptr);
    }
  }

  std::string describe() const override {
    std::string text = steps_.description + '\n';
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      text += fmt::format("field {}, {} rows:\n{}", fields_[i].name, fields_[i].R->rows().size(),
                          indented(solvers_[i]->describe()));
    }
    return text;
  }

 private:
  struct Field {
    std::string name;
    std::shared_ptr<const std::vector<Index>> rows;
    std::shared_ptr<Matrix<T>> R, R_transposed = nullptr;
    Buffer<Offset> places = {};  // Each matrix row's index in the field, or -1.
    Buffer<T> r = {}, x = {}, correction = {};
    std::vector<std::shared_ptr<Matrix<T>>> blocks = {};
    CachedSpgemm<T> product_of_rows = {};
    std::vector<CachedSpgemm<T>> products = {};
    std::shared_ptr<Matrix<T>> own = nullptr;  // The user's matrix, if the preconditioner is built from that.
    Stamp of_own = 0;
  };

  void set_up_solver(std::size_t i) {
    Field& field = fields_[i];
    if (field.own) field.of_own = last_change(*field.own);
    solvers_[i]->set_up();
  }

  void add_field(const Matrix<T>& A, const FieldRows& given) {
    Device& device = A.device();
    auto rows = std::make_shared<std::vector<Index>>();
    std::vector<Offset> places(A.local_rows(), -1);
    for (const Local row : given.rows) {
      places[row] = static_cast<Offset>(rows->size());
      rows->push_back(A.rows().first() + row);
    }
    const Layout layout = Layout::from_local_size(A.rows().context(), std::ssize(*rows), given.block_size);
    Field& field = fields_.emplace_back(Field{given.name, rows, selection<T>(layout, A.rows(), *rows)});
    field.R_transposed = transposed_selection(*field.R);
    device.comm().share_errors([&] {
      field.places = Buffer<Offset>(device, places, for_a_field);
      field.r = Buffer<T>(device, rows->size(), for_a_field);
      field.x = Buffer<T>(device, rows->size(), for_a_field);
      if (steps_.corrects) field.correction = Buffer<T>(device, rows->size(), for_a_field);
    });
  }

  // A[i][j] = R[i] A R[j]^T
  void cut_out(const Matrix<T>& A, Field& field) {
    const Entries<T> rows = field.product_of_rows(field.R->entries(), A.entries());
    for (std::size_t j = 0; j < fields_.size(); ++j) {
      if (!field.blocks[j]) continue;
      field.blocks[j]->update(field.products[j](rows, fields_[j].R_transposed->entries()));
      if (&field != &fields_[j] || steps_.corrects) field.blocks[j]->prepare();
    }
  }

  // Restricts to a field those basis vectors that vanish outside it, such as a constant pressure.
  Subspace<T> within(const Field& field, const Subspace<T>& space) const {
    Device& device = this->device();
    const auto parts = std::make_shared<std::vector<Buffer<T>>>();
    Subspace<T> result;
    for (const T* vector : space.basis) {
      field.R->apply(vector, field.r.data());
      if (two_norm(device, {array_of(field.r)}) < 1 - 100 * epsilon<T>) continue;
      device.comm().share_errors(
          [&] { result.basis.push_back(parts->emplace_back(field.r.clone(for_a_field)).data()); });
      result.owner = parts;
    }
    return result;
  }

  std::shared_ptr<KrylovSolver<T>> make_solver(const Matrix<T>& A, std::size_t i) {
    Field& field = fields_[i];
    const std::string own_prefixes[] = {"fieldsplit_", "fieldsplit_" + field.name + "_"};
    OptionReader options = options_.inner(own_prefixes);
    const FieldHints<T>& hints = hints_[field.name];
    std::shared_ptr<Matrix<T>> entries = field.blocks[i];
    std::shared_ptr<LinearOperator<T>> block = entries, source = entries;
    field.own = hints.matrix;
    if (steps_.is_schur && i == 1) {
      const TwoByTwo<T> blocks{fields_[0].blocks[0], fields_[0].blocks[1], field.blocks[0], field.blocks[1]};
      A.device().comm().share_errors([&] { block = std::make_shared<SchurComplement<T>>(blocks, solvers_[0]); });
      const Matrix<T>* system = as_matrix(system_);
      const bool has_own_block =
          system && system->properties().zero_diagonals > 0 && A.properties().zero_diagonals == 0;
      const SchurSource from = choose_for_schur(blocks, {hints.matrix != nullptr, has_own_block}, options_, options);
      steps_.description += ", preconditioned from " + choices_in(parameter::schur_source.choices)[std::size_t(from)];
      if (from != SchurSource::user) field.own = nullptr;
      if (from == SchurSource::self) source = block;
      if (from == SchurSource::selfp) {
        sparse_schur_.emplace(blocks).refresh();
        source = entries = sparse_schur_->matrix();
      }
    }
    const Subspace<T> null_space = within(field, system_.null_space().owner ? system_.null_space() : A.null_space());
    block->change_hints().null_space = null_space;
    const std::string what = "field " + field.name;
    if (field.own) {
      require_same_layout("CsrMatrix::set_field_matrix", "the matrix", field.own->rows(), what, block->rows());
      A.rows().context().agree([&] { field.own->require_assembled("CsrMatrix::set_field_matrix"); });
      field.own->notice_changes();
      return inner_solver<T>({block, field.own}, options, rounding_);
    }
    if (source == entries && entries->rows().size() > 0 && entries->couplings().largest_entry.value <= 0) {
      throw FailedSetUp({.cause = Failure::Cause::zero_field, .subject = field.name});
    }
    if (hints.of_near_null_space)
      require_same_layout("CsrMatrix::set_field_near_null_space", "its vectors", *hints.of_near_null_space, what,
                          block->rows());
    entries->set_users_rows([&A, rows = field.rows](Index row) { return A.users_row((*rows)[row]); });
    source->change_hints().null_space = null_space;
    source->change_hints().near_null_space =
        hints.of_near_null_space
            ? hints.near_null_space
            : within(field, A.near_null_space().owner ? A.near_null_space() : system_.near_null_space());
    return inner_solver<T>({block, source}, options, rounding_);
  }

  OptionReader options_;
  Rounding rounding_;
  Steps steps_;
  const LinearOperator<T>& system_;
  std::map<std::string, FieldHints<T>> hints_;
  std::vector<Field> fields_;
  std::optional<SparseSchurComplement<T>> sparse_schur_;
  std::vector<std::shared_ptr<KrylovSolver<T>>> solvers_;
};

template <class T>
std::shared_ptr<Preconditioner<T>> new_fieldsplit(const PreconditionerRequest<T>& request) {
  const Matrix<T>& A = request.matrix("fieldsplit");
  auto M = std::make_shared<FieldSplit<T>>(A, request, splitting_of(A, request.system, request.options));
  M->update(A);
  return M;
}

}  // namespace

template <class T>
PreconditionerType<T> fieldsplit() {
  return {"fieldsplit", fieldsplit_options(), new_fieldsplit<T>, fieldsplit_prefixes};
}

KRAIT_INSTANTIATE_FUNCTION(fieldsplit)

}  // namespace krait::detail
