#pragma once

#include <functional>
#include <string_view>

namespace krait {

/// Monitors and views are output, and warnings go to the error stream.
enum class Stream { output, error };

/// Takes whole lines. It must not throw, or call Krait.
using Output = std::function<void(Stream stream, std::string_view text)>;

/// Not collective. Sends what this process's Krait prints to a function, or if that is empty, to the standard streams
/// again. No other thread may be calling Krait.
void set_output(Output output);

}  // namespace krait
