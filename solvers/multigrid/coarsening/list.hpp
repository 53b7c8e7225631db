// Every coarsening. Each is a value of -pc_gamg_type, and is made by the function of that name in the file of that
// name.
#pragma once

// clang-format off
#define KRAIT_COARSENINGS(COARSENING) COARSENING(agg) COARSENING(classical)
// clang-format on
