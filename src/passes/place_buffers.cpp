// A buffer that a kernel uses gets device memory, or managed memory if the host touches it too. Its
// owner stays a small host buffer, so counting references never moves a page.
#include "ir/edit.h"
#include "ir/loops.h"
#include "passes/device_launch.h"
#include "passes/kernels.h"
#include "passes/memory_sources.h"

#include <algorithm>

namespace mulga::passes {
namespace {

using namespace ir;
using runtime::DeviceStep;

constexpr std::int64_t kWordBytes = sizeof(runtime::Word);

/// Whether the instruction may look at the memory behind its operands, or let others do so.
bool touchesOperands(const Instr& instr) {
  return !isPure(instr.op) && instr.op != Op::Jump && instr.op != Op::Return &&
         instr.op != Op::Reuse && !isDeviceStep(instr);
}

class Placer {
public:
  Placer(Function& fn, Offload& offload)
      : fn_(fn), offload_(offload), graph_(fn), sources_(fn, offload.isMovable) {}

  void run() {
    forEachInstr(fn_, [&](ValueId id) { noteUses(fn_[id]); });
    for (const ValueId param : fn_.params()) {
      offload_.parameters.push_back(uses_[param]);
    }
    if (offload_.kernels.empty()) {
      return;
    }
    std::set<ValueId> touches;
    forEachInstr(fn_, [&](ValueId id) {
      if (needsWait(fn_[id])) {
        touches.insert(id);
      }
    });
    moveBuffers();
    insertWaits(touches);
    compact(fn_);
  }

private:
  void noteUses(const Instr& instr) {
    const bool isStep = isDeviceStep(instr);
    for (std::size_t i = isStep ? kFirstStepOperand : 0; i < instr.args.size(); ++i) {
      const ValueId arg = instr.args[i];
      const bool reachesDevice = isStep && fn_[arg].type == Type::Ptr;
      if (reachesDevice && !sources_.canMove(arg)) {
        throw std::logic_error("a kernel is given memory that must stay on the host");
      }
      if (reachesDevice || touchesOperands(instr)) {
        for (const ValueId source : sources_.of(arg)) {
          (reachesDevice ? uses_[source].onDevice : uses_[source].onHost) = true;
        }
      }
    }
  }

  /// An argument may overlap another, and an array from a list may be any.
  bool mayBeOnDevice(ValueId source) {
    const Op op = fn_[source].op;
    const bool isOwn = op == Op::Allocate || op == Op::Reuse || op == Op::Blob || op == Op::Scratch;
    return !isOwn || uses_[source].onDevice;
  }

  bool needsWait(const Instr& instr) {
    const auto anySource = [&](const auto& holds) {
      return std::ranges::any_of(
          instr.args, [&](ValueId arg) { return std::ranges::any_of(sources_.of(arg), holds); });
    };
    if (instr.op == Op::Return) {
      // The caller copies constant data at once.
      return anySource([&](ValueId s) { return fn_[s].op == Op::Blob && mayBeOnDevice(s); });
    }
    if (!touchesOperands(instr)) {
      return false;
    }
    // A callee can also reach arrays through a list.
    const bool isCall = instr.op == Op::Call || instr.op == Op::Parallel || instr.op == Op::Launch;
    return isCall || anySource([&](ValueId source) { return mayBeOnDevice(source); });
  }

  void moveBuffers() {
    std::map<ValueId, ValueId> addresses;
    ValueMap replacements;
    rewriteInstrs(fn_, [&](Builder& b, ValueId id) {
      const Instr instr = fn_[id];
      if (!uses_[id].onDevice) {
        return false;
      }
      if (instr.op == Op::Blob) {
        replacements.set(id, copyConstant(b, instr));
        return true;
      }
      const ValueId owner =
          b.emit(Op::Allocate, Type::Ref, {b.i64(runtime::kDeviceOwnerBytes)}, 0, instr.detail);
      // That also keeps it off the stack.
      b.emit(Op::KeepAlive, Type::Void, {owner});
      replacements.set(id, owner);
      addresses[id] = allocate(b, instr, owner, uses_[id].onHost);
      return true;
    });
    rewriteInstrs(fn_, [&](Builder&, ValueId id) {
      const bool isMoved = fn_[id].op == Op::Data && addresses.contains(fn_[id].args[0]);
      if (isMoved) {
        replacements.set(id, addresses[fn_[id].args[0]]);
      }
      return isMoved;
    });
    replaceUses(fn_, replacements);
  }

  static ValueId copyConstant(Builder& b, const Instr& blob) {
    const auto size = std::ssize(static_cast<const BlobDetail&>(*blob.detail).bytes);
    return emitStep(b, {.step = {.kind = DeviceStep::Kind::Constant},
                        .words = {b.emit(blob), b.i64(size)},
                        .results = {Type::Ptr}})[0];
  }

  ValueId allocate(Builder& b, const Instr& original, ValueId owner, bool isManaged) {
    const ValueId bytes = original.args[0];
    StepParts parts{.step = {.kind = DeviceStep::Kind::Allocate, .isManaged = isManaged},
                    .arrays = {owner, b.convert(Op::Data, owner, Type::Ptr)},
                    .written = {0},
                    .words = {bytes},
                    .results = {Type::Ptr},
                    .noMemory = original.detail};
    const ValueId address = emitStep(b, parts)[0];
    if (original.op == Op::Allocate && original.imm != 0) {
      clear(b, owner, address, bytes);
    }
    return address;
  }

  /// The device's buffers are whole words.
  void clear(Builder& b, ValueId owner, ValueId address, ValueId bytes) {
    const ValueId words =
        b.binary(Op::UDiv, b.add(bytes, b.i64(kWordBytes - 1)), b.i64(kWordBytes));
    Sweep fill{.extents = {words},
               .operands = {{.role = Role::Write,
                             .owner = owner,
                             .data = address,
                             .shape = {words},
                             .strides = {b.i64(kWordBytes)}}}};
    fill.kernel =
        buildKernel(fn_, fill, [](Builder& k, const KernelInputs&) { return Values{k.i64(0)}; });
    emitOnDevice(b, std::move(fill), {}, offload_);
  }

  /// One wait ahead of a loop that launches nothing serves all its iterations.
  [[nodiscard]] ValueId placeOfWait(ValueId touch, const std::vector<bool>& launches) const {
    ValueId place = touch;
    for (int loop = graph_.loopOf(fn_[touch].block); loop >= 0 && !launches[loop];
         loop = graph_.loops()[loop].parent) {
      const BlockId header = graph_.loops()[loop].header;
      place = fn_.blocks[graph_.dominator(header)].instrs.back();
      // That block may branch to launches on the way here, unless it is the only way in.
      if (fn_.blocks[graph_.dominator(header)].successors != std::vector{header}) {
        return touch;
      }
    }
    return place;
  }

  void insertWaits(const std::set<ValueId>& touches) {
    std::vector<bool> launches;
    for (const Loop& loop : graph_.loops()) {
      bool isFound = false;
      forEachInstr(fn_, loop, [&](ValueId id) { isFound |= isDeviceStep(fn_[id]); });
      launches.push_back(isFound);
    }
    std::set<ValueId> places;
    for (const ValueId touch : touches) {
      places.insert(placeOfWait(touch, launches));
    }
    // The blocks that end with the device idle. A block comes after its only predecessor.
    std::set<BlockId> idle;
    rewriteInstrs(fn_, [&](Builder& b, ValueId id) {
      const std::vector<int>& before = graph_.predecessors(b.block);
      if (fn_.blocks[b.block].instrs.size() == 1 && before.size() == 1 &&
          idle.contains(before[0])) {
        idle.insert(b.block);
      }
      if (places.contains(id) && idle.insert(b.block).second) {
        emitStep(b, {});
      }
      if (isDeviceStep(fn_[id])) {
        idle.erase(b.block);
      }
      return false;
    });
  }

  Function& fn_;
  Offload& offload_;
  Graph graph_;
  MemorySources sources_;
  std::map<ValueId, MemoryUse> uses_;
};

} // namespace

void placeBuffers(Module& module, Offload& offload) {
  Placer(module.functions[0], offload).run();
}

} // namespace mulga::passes
