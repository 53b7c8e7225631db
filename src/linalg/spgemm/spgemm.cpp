#include "linalg/spgemm/spgemm.hpp"

#include <algorithm>

#include "exec/event_log.hpp"
#include "exec/hash.hpp"
#include "kernels/tiles.hpp"
#include "linalg/matrix/transpose.hpp"
#include "linalg/spgemm/foreign_columns.hpp"
#include "spgemm_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

constexpr const char* for_spgemm = "a matrix product";

struct Stretch {
  Offset begin;
  Offset end;
};

// The range of entries of each row of B that other ranks have requested.
std::vector<Stretch> stretches_of(const GhostedPattern& B, const Exchange& halo) {
  const Buffer<Stretch> asked_for = make_buffer<Stretch>(B.exec(), halo.sent_count());
  Stretch* stretch = asked_for.data();
  const Local* asked = halo.sent_places();
  const Offset* offsets = B.block.offsets.data();
  B.exec().for_each(
      halo.sent_count(), KRAIT_LAMBDA(Local at) {
        stretch[at] = {offsets[asked[at]], offsets[asked[at] + 1]};
      });
  return asked_for.download();
}

void plan_fetch(const GhostedPattern& B, const std::vector<Index>& rows, SpgemmPlan& plan) {
  Executor& exec = B.exec();
  const Exchange halo = halo_for(B.rows, rows);
  ItemsByRank<Local> lengths, places;
  exec.comm().share_errors([&] {
    const std::vector<Stretch> stretches = stretches_of(B, halo);
    for (const Route& route : halo.sends()) {
      for (const auto [begin, end] : std::span(stretches).subspan(route.first, route.count)) {
        lengths[route.rank].push_back(end - begin);
        for (Offset k = begin; k < end; ++k) places[route.rank].push_back(k);
      }
    }
  });
  const ItemsByRank<Local> coming = exec.comm().sparse_alltoall(lengths);
  exec.comm().share_errors([&] {
    const Index own = B.block.view().entries;
    std::vector<Route> receives;
    Index count = 0;
    plan.ends.clear();
    for (const auto& [rank, some] : coming) {
      const Index first = count;
      for (const Local length : some) {
        plan.ends.push_back(checked_count(own + (count += length)));
      }
      if (count > first) receives.push_back({rank, static_cast<int>(first), static_cast<int>(count - first)});
    }
    plan.fetch = Exchange(exec, places, std::move(receives));
  });
}

// B's ghosts, and those among the fetched columns.
std::vector<Index> all_ghosts(const GhostedPattern& B, const Index* fetched, std::size_t count) {
  const std::vector<Index> added = foreign_columns(
      B.exec(), static_cast<Offset>(count), Range(B.columns), KRAIT_LAMBDA(Offset k) { return fetched[k]; });
  std::vector<Index> ghosts;
  std::set_union(B.ghosts.begin(), B.ghosts.end(), added.begin(), added.end(), std::back_inserter(ghosts));
  return ghosts;
}

// Renumbers B's ghost columns as positions in `ghosts`, a superset of B's own.
void widen_ghosts(GhostedPattern& B, const std::vector<Index>& ghosts) {
  if (B.ghosts == ghosts) return;
  const Local own = B.own_columns();
  std::vector<Local> places;
  for (Local at = 0; const Index ghost : B.ghosts) {
    while (ghosts[at] != ghost) ++at;
    places.push_back(own + at);
  }
  const Buffer<Local> uploaded = upload(B.exec(), places);
  const Local* place = uploaded.data();
  Local* columns = B.block.columns.data();
  B.exec().for_each(
      B.block.view().entries, KRAIT_LAMBDA(Offset k) {
        if (columns[k] >= own) columns[k] = place[columns[k] - own];
      });
}

void append_rows(GhostedPattern& B, const Index* fetched, const SpgemmPlan& plan) {
  Executor& exec = B.exec();
  const Range own(B.columns);
  const Offset kept = B.block.view().entries, entries = kept + static_cast<Offset>(plan.fetch.received_count());
  B.block.cols = GhostedPattern::with_ghosts(own.count, std::ssize(plan.ghosts));
  const Local old_rows = B.block.rows, ghost_count = B.block.cols - own.count;
  B.block.rows = GhostedPattern::with_ghosts(old_rows, std::ssize(plan.ends));
  B.block.columns = std::move(B.block.columns).grown(exec, entries, for_spgemm);
  B.block.offsets = std::move(B.block.offsets).grown(exec, B.block.rows + 1, for_spgemm);
  exec.copy(B.block.offsets.data() + old_rows + 1, plan.ends.data(), plan.ends.size() * sizeof(Offset));

  const Buffer<Index> ghost_indices = upload(exec, plan.ghosts);
  const Index* ghosts = ghost_indices.data();
  Local* appended = B.block.columns.data() + kept;
  exec.for_each(
      entries - kept, KRAIT_LAMBDA(Offset k) {
        appended[k] =
            own.owns(fetched[k]) ? Local(fetched[k] - own.first) : own.count + find(ghosts, 0, ghost_count, fetched[k]);
      });
}

void fetch_columns(GhostedPattern& B, SpgemmPlan& plan) {
  Executor& exec = B.exec();
  const Buffer<Index> ghost_indices = upload(exec, B.ghosts);
  const Index* ghosts = ghost_indices.data();
  const Local* column = B.block.columns.data();
  const Range own(B.columns);
  const Index* fetched = exchange_items<Index>(
      exec, plan.fetch,
      KRAIT_LAMBDA(Offset k) { return column[k] < own.count ? own.first + column[k] : ghosts[column[k] - own.count]; });
  plan.fetch.free_outgoing();
  exec.comm().share_errors([&] {
    if (!plan.exists()) plan.ghosts = all_ghosts(B, fetched, plan.fetch.received_count());
    widen_ghosts(B, plan.ghosts);
    append_rows(B, fetched, plan);
  });
  plan.fetch.free_messages();
}

template <class T>
void fetch_values(GhostedCsr<T>& B, const Exchange& fetch) {
  Executor& exec = B.exec();
  const T* value = B.values.data();
  const T* fetched = exchange_items<T>(
      exec, fetch, KRAIT_LAMBDA(Offset k) { return value[k]; });
  fetch.free_outgoing();
  exec.comm().share_errors([&] {
    const std::size_t kept = B.values.size();
    B.values = std::move(B.values).grown(exec, kept + fetch.received_count(), for_spgemm);
    exec.copy(B.values.data() + kept, fetched, fetch.received_count() * sizeof(T));
  });
  fetch.free_messages();
}

// Appends to B the off-rank rows that match A's ghost columns. Columns and values are sent separately, because these
// buffers set the peak memory on a rank onto which coarse rows are agglomerated.
template <class T>
void extend(GhostedCsr<T>& B, const GhostedPattern& A, SpgemmPlan& plan) {
  const Event event(B.exec(), "MatProductFetch");
  if (!plan.exists()) plan_fetch(B, A.ghosts, plan);
  fetch_columns(B, plan);
  fetch_values(B, plan.fetch);
}

// Hashes each row's set of columns, regardless of order. Different sets collide with probability 2^-64.
Buffer<std::uint64_t> fingerprints(Executor& exec, const BlockView& A) {
  Buffer<std::uint64_t> result = make_buffer<std::uint64_t>(exec, A.rows);
  std::uint64_t* fingerprint = result.data();
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local row) {
        const auto sum = team.sum<std::uint64_t>(A.offsets[row], A.offsets[row + 1],
                                                 [&](Offset k) { return mix_bits(A.columns[k] + 1); });
        if (team.leads()) fingerprint[row] = sum;
      });
  return result;
}

// The rows of one node usually share their columns, in A and in B, so the symbolic phase visits only one of them.
void count_by_nodes(const GhostedPattern& left, const BlockView& B, Offset* lengths) {
  Executor& exec = left.exec();
  const BlockView A = left.block.view();
  const Buffer<std::uint64_t> of_left = fingerprints(exec, A), of_right = fingerprints(exec, B);
  const std::uint64_t *a = of_left.data(), *b = of_right.data();
  const int block_size = left.rows.block_size();
  const auto repeats = KRAIT_LAMBDA(Local row) { return row % block_size != 0 && a[row] == a[row - 1]; };
  const GhostedCsr<char> needed = select<char>(
      left,
      KRAIT_LAMBDA(Local row, Offset k) {
        return !repeats(row) && (k == A.offsets[row] || b[A.columns[k]] != b[A.columns[k - 1]]);
      },
      KRAIT_LAMBDA(Local /*row*/, Offset /*k*/) { return char{}; });
  count_product(exec, needed.block.view(), B, lengths, block_size);
  exec.for_each(
      A.rows / block_size, KRAIT_LAMBDA(Local node) {
        for (Local row = node * block_size; row < (node + 1) * block_size; ++row) {
          if (repeats(row)) lengths[row] = lengths[row - 1];
        }
      });
}

// The symbolic phase on the patterns of the tiles, which are nine times smaller. Returns false if there are none.
bool plan_by_tiles(const GhostedPattern& left, const GhostedPattern& right, SpgemmPlan& plan) {
  Executor& exec = left.exec();
  if (right.columns.block_size() % tile_size != 0) return false;
  const auto A = tiles_of(exec, left.block.view(), tile_size);
  const auto B = A ? tiles_of(exec, right.block.view(), tile_size) : std::nullopt;
  if (!B) return false;
  Buffer<Offset> lengths = make_buffer<Offset>(exec, A->rows + 1);
  count_product(exec, A->view(), B->view(), lengths.data(), 1);
  plan.tiles = block_from(exec, std::move(lengths), B->cols);
  const BlockView C = plan.tiles.view();
  list_product(exec, A->view(), B->view(),
               {C.entries, C.longest_row, C.offsets, plan.tiles.columns.data(), nullptr, ColumnOrder::rising});

  plan.entries = checked_count(std::int64_t{C.entries} * tile_entries);
  plan.result = {
      left.block.rows, right.block.cols, C.longest_row * tile_size, make_buffer<Offset>(exec, left.block.rows + 1), {}};
  Offset* offsets = plan.result.offsets.data();
  exec.for_each(
      left.block.rows + 1, KRAIT_LAMBDA(Local row) {
        const Local group = row / tile_size, within = row % tile_size;
        offsets[row] = C.offsets[group] * tile_entries + (within == 0 ? 0 : within * tile_size * C.length(group));
      });
  return true;
}

void count_rows(const GhostedPattern& A, const GhostedPattern& B, SpgemmPlan& plan) {
  Executor& exec = A.exec();
  const Event event(exec, "MatProductSymbolic");
  if (plan_by_tiles(A, B, plan)) return;
  Buffer<Offset> lengths = make_buffer<Offset>(exec, A.block.rows + 1);
  if (A.rows.block_size() > 1) {
    count_by_nodes(A, B.block.view(), lengths.data());
  } else {
    count_product(exec, A.block.view(), B.block.view(), lengths.data(), 1);
  }
  plan.result = offsets_from(exec, std::move(lengths), B.block.cols, plan.entries);
}

template <class T>
GhostedCsr<T> fill_rows(const SpgemmPlan& plan, const GhostedCsr<T>& A, const GhostedCsr<T>& B, ColumnOrder order) {
  Executor& exec = A.exec();
  const Event event(exec, "MatProductNumeric",
                    double(A.view().bytes() + B.view().bytes()) + double(plan.entries) * (sizeof(Local) + sizeof(T)));
  GhostedCsr<T> C{{A.rows, B.columns, {plan.result.rows, plan.result.cols, plan.result.longest_row}, plan.ghosts}, {}};
  C.block.offsets = plan.result.offsets.clone(for_spgemm);
  C.block.columns = Buffer<Local>(exec, plan.entries, for_spgemm);
  C.values = Buffer<T>(exec, plan.entries, for_spgemm);
  const ProductTarget<T> target{plan.entries,           C.block.longest_row, C.block.offsets.data(),
                                C.block.columns.data(), C.values.data(),     order};
  if (plan.tiles.rows > 0) {
    fill_tiles(exec, A.view(), B.view(), plan.tiles.view(), target);
  } else {
    fill_product(exec, A.view(), B.view(), target);
  }
  return C;
}

}  // namespace

template <class T>
GhostedCsr<T> spgemm(SpgemmPlan& plan, const GhostedCsr<T>& A, GhostedCsr<T> given, ColumnOrder order) {
  GhostedCsr<T> B = std::move(given);  // Frees B on return; a parameter may live to the end of the caller's statement.
  const bool is_new = !plan.exists();
  try {
    if (A.exec().comm().size() > 1) extend(B, A, plan);
    return with_shared_errors(A.exec(), [&] {
      if (is_new) count_rows(A, B, plan);
      return fill_rows(plan, A, B, order);
    });
  } catch (...) {
    if (is_new) plan = {};  // It may have been built on some ranks only.
    throw;
  }
}

template <class T>
Entries<T> adjoint(const Entries<T>& A) {
  Entries<T> result = transposed(A);
  T* values = result.values.data();
  if (is_complex<T>) {
    executor(device_of(A.pattern->rows.context()))
        .for_each(
            result.pattern->entries(), KRAIT_LAMBDA(Offset k) { values[k] = conj(values[k]); });
  }
  return result;
}

#define KRAIT_INSTANTIATE(T) \
  template GhostedCsr<T> spgemm(SpgemmPlan&, const GhostedCsr<T>&, GhostedCsr<T>, ColumnOrder);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)
KRAIT_INSTANTIATE_FUNCTION(adjoint)

}  // namespace krait::detail::KRAIT_BACKEND
