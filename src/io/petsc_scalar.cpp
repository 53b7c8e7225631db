// The two readings are compared by how many bits it takes to write their numbers down. Programs write numbers such as
// -1 and 0.3, of like sizes, which as the wrong type come out longer: -1.875, or 8.0000018 beside 1e-200.
//
// Bits that are read as the wrong type may be a NaN, so they are tested as integers before any arithmetic.
#include "io/petsc_scalar.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

namespace krait::detail {
namespace {

constexpr BinaryScalar doubles{8}, complex_floats{4, true}, complex_doubles{8, true}, quads{16};

// The length of what files all but never hold: a number at the very ends of its type's range, or a NaN.
constexpr double freak = 200;

int quad_exponent(std::uint64_t high) { return static_cast<int>(high >> 48 & 0x7FFF) - 16383; }

template <class Real, class Bits>
bool is_freak(Bits bits) {
  using Limits = std::numeric_limits<Real>;
  const Bits biased_exponent = bits << 1 >> Limits::digits;
  return bits << 1 != 0 && (biased_exponent == 0 || biased_exponent > 2 * Limits::max_exponent - 6);
}

// The length of a binary exponent. It grows faster past the usual ones.
double length_of_exponent(double exponent) { return 2 * std::log2(1 + std::abs(exponent)); }
double excess(int exponent, int usual) { return std::clamp((std::abs(exponent) - usual) / 2.0, 0.0, 40.0); }

template <class Real>
double length_in_decimal(Real x) {
  std::string text = fmt::format("{}", x);  // The shortest that reads back.
  text = text.substr(0, text.find('e'));
  std::erase_if(text, [](char letter) { return letter == '-' || letter == '.'; });
  return std::log2(10) * double(text.find_last_not_of('0') - text.find_first_not_of('0') + 1);
}

// The shortest of: in full, a widened float, a binary fraction, an integer, a decimal, and ninths of a decimal.
template <class Real>
double length_of_digits(Real x) {
  if (x == 0) return 0;
  const int bits = 64 - std::countr_zero(std::bit_cast<std::uint64_t>(double{x}) << 12), exponent = std::ilogb(x);
  return std::min<double>({std::numeric_limits<Real>::digits - 1, bits < 24 ? 24 : freak,
                           std::min(2 * bits, bits + 8) + excess(exponent, 24), x == std::round(x) ? exponent : freak,
                           length_in_decimal(x), 6 + length_in_decimal(9 * x)});
}

struct Number {
  int exponent;
  double length;  // Without that of the exponent, which depends on the other numbers.
};

template <class Real, class Bits>
Number number(Bits real_part, Bits imaginary_part = 0) {
  if (is_freak<Real>(real_part) || is_freak<Real>(imaginary_part)) return {0, freak};
  const Real re = std::bit_cast<Real>(real_part), im = std::bit_cast<Real>(imaginary_part);
  const auto exponent_of = [](Real x) { return x == 0 ? 0 : std::ilogb(x); };
  const int exponent = exponent_of(re == 0 ? im : re), ratio = exponent_of(im) - exponent;
  if (im == 0) return {exponent, length_of_digits(re) + (std::signbit(im) ? 8 : 0)};
  return {exponent, length_of_digits(re) + length_of_digits(im) + 2 + length_of_exponent(ratio) + excess(ratio, 55)};
}

Number as_double(Halves x) { return number<double>(x.high << 32 | x.low); }
Number as_complex_float(Halves x) { return number<float>(std::uint32_t(x.high), std::uint32_t(x.low)); }
Number as_complex_double(Halves x) { return number<double>(x.high, x.low); }

// A quad is as long as its nearest double if it is that double, or if that is short, as for 0.1.
Number as_quad(Halves x) {
  if (std::abs(quad_exponent(x.high)) > 1000) return {0, freak};
  const Number rounded = number<double>(std::bit_cast<std::uint64_t>(quad_as_double(x)));
  return x.low << 4 == 0 || rounded.length <= 40 ? rounded : Number{rounded.exponent, 112};
}

// Numbers that begin alike in either half, as do multiples and close neighbours, are not independent evidence. So each
// kind of low half counts as one number, and those that are zero as three at most.
double length_of(const std::set<Halves>& sample, int half_bits, Number (*read)(Halves)) {
  std::map<std::uint64_t, std::vector<Number>> kinds;
  std::vector<int> sizes;
  double sum_of_exponents = 0;
  Halves last;
  for (const Halves x : sample) {
    if (x.high == last.high && last.low != 0) continue;
    last = x;
    const int exponent = kinds[x.low << (65 - half_bits) >> 53].emplace_back(read(x)).exponent;
    sizes.push_back(std::abs(exponent));
    sum_of_exponents += exponent;
  }
  if (sizes.empty()) return 0;

  constexpr int usual = 105;  // Units make anything from 1e-30 to 1e30 likely.
  const int mildest = std::ranges::min(sizes);
  const double mean = sum_of_exponents / double(sizes.size());
  double length = length_of_exponent(mildest) + excess(mildest, usual);
  for (const auto& [kind, numbers] : kinds) {
    const double weight = std::min(1.0, (kind == 0 ? 3 : 1) / double(numbers.size()));
    for (const Number x : numbers)
      length += weight * (x.length + length_of_exponent(x.exponent - mean) + excess(x.exponent, usual) / 8);
  }
  return length;
}

// Without low halves the numbers are exact in the usual type too, so a doubt remains however much is saved.
bool has_low_halves(const std::set<Halves>& sample) {
  return std::ranges::any_of(sample, [](Halves x) { return x.low != 0; });
}

// Doubles that span their whole range are shorter as floats too, but then those span theirs.
bool are_moderate_floats(const std::set<Halves>& sample) {
  const auto is_moderate = [](std::uint64_t bits) {
    return bits << 33 == 0 || std::abs(int(bits >> 23 & 0xFF) - 127) < 40;
  };
  return std::ranges::all_of(sample, [&](Halves x) { return is_moderate(x.high) && is_moderate(x.low); });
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

// Doubles are by far the commonest type, so it takes much to doubt them.
ScalarGuess guess_eight_bytes(const std::set<Halves>& sample) {
  const double saved = length_of(sample, 32, as_double) - length_of(sample, 32, as_complex_float);
  if (saved < (has_low_halves(sample) ? 16 : 8)) return {doubles};
  if (saved >= 100 && has_low_halves(sample) && are_moderate_floats(sample)) return {complex_floats};
  return {doubles, doubt("doubles", "complex floats")};
}

ScalarGuess guess_sixteen_bytes(const std::set<Halves>& sample) {
  const double saved = length_of(sample, 64, as_complex_double) - length_of(sample, 64, as_quad);
  if (saved < 2) return {complex_doubles};
  if (saved < 6) return {complex_doubles, doubt("complex doubles", "quad precision")};
  if (saved >= 30 && has_low_halves(sample)) return {quads};
  return {quads, doubt("quad precision", "complex doubles")};
}

}  // namespace krait::detail
