// Programs may trap on floating-point exceptions, as OpenFOAM and gfortran's -ffpe-trap do. Krait and the libraries
// under it rely on IEEE's quiet results instead: a sum of squares overflows and is taken again in other units, and a
// method that diverges ends at a NaN. So no trap is set while Krait runs.
#pragma once

#include <cfenv>

namespace krait::detail {

// Each public call holds one through its Turn, and so does each thread of a parallel loop that computes.
class NoTraps {
 public:
  NoTraps() {
    if (outermost_) return;
    outermost_ = this;
    mask();
  }
  NoTraps(const NoTraps&) = delete;
  NoTraps& operator=(const NoTraps&) = delete;
  ~NoTraps() {
    if (outermost_ != this) return;
    outermost_ = nullptr;
    unmask();
  }

  // While a Pause lives, the program's own code runs, under its own traps.
  class Pause {
   public:
    Pause() : paused_(outermost_) {
      outermost_ = nullptr;
      if (paused_) paused_->unmask();
    }
    Pause(const Pause&) = delete;
    Pause& operator=(const Pause&) = delete;
    ~Pause() {
      if (paused_) paused_->mask();
      outermost_ = paused_;
    }

   private:
    NoTraps* paused_;
  };

 private:
  void mask() {
    fegetmode(&programs_mode_);
    traps_ = fedisableexcept(FE_ALL_EXCEPT);
  }

  // An exception that is still flagged would trap as soon as it may.
  void unmask() const {
    if (traps_ > 0) std::feclearexcept(traps_);
    fesetmode(&programs_mode_);
  }

  static inline thread_local NoTraps* outermost_ = nullptr;
  femode_t programs_mode_{};
  int traps_ = 0;
};

}  // namespace krait::detail
