// Identifies this build of the compiler, so that no build uses code that another one cached.
#pragma once

namespace mulga::jit {

/// A hash, in hexadecimal, of every file under `src/` and the versions of LLVM and SLEEF.
/// The build generates the definition: see `cmake/BuildId.cmake`.
const char* buildId();

/// Those versions, as text.
const char* libraryVersions();

} // namespace mulga::jit
