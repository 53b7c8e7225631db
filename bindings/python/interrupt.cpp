#include "interrupt.hpp"

namespace krait::python {
namespace {

std::atomic<std::atomic<bool>*> watched = nullptr;
struct sigaction of_python;

void on_interrupt(int signal) {
  if (std::atomic<bool>* flag = watched) *flag = true;
  if (of_python.sa_handler != SIG_DFL && of_python.sa_handler != SIG_IGN) of_python.sa_handler(signal);
}

}  // namespace

CatchInterrupt::CatchInterrupt(std::atomic<bool>& flag) : outer_(watched.exchange(&flag)) {
  if (outer_) return;
  struct sigaction own {};
  own.sa_handler = on_interrupt;
  sigaction(SIGINT, &own, &of_python);
}

CatchInterrupt::~CatchInterrupt() {
  if (!outer_) sigaction(SIGINT, &of_python, nullptr);
  watched = outer_;
}

}  // namespace krait::python
