#include "python/constants.h"

#include "infer/texts.h"

#include <unordered_map>

namespace mulga::python {
namespace {

using ir::Op;
using BlobPtr = std::shared_ptr<const ir::BlobDetail>;

/// For each blob, whether its address is used for anything but loads.
std::vector<bool> findEscapingBlobs(const ir::Module& module) {
  std::vector<bool> escapes(module.blobs.size());
  for (const ir::Function& fn : module.functions) {
    ir::forEachInstr(fn, [&](ir::ValueId id) {
      if (fn[id].op == Op::Load || fn[id].op == Op::Offset) {
        return;
      }
      for (ir::ValueId operand : fn[id].args) {
        while (fn[operand].op == Op::Offset) {
          operand = fn[operand].args[0];
        }
        if (fn[operand].op == Op::Blob) {
          escapes[fn[operand].imm] = true;
        }
      }
    });
  }
  return escapes;
}

/// One that is bound when the code is loaded, and so lies on the heap.
BlobPtr asBound(const BlobPtr& blob) {
  if (!blob->isEmbedded()) {
    return blob;
  }
  auto copy = std::make_shared<ir::BlobDetail>(*blob);
  copy->holdsAddress = true;
  return copy;
}

// Neither table is ever destroyed: other threads may still be running when the process exits.

BlobPtr keepOnce(const BlobPtr& bound) {
  static auto* const kept = new std::unordered_map<std::string_view, BlobPtr>;
  return kept->try_emplace(bound->bytes, bound).first->second;
}

void keepApart(const BlobPtr& bound) {
  static auto* const kept = new std::vector<BlobPtr>;
  kept->push_back(bound);
}

} // namespace

void detachEscapingConstants(ir::Module& module, bool sharesMemory) {
  const bool callsC = module.contains(Op::Foreign);
  const bool mayBeHeld = sharesMemory || module.contains(Op::Interpret);
  const std::vector<bool> escapes = findEscapingBlobs(module);
  for (std::size_t i = 0; i < escapes.size(); ++i) {
    BlobPtr& blob = module.blobs[i];
    const bool mustLast = mayBeHeld || blob->name == infer::kTextBlob;
    if (!escapes[i] || !(mustLast || callsC)) {
      continue;
    }
    blob = asBound(blob);
    if (!callsC) {
      blob = keepOnce(blob);
    } else if (mustLast) {
      keepApart(blob);
    }
  }
}

} // namespace mulga::python
