// Takes a dispatcher's function from bytecode to machine code.
#pragma once

#include "passes/offload.h"
#include "python/dispatcher.h"

namespace mulga::python {

const infer::Code& codeOf(Dispatcher& dispatcher);

/// Types the function for a signature, which later calls may then be converted to.
void declareSignature(nb::handle dispatcher, const infer::Signature& signature,
                      bool isBeingDecorated);

struct Program {
  /// Before any pass but linking.
  std::shared_ptr<ir::Function> entry;
  ir::Module module;
  /// Those of the entry. A list has room for what the function stores in it.
  infer::Types arguments;
  infer::TypeRef result;
  /// If the dispatcher hands work to a GPU.
  std::optional<passes::Offload> offload;
};

/// Types and optimises the function. Throws TypeError if its signatures are closed and none fits.
Program makeProgram(Dispatcher& dispatcher, const infer::Types& arguments, passes::Target target);

/// Makes machine code, and adds it to the dispatcher. Lets other threads run meanwhile.
const Overload& compileOverload(Dispatcher& dispatcher, const infer::Types& arguments);

} // namespace mulga::python
