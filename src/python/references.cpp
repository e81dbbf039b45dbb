#include "python/references.h"

#include "infer/object_blocks.h"
#include "infer/sites.h"
#include "python/wrapped.h"

#include <unordered_map>

namespace mulga::python {
namespace {

/// Enters a shared node once it has met every pointer to it, which proves that the dispatcher is
/// its only owner. So a pointer that is overlooked can keep an object alive, but never free one.
class Traversal {
public:
  Traversal(visitproc visit, void* argument) : visit_(visit), argument_(argument) {}

  [[nodiscard]] int status() const { return status_; }

  void enter(const Dispatcher& dispatcher) {
    report(dispatcher.function);
    for (const infer::Signature& signature : dispatcher.jitted.signatures) {
      follow(signature.arguments);
      follow(signature.result);
      follow(signature.frozen);
    }
    follow(dispatcher.jitted.specializations);
    for (const auto& overload : dispatcher.overloads) {
      follow(overload->arguments);
      follow(overload->loadedArguments);
      follow(overload->result);
      for (const ir::Site& site : overload->program.sites) {
        follow(site.detail);
      }
    }
  }

private:
  void report(nb::handle object) {
    if (status_ == 0) {
      status_ = visit_(object.ptr(), argument_);
    }
  }

  template <typename Node>
  void follow(const std::shared_ptr<Node>& pointer) {
    const long owners = pointer.use_count();
    if (owners == 1 || (owners > 1 && ++met_[pointer.get()] == owners)) {
      enter(*pointer);
    }
  }

  template <typename Pointer>
  void follow(const std::vector<Pointer>& pointers) {
    for (const Pointer& pointer : pointers) {
      follow(pointer);
    }
  }

  void enter(const infer::Type& type) {
    follow(type.object);
    follow(type.items);
  }

  void enter(const infer::FrozenValues& frozen) {
    for (const auto& [name, constant] : frozen.values) {
      follow(constant.type);
    }
    follow(frozen.owners);
  }

  void enter(const infer::Specialization& specialization) {
    follow(specialization.arguments);
    follow(specialization.result);
    follow(specialization.function);
    for (const auto& [place, type] : specialization.assignments) {
      follow(type);
    }
  }

  void enter(const ir::Detail& detail) {
    if (const auto* wrapped = dynamic_cast<const PythonObject*>(&detail)) {
      report(wrapped->object);
    } else if (const auto* site = dynamic_cast<const infer::ValueSite*>(&detail)) {
      follow(site->type);
    } else if (const auto* block = dynamic_cast<const infer::BlockSite*>(&detail)) {
      follow(block->inputs);
      follow(block->outputs);
      follow(block->function);
    } else if (const auto* fn = dynamic_cast<const ir::Function*>(&detail)) {
      for (const ir::Instr& instr : fn->values) {
        if (instr.detail && instr.op != ir::Op::Param) {
          follow(instr.detail);
        }
      }
    }
  }

  visitproc visit_;
  void* argument_;
  int status_ = 0;
  std::unordered_map<const void*, long> met_;
};

} // namespace

int visitReferences(const Dispatcher& dispatcher, visitproc visit, void* argument) {
  Traversal traversal(visit, argument);
  traversal.enter(dispatcher);
  return traversal.status();
}

} // namespace mulga::python
