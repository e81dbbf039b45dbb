// The state that typing an operation needs. Typing and lowering are one step: each operation takes
// values, appends its IR, and returns a value or throws `TypingFailure`.
#pragma once

#include "infer/failure.h"
#include "infer/origins.h"
#include "infer/specialize.h"
#include "infer/value.h"
#include "ir/builder.h"

namespace mulga::infer {

/// Thrown when control cannot continue, after the current block has been given its terminator.
struct DeadEnd : std::exception {};

struct Emitter {
  /// Starts the function's entry block.
  Emitter(Compilation& compilation, const Options& options, ir::Function& fn);

  Compilation& compilation;
  Host& host;
  /// Those of the user's function, also while library code is inlined into it.
  const Options& options;
  ir::Builder b;
  /// How many library calls are being inlined.
  int libraryDepth = 0;
  /// Those of the user's function, and the place that is being typed.
  Origins* origins = nullptr;
  Trail trail;

  [[nodiscard]] bool checksBounds() const { return options.checksBounds && libraryDepth == 0; }
  /// The value of an integer or bool, if it is a constant. A uint64 is given by its bits.
  [[nodiscard]] std::optional<std::int64_t> constantInteger(const Value& value) const;
  [[nodiscard]] bool isConstant(const Value& value) const;
  Value integer(std::int64_t value);
  Value boolean(bool value) { return pythonBool(b.boolean(value)); }
  Value materialize(const Constant& constant);
  /// The value must be constant.
  [[nodiscard]] Constant freeze(const Value& value) const;

  /// Raises a builtin exception unless the condition holds. See `BuiltinError`.
  void check(ir::ValueId condition, const char* className, std::string message,
             const ir::Values& operands = {});
  [[noreturn]] void raise(const char* className, std::string message);
};

/// Refuses a type that has no form in the interpreter. `use` is "printed", for example.
void requireBoxable(const Type& type, std::string_view use);

/// Adds a parameter to the block for each leaf of the type.
Value addParameter(Emitter& e, ir::BlockId block, const TypeRef& type);

} // namespace mulga::infer
