#pragma once

#include <cstdint>

#include "exec/portable.hpp"

namespace krait::detail {

// The finaliser of SplitMix64: one to one, and each bit of the input moves every bit of the output.
KRAIT_INLINE std::uint64_t mix_bits(std::uint64_t bits) {
  bits ^= bits >> 30;
  bits *= 0xbf58476d1ce4e5b9;
  bits ^= bits >> 27;
  bits *= 0x94d049bb133111eb;
  return bits ^ bits >> 31;
}

}  // namespace krait::detail
