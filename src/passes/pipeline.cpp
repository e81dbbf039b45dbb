#include "passes/pipeline.h"

#include "ir/text.h"
#include "ir/verifier.h"
#include "passes/fields.h"
#include "passes/handlers.h"
#include "passes/kernel_passes.h"
#include "passes/lookups.h"
#include "passes/offload.h"
#include "passes/passes.h"
#include "passes/pins.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <vector>

namespace mulga::passes {
namespace {

template <void (*Pass)(ir::Function&)>
void onEachFunction(ir::Module& module) {
  std::ranges::for_each(module.functions, Pass);
}

void verifyAll(ir::Module& module) {
  std::ranges::for_each(module.functions, ir::verify);
}

struct Pass {
  std::string_view name;
  void (*run)(ir::Module&);
};

constexpr auto kPasses = std::to_array<Pass>({
    {"inline", [](ir::Module& module) { inlineCalls(module, false); }},
    {"inline-all", [](ir::Module& module) { inlineCalls(module, true); }},
    {"simplify", onEachFunction<simplify>},
    {"regions", onEachFunction<dropIdleRegions>},
    {"cells", onEachFunction<promoteCells>},
    {"fuse", onEachFunction<fuseSweeps>},
    {"sweeps", [](ir::Module& module) { lowerSweeps(module, false); }},
    {"kernel-sweeps", [](ir::Module& module) { lowerSweeps(module, true); }},
    {"stack", onEachFunction<moveBuffersToStack>},
    {"fields", hoistFieldLoads},
    {"share", onEachFunction<shareChecks>},
    {"count", onEachFunction<countWhileLoops>},
    {"unroll", onEachFunction<unrollTinyLoops>},
    {"peel", onEachFunction<peelEdges>},
    {"hoist", onEachFunction<hoistInvariants>},
    {"prove", onEachFunction<dropProvenChecks>},
    {"parallel", parallelizeLoops},
    {"grid", [](ir::Module& module) { loopOverGrid(module, false); }},
    {"watched-grid", [](ir::Module& module) { loopOverGrid(module, true); }},
    {"narrow", onEachFunction<narrowThreadLoops>},
    {"uncheck", onEachFunction<dropBoundsChecks>},
    {"version", onEachFunction<versionLoops>},
    {"lanes", onEachFunction<chooseLaneLoops>},
    {"speculate", onEachFunction<speculateOnChecks>},
    {"polls", onEachFunction<insertPolls>},
    {"share-lookups", onEachFunction<shareLookups>},
    {"lookups", onEachFunction<expandLookups>},
    {"pins", holdPinnedBuffers},
    {"refcounts", onEachFunction<insertRefcounts>},
    {"sites", numberSites},
    {"verify", verifyAll},
});

/// The passes that only make code faster, and that `_MULGA_SKIP` may therefore name.
constexpr auto kOptionalPasses = std::to_array<std::string_view>(
    {"inline", "regions", "fuse", "fields", "share", "count", "unroll", "prove", "peel",
     "share-lookups", "hoist", "version", "narrow", "lanes", "speculate"});

std::vector<std::string_view> skippedPasses() {
  const char* variable = std::getenv("_MULGA_SKIP");
  std::string_view names = variable == nullptr ? "" : variable;
  if (names == "all") {
    return {kOptionalPasses.begin(), kOptionalPasses.end()};
  }
  std::vector<std::string_view> skipped;
  while (!names.empty()) {
    const std::string_view name = names.substr(0, names.find(','));
    const auto* pass = std::ranges::find(kOptionalPasses, name);
    if (pass == kOptionalPasses.end()) {
      throw PassFailure("_MULGA_SKIP names '" + std::string(name) + "', which is no optional pass");
    }
    skipped.push_back(*pass);
    names.remove_prefix(std::min(name.size() + 1, names.size()));
  }
  return skipped;
}

class Runner {
public:
  explicit Runner(ir::Module& module) : module_(module) {}

  void run(std::string_view name) {
    if (std::ranges::find(skipped_, name) == skipped_.end()) {
      run(name, [&] { runPass(module_, name); });
    }
  }

  /// For a pass that takes more than the module.
  void run(std::string_view name, const std::function<void()>& pass) {
    try {
      pass();
      if (dumpAfter_ != nullptr && (name == dumpAfter_ || std::string_view("all") == dumpAfter_)) {
        const std::string text = "; after " + std::string(name) + "\n" + ir::print(module_);
        std::fputs(text.c_str(), stderr);
      }
      if (verifiesEach_) {
        verifyAll(module_);
      }
    } catch (const std::exception& error) {
      throw PassFailure("in the pass '" + std::string(name) + "': " + error.what());
    }
  }

private:
  ir::Module& module_;
  std::vector<std::string_view> skipped_ = skippedPasses();
  const char* dumpAfter_ = std::getenv("_MULGA_DUMP");
  bool verifiesEach_ = std::getenv("_MULGA_VERIFY") != nullptr;
};

} // namespace

void runPass(ir::Module& module, std::string_view name) {
  const auto* pass = std::ranges::find(kPasses, name, &Pass::name);
  if (pass == kPasses.end()) {
    throw std::invalid_argument("there is no pass named " + std::string(name));
  }
  pass->run(module);
}

void optimize(ir::Module& module, Target target, bool debug) {
  Runner passes(module);
  passes.run("simplify"); // so that the inliner sees true sizes
  passes.run(target == Target::Host ? "inline" : "inline-all");
  passes.run("simplify");
  passes.run("regions");
  passes.run("cells");
  passes.run("fuse"); // while arrays are whole
  passes.run(target == Target::Host ? "sweeps" : "kernel-sweeps");
  passes.run("fields"); // so that a bound or an array in a field is one value
  passes.run("share");
  passes.run("count");
  if (target != Target::Host) {
    passes.run("stack"); // the only place where a kernel's own arrays can be
    checkKernel(module, target == Target::CpuKernel);
  }
  if (target == Target::CpuKernel) {
    passes.run(debug ? "watched-grid" : "grid");
  }
  passes.run("unroll"); // which makes offsets constant, for the prover
  passes.run("prove");  // while a parallel loop's bounds are still beside its arrays
  passes.run("regions");
  if (target == Target::GpuKernel) {
    if (!debug) {
      passes.run("uncheck");
    }
  } else {
    if (target == Target::Host) {
      passes.run("peel");
      passes.run("parallel");
      passes.run("share-lookups");
    }
    passes.run("hoist");
    passes.run("version");
    passes.run("regions"); // so that a copy without checks can be vectorised
    if (target == Target::CpuKernel) {
      passes.run("narrow");
    }
    passes.run("lanes");
    passes.run("speculate"); // lanes deal with a failing check by themselves
    passes.run("polls");     // after versioning, which needs whole loops
    passes.run("lookups");
  }
  passes.run("stack"); // after the passes that tell buffers apart by their owners
  passes.run("pins");
  passes.run("refcounts"); // last: nothing above sees counts
  passes.run("sites");
  passes.run("verify");
}

void optimizeWithOffload(ir::Module& module, Offload& offload) {
  Runner passes(module);
  passes.run("simplify");
  passes.run("inline-all"); // since only the entry point launches kernels
  passes.run("simplify");
  passes.run("regions");
  passes.run("cells");
  passes.run("fuse");
  passes.run("offload-sweeps", [&] { offloadSweeps(module, offload); });
  passes.run("sweeps", [&] { lowerSweepsBesideDevice(module, offload.argumentsAreApart); });
  passes.run("share");
  passes.run("count");
  passes.run("unroll");
  passes.run("prove");
  passes.run("parallel"); // without "peel", which would leave iterations on the host
  passes.run("offload-loops", [&] { offloadLoops(module, offload); });
  passes.run("hoist");
  passes.run("version");
  passes.run("lanes");
  passes.run("speculate");
  passes.run("polls");
  passes.run("lookups");
  passes.run("place", [&] { placeBuffers(module, offload); }); // once loads have stopped moving
  passes.run("stack");
  passes.run("pins");
  passes.run("refcounts");
  passes.run("sites");
  passes.run("verify");
  for (OffloadedKernel& kernel : offload.kernels) {
    kernel.firstSite = static_cast<std::int32_t>(module.sites.size());
    module.sites.insert(module.sites.end(), kernel.module.sites.begin(), kernel.module.sites.end());
  }
}

} // namespace mulga::passes
