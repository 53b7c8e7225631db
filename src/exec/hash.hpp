#pragma once

#include <cstdint>
#include <cstring>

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

// Hashes a scalar's bytes into a hash so far.
template <class T>
KRAIT_INLINE std::uint64_t mix_in(std::uint64_t hash, T value) {
  std::uint64_t words[(sizeof(T) + 7) / 8] = {};
  memcpy(words, &value, sizeof(T));
  for (const std::uint64_t word : words) hash = mix_bits(hash + word);
  return hash;
}

// The sum of these terms over an array is a checksum, which misses a change with a chance of 2^-64.
template <class T>
KRAIT_INLINE std::uint64_t checksum_term(Offset at, T value) {
  return mix_in(0x9e3779b97f4a7c15 * std::uint64_t(at), value);
}

}  // namespace krait::detail
