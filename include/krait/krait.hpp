// Everything that a program needs. <krait/mpi.hpp> and <krait/thrust.hpp> are apart, for the headers that they include.
//
// A function marked "collective" must be called by every rank of its Context, in the same order. If it throws
// krait::Error, it does so on every rank. A Context and its objects serve one thread at a time.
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
#include <krait/preconditioner.hpp>
#include <krait/registry.hpp>
#include <krait/result.hpp>
#include <krait/solver.hpp>
#include <krait/sparse_product.hpp>
#include <krait/types.hpp>
#include <krait/vector.hpp>
