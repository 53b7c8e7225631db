// The Arnoldi process (Arnoldi, 1951) builds an orthonormal basis V of a Krylov space of an operator K, and the
// Hessenberg matrix H with K V[0..j] = V[0..j+1] H. Step j is:
//
//   w = K v[j]                                       the caller
//   h = V^H w;  u = w - V h                          extend: Gram-Schmidt, in one of several variants
//   H[0..j, j] = h;  H[j+1, j] = |u|;  v[j+1] = u / |u|
//
// Normalising would cost a pass and a kernel, so column c stores u[c] = v[c] / inverse_size[c], and the norms are
// folded into the coefficients. Each new column is divided by an estimate of |K|, which keeps the norms near 1.
#pragma once

#include <algorithm>

#include "basis_kernels.hpp"
#include "exec/event_log.hpp"
#include "exec/loop.hpp"
#include "linalg/operator/linear_operator.hpp"

namespace krait::detail::KRAIT_BACKEND {

enum class Orthogonalization { classical, classical_twice_if_needed, classical_twice, lagged, modified };

template <class T>
struct ArnoldiScalars {
  using R = Real<T>;

  T* h;             // The current column of H.
  T* weights;       // The new column is factor w - sum of weights[c] u[c].
  R* inverse_size;  // 1 / |u[c]|
  int count = 0;    // Columns in the basis.
  int filled = 0;   // Columns stored: count + 1 while the lagged variant waits for the last one's norm.
  R largest = 0;    // The largest entry of H so far, which estimates |K|.
  R divisor = 1;    // The new column is stored divided by this.
  R factor = 1;
  int skips_second_pass = 1;

  KRAIT_INLINE void restart(R first_size) {
    count = filled = 1;
    inverse_size[0] = 1 / first_size;
  }

  // The first Gram-Schmidt pass: dot = u[c].w, where w = K u[count - 1].
  KRAIT_INLINE void take_dot(int c, T dot) {
    h[c] = dot * inverse_size[c] * inverse_size[count - 1];
    const R by = largest > 0 ? largest : count == 1 && abs(h[0]) > 0 ? abs(h[0]) : 1;
    weights[c] = h[c] / by * inverse_size[c];
    if (c > 0) return;
    divisor = by;
    factor = inverse_size[count - 1] / by;
  }

  // A later pass: dot = u[c].u, for the partly orthogonalised new column u. `earlier` is h[c] so far.
  KRAIT_INLINE void take_further_dot(int c, T dot, T earlier) {
    h[c] = earlier + dot * inverse_size[c] * divisor;
    weights[c] = dot * inverse_size[c] * inverse_size[c];
  }

  // PETSc's test for cancellation: the projection removed more of the vector than it left.
  KRAIT_INLINE bool has_cancelled(R square) const {
    R taken = 0;
    for (int c = 0; c < count; ++c) taken += abs2(h[c] / divisor);
    return square < taken;
  }

  // Takes the new column's squared norm, and returns the subdiagonal entry of H.
  KRAIT_INLINE R finish_column(R square) {
    const R size = std::sqrt(square);
    R scale = larger(largest, size * divisor);
    for (int c = 0; c < count; ++c) scale = larger(scale, abs(h[c]));
    largest = scale;
    inverse_size[count++] = 1 / size;
    filled = count;
    skips_second_pass = 1;
    return size * divisor;
  }
};

// Computes in T, and stores the basis in Stored, which may be less precise.
template <class T, class Stored>
class Arnoldi {
 public:
  using R = Real<T>;

  // `steps` is the restart length. Each new column, scaled by `feed`, is also written to `input`, so that the operator
  // always reads the same address, as a recorded loop requires.
  Arnoldi(Executor& exec, Local rows, int steps, Orthogonalization kind, T* input, DiagonalScaling<T> feed)
      : exec_(exec),
        kind_(kind),
        input_(input),
        feed_(feed),
        columns_(exec, padded_stride(rows) * (steps + 1), "the Krylov basis"),
        h_(exec, steps + 1, "the Krylov basis"),
        weights_(exec, steps + 1, "the Krylov basis"),
        inverse_sizes_(exec, steps + 1, "the Krylov basis"),
        scalars_(exec, 1, "the Krylov basis"),
        basis_{columns_.data(), padded_stride(rows), rows, &scalars_.data()->filled},
        projection_(exec, rows, steps + 1) {}

  const BasisView<Stored>& basis() const { return basis_; }
  int steps_taken() const { return steps_taken_; }
  ArnoldiScalars<T>* scalars() const { return scalars_.data(); }

  // Modified Gram-Schmidt launches a kernel per column, so its steps differ and cannot be recorded.
  Loop::Mode mode() const { return kind_ == Orthogonalization::modified ? Loop::Mode::eager : Loop::Mode::recorded; }

  void forget_scale() {
    const ArnoldiScalars<T> fresh{h_.data(), weights_.data(), inverse_sizes_.data()};
    exec_.copy(scalars(), &fresh, sizeof fresh);
  }

  // Starts a new basis from the vector with entries first(i), and calls then(its norm).
  template <class First, class Then>
  void restart(First first, Then then) {
    ArnoldiScalars<T>* s = scalars();
    const NewColumn<First, false> store{basis_, input_, feed_, first};
    exec_.sum<R>(
        basis_.rows, store, KRAIT_LAMBDA(R square) {
          s->restart(std::sqrt(square));
          then(std::sqrt(square));
        });
    steps_taken_ = 0;
  }

  // Orthogonalises w = K u[last] against the basis and appends it. Then calls then(the subdiagonal entry of H); the
  // rest of H's column is in scalars()->h.
  template <class Then>
  void extend(const T* w, Then then) {
    ArnoldiScalars<T>* s = scalars();
    const Event event(exec_, "Orthogonalize", passes<T>(passes_to_extend(++steps_taken_), basis_.rows));
    const auto finish = KRAIT_LAMBDA(R square) { then(s->finish_column(square)); };
    if (kind_ == Orthogonalization::modified) return extend_modified(w, finish);
    if (kind_ == Orthogonalization::lagged) return extend_lagged(w, finish);

    // h = V^H w;  u = w - V h
    const Orthogonalization kind = kind_;
    projection_.run(
        basis_, KRAIT_LAMBDA(Local i) { return w[i]; }, KRAIT_LAMBDA(int c, T dot) { s->take_dot(c, dot); });
    subtract_basis(
        Scaled{s, w}, KRAIT_LAMBDA(R square) {
          const bool is_enough = kind == Orthogonalization::classical ||
                                 (kind == Orthogonalization::classical_twice_if_needed && !s->has_cancelled(square));
          if (is_enough) return finish(square);
          s->skips_second_pass = 0;
        });
    if (kind_ == Orthogonalization::classical) return;

    // h += V^H u;  u -= V (V^H u)
    const Device::Gate gate(exec_, &s->skips_second_pass);
    projection_.run(
        basis_, SoFar{basis_}, KRAIT_LAMBDA(int c, T dot) { s->take_further_dot(c, dot, s->h[c]); });
    subtract_basis(SoFar{basis_}, finish);
  }

  // Classical Gram-Schmidt with one reduction per step: a column's norm is summed in the next step's reduction, and so
  // is known one step late (Swirydowicz, Langou, Ananthan, Yang and Thomas, 2021).
  template <class Finish>
  void extend_lagged(const T* w, Finish finish) {
    ArnoldiScalars<T>* s = scalars();
    projection_.template run_with_rider<R>(
        basis_, KRAIT_LAMBDA(Local i) { return w[i]; },
        KRAIT_LAMBDA(R square) {
          if (s->filled > s->count) finish(square);
        },
        KRAIT_LAMBDA(int c, T dot) { s->take_dot(c, dot); });
    subtract_basis(Scaled{s, w}, finish, {.to = projection_.template rider<R>()});
    exec_.once(KRAIT_LAMBDA() { ++s->filled; });
  }

  // The steps needed to complete `columns` columns of H.
  int steps_for(int columns) const { return kind_ == Orthogonalization::lagged ? columns + 1 : columns; }

  // h[c] = v[c].u;  u -= h[c] v[c], column after column. Each subtraction shares a kernel with the next dot product.
  template <class Finish>
  void extend_modified(const T* w, Finish finish) {
    ArnoldiScalars<T>* s = scalars();
    const int last = steps_taken_ - 1;
    const BasisView<Stored> V = basis_;
    const auto v = KRAIT_LAMBDA(int c, Local i) { return converted<T>(V.column(c)[i]); };
    T* u = input_;
    exec_.sum<T>(
        V.rows, KRAIT_LAMBDA(Local i) { return conj(v(0, i)) * w[i]; }, KRAIT_LAMBDA(T dot) { s->take_dot(0, dot); });
    for (int c = 0; c < last; ++c) {
      exec_.sum<T>(
          V.rows,
          KRAIT_LAMBDA(Local i) {
            u[i] = (c == 0 ? s->factor * w[i] : u[i]) - s->weights[c] * v(c, i);
            return conj(v(c + 1, i)) * u[i];
          },
          KRAIT_LAMBDA(T dot) { s->take_further_dot(c + 1, dot, T{}); });
    }
    const auto remainder = KRAIT_LAMBDA(Local i) {
      return (last == 0 ? s->factor * w[i] : u[i]) - s->weights[last] * v(last, i);
    };
    exec_.sum<R>(V.rows, NewColumn<decltype(remainder), true>{V, input_, feed_, remainder}, finish);
  }

  // The new column's entries before the first Gram-Schmidt pass (Scaled), and before the second (SoFar).
  struct Scaled {
    const ArnoldiScalars<T>* s;
    const T* w;
    KRAIT_KERNEL_INLINE T operator()(Local i) const { return s->factor * w[i]; }
  };

  struct SoFar {
    BasisView<Stored> V;
    KRAIT_KERNEL_INLINE T operator()(Local i) const { return converted<T>(V.column(*V.count)[i]); }
  };

  // Stores entry(i) - taken_away in the next column, or else in column 0, and returns its squared magnitude.
  template <class Entry, bool is_next>
  struct NewColumn {
    BasisView<Stored> V;
    T* input;
    DiagonalScaling<T> feed;
    Entry entry;

    KRAIT_KERNEL_INLINE R operator()(Local i, T taken_away = T{}) const {
      const T u = entry(i) - taken_away;
      const auto rounded = converted<Stored>(u);
      input[i] = feed(i, converted<T>(rounded));
      V.column(is_next ? *V.count : 0)[i] = rounded;
      return abs2(u);
    }
  };

 private:
  // The memory traffic for -log_view. A conditional second pass is not counted, since the host never learns of it.
  double passes_to_extend(int columns) const {
    const double over_basis = double(2 * columns + 1) * sizeof(Stored) / sizeof(T);
    if (kind_ == Orthogonalization::modified) return over_basis + 2 * columns + 1;
    return (over_basis + (feed_.factors ? 4 : 3)) * (kind_ == Orthogonalization::classical_twice ? 2 : 1);
  }

  template <class Entry, class Then>
  void subtract_basis(Entry entry, Then then, PartialSum<R> partial = {}) {
    const CombinationRows<T, Stored> combination{basis_.rows, basis_, weights_.data()};
    sum_rows<R>(exec_, combination, NewColumn<Entry, true>{basis_, input_, feed_, entry}, then, partial);
  }

  Executor& exec_;
  Orthogonalization kind_;
  T* input_;
  DiagonalScaling<T> feed_;
  Buffer<Stored> columns_;
  Buffer<T> h_, weights_;
  Buffer<R> inverse_sizes_;
  Buffer<ArnoldiScalars<T>> scalars_;
  BasisView<Stored> basis_;
  Projection<T, Stored> projection_;
  int steps_taken_ = 0;  // Since the restart. Replayed steps are not counted.
};

}  // namespace krait::detail::KRAIT_BACKEND
