#include "linalg/gather/gathered_matrix.hpp"

#include <numeric>

#include "linalg/gather/merged_order.hpp"
#include "linalg/matrix/input.hpp"

namespace krait::detail {
namespace {

// All is collective.
template <class T>
class GatheredMatrix {
 public:
  explicit GatheredMatrix(const Matrix<T>& A)
      : A_(A),
        group_(*group_of(A.rows())),
        rows_(A.rows()),
        columns_(A.columns()),
        order_(with_shared_errors(A.device(), [&] { return MergedOrder(A.pattern(), columns_); })) {
    A.columns().size() > most_local_items ? plan<Index>() : plan<Local>();
  }

  const std::shared_ptr<Matrix<T>>& follow() {
    if (of_values_ != A_.values_version()) move_values();
    if (of_hints_ != A_.hints_version()) move_hints();
    for (const auto& [name, field] : A_.hints().of_fields) {
      if (!field.matrix) continue;
      A_.device().comm().share_errors([&, &P = *field.matrix] { P.require_assembled("a field's matrix"); });
      field.matrix->notice_changes();
      const std::shared_ptr<Matrix<T>> P = gathered(*field.matrix);
      if (B_ && B_->hints().of_fields.at(name).matrix != P) B_->change_hints().of_fields.at(name).matrix = P;
    }
    return B_;
  }

 private:
  static constexpr const char* purpose = "a gathered matrix";

  template <class Column>
  void plan() {
    const std::vector<Offset> counts = group_.members().allgather(A_.pattern().entries());
    const Offset base = std::reduce(counts.begin(), counts.begin() + group_.members().rank());
    const std::size_t rows = A_.local_rows(), entries = A_.values().size();
    const Buffer<Offset> offsets = group_.room_for<Offset>(rows + (group_.drives() ? 1 : 0), purpose);
    const Buffer<Column> columns = group_.room_for<Column>(entries, purpose);
    group_.collect<Offset>(
        rows, [&](std::size_t first, std::span<Offset> to) { order_.offsets(first, to, base); }, offsets.data());
    group_.collect<Column>(
        entries, [&](std::size_t first, std::span<Column> to) { order_.columns(first, to); }, columns.data());
    group_.run([&] {
      const Offset total = std::reduce(counts.begin(), counts.end());
      group_.card().copy(offsets.data() + offsets.size() - 1, &total, sizeof total);
      B_ = std::make_shared<Matrix<T>>(rows_.get(), columns_.get());
      const CsrIndices indices{
          {offsets.data(), offsets.size()}, {columns.data(), columns.size()}, columns.size(), MemorySpace::device};
      set_plan(*B_, plan_csr(rows_.get(), columns_.get(), indices, Ownership::copy));
      B_->set_users_rows([rows = rows_](Index row) { return rows.users_row(row); });
    });
  }

  // With several groups, a driver splits its rows into two blocks again.
  void move_values() {
    const bool is_in_order = group_.members().size() == A_.device().comm().size();
    const Buffer<T> merged = is_in_order ? Buffer<T>() : group_.room_for<T>(A_.values().size(), purpose);
    const auto fill = [&](std::size_t first, std::span<T> to) { order_.values(first, to, A_.values().data()); };
    group_.collect<T>(A_.values().size(), fill, B_ && is_in_order ? B_->values().data() : merged.data());
    group_.run([&] {
      is_in_order ? B_->values_changed()
                  : take_values<T>(*B_, {merged.data(), merged.size()}, MemorySpace::device, Insertion::set);
    });
    of_values_ = A_.values_version();
  }

  void move_hints() {
    const Hints<T>& given = A_.hints();
    const auto copy_of = [](const std::shared_ptr<const Matrix<T>>& P) {
      return P ? GatheredMatrix(*P).detached() : nullptr;
    };
    Hints<T> hints{columns_.gathered(given.null_space), columns_.gathered(given.near_null_space),
                   rows_.gathered(given.fields)};
    for (const auto& [P, R] : given.grids) hints.grids.push_back({copy_of(P), copy_of(R)});
    hints.edges = {copy_of(given.edges.gradient), rows_.gathered(given.edges.extents)};
    for (const auto& [name, field] : given.of_fields) {
      FieldHints<T>& own = hints.of_fields[name];
      if (!field.of_near_null_space) continue;
      const GatheredLayout layout(*field.of_near_null_space);
      own.near_null_space = layout.gathered(field.near_null_space);
      if (B_) own.of_near_null_space = layout.get();
    }
    if (B_) B_->change_hints() = std::move(hints);
    of_hints_ = A_.hints_version();
  }

  // For a matrix that never changes.
  std::shared_ptr<Matrix<T>> detached() && {
    move_values();
    return std::move(B_);
  }

  const Matrix<T>& A_;
  Group& group_;
  GatheredLayout rows_, columns_;
  MergedOrder order_;
  std::shared_ptr<Matrix<T>> B_;
  Stamp of_values_ = 0, of_hints_ = 0;
};

}  // namespace

template <class T>
bool can_be_gathered(const LinearOperator<T>& A) {
  const Group* group = group_of(A.rows());
  const Matrix<T>* matrix = as_matrix(A);
  if (!group || !matrix) return false;
  if (matrix->pattern().nonzeros + A.rows().size() + A.columns().size() <= most_local_items) return true;
  const Index share =
      group->members().allreduce(matrix->pattern().entries() + A.rows().local_size() + A.columns().local_size());
  return A.device().comm().allreduce(share > most_local_items ? 1 : 0) == 0;
}

template <class T>
std::shared_ptr<Matrix<T>> gathered(Matrix<T>& A) {
  const Event event(A.device(), "MatGather");
  if (!A.gathered()) A.gathered() = std::make_shared<GatheredMatrix<T>>(A);
  return static_cast<GatheredMatrix<T>*>(A.gathered().get())->follow();
}

KRAIT_INSTANTIATE_FUNCTION(can_be_gathered)
KRAIT_INSTANTIATE_FUNCTION(gathered)

}  // namespace krait::detail
