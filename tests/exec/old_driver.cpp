// Stands in for an NVIDIA driver that is older than any toolkit that builds Krait.

// NOLINTNEXTLINE(readability-identifier-naming): the driver's own name.
extern "C" int cuDriverGetVersion(int* version) {
  *version = 10020;
  return 0;
}
