// The Arnoldi process: an orthogonal basis of a Krylov space, and the Hessenberg matrix of the operator on it.
//
// Normalising a vector would cost a pass and a kernel. So column c holds u[c] = v[c] / inverse_size[c], and the sizes
// go into the coefficients. Each new column is divided by the operator's scale, which keeps the sizes near 1.
#pragma once

#include <algorithm>

#include "basis_kernels.hpp"
#include "exec/event_log.hpp"
#include "exec/loop.hpp"
#include "linalg/operator/linear_operator.hpp"

namespace krait::detail::KRAIT_BACKEND {

enum class Orthogonalization { classical, classical_twice_if_needed, classical_twice, lagged, modified };

// The scalar half of the process, in back-end memory.
template <class T>
struct ArnoldiScalars {
  using R = Real<T>;

  T* h;             // The Hessenberg column under way.
  T* weights;       // What each u[c] is taken away from the new column with.
  R* inverse_size;  // Of each u[c].
  int count = 0;    // Of columns in the basis.
  int filled = 0;   // The same, with one whose size is not known yet.
  R largest = 0;    // Of all Hessenberg entries so far: the operator's scale.
  R divisor = 1;    // What the new column is divided by.
  R factor = 1;     // What turns the operator's product with u[count - 1] into the new column's first term.
  int skips_second_pass = 1;

  KRAIT_INLINE void restart(R first_size) {
    count = filled = 1;
    inverse_size[0] = 1 / first_size;
  }

  // From dot = u[c].w, where w is the operator's product with the last column.
  KRAIT_INLINE void take_dot(int c, T dot) {
    h[c] = dot * inverse_size[c] * inverse_size[count - 1];
    const R by = largest > 0 ? largest : count == 1 && abs(h[0]) > 0 ? abs(h[0]) : 1;
    weights[c] = h[c] / by * inverse_size[c];
    if (c > 0) return;
    divisor = by;
    factor = inverse_size[count - 1] / by;
  }

  // From dot = u[c].u, where u is the new column as it stands; `earlier` is what h[c] has had already.
  KRAIT_INLINE void take_further_dot(int c, T dot, T earlier) {
    h[c] = earlier + dot * inverse_size[c] * divisor;
    weights[c] = dot * inverse_size[c] * inverse_size[c];
  }

  // PETSc's test for cancellation: more of the vector was taken away than is left.
  KRAIT_INLINE bool has_cancelled(R square) const {
    R taken = 0;
    for (int c = 0; c < count; ++c) taken += abs2(h[c] / divisor);
    return square < taken;
  }

  // From the square of the new column's size. Returns the Hessenberg entry below the diagonal.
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

// It computes in T, on columns that are rounded to Stored.
template <class T, class Stored>
class Arnoldi {
 public:
  using R = Real<T>;

  // For at most `steps` steps between restarts. Each new column is also written, through `feed`, to `input`: the fixed
  // place where the next product finds it.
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

  // Modified Gram-Schmidt launches a kernel for each column, so its steps differ.
  Loop::Mode mode() const { return kind_ == Orthogonalization::modified ? Loop::Mode::eager : Loop::Mode::recorded; }

  void forget_scale() {
    const ArnoldiScalars<T> fresh{h_.data(), weights_.data(), inverse_sizes_.data()};
    exec_.copy(scalars(), &fresh, sizeof fresh);
  }

  // Makes first(i) the only column, and calls then(its size).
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

  // Adds a column, from w, the operator's product with the last. Then calls then(the entry below scalars()->h).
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

  // Classical, with one reduction: a column's size rides in the next step's message, and is known a step late
  // (Swirydowicz, Langou, Ananthan, Yang and Thomas, 2021).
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

  // The steps that it takes to know so many columns.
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

  // The new column before the first pass, and before the second.
  struct Scaled {
    const ArnoldiScalars<T>* s;
    const T* w;
    KRAIT_KERNEL_INLINE T operator()(Local i) const { return s->factor * w[i]; }
  };

  struct SoFar {
    BasisView<Stored> V;
    KRAIT_KERNEL_INLINE T operator()(Local i) const { return converted<T>(V.column(*V.count)[i]); }
  };

  // Stores entry(i), less what is taken away, in the first column or the next, and returns its square.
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
  // A second pass that only the back end decides on is left out.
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
  int steps_taken_ = 0;  // Since the restart; counted only for eager steps.
};

}  // namespace krait::detail::KRAIT_BACKEND
