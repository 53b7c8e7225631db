#include "linalg/algebra/multiply.hpp"

#include "exec/event_log.hpp"
#include "exec/hash.hpp"
#include "exec/scalar_list.hpp"
#include "kernels/entry_walk.hpp"
#include "linalg/transpose.hpp"
#include "spgemm_kernels.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

struct Stretch {
  Offset begin;
  Offset end;
};

// Plans the exchange that brings the entries of some of B's rows, and appends each row's end to `ends`.
Exchange plan_fetch(const JoinedPattern& B, const std::vector<Index>& rows, std::vector<Offset>& ends) {
  Executor& exec = B.exec();
  const Exchange halo = halo_for(B.rows, rows);
  const Buffer<Stretch> asked_for = make_buffer<Stretch>(exec, halo.sent_count());
  Stretch* stretch = asked_for.data();
  const Local* asked = halo.sent_places();
  const Offset* offsets = B.block.offsets.data();
  exec.for_each(
      halo.sent_count(), KRAIT_LAMBDA(Local at) {
        stretch[at] = {offsets[asked[at]], offsets[asked[at] + 1]};
      });
  const std::vector<Stretch> stretches = asked_for.download();
  Mail<Local> lengths, places;
  exec.comm().agree([&] {
    for (const Route& route : halo.sends()) {
      for (const auto [begin, end] : std::span(stretches).subspan(route.first, route.count)) {
        lengths[route.rank].push_back(end - begin);
        for (Offset k = begin; k < end; ++k) places[route.rank].push_back(k);
      }
    }
  });
  const Mail<Local> coming = exec.comm().deliver(lengths);
  Exchange fetch;
  exec.comm().agree([&] {
    const Index own = B.block.view().entries;
    std::vector<Route> receives;
    Index count = 0;
    for (const auto& [rank, some] : coming) {
      const Index first = count;
      for (const Local length : some) {
        check_entry_count(own + (count += length));
        ends.push_back(static_cast<Offset>(own + count));
      }
      if (count > first) receives.push_back({rank, static_cast<int>(first), static_cast<int>(count - first)});
    }
    fetch = Exchange(exec, places, std::move(receives));
  });
  return fetch;
}

void extend(const JoinedPattern& B, const std::vector<Index>& rows, ProductPlan& plan) {
  Executor& exec = B.exec();
  const BlockView own = B.block.view();
  std::vector<Offset> ends;
  plan.fetch = plan_fetch(B, rows, ends);
  const auto fetched = static_cast<Offset>(plan.fetch.received_count());

  // Each fetched entry is a column of its own, until all are renumbered.
  const Buffer<Index> own_global = global_columns(B);
  const Index* global = own_global.data();
  const Index* arrived = exchange_items<Index>(
      exec, plan.fetch, KRAIT_LAMBDA(Offset k) { return global[own.columns[k]]; });
  const Buffer<Index> all_global = make_buffer<Index>(exec, std::size_t(own.cols) + fetched);
  exec.copy(all_global.data(), global, own_global.bytes());
  exec.copy(all_global.data() + own.cols, arrived, fetched * sizeof(Index));

  JoinedPattern extended{B.rows, B.columns, {own.rows + static_cast<Local>(rows.size())}, {}};
  extended.block.offsets = make_buffer<Offset>(exec, extended.block.rows + 1);
  extended.block.columns = make_buffer<Local>(exec, own.entries + fetched);
  exec.copy(extended.block.offsets.data(), own.offsets, B.block.offsets.bytes());
  exec.copy(extended.block.offsets.data() + own.rows + 1, ends.data(), ends.size() * sizeof(Offset));
  Local* columns = extended.block.columns.data();
  exec.for_each(
      own.entries + fetched,
      KRAIT_LAMBDA(Offset k) { columns[k] = k < own.entries ? own.columns[k] : own.cols + (k - own.entries); });
  renumber(extended, B.columns, all_global.data());
  plan.extended = std::move(extended.block);
  plan.ghosts = std::move(extended.ghosts);
}

// Two rows get the same number if they have the same columns, in any order, and else with a chance of 2^-64.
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

// The rows of one node mostly have the same columns, in A and in B. Counting needs only one of each.
void count_by_nodes(const JoinedPattern& left, const BlockView& B, Offset* lengths) {
  Executor& exec = left.exec();
  const BlockView A = left.block.view();
  const Buffer<std::uint64_t> of_left = fingerprints(exec, A), of_right = fingerprints(exec, B);
  const std::uint64_t *a = of_left.data(), *b = of_right.data();
  const int block_size = left.rows.block_size();
  const auto repeats = KRAIT_LAMBDA(Local row) { return row % block_size != 0 && a[row] == a[row - 1]; };
  const Joined<char> needed = select<char>(
      left,
      KRAIT_LAMBDA(Local row, Offset k) {
        return !repeats(row) && (k == A.offsets[row] || b[A.columns[k]] != b[A.columns[k - 1]]);
      },
      KRAIT_LAMBDA(Local /*row*/, Offset /*k*/) { return char{}; });
  exec.comm().agree([&] { count_product(exec, needed.block.view(), B, lengths, block_size); });
  exec.for_each(
      A.rows / block_size, KRAIT_LAMBDA(Local node) {
        for (Local row = node * block_size; row < (node + 1) * block_size; ++row) {
          if (repeats(row)) lengths[row] = lengths[row - 1];
        }
      });
}

// Whether the rows have the same columns, in the same order, in groups of `tile`; and if asked, whether the columns
// come in such groups too.
enum class Tiling { rows, rows_and_columns };

bool is_tiled(Executor& exec, const BlockView& A, int tile, Tiling tiling) {
  if (A.rows % tile != 0) return false;
  const EntryWalk walk(A);
  const auto faults = exec.reduce<Largest<int>>(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item), first = row - row % tile;
        if (A.length(row) != A.length(first) || (tiling != Tiling::rows && A.length(row) % tile != 0))
          return Largest<int>{1};
        bool fits = true;
        walk.each(A.offsets, item, [&](Offset k) {
          const Offset at = k - A.offsets[row], within = row == first && tiling != Tiling::rows ? at % tile : -1;
          fits = fits && A.columns[k] == A.columns[A.offsets[first] + at];
          if (within >= 0)
            fits = fits && A.columns[k] % tile == within && A.columns[k - within] == A.columns[k] - within;
        });
        return Largest<int>{fits ? 0 : 1};
      });
  return faults.value <= 0;
}

}  // namespace

ProductPlan plan_product(const JoinedPattern& A, const JoinedPattern& B) {
  Executor& exec = A.exec();
  const Event event(exec, "MatProductSymbolic");
  ProductPlan plan;
  if (exec.comm().size() > 1) extend(B, A.ghosts, plan);
  const BlockView right = (exec.comm().size() > 1 ? plan.extended : B.block).view();
  Buffer<Offset> lengths = make_buffer<Offset>(exec, A.block.rows + 1);
  if (A.rows.block_size() > 1) {
    count_by_nodes(A, right, lengths.data());
  } else {
    exec.comm().agree([&] { count_product(exec, A.block.view(), right, lengths.data(), 1); });
  }
  plan.result = offsets_from(exec, std::move(lengths), right.cols, plan.entries);
  return plan;
}

template <class T>
Joined<T> multiply(const ProductPlan& plan, const Joined<T>& A, const Joined<T>& B, ColumnOrder order) {
  Executor& exec = A.exec();
  const Event event(exec, "MatProductNumeric",
                    double(A.view().bytes() + B.view().bytes()) + double(plan.entries) * (sizeof(Local) + sizeof(T)));
  CsrView<T> right = B.view();
  Buffer<T> extended;
  if (exec.comm().size() > 1) {
    extended = make_buffer<T>(exec, plan.extended.columns.size());
    exec.copy(extended.data(), B.values.data(), B.values.bytes());
    fill_ghosts(exec, plan.fetch, extended);
    right = {plan.extended.view(), extended.data()};
  }
  Joined<T> C{{A.rows, B.columns, {plan.result.rows, plan.result.cols, plan.result.longest_row}, plan.ghosts}, {}};
  exec.comm().agree([&] {
    constexpr const char* purpose = "a matrix product";
    C.block.offsets = plan.result.offsets.clone(purpose);
    C.block.columns = Buffer<Local>(exec, plan.entries, purpose);
    C.values = Buffer<T>(exec, plan.entries, purpose);
    const ProductTarget<T> target{plan.entries,           C.block.longest_row, C.block.offsets.data(),
                                  C.block.columns.data(), C.values.data(),     order};
    constexpr int tile = 3;  // The unknowns of a node in space, and half its rigid-body modes.
    const bool has_tiles = A.rows.block_size() % tile == 0 && A.columns.block_size() % tile == 0 &&
                           is_tiled(exec, A.view(), tile, Tiling::rows_and_columns) &&
                           is_tiled(exec, right, tile, Tiling::rows);
    has_tiles ? fill_product<tile>(exec, A.view(), right, target) : fill_product<1>(exec, A.view(), right, target);
  });
  return C;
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

#define KRAIT_INSTANTIATE(T)                                                                        \
  template Joined<T> multiply(const ProductPlan&, const Joined<T>&, const Joined<T>&, ColumnOrder); \
  template Entries<T> adjoint(const Entries<T>&);
KRAIT_FOR_EACH_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait::detail::KRAIT_BACKEND
