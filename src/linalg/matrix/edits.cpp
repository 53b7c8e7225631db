#include "linalg/matrix/edits.hpp"

#include <algorithm>

#include "linalg/arrays/users_array.hpp"
#include "linalg/assembly/edit_ops.hpp"
#include "linalg/assembly/plan.hpp"

namespace krait::detail {
namespace {

constexpr const char* for_edits = "a matrix's new entries";

// Adds `count` zero entries to this rank's rows; list(rows, columns) writes their global indices. set_values() still
// takes values in the order of the original COO or CSR input.
template <class T, class List>
void grow(Matrix<T>& A, Index count, const List& list) {
  Device& device = A.device();
  const Event event(device, "MatGrowPattern");
  const PatternOps& ops = pattern_ops(device);
  const PatternView old = A.pattern().view();
  Entries<T> grown;
  {
    Buffer<Index> rows, columns;
    device.comm().share_errors([&] {
      checked_count(old.entries + count);
      rows = Buffer<Index>(device, old.entries + count, for_edits);
      columns = Buffer<Index>(device, rows.size(), for_edits);
      ops.list_entries(device, old, rows.data(), columns.data());
      list(rows.data() + old.entries, columns.data() + old.entries);
    });
    const Coordinates both{static_cast<Offset>(rows.size()), indices_of(rows), indices_of(columns)};
    grown.pattern = plan_coo(A.rows(), A.columns(), both).pattern;
  }
  std::optional<ValueSource<T>>& source = A.source();
  const PatternView wider = grown.pattern->view();
  Buffer<Offset> places_of_source;
  device.comm().share_errors([&] {
    grown.values = Buffer<T>(device, wider.entries, for_edits);
    const AssemblyMap moved{old.entries, wider.entries, ops.relocate(device, wider, old, nullptr)};
    moved.run(device, A.values().data(), grown.values.data());
    if (source) places_of_source = ops.relocate(device, wider, old, source->plan.places.data());
  });
  if (source) {
    source->plan.places = std::move(places_of_source);
    source->plan.size = wider.entries;
  }
  A.replace(std::move(grown), std::exchange(source, std::nullopt));
}

// Adds the missing diagonal entries of the listed rows, or of all rows if the list is null.
template <class T>
void require_diagonal(Matrix<T>& A, const std::vector<Local>* on_host, Array<const Local> rows) {
  Device& device = A.device();
  if (device.comm().allreduce(pattern_ops(device).has_diagonal(device, A.view(), rows) ? 0 : 1) == 0) return;
  grow(A, rows.size, [&](Index* new_rows, Index* new_columns) {
    std::vector<Index> global(rows.size);
    for (Local at = 0; at < rows.size; ++at) global[at] = A.rows().first() + (on_host ? (*on_host)[at] : at);
    for (Index* to : {new_rows, new_columns}) device.copy(to, global.data(), global.size() * sizeof(Index));
  });
}

// Collective. Returns this rank's share of the rows that any rank lists, as sorted, unique local indices.
std::vector<Local> own_rows(const Layout& layout, std::string_view call, IndexSpan rows) {
  const Communicator& comm = device_of(layout.context()).comm();
  ItemsByRank<Index> named;
  comm.share_errors([&] {
    if (rows.size() > 0) check_users_array(device_of(layout.context()), call, MemorySpace::host, rows.data());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      if (rows[at] >= layout.size()) fail_out_of_range(call, "row", rows[at], layout.size());
      if (rows[at] >= 0) named[layout.owner(rows[at])].push_back(rows[at]);
    }
  });
  std::vector<Local> own;
  for (const auto& [rank, some] : comm.sparse_alltoall(named)) {
    for (const Index row : some) own.push_back(static_cast<Local>(row - layout.first()));
  }
  std::ranges::sort(own);
  own.erase(std::unique(own.begin(), own.end()), own.end());
  return own;
}

}  // namespace

template <class T>
void merge(Matrix<T>& A, T alpha, const Entries<T>& B, Insertion how) {
  Device& device = A.device();
  const Event event(device, "MatMerge");
  if (A.entries().pattern == B.pattern && how == Insertion::add) {
    vector_ops<T>(device).waxpy(device, array_of(A.values()), alpha, B.values.data(), A.values().data());
  } else {
    const PatternOps& ops = pattern_ops(device);
    if (device.comm().allreduce(ops.covers(device, A.view(), B.view()) ? 0 : 1) > 0) {
      grow(A, B.pattern->entries(),
           [&](Index* rows, Index* columns) { ops.list_entries(device, B.view(), rows, columns); });
    }
    edit_ops<T>(device).merge(device, A.view(), alpha, B.view(), how);
  }
  A.values_changed();
}

template <class T>
void shift(Matrix<T>& A, T alpha) {
  require_diagonal(A, nullptr, {nullptr, A.local_rows()});
  edit_ops<T>(A.device()).shift(A.device(), A.view(), alpha);
  A.values_changed();
}

template <class T>
void zero_rows(Matrix<T>& A, std::string_view call, const RowsToZero<T>& request) {
  Device& device = A.device();
  const Event event(device, "MatZeroRows");
  const std::vector<Local> own = own_rows(A.rows(), call, request.rows);
  Buffer<Local> listed;
  device.comm().share_errors([&] { listed = Buffer<Local>(device, own, for_edits); });
  const Array<const Local> rows{listed.data(), static_cast<Local>(own.size())};
  if (request.diagonal != T{}) require_diagonal(A, &own, rows);

  Buffer<T> marks, marks_of_ghosts;
  device.comm().share_errors([&] {
    marks = Buffer<T>(device, A.local_rows(), for_edits);
    marks_of_ghosts = Buffer<T>(device, request.with_columns ? A.remote().cols : 0, for_edits);
    A.halo().reserve(sizeof(T));
  });
  marks.zero();
  edit_ops<T>(device).mark(device, rows, marks.data());
  Dirichlet<T> condition{
      {marks.data(), marks_of_ghosts.data()}, request.diagonal, request.with_columns, {request.x}, request.b};
  if (request.with_columns) {
    device.copy(marks_of_ghosts.data(), A.halo().run(marks.data()), marks_of_ghosts.bytes());
    if (request.corrects_rhs) condition.x.ghosts = A.halo().run(request.x);
  }
  edit_ops<T>(device).impose(device, A.view(), condition);
  A.values_changed();
}

KRAIT_INSTANTIATE_FUNCTION(merge)
KRAIT_INSTANTIATE_FUNCTION(shift)
KRAIT_INSTANTIATE_FUNCTION(zero_rows)

}  // namespace krait::detail
