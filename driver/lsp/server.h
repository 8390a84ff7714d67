// c0n --lsp: a language server on standard input and output.
#pragma once

#include "frontend/frontend.h"

namespace c0n::lsp {

// Each document is read with these options, after those of their inputs that come before it. Gives the exit status.
int serve(frontend::Options options);

}  // namespace c0n::lsp
