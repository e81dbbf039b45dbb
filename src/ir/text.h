// The IR as text, for dumps, tests and cache keys:
//
//     fn "scale" entry -> (f64) {
//     b0(%0: f64):
//       %1: f64 = fmul.contract %0, f64 2.5
//       return %1
//     }
//
// After an instruction's name come its flags, `#immediate`, `@site`, `"detail"`, the operands,
// `[references to release if it raises]` and `-> successors`. A block's hints follow its
// parameters.
#pragma once

#include "ir/function.h"

#include <array>

namespace mulga::ir {

constexpr std::array<std::string_view, kHintCount> kHintNames = {
    "parallel", "cold", "short", "scalar", "bounded", "independent", "threads", "lanes"};
constexpr std::array<std::string_view, 4> kLinkageNames = {"internal", "entry", "body", "native"};

/// Shows everything that decides the machine code, except the bytes of blobs.
std::string print(const Function& fn);
std::string print(const Module& module);

/// Throws `std::invalid_argument`. A `;` starts a comment.
Module parse(std::string_view text);

} // namespace mulga::ir
