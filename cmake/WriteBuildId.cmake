# A script, run at build time: hashes what `manifest` lists and writes the result to `output`.
cmake_minimum_required(VERSION 3.25)

include("${manifest}")

set(summary "${versions}\n")
foreach(input IN LISTS inputs)
  file(SHA256 "${root}/${input}" digest)
  string(APPEND summary "${input} ${digest}\n")
endforeach()
string(SHA256 id "${summary}")

file(CONFIGURE OUTPUT "${output}" CONTENT [[
#include "jit/build_id.h"

const char* mulga::jit::buildId() {
  return "@id@";
}

const char* mulga::jit::libraryVersions() {
  return "@versions@";
}
]] @ONLY)
