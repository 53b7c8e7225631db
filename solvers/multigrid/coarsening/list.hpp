// The values of -pc_gamg_type. Each names a function, defined in the file of the same name.
#pragma once

// clang-format off
#define KRAIT_COARSENINGS(COARSENING) COARSENING(agg) COARSENING(classical)
// clang-format on
