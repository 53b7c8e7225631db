#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <krait/gallery.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "exec/runtime.hpp"
#include "gallery/model_problems.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/matrix/input.hpp"

namespace krait {
namespace {

using namespace detail;

// 3 n^3 must fit in an Index.
constexpr Index largest_n = 1000000;

struct Request {
  const ModelProblem& problem;
  Index n;
};

Request parse(const std::string& text) {
  const std::size_t colon = text.find(':');
  const std::string name = lowercase(text.substr(0, colon));
  const auto problems = model_problems();
  const auto found = std::ranges::find(problems, name, &ModelProblem::name);
  if (found == problems.end()) {
    std::vector<std::string> names;
    for (const ModelProblem& problem : problems) names.emplace_back(problem.name);
    fail("unknown gallery problem {}; the nearest is '{}' (choose from {})", quote(name), nearest(name, names),
         fmt::join(names, ", "));
  }
  const Index n = colon == std::string::npos ? 0 : parse_integer(text.substr(colon + 1)).value_or(0);
  if (n < 1 || n > largest_n) {
    fail("gallery problem {}: the name must be followed by a size from 1 to {}, as in {}:32", quote(text), largest_n,
         name);
  }
  if (n % found->n_divisor != 0) {
    fail("gallery problem {}: the size must be a multiple of {}", quote(text), found->n_divisor);
  }
  return {*found, n};
}

// Calls use(row, entries) for each local row, in chunks, and shows `status` as a progress line between them.
template <class Use>
void generate(const Layout& layout, const RowGenerator& generator, const std::string& status, const Use& use) {
  constexpr Index stretch = 1 << 19;
  StatusLine line(runtime(layout.context()).status_line);
  const Index first = layout.first();
  const Index count = layout.local_size();
  for (Index begin = 0; begin < count; begin += stretch) {
    if (line.due()) line.show(fmt::format("{}: {}%", status, 100 * begin / count));
    const Index end = std::min(begin + stretch, count);
#pragma omp parallel for schedule(static) num_threads(device_of(layout.context()).threads())
    for (Index row = begin; row < end; ++row) {
      ModelRow entries;
      generator(first + row, entries);
      use(row, entries.entries());
    }
  }
}

template <class T>
Vector<T> coordinates(const Layout& layout, Index n) {
  std::vector<T> values(layout.local_size());
  for (Index row = layout.first(); T & value : values) {
    const Index node = row / 3, axis = row % 3;
    value = static_cast<Real<T>>(axis == 0 ? node % n : axis == 1 ? node / n % n : node / n / n);
    ++row;
  }
  return {layout, values};
}

}  // namespace

template <class T>
LinearSystem<T> gallery(const Context& context, const std::string& problem) {
  const Turn turn(context);
  const Request request = parse(problem);
  const int block_size = request.problem.unknowns_per_point;
  const Layout layout(context, block_size * request.n * request.n * request.n, block_size);

  HostCsr<Value<T>> csr;
  std::vector<T> rhs;
  context.agree([&] {
    const Index first = layout.first();
    const RowGenerator generator = request.problem.generator(request.n, first, first + layout.local_size());
    csr.offsets = host_array<Index>(layout.local_size() + 1, "a matrix's rows");
    rhs = host_array<T>(layout.local_size(), "a vector");
    generate(layout, generator, "Counting the entries of " + problem,
             [&](Index row, std::span<ModelRow::Entry> entries) {
               csr.offsets[row + 1] = std::ssize(entries);
               rhs[row] = static_cast<Real<T>>(uniform(0, first + row));
             });
    csr.allocate(device_of(context));
    generate(layout, generator, "Generating " + problem, [&](Index row, std::span<ModelRow::Entry> entries) {
      for (Index to = csr.offsets[row]; const auto& [column, value] : entries) {
        csr.columns.data()[to] = column;
        csr.values.data()[to++] = static_cast<Real<T>>(value);
      }
    });
  });
  CsrMatrix<T> A(layout);
  matrix_of(A).replace(store(layout, layout, std::move(csr)));
  if (block_size == 3 && request.n > 1)
    A.set_near_null_space(NullSpace<T>::rigid_body_modes(coordinates<T>(layout, request.n), 3));
  return {A, Vector<T>(layout, rhs)};
}

#define KRAIT_INSTANTIATE(T) template LinearSystem<T> gallery(const Context&, const std::string&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
