#include "python/caught.h"

#include "infer/exceptions.h"
#include "python/box.h"
#include "python/errors.h"
#include "python/thread_states.h"
#include "runtime/adoption.h"
#include "runtime/memory.h"

#include <algorithm>
#include <mutex>
#include <set>
#include <unordered_map>

namespace mulga::python {
namespace {

using infer::Kind;
using runtime::Context;
using runtime::ErrorTask;
using runtime::Word;

/// A recursion that runs out of stack may pass a handler at every level. These keep what it gathers
/// small, and the recursions over it shallow.
constexpr std::size_t kMostPassages = 64;
constexpr int kLongestChain = 64;

/// A place that the exception has passed through, and some of the calls that it is inlined in.
struct Passage {
  ir::LocationPtr location;
  int frames = 0;
};

/// Lives in a counted buffer.
struct Caught {
  PyTypeObject* cls = nullptr;
  /// How it was raised. Null if the interpreter did it.
  ir::DetailPtr site;
  /// If it was raised as a value: its type. The payload then owns the references among the leaves.
  infer::TypeRef type;
  std::array<Word, runtime::kPayloadWords> payload;

  /// Guards what follows, since the threads of a parallel loop may all raise it again.
  std::mutex mutex;
  PyObject* object = nullptr;
  /// Those that the object's traceback does not have yet, innermost first.
  std::vector<Passage> passages;
  Caught* context = nullptr;
  Caught* cause = nullptr;
  bool hasCause = false;
  /// The object does not have those three yet.
  bool hasNewLinks = false;
  /// It has been the context or the cause of another.
  std::atomic<bool> isLinkedTo = false;
  int chainLength = 0;
};

/// By name. Never destroyed: other threads may still be running when the process exits.
constinit const std::unordered_map<std::string, PyTypeObject*>* builtinClasses = nullptr;

PyTypeObject* classOf(const infer::Type& type) {
  return reinterpret_cast<PyTypeObject*>(unwrap(type.object).ptr());
}

void destroy(void* owner) {
  auto* caught = static_cast<Caught*>(owner);
  if (caught->type) {
    releaseLeaves(*caught->type, caught->payload.data());
  }
  mulga_release(caught->context);
  mulga_release(caught->cause);
  // If it has outlived a program, it may hold the last reference to a code object or a class.
  const auto isOrphan = [](const Passage& passage) { return passage.location.use_count() == 1; };
  std::optional<HeldGil> gil;
  if (caught->object != nullptr || caught->site.use_count() == 1 ||
      std::ranges::any_of(caught->passages, isOrphan)) {
    gil.emplace();
    Py_XDECREF(caught->object);
  }
  caught->~Caught();
}

Caught* allocate() {
  void* owner = mulga_allocate(sizeof(Caught), 0);
  if (owner == nullptr) {
    return nullptr;
  }
  runtime::setDestructor(owner, destroy);
  return new (owner) Caught;
}

/// A new count of the exception that the leaves are, or null for None or if there is no memory.
Caught* fromLeaves(Context* context, const ir::DetailPtr& site, const infer::TypeRef& type,
                   const Word* leaves) {
  if (type->is(Kind::None) || type->is(Kind::Optional)) {
    const bool isGiven = type->is(Kind::Optional) && (leaves[0] & 1) != 0;
    return isGiven ? fromLeaves(context, site, type->items[0], leaves + 1) : nullptr;
  }
  if (type->is(Kind::Caught)) {
    mulga_retain(reinterpret_cast<void*>(leaves[0]));
    return reinterpret_cast<Caught*>(leaves[0]);
  }
  Caught* caught = allocate();
  if (caught == nullptr) {
    return nullptr;
  }
  caught->cls = classOf(*type);
  caught->site = site;
  caught->type = type;
  bool isComplete = true;
  for (std::size_t i = 0; i < type->leaves.size(); ++i) {
    Word& word = caught->payload[i] = leaves[i];
    if (type->leaves[i] == ir::Type::Ref && (word & runtime::kBorrowedOwnerBit) != 0) {
      word = reinterpret_cast<Word>(mulga_adopt(context, word));
      isComplete = isComplete && word != 0;
    } else if (type->leaves[i] == ir::Type::Ref) {
      mulga_retain(reinterpret_cast<void*>(word));
    }
  }
  if (!isComplete) {
    mulga_release(std::exchange(caught, nullptr));
  }
  return caught;
}

bool leadsTo(const Caught* from, const Caught* to, std::set<const Caught*>& seen) {
  return from != nullptr && seen.insert(from).second &&
         (from == to || leadsTo(from->context, to, seen) || leadsTo(from->cause, to, seen));
}

/// Makes `link` a count of the earlier exception, unless that would close a cycle.
void chain(Caught& caught, Caught*& link, Caught* earlier) {
  std::set<const Caught*> seen;
  if (earlier == nullptr || earlier == &caught || earlier->chainLength >= kLongestChain ||
      (caught.isLinkedTo && leadsTo(earlier, &caught, seen))) {
    return;
  }
  mulga_retain(earlier);
  earlier->isLinkedTo = true;
  mulga_release(std::exchange(link, earlier));
  caught.chainLength = std::max(caught.chainLength, earlier->chainLength + 1);
  caught.hasNewLinks = true;
}

Caught* fromRaiseStatement(Context* context, const ir::DetailPtr& detail) {
  const auto& site = static_cast<const infer::ValueSite&>(*detail);
  const auto* raise = dynamic_cast<const infer::RaiseSite*>(&site);
  const bool hasCause = raise != nullptr && raise->hasCause;
  const auto payload = context->payload;
  const infer::TypeRef& type = hasCause ? site.type->items[0] : site.type;
  Caught* caught = fromLeaves(context, detail, type, payload.data());
  if (caught != nullptr && hasCause) {
    Caught* cause = fromLeaves(context, detail, site.type->items[1], &payload[type->leaves.size()]);
    {
      const std::scoped_lock lock(caught->mutex);
      caught->hasCause = caught->hasNewLinks = true;
      chain(*caught, caught->cause, cause);
    }
    mulga_release(cause);
  }
  releaseLeaves(*site.type, payload.data());
  return caught;
}

/// Takes what the pending error owns. Null if there is no memory.
Caught* fromPending(Context* context, const ir::DetailPtr& site) {
  if (dynamic_cast<const infer::ValueSite*>(site.get()) != nullptr) {
    return fromRaiseStatement(context, site);
  }
  Caught* caught = allocate();
  if (caught == nullptr) {
    runtime::hostHooks().discardError(context->program, context->status, context->payload.data());
  } else if (site) {
    caught->cls = builtinClasses->at(site->name);
    caught->site = site;
    caught->payload = context->payload;
  } else {
    caught->object = reinterpret_cast<PyObject*>(context->payload[0]);
    caught->cls = Py_TYPE(caught->object);
  }
  return caught;
}

int depthOf(const ir::Location* location) {
  return location != nullptr ? 1 + depthOf(location->caller.get()) : 0;
}

Caught* catchPending(Context* context, std::int32_t handler, Caught* beingHandled) {
  const std::vector<ir::Site>& sites = static_cast<const ir::Module*>(context->program)->sites;
  if (context->status == runtime::kCancelled) {
    return nullptr;
  }
  const ir::Site site = context->status > 0
                            ? failedSite(sites[context->status - 1], context->payload.data())
                            : ir::Site();
  const auto trace = context->trace;
  const int calls = std::exchange(context->traceLength, 0);
  Caught* caught = fromPending(context, site.detail);
  if (caught == nullptr) {
    context->status = handler + 1;
    return nullptr;
  }

  const std::scoped_lock lock(caught->mutex);
  // The handler's function may be inlined, and its callers have not been left yet.
  const int callers = depthOf(sites[handler].location.get()) - 1;
  for (int call = 0; call <= calls; ++call) {
    const ir::LocationPtr& location =
        call == 0 ? firstToReport(site) : sites[trace[call - 1]].location;
    const int frames = depthOf(location.get()) - (call == calls ? callers : 0);
    if (frames > 0 && caught->passages.size() < kMostPassages) {
      caught->passages.push_back({location, frames});
    }
  }
  chain(*caught, caught->context, beingHandled);
  return caught;
}

bool isSubclass(PyTypeObject* cls, const infer::Type& classes) {
  if (classes.is(Kind::Tuple)) {
    return std::ranges::any_of(classes.items,
                               [&](const infer::TypeRef& item) { return isSubclass(cls, *item); });
  }
  return PyType_IsSubtype(cls, classOf(classes)) != 0;
}

/// None stands for an error of the language itself.
bool wasRaisedAs(const Caught& caught, const infer::Type& type) {
  return caught.type ? equal(*caught.type, type) : caught.site && type.is(Kind::None);
}

/// Makes the object if there is none yet, and brings it up to date.
nb::object objectOf(Caught& caught) {
  if (caught.object == nullptr) {
    nb::object made;
    if (caught.type) {
      made = checked(box(*caught.type, caught.payload.data(), Boxing::Display));
    } else {
      raiseBuiltin(static_cast<const infer::BuiltinError&>(*caught.site), caught.payload.data());
      made = nb::borrow(nb::python_error().value());
    }
    // Another thread may have had the GIL meanwhile.
    caught.object = caught.object != nullptr ? caught.object : made.release().ptr();
  }
  std::unique_lock lock(caught.mutex);
  const std::vector<Passage> passages = std::exchange(caught.passages, {});
  const bool hasNewLinks = std::exchange(caught.hasNewLinks, false);
  lock.unlock();

  nb::object object = nb::borrow(caught.object);
  if (hasNewLinks && caught.context != nullptr) {
    object.attr("__context__") = objectOf(*caught.context);
  }
  if (hasNewLinks && caught.hasCause) {
    object.attr("__cause__") = caught.cause != nullptr ? objectOf(*caught.cause) : nb::none();
  }
  if (!passages.empty()) {
    restoreException(object);
    for (const Passage& passage : passages) {
      addTraceback(passage.location.get(), passage.frames);
    }
    const nb::python_error withTraceback;
    object.attr("__traceback__") = withTraceback.traceback();
  }
  return object;
}

/// See `ErrorTask::Str`.
void* describe(ErrorTask task, const infer::Type& type, Word owner) {
  const HeldGil gil;
  const nb::object subject = nb::steal(boxCaught(type, owner));
  const auto convert = task == ErrorTask::Repr ? PyObject_Repr : PyObject_Str;
  const nb::object text = nb::steal(subject ? convert(subject.ptr()) : nullptr);
  if (!text) {
    PyErr_Clear();
    return nullptr;
  }
  const std::int64_t length = PyUnicode_GET_LENGTH(text.ptr());
  auto* words = static_cast<std::int64_t*>(
      mulga_allocate(std::int64_t{sizeof(Word)} + (length * std::int64_t{sizeof(Py_UCS4)}), 0));
  if (words != nullptr) {
    words[0] = length;
    PyUnicode_AsUCS4(text.ptr(), reinterpret_cast<Py_UCS4*>(words + 1), length, 0);
  }
  return words;
}

} // namespace

void prepareCatching() {
  auto* classes = new std::unordered_map<std::string, PyTypeObject*>;
  for (const auto [name, value] :
       nb::borrow<nb::dict>(PyModule_GetDict(PyImport_AddModule("builtins")))) {
    if (PyExceptionClass_Check(value.ptr())) {
      classes->emplace(nb::cast<std::string>(name),
                       reinterpret_cast<PyTypeObject*>(Py_NewRef(value.ptr())));
    }
  }
  builtinClasses = classes;
}

Word doErrorTask(Context* context, ErrorTask task, std::int32_t site, const Word* operands) {
  if (task == ErrorTask::Catch) {
    return reinterpret_cast<Word>(
        catchPending(context, site, reinterpret_cast<Caught*>(operands[0])));
  }
  const ir::DetailPtr& detail =
      static_cast<const ir::Module*>(context->program)->sites[site].detail;
  const infer::TypeRef& type = static_cast<const infer::ValueSite&>(*detail).type;
  if (task == ErrorTask::Make) {
    return reinterpret_cast<Word>(fromLeaves(context, detail, type, operands));
  }
  const Caught& caught = *reinterpret_cast<Caught*>(operands[0]);
  switch (task) {
  case ErrorTask::IsInstance: return isSubclass(caught.cls, *type) ? 1 : 0;
  case ErrorTask::HasClass: return caught.cls == classOf(*type) ? 1 : 0;
  case ErrorTask::Leaves:
    return wasRaisedAs(caught, *type) ? reinterpret_cast<Word>(caught.payload.data()) : 0;
  default: return reinterpret_cast<Word>(describe(task, *type, operands[0]));
  }
}

PyObject* boxCaught(const infer::Type& type, Word owner) {
  Caught& caught = *reinterpret_cast<Caught*>(owner);
  if (type.text == infer::kClassOfCaught) {
    return Py_NewRef(reinterpret_cast<PyObject*>(caught.cls));
  }
  if (type.text == infer::kNameOfCaught) {
    return PyType_GetName(caught.cls);
  }
  try {
    return objectOf(caught).release().ptr();
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  }
}

bool describesExceptions(const ir::Module& program) {
  bool isFound = false;
  for (const ir::Function& fn : program.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      isFound |= fn[id].op == ir::Op::ErrorTask && ErrorTask(fn[id].imm) >= ErrorTask::Str;
    });
  }
  return isFound;
}

} // namespace mulga::python
