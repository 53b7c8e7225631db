// Everything that a program needs. <krait/mpi.hpp> and <krait/thrust.hpp> are apart, for the headers that they include.
//
// These rules hold for the whole library, and a function's comment adds to them.
//
// Ranks. A function marked "collective" must be called by every rank of its Context, in the same order. Any other may
// be called by one rank alone. A Context and its objects serve one thread at a time: a call throws, on its
// own rank only, while another thread is within one. Objects may end on any thread at any time.
//
// Errors. Only krait::Error is thrown, and std::bad_alloc if the host lacks room for something small. Any function may
// throw for an argument that breaks its description, for an object that was moved from, and for a failure of the
// machine; a collective one does so on every rank. Failing to converge is no error.
//
// Ownership. Arguments are copied, or only read during the call, unless the function is named borrow. An object keeps
// alive every object that it uses, so they may end in any order. A returned reference lasts as long as its object.
#pragma once

#include <krait/build.hpp>
#include <krait/context.hpp>
#include <krait/csr_matrix.hpp>
#include <krait/error.hpp>
#include <krait/gallery.hpp>
#include <krait/indices.hpp>
#include <krait/io.hpp>
#include <krait/layout.hpp>
#include <krait/null_space.hpp>
#include <krait/operator.hpp>
#include <krait/options.hpp>
#include <krait/output.hpp>
#include <krait/preconditioner.hpp>
#include <krait/registry.hpp>
#include <krait/result.hpp>
#include <krait/solver.hpp>
#include <krait/sparse_product.hpp>
#include <krait/types.hpp>
#include <krait/vector.hpp>
