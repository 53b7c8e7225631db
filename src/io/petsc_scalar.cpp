// Bits that are read as the wrong type may be a NaN, so they are tested as integers before any arithmetic.
#include "io/petsc_scalar.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace krait::detail {
namespace {

constexpr BinaryScalar doubles{8}, complex_floats{4, true}, complex_doubles{8, true}, quads{16};

int float_exponent(std::uint64_t bits) { return static_cast<int>(bits >> 23 & 0xFF) - 127; }
int double_exponent(std::uint64_t bits) { return static_cast<int>(bits >> 52 & 0x7FF) - 1023; }
int quad_exponent(std::uint64_t high) { return static_cast<int>(high >> 48 & 0x7FFF) - 16383; }

bool is_zero_float(std::uint64_t bits) { return bits << 33 == 0; }
bool is_zero_double(std::uint64_t bits) { return bits << 1 == 0; }

float as_float(std::uint64_t bits) { return std::bit_cast<float>(static_cast<std::uint32_t>(bits)); }
double as_double(Halves halves) { return std::bit_cast<double>(halves.high << 32 | halves.low); }

// The bits that it takes to state a number, in binary or in decimal. Programs write numbers such as -1 and 0.3, which
// as the wrong type come out longer: -1.875, or 8.0000018.
template <class Real>
double length_of(Real x) {
  if (x == 0) return 0;
  const std::string decimal = fmt::format("{}", x);  // The shortest that reads back.
  std::string digits = decimal.substr(0, decimal.find('e'));
  std::erase_if(digits, [](char letter) { return letter == '-' || letter == '.'; });
  const double decimal_digits = double(digits.find_last_not_of('0') - digits.find_first_not_of('0') + 1);
  const int binary_digits = 52 - std::min(52, std::countr_zero(std::bit_cast<std::uint64_t>(double{x})));
  return 2 * std::log2(1 + std::abs(std::ilogb(x))) +
         std::min<double>(binary_digits, 2 + std::log2(10) * decimal_digits);
}

// As doubles, some would be subnormal, or their low halves, which then would be random bits, are of many kinds.
bool must_be_complex_floats(const std::set<Halves>& sample) {
  std::set<std::uint64_t> kinds;
  for (const auto [high, low] : sample) {
    if (is_zero_float(high) && !is_zero_float(low)) return true;
    kinds.insert(low >> 20);
  }
  return kinds.size() > 16;
}

// Such low halves may also be those of large integers. The first three bits are there in any widened float, and do not
// count.
bool has_round_low_halves(const std::set<Halves>& sample) {
  return std::ranges::any_of(sample, [](Halves x) { return x.low << 35 != 0; }) &&
         std::ranges::all_of(sample, [](Halves x) { return x.low << 50 == 0; });
}

// As for complex numbers with no imaginary part, and for round real ones of twice the width.
bool has_no_low_halves(const std::set<Halves>& sample) {
  return std::ranges::all_of(sample, [](Halves x) { return x.low == 0; });
}

// Round doubles are seldom vast or minute, and only integers often end just where the high half does.
bool are_odd_for_round_doubles(const std::set<Halves>& sample) {
  const auto is_extreme = [](Halves x) { return std::abs(std::ilogb(as_double(x))) > 40 && x.high << 44 != 0; };
  const auto fills_half = [](Halves x) { return x.high % 2 == 1 && as_double(x) != std::round(as_double(x)); };
  return std::ranges::any_of(sample, is_extreme) ||
         std::ranges::count_if(sample, fills_half) > std::max<std::ptrdiff_t>(2, std::ssize(sample) / 4);
}

// None is longer as a complex float, and one is far shorter. Less will do if, as doubles, they are round and far apart.
bool is_shorter_as_complex_floats(const std::set<Halves>& sample) {
  double best_gain = 0;
  std::set<int> exponents;
  for (const Halves x : sample) {
    const double gain = length_of(as_double(x)) - length_of(as_float(x.high)) - length_of(as_float(x.low));
    if (gain < -1) return false;
    best_gain = std::max(best_gain, gain);
    exponents.insert(double_exponent(x.high << 32));
  }
  return best_gain >= 16 ||
         (best_gain >= 6 && has_no_low_halves(sample) && *exponents.rbegin() >= *exponents.begin() + 8);
}

// A quad's last bits, taken for an imaginary part, are of any size. Those of a widened double are its first four.
bool has_huge_low_half(Halves x) { return double_exponent(x.low) > 200; }
bool has_tiny_low_half(Halves x) { return !is_zero_double(x.low) && double_exponent(x.low) < -200; }
bool is_widened_double(Halves x) { return x.low << 4 == 0; }

bool must_be_quads(const std::set<Halves>& sample) {
  return std::ranges::any_of(sample, has_huge_low_half) ||
         (std::ranges::all_of(sample, is_widened_double) && std::ranges::any_of(sample, has_tiny_low_half));
}

// By how many bits the shortest number is shorter as a quad than the shortest as a complex double. Only numbers that
// are short as quads count, since rounding to a double shortens any other.
double gain_as_quads(const std::set<Halves>& sample) {
  constexpr double longest_short = 32, none = 1000;
  double as_quad = none, as_complex = none;
  for (const Halves x : sample) {
    const double re = std::bit_cast<double>(x.high), im = std::bit_cast<double>(x.low);
    if (re == quad_as_double(x) && im == 0) continue;  // 2 is the same in both.
    as_quad = std::min(as_quad, length_of(quad_as_double(x)));
    as_complex = std::min(as_complex, length_of(re) + length_of(im));
  }
  return as_quad > longest_short ? -none : as_complex - as_quad;
}

std::string doubt(std::string_view read_as, std::string_view other) {
  return fmt::format("it is read as {}, but may hold {}; -binary_scalar says which", read_as, other);
}

}  // namespace

double quad_as_double(Halves quad) {
  using Limits = std::numeric_limits<double>;
  const std::uint64_t leading = quad.high << 16 >> 16;
  const int exponent = quad_exponent(quad.high);
  if (exponent == 16384 && (leading != 0 || quad.low != 0)) return Limits::quiet_NaN();
  const double sign = quad.high >> 63 == 0 ? 1 : -1;
  if (exponent >= Limits::max_exponent) return sign * Limits::infinity();
  // The first 64 digits. Any further one is noted in the last, so that a tie is told from what is just above it.
  const std::uint64_t digits = std::uint64_t{1} << 63 | leading << 15 | quad.low >> 49 | (quad.low << 15 != 0 ? 1 : 0);
  return sign * std::ldexp(static_cast<double>(digits), exponent - 63);
}

ScalarGuess guess_eight_bytes(const std::set<Halves>& sample) {
  const auto are_floats_within = [&](int exponent) {
    const auto fits = [=](std::uint64_t bits) {
      return is_zero_float(bits) || std::abs(float_exponent(bits)) < exponent;
    };
    return std::ranges::all_of(sample, [=](Halves x) { return fits(x.high) && fits(x.low); });
  };
  if (sample.empty() || !are_floats_within(64)) return {doubles};
  const bool are_moderate = are_floats_within(32);
  if (are_moderate && must_be_complex_floats(sample)) return {complex_floats};

  const bool may_be_moderate_floats =
      are_moderate && (has_round_low_halves(sample) || is_shorter_as_complex_floats(sample) ||
                       (has_no_low_halves(sample) && are_odd_for_round_doubles(sample)));
  const bool are_extreme_doubles =
      std::ranges::all_of(sample, [](Halves x) { return std::abs(double_exponent(x.high << 32)) > 200; });
  if (may_be_moderate_floats || are_extreme_doubles) return {doubles, doubt("doubles", "complex floats")};
  return {doubles};
}

ScalarGuess guess_sixteen_bytes(const std::set<Halves>& sample) {
  const auto are_within = [&](int exponent) {
    return std::ranges::all_of(sample, [=](Halves x) { return std::abs(quad_exponent(x.high)) <= exponent; });
  };
  if (!are_within(500)) return {complex_doubles};
  if (must_be_quads(sample)) return {quads};

  const double gain = gain_as_quads(sample);
  const auto is_no_imaginary_part = [](Halves x) { return is_widened_double(x) || has_tiny_low_half(x); };
  if (gain >= 4 && are_within(120) && std::ranges::all_of(sample, is_no_imaginary_part))
    return {quads, doubt("quad precision", "complex doubles")};
  const auto is_far_shorter = [](Halves x) { return gain_as_quads({x}) >= 40; };
  const bool may_be_round_quads = gain > -3 && are_within(50) && has_no_low_halves(sample);
  if (may_be_round_quads || std::ranges::any_of(sample, is_far_shorter) ||
      std::ranges::any_of(sample, has_tiny_low_half))
    return {complex_doubles, doubt("complex doubles", "quad precision")};
  return {complex_doubles};
}

}  // namespace krait::detail
