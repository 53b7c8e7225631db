#include "solvers/multigrid/coarsening/graph.hpp"

#include <numeric>

#include "exec/event_log.hpp"
#include "exec/hash.hpp"

namespace krait::detail::KRAIT_BACKEND {
namespace {

template <class R>
struct RowCouplings {
  R total = 0;
  R strongest = 0;

  KRAIT_INLINE void operator+=(const RowCouplings& other) {
    total += other.total;
    strongest = larger(strongest, other.strongest);
  }
};

// Packs a node's state and priority into one key, so that one maximum over its neighbours decides its next state.
using Key = std::int32_t;
constexpr Key out = 0, root = std::numeric_limits<Key>::max();

KRAIT_INLINE bool is_open(Key key) { return key != out && key != root; }

Buffer<Key> first_keys(const Graph& graph) {
  Executor& exec = graph.edges.exec();
  const BlockView G = graph.edges.view();
  Buffer<Key> result = make_buffer<Key>(exec, G.cols);
  Key* keys = result.data();
  const int* merits = graph.merits.data();
  const Index first = graph.edges.rows.first();
  exec.for_each(
      G.rows, KRAIT_LAMBDA(Local i) {
        const Key merit = 1 + smaller(merits ? merits[i] : 0, 125);
        keys[i] = G.length(i) == 0 ? out : merit << 24 | Key(mix_bits(first + i + 1) >> 40);
      });
  return result;
}

// Calls use(i, key) with the largest of `from` at i and its neighbours, unless settled[i] is no longer open.
template <class Use>
void spread(const Graph& graph, const Buffer<Key>& from_keys, const Key* settled, Use use) {
  Executor& exec = graph.edges.exec();
  const BlockView G = graph.edges.view();
  fill_ghosts(exec, graph.halo, from_keys);
  const Key* from = from_keys.data();
  for_each_team(
      exec, G, KRAIT_LAMBDA(const Team& team, Local i) {
        if (settled && !is_open(settled[i])) return;
        const auto near = team.sum<Largest<Key>>(G.offsets[i], G.offsets[i + 1],
                                                 [&](Offset k) { return Largest<Key>{from[G.columns[k]]}; });
        if (team.leads()) use(i, larger(near.value, from[i]));
      });
}

Roots number_roots(const Graph& graph, const Key* keys) {
  Executor& exec = graph.edges.exec();
  const BlockView G = graph.edges.view();
  const Buffer<Offset> counted = make_buffer<Offset>(exec, G.rows + 1);
  Offset* before = counted.data();
  exec.for_each(
      G.rows, KRAIT_LAMBDA(Local i) { before[i] = keys[i] == root ? 1 : 0; });
  Index own = 0;
  exec.comm().share_errors([&] { own = exec.counts_to_offsets(before, G.rows); });
  Roots roots{make_buffer<Index>(exec, G.cols), exec.comm().allgather(own)};
  const Index first = std::reduce(roots.counts.begin(), roots.counts.begin() + exec.comm().rank());
  Index* numbers = roots.numbers.data();
  exec.for_each(
      G.rows, KRAIT_LAMBDA(Local i) { numbers[i] = keys[i] == root ? first + before[i] : -1; });
  fill_ghosts(exec, graph.halo, roots.numbers);
  return roots;
}

}  // namespace

template <class T>
Strength<T> strength_of(const GhostedCsr<T>& matrix, const Exchange& halo, const StrengthRule& rule) {
  using R = Real<T>;
  Executor& exec = matrix.exec();
  const Event event(exec, "MGStrength");
  const CsrView<T> A = matrix.view();
  Strength<T> strength{make_buffer<T>(exec, A.cols), make_buffer<R>(exec, A.cols), {}};
  T* factors = strength.factors.data();
  R* cutoffs = strength.cutoffs.data();
  const StrengthView<T> view = strength.view = {A, rule.measure, factors, cutoffs};
  exec.for_each(
      A.rows, KRAIT_LAMBDA(Local i) {
        const T d = A.at(i, i);
        factors[i] = d == T{} ? T{} : view.measure == Measure::negative ? T{-1} / d : T(1 / std::sqrt(abs(d)));
      });
  fill_ghosts(exec, halo, strength.factors);
  // The margins keep a coupling that lies exactly on a threshold on one side of it.
  const R relative = R(rule.relative_threshold * (1 - 1e-4)), least = R(rule.threshold * (1 + 1e-4));
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local i) {
        const auto row = team.sum<RowCouplings<R>>(A.offsets[i], A.offsets[i + 1], [&](Offset k) {
          const R size = A.columns[k] == i ? 0 : larger(R{0}, view.size(i, A.columns[k], k));
          return RowCouplings<R>{size, size};
        });
        if (team.leads()) cutoffs[i] = row.total > R(0.0999) ? larger(relative * row.strongest, least) : infinity<R>;
      });
  fill_ghosts(exec, halo, strength.cutoffs);
  return strength;
}

template <class T>
Graph graph_of(const GhostedCsr<T>& matrix, const Exchange& halo, const StrengthView<T>& strength, Merits kind) {
  Executor& exec = matrix.exec();
  const Event event(exec, "MGGraph");
  const BlockView A = matrix.view();
  Graph graph{select<float>(
                  matrix, KRAIT_LAMBDA(Local row, Offset k) { return strength.is_strong(row, k); },
                  KRAIT_LAMBDA(Local row, Offset k) { return float(strength.size(row, A.columns[k], k)); }),
              halo, make_buffer<int>(exec, kind == Merits::influence ? A.rows : 0)};
  if (kind != Merits::influence) return graph;
  // Counts the rows that depend on this one, assuming that a_ji is near a_ij. That avoids a transpose.
  int* merits = graph.merits.data();
  for_each_team(
      exec, A, KRAIT_LAMBDA(const Team& team, Local i) {
        const int count = team.sum<int>(A.offsets[i], A.offsets[i + 1], [&](Offset k) {
          const Local j = A.columns[k];
          return j != i && strength.size(j, i, k) > strength.cutoffs[j] ? 1 : 0;
        });
        if (team.leads()) merits[i] = count;
      });
  return graph;
}

Roots choose_roots(const Graph& graph, int distance) {
  Executor& exec = graph.edges.exec();
  const Event event(exec, "MGRoots");
  const BlockView G = graph.edges.view();
  const Buffer<Key> all_keys = first_keys(graph), all_before = make_buffer<Key>(exec, G.cols);
  Key *keys = all_keys.data(), *before = all_before.data();  // At distance 2, the largest key among the neighbours.
  // The open node with the largest key of all becomes a root in each round, so the rounds end. Counting the open nodes
  // costs more than a round that has none.
  for (Index round = 0, open = 1; open > 0; ++round) {
    if (distance == 2) {
      spread(
          graph, all_keys, round == 0 ? nullptr : before, KRAIT_LAMBDA(Local i, Key best) { before[i] = best; });
    } else {
      exec.copy(before, keys, G.rows * sizeof(Key));
    }
    spread(
        graph, all_before, keys, KRAIT_LAMBDA(Local i, Key best) {
          if (best == root || best == keys[i]) keys[i] = best == root ? out : root;
        });
    if (round < 4 || round % 2 == 0) continue;
    open = exec.comm().allreduce(exec.reduce<Index>(
        G.rows, KRAIT_LAMBDA(Local i) { return is_open(keys[i]) ? 1 : 0; }));
  }
  return number_roots(graph, keys);
}

void grow_aggregates(const Graph& graph, int distance, Buffer<Index>& numbers) {
  constexpr int number_bits = 44;
  Executor& exec = graph.edges.exec();
  const Event event(exec, "MGAggregates");
  const CsrView<float> G = graph.edges.view();
  Buffer<Index> grown = make_buffer<Index>(exec, G.cols);
  for (int step = 0; step < distance; ++step) {
    const Index* before = numbers.data();
    Index* after = grown.data();
    for_each_team(
        exec, G, KRAIT_LAMBDA(const Team& team, Local i) {
          const Offset end = G.offsets[before[i] < 0 ? i + 1 : i];
          const auto best = team.sum<Largest<Index>>(G.offsets[i], end, [&](Offset k) {
            const Index number = before[G.columns[k]];
            return Largest<Index>{number < 0 ? -1 : rounded_size(G.values[k]) << number_bits | number};
          });
          if (team.leads()) after[i] = best.value < 0 ? before[i] : best.value & ((Index{1} << number_bits) - 1);
        });
    std::swap(numbers, grown);
    fill_ghosts(exec, graph.halo, numbers);
  }
}

KRAIT_INSTANTIATE_FUNCTION(strength_of)
KRAIT_INSTANTIATE_FUNCTION(graph_of)

}  // namespace krait::detail::KRAIT_BACKEND
