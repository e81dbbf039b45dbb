#include "ir/kernel_options.h"

namespace mulga::ir {
namespace {

constexpr std::string_view kPrefix = "options:";

struct OptionsDetail : Detail {
  KernelOptions options;
  SourceLines lines;
};

std::string describe(const Module& module, const OptionsDetail& detail) {
  const KernelOptions& o = detail.options;
  std::string text(kPrefix);
  for (const bool flag : {o.debug, o.optimizes, o.hasLineInfo, o.flushesToZero}) {
    text += flag ? " 1" : " 0";
  }
  for (const int limit : {o.maxRegisters, o.maxThreads, o.minBlocks, o.maxClusterBlocks}) {
    text += " " + std::to_string(limit);
  }
  text += " " + std::to_string(static_cast<int>(o.abi)) + " " + o.symbol;
  for (const auto& [position, alignment] : o.alignments) {
    text += " a" + std::to_string(position) + ":" + std::to_string(alignment);
  }
  std::string file;
  std::map<const Detail*, std::size_t> arrays;
  for (const Function& fn : module.functions) {
    forEachInstr(fn, [&](ValueId id) {
      // Nothing else in the printed module says which `shared` instructions are one array.
      if (fn[id].op == Op::Shared) {
        const auto array = arrays.try_emplace(fn[id].detail.get(), arrays.size()).first;
        text += " s" + std::to_string(array->second);
      }
      if (const auto found = detail.lines.find(fn[id].location); found != detail.lines.end()) {
        text += found->second.file != file ? " " + found->second.file : "";
        text += " " + std::to_string(found->second.line);
        file = found->second.file;
      }
    });
  }
  return text;
}

const OptionsDetail* findDetail(const Module& module) {
  const OptionsDetail* detail = nullptr;
  if (!module.functions.empty()) {
    const Function& fn = module.functions[0];
    forEachInstr(fn, [&](ValueId id) {
      if (holdsKernelOptions(fn[id])) {
        detail = dynamic_cast<const OptionsDetail*>(fn[id].detail.get());
      }
    });
  }
  return detail;
}

} // namespace

void attachKernelOptions(Module& module, const KernelOptions& options, SourceLines lines) {
  auto detail = std::make_shared<OptionsDetail>();
  detail->options = options;
  detail->lines = std::move(lines);
  detail->name = describe(module, *detail);
  Function& fn = module.functions[0];
  const ValueId id = fn.addValue({.op = Op::GpuCall, .block = 0, .detail = std::move(detail)});
  fn.blocks[0].instrs.insert(fn.blocks[0].instrs.begin(), id);
}

bool holdsKernelOptions(const Instr& instr) {
  return instr.op == Op::GpuCall && instr.detail->name.starts_with(kPrefix);
}

KernelOptions kernelOptionsOf(const Module& module) {
  const OptionsDetail* detail = findDetail(module);
  return detail != nullptr ? detail->options : KernelOptions();
}

SourceLines sourceLinesOf(const Module& module) {
  const OptionsDetail* detail = findDetail(module);
  return detail != nullptr ? detail->lines : SourceLines();
}

} // namespace mulga::ir
