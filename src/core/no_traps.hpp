// Programs may trap on floating-point exceptions, as OpenFOAM and gfortran's -ffpe-trap do. Krait and its libraries
// rely on IEEE infinities and NaNs instead: an overflowed sum of squares is rescaled and recomputed, and a diverging
// method stops at a NaN. So traps are masked while Krait runs.
#pragma once

#include <cfenv>

namespace krait::detail {

// Each public call holds one through its Turn, and so does each thread of a parallel floating-point loop.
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

  // Restores the program's traps while its own code runs, as in a callback.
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

  // Clear the flags first: a pending exception would trap as soon as it is unmasked.
  void unmask() const {
    if (traps_ > 0) std::feclearexcept(traps_);
    fesetmode(&programs_mode_);
  }

  static inline thread_local NoTraps* outermost_ = nullptr;
  femode_t programs_mode_{};
  int traps_ = 0;
};

}  // namespace krait::detail
