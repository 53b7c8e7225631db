#include "kernels/tiles.hpp"

#include "kernels/entry_walk.hpp"

namespace krait::detail::KRAIT_BACKEND {

std::optional<Buffer<Local>> tile_columns(Executor& exec, const BlockView& A, int size) {
  if (A.entries == 0 || A.rows % size != 0 || A.entries % (size * size) != 0 || A.longest_row % size != 0) return {};
  const Offset count = A.entries / (size * size);
  Buffer<Local> listed(exec, count, "a matrix's blocks");
  Local* columns = listed.data();
  const EntryWalk walk(A);
  const auto faults = exec.reduce<Largest<int>>(
      walk.items(), KRAIT_LAMBDA(Local item) {
        const Local row = walk.row(item), first = row - row % size, length = A.length(row);
        const Offset begin = A.offsets[row], leader = A.offsets[first], first_tile = leader / (size * size);
        if (length != A.length(first) || length % size != 0 || first_tile + length / size > count)
          return Largest<int>{1};
        bool fits = true;
        for (Local tile = walk.turn(item); tile < length / size; tile += walk.items_per_row()) {
          const Local column = A.columns[leader + tile * size];
          for (int c = 0; c < size; ++c) fits &= A.columns[begin + tile * size + c] == column + c;
          if (row != first) continue;
          columns[first_tile + tile] = column / size;
          fits &= column % size == 0;
        }
        return Largest<int>{fits ? 0 : 1};
      });
  return faults.value > 0 ? std::nullopt : std::optional(std::move(listed));
}

}  // namespace krait::detail::KRAIT_BACKEND
