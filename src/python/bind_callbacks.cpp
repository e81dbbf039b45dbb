// Gives a `cfunc` an entry that C can call.
//
// The entry only stores its arguments as words and calls `runCallback`, which finds the thread's
// context, runs the compiled function, and reports what that raises.
#include "infer/foreign_calls.h"
#include "ir/builder.h"
#include "jit/generate.h"
#include "python/bindings.h"
#include "python/box.h"
#include "python/compile.h"
#include "python/constants.h"
#include "python/descriptions.h"
#include "python/errors.h"
#include "python/thread_states.h"
#include "runtime/foreign_calls.h"

namespace mulga::python {
namespace {

using ir::Op;
using runtime::Word;

struct Callback {
  runtime::Entry entry = nullptr;
  bool isParallel = false;
  bool returnsPointer = false;
  infer::TypeRef result;
  ir::Module program;
  std::unique_ptr<jit::Executable> code;
  /// The object that an unraisable exception is reported for.
  nb::object owner;
};

/// The words of the blob that a native entry reads.
enum Link : std::uint8_t { RunLink, CallbackLink, OwnerLink, LinkCount };

[[gnu::noinline]] void report(const Callback& callback, runtime::Context& context,
                              runtime::Status status) {
  // What stopped this call is meant for the compiled code around it too.
  if (status == runtime::kCancelled) {
    context.traceLength = 0;
    context.attention.store(1);
    return;
  }
  const HeldGil gil;
  const nb::error_scope keepsPending;
  raiseFromStatus(callback.program, context, status);
  if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt) != 0) {
    PyErr_Clear();
    PyErr_SetInterrupt();
  } else {
    PyErr_WriteUnraisable(callback.owner.ptr());
  }
}

void runCallback(const Callback* callback, const Word* arguments, Word* results) {
  runtime::Context& context = runtime::currentContext();
  const void* outerProgram = std::exchange(context.program, &callback->program);
  // The pool's threads may need the GIL, which C's caller may or may not hold.
  PyThreadState* thread =
      callback->isParallel && PyGILState_Check() != 0 ? PyEval_SaveThread() : nullptr;
  const runtime::Status status = callback->entry(&context, arguments, results, 0, 0);
  if (thread != nullptr) {
    PyEval_RestoreThread(thread);
  }
  context.program = outerProgram;
  if (status != runtime::kOk) [[unlikely]] {
    report(*callback, context, status);
    std::fill_n(results, callback->result->leaves.size(), 0);
  } else if (callback->returnsPointer) {
    releaseLeaves(*callback->result, results);
  }
}

/// C's `bool` is a byte.
ir::Type nativeType(ir::Type leaf) {
  return leaf == ir::Type::I1 ? ir::Type::I8 : leaf;
}

class NativeEntryWriter {
public:
  NativeEntryWriter(ir::Module& module, std::shared_ptr<const ir::BlobDetail> links)
      : fn_(module.functions.emplace_back()), b_(fn_, fn_.addBlock()),
        links_(b_.emit(Op::Blob, ir::Type::Ptr, {}, std::ssize(module.blobs), links)) {
    module.blobs.push_back(std::move(links));
  }

  void write(const std::string& name, const infer::Type& arguments, const infer::Type& result) {
    fn_.name = name;
    fn_.linkage = ir::Linkage::Native;
    const ir::ValueId given = scratchFor(arguments);
    const ir::ValueId returned = scratchFor(result);
    for (std::size_t i = 0; i < arguments.leaves.size(); ++i) {
      const ir::Type leaf = arguments.leaves[i];
      const ir::ValueId value = leaf == ir::Type::Ref ? load(links_, OwnerLink, ir::Type::I64)
                                                      : fn_.addParam(0, nativeType(leaf));
      b_.emit(Op::Store, ir::Type::Void, {b_.zero(ir::Type::Ref), wordAt(given, i), value});
    }
    b_.emit(Op::Foreign, ir::Type::Void,
            {load(links_, RunLink, ir::Type::I64), load(links_, CallbackLink, ir::Type::I64), given,
             returned});
    ir::Values values;
    for (std::size_t i = 0; i < result.leaves.size(); ++i) {
      if (result.leaves[i] != ir::Type::Ref) {
        fn_.results.push_back(nativeType(result.leaves[i]));
        values.push_back(load(returned, i, fn_.results.back()));
      }
    }
    b_.terminate(Op::Return, std::move(values));
  }

private:
  ir::ValueId scratchFor(const infer::Type& type) {
    const auto bytes = static_cast<std::int64_t>((type.leaves.size() + 1) * sizeof(Word));
    return b_.emit(Op::Scratch, ir::Type::Ptr, {}, bytes);
  }

  ir::ValueId wordAt(ir::ValueId words, std::size_t position) {
    return b_.offset(words, b_.i64(static_cast<std::int64_t>(position)), b_.i64(sizeof(Word)));
  }

  ir::ValueId load(ir::ValueId words, std::size_t position, ir::Type type) {
    return b_.emit(Op::Load, type, {b_.zero(ir::Type::Ref), wordAt(words, position)});
  }

  ir::Function& fn_;
  ir::Builder b_;
  ir::ValueId links_;
};

std::unique_ptr<Callback> describeCallback(nb::handle object, nb::handle arguments,
                                           const std::string& name) {
  Program program =
      makeProgram(requireDispatcher(object), typesFrom(arguments), passes::Target::Host);
  auto callback = std::make_unique<Callback>();
  callback->isParallel = program.module.contains(Op::Parallel);
  callback->returnsPointer = infer::isPointer(*program.result);
  callback->result = program.result;
  callback->program = std::move(program.module);
  callback->owner = nb::borrow(object);
  detachEscapingConstants(callback->program, false);

  const std::array<const void*, LinkCount> links = {reinterpret_cast<const void*>(runCallback),
                                                    callback.get(), runtime::foreignHooks.owner};
  auto blob = std::make_shared<ir::BlobDetail>();
  blob->bytes.assign(reinterpret_cast<const char*>(links.data()), sizeof(links));
  blob->holdsAddress = true;
  NativeEntryWriter(callback->program, std::move(blob))
      .write(name, *infer::makeType(infer::Kind::Tuple, program.arguments), *program.result);
  return callback;
}

/// The code is never freed, since nothing tells when C is done with its address.
Word compileCallback(nb::handle object, nb::handle arguments, const std::string& name) {
  const Dispatcher& dispatcher = requireDispatcher(object);
  return translatingErrors(dispatcher.function, [&] {
    std::unique_ptr<Callback> callback = describeCallback(object, arguments, name);
    emitWarnings(callback->program);
    {
      const nb::gil_scoped_release unlocked;
      callback->code = std::make_unique<jit::Executable>(callback->program, dispatcher.usesCache);
    }
    callback->entry = callback->code->entry();
    callback->program.functions = {};
    return reinterpret_cast<Word>(callback.release()->code->find(name));
  });
}

std::string callbackText(nb::handle object, nb::handle arguments, const std::string& name,
                         bool isAssembly) {
  return translatingErrors(requireDispatcher(object).function, [&] {
    const std::unique_ptr<Callback> callback = describeCallback(object, arguments, name);
    const nb::gil_scoped_release unlocked;
    const auto output = isAssembly ? codegen::Output::Assembly : codegen::Output::LlvmText;
    return jit::generate({.module = &callback->program, .output = output}).text;
  });
}

} // namespace

void bindCallbackFunctions(nb::module_& module) {
  module.def("compile_callback", compileCallback);
  module.def("callback_text", callbackText);
}

} // namespace mulga::python
