// Puts the code of a `try` statement in the regions of ir/regions.h.
//
// A handler sees the variables as they were where the error came. So a region lasts while none that
// the handler needs is assigned, and its landing leads to the handler with the frame from its
// start. Most regions end with their block of bytecode. A loop is inside one too, which is all that
// it needs if it assigns no such variable.
#pragma once

#include "infer/frame.h"

#include <functional>

namespace mulga::infer {

class Guards {
public:
  /// `land` takes a handler's block and its frame, with the builder at the end of the path there.
  Guards(Emitter& e, const Code& code, std::function<void(int, Frame)> land)
      : e_(e), code_(code), flow_(code.flow), land_(std::move(land)) {}

  /// Has what is emitted next lead to the block's handler, if it raises.
  void cover(int block, const Frame& frame);
  /// Ends what `cover` began. If the path has ended already, it only makes the landing.
  void uncover(bool isAlive = true);

  /// These go around a loop. Returns whether the loop has a handler, and so must be closed.
  bool openLoop(int loop, const Frame& frame, bool isParallel);
  void closeLoop();
  /// Goes on the back edge of a loop, for its poll.
  void anchor(int loop, const Frame& frame);
  /// Ends the regions of the loops that a path to the block leaves. The exit of the function is -1.
  void leaveFor(int target);
  /// Whether the block is outside a `prange` loop only because it ends by raising. It must then be
  /// walked at once, inside the loop's region, or the loop would seem to be left early.
  [[nodiscard]] bool staysInParallelLoop(int target) const;

private:
  struct Region {
    frontend::Handler handler;
    Frame frame;
    ir::BlockId entry = ir::kNone;
    ir::ValueId firstValue = 0;
    ir::LocationPtr location;
  };
  struct LoopRegion : Region {
    int loop = -1;
    /// Nothing in the loop needs a region of its own for this handler.
    bool isEnough = false;
    bool isParallel = false;
  };

  [[nodiscard]] frontend::Handler handlerOf(int block, const Frame& frame) const;
  [[nodiscard]] bool looksTheSame(const Region& region, const Frame& frame) const;
  [[nodiscard]] bool mayRaise(const Region& region) const;
  [[nodiscard]] bool onlyRaises(int block, int depth) const;
  Region open(const frontend::Handler& handler, const Frame& frame);
  void addLanding(Region region, bool isAnchor = false);

  Emitter& e_;
  const Code& code_;
  const frontend::Flow& flow_;
  std::function<void(int, Frame)> land_;
  std::optional<Region> current_;
  std::vector<LoopRegion> loops_;
};

} // namespace mulga::infer
