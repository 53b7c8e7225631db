#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <functional>
#include <krait/gallery.hpp>

#include "core/fail.hpp"
#include "core/text.hpp"
#include "exec/runtime.hpp"
#include "gallery/model_problems.hpp"
#include "gallery/tet_problems.hpp"
#include "linalg/arrays/public_values.hpp"
#include "linalg/matrix/input.hpp"

namespace krait {
namespace {

using namespace detail;

// A problem of one size.
struct Request {
  Index nodes;
  int block_size;
  std::function<RowGenerator(Index first, Index end)> generator;
  std::function<Vec3(Index node)> position;
};

// The largest size keeps the number of rows within an Index.
Index parse_size(const std::string& text, const std::string& name, Index largest) {
  const std::size_t colon = text.find(':');
  const Index n = colon == std::string::npos ? 0 : parse_integer(text.substr(colon + 1)).value_or(0);
  if (n < 1 || n > largest) {
    fail("gallery problem {}: the name must be followed by a size from 1 to {}, as in {}:32", quote(text), largest,
         name);
  }
  return n;
}

Request on_grid(const ModelProblem& problem, Index n) {
  return {n * n * n, problem.unknowns_per_point,
          [&problem, n](Index first, Index end) { return problem.generator(n, first, end); },
          [n](Index node) {
            const Index line = node / n, plane = line / n;
            return Vec3{double(node % n), double(line % n), double(plane)};
          }};
}

Request on_mesh(const TetProblem& problem, Index n) {
  const TetMesh mesh(n, problem.degree);
  const RowGenerator rows = [&problem, mesh](Index row, ModelRow& out) { problem.assemble(mesh, row, out); };
  return {mesh.nodes(), problem.unknowns_per_node,
          [rows](Index /*first*/, Index /*end*/) -> const RowGenerator& { return rows; },
          [mesh](Index node) { return mesh.position(node); }};
}

Request parse(const std::string& text) {
  const std::string name = lowercase(text.substr(0, text.find(':')));
  std::vector<std::string> names;
  for (const ModelProblem& problem : model_problems()) {
    names.emplace_back(problem.name);
    if (problem.name != name) continue;
    const Index n = parse_size(text, name, 1000000);
    if (n % problem.n_divisor != 0) {
      fail("gallery problem {}: the size must be a multiple of {}", quote(text), problem.n_divisor);
    }
    return on_grid(problem, n);
  }
  for (const TetProblem& problem : tet_problems()) {
    names.emplace_back(problem.name);
    if (problem.name == name) return on_mesh(problem, parse_size(text, name, 100000));
  }
  fail("unknown gallery problem {}; the nearest is '{}' (choose from {})", quote(name), nearest(name, names),
       fmt::join(names, ", "));
}

// Calls use(row, contents) for each local row, in chunks, and shows `status` as a progress line between them.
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
      ModelRow contents;
      generator(first + row, contents);
      use(row, contents);
    }
  }
}

template <class T>
Vector<T> coordinates(const Layout& layout, const Request& request) {
  std::vector<T> values(layout.local_size());
  const Index first = layout.first() / 3;
  const Index count = layout.local_size() / 3;
#pragma omp parallel for schedule(static) num_threads(device_of(layout.context()).threads())
  for (Index node = 0; node < count; ++node) {
    const Vec3 position = request.position(first + node);
    for (int axis = 0; axis < 3; ++axis) values[3 * node + axis] = static_cast<Real<T>>(position[axis]);
  }
  return {layout, values};
}

}  // namespace

template <class T>
LinearSystem<T> gallery(const Context& context, const std::string& problem) {
  const Turn turn(context);
  const Request request = parse(problem);
  const Layout layout(context, request.block_size * request.nodes, request.block_size);

  HostCsr<Value<T>> csr;
  std::vector<T> rhs;
  context.agree([&] {
    const Index first = layout.first();
    const RowGenerator generator = request.generator(first, first + layout.local_size());
    csr.offsets = host_array<Index>(layout.local_size() + 1, "a matrix's rows");
    rhs = host_array<T>(layout.local_size(), "a vector");
    generate(layout, generator, "Counting the entries of " + problem, [&](Index row, ModelRow& contents) {
      csr.offsets[row + 1] = std::ssize(contents.entries());
      rhs[row] = static_cast<Real<T>>(contents.load().value_or(uniform(0, first + row)));
    });
    csr.allocate(device_of(context));
    generate(layout, generator, "Generating " + problem, [&](Index row, ModelRow& contents) {
      for (Index to = csr.offsets[row]; const auto& [column, value] : contents.entries()) {
        csr.columns.data()[to] = column;
        csr.values.data()[to++] = static_cast<Real<T>>(value);
      }
    });
  });
  CsrMatrix<T> A(layout);
  matrix_of(A).replace(store(layout, layout, std::move(csr)));
  if (request.block_size == 3 && request.nodes > 1)
    A.set_near_null_space(NullSpace<T>::rigid_body_modes(coordinates<T>(layout, request), 3));
  return {A, Vector<T>(layout, rhs)};
}

#define KRAIT_INSTANTIATE(T) template LinearSystem<T> gallery(const Context&, const std::string&);
KRAIT_FOR_EACH_PUBLIC_SCALAR(KRAIT_INSTANTIATE)

}  // namespace krait
