#pragma once

#include <cfenv>

namespace test {

// While it lives, every thread traps as under OpenFOAM or gfortran's -ffpe-trap.
struct Traps {
  static constexpr int usual = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;

  Traps() {
#pragma omp parallel
    {
      std::feclearexcept(usual);
      feenableexcept(usual);
    }
  }
  Traps(const Traps&) = delete;
  Traps& operator=(const Traps&) = delete;
  ~Traps() {
#pragma omp parallel
    fedisableexcept(usual);
  }
};

}  // namespace test
