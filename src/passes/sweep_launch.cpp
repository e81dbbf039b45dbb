#include "passes/sweep_launch.h"

#include "passes/passes.h"
#include "passes/sweep_forms.h"
#include "passes/sweep_loops.h"

#include <algorithm>
#include <limits>

namespace mulga::passes {
namespace {

using namespace ir;

/// Each lane of four 32-byte vectors then adds 16 numbers in a row, as in NumPy's pairwise sum.
constexpr int kBytesOfSum = 2048;
constexpr int kLongestScalarSum = 64;
constexpr int kLongestFixedStep = 32;

class Launcher {
public:
  Launcher(Builder& b, Sweep sweep, const Overlaps& overlaps)
      : b_(b), sweep_(std::move(sweep)), overlaps_(overlaps), cost_(costOf(sweep_)),
        last_(sweep_.rank() - 1), needsTile_(!isPlainCopy(sweep_)) {
    if (!needsTile_ && sweep_.operands.size() == 1) {
      readFillValueFromMemory();
    }
  }

  void run(bool isHot, std::vector<Function>& tiles, std::size_t firstTile) {
    const ValueId isDirect = isHot && needsTile_ ? emitDirectTest() : b_.boolean(false);
    Values args = {isDirect, b_.emit(Op::Blob, Type::Ptr, {}, 0, makePlan())};
    auto detail = std::make_shared<LaunchDetail>();
    detail->operandCount = sweep_.operands.size();
    detail->noMemory = sweep_.noMemory;
    for (const SweepOperand& operand : sweep_.operands) {
      if (isWritten(operand.role)) {
        detail->writtenOwners.push_back(args.size());
      }
      args.insert(args.end(), {operand.owner, operand.data});
    }
    std::ranges::copy(passedCaptures(), std::back_inserter(args));
    for (int axis = 0; axis <= last_; ++axis) {
      for (const SweepOperand& operand : sweep_.operands) {
        args.push_back(isTable(operand.role) ? operand.shape[0]
                                             : stepAlong(b_, sweep_, operand, axis));
      }
    }
    args.insert(args.end(), sweep_.extents.begin(), sweep_.extents.end());
    for (int axis = 0; axis <= last_ && sweep_.hasRolls(); ++axis) {
      for (const SweepOperand& operand : sweep_.operands) {
        args.push_back(operand.shifts.empty() ? b_.i64(0) : operand.shifts[axis]);
      }
    }
    const auto tile = static_cast<std::int64_t>(needsTile_ ? firstTile + tiles.size() : 0);
    b_.emit(Op::Launch, Type::Void, std::move(args), tile, std::move(detail));
    if (needsTile_) {
      tiles.push_back(makeTile());
    }
  }

private:
  /// Makes a fill the copy of one element, which the runtime does by itself.
  void readFillValueFromMemory() {
    SweepOperand source{.element = sweep_.operands[0].element,
                        .owner = b_.zero(Type::Ref),
                        .shape = Values(sweep_.rank(), b_.i64(1)),
                        .strides = Values(sweep_.rank(), b_.i64(0))};
    source.data = b_.emit(Op::Scratch, Type::Ptr, {}, source.element.bytes());
    storeParts(b_, source, source.owner, source.data, splice(b_, *sweep_.kernel, sweep_.captures));
    sweep_.operands.push_back(std::move(source));
  }

  [[nodiscard]] Values passedCaptures() const {
    Values passed;
    std::ranges::copy_if(sweep_.captures, std::back_inserter(passed),
                         [&](ValueId value) { return needsTile_ && b_.fn[value].op != Op::Const; });
    return passed;
  }

  [[nodiscard]] bool staysAlongRows(const SweepOperand& operand) const {
    const bool mayStay = operand.role != Role::Write && operand.role != Role::Search;
    return needsTile_ && mayStay && isUniform(b_.fn, operand, last_);
  }

  /// A constant step lets a gather of whole rows be vectorised, and spares `z.real` a buffer.
  [[nodiscard]] std::uint8_t fixedStepOf(const SweepOperand& operand) const {
    const bool isPosition = operand.role == Role::Position;
    // The runtime makes its copies of what overlaps contiguous.
    if (!needsTile_ || (!isPosition && (operand.role != Role::Read || mayOverlap(operand))) ||
        !isSameExtent(b_.fn, operand.shape[last_], sweep_.extents[last_])) {
      return 0;
    }
    const std::int64_t step = b_.fn.intValue(operand.strides[last_]).value_or(0);
    const bool isPlain = !isPosition && step == operand.element.bytes();
    return step > 0 && step <= kLongestFixedStep && !isPlain ? static_cast<std::uint8_t>(step) : 0;
  }

  /// A buffer only pays where it lets a tile be read along its other axis, or may not be needed.
  [[nodiscard]] bool isStrided(const SweepOperand& operand) const {
    if (!needsTile_ || staysAlongRows(operand) || fixedStepOf(operand) != 0 ||
        operand.role == Role::Search) {
      return false;
    }
    const Instr& stride = b_.fn[operand.strides[last_]];
    if (stride.op == Op::Const) {
      return stride.imm != operand.element.bytes() || operand.role == Role::Position;
    }
    return operand.role == Role::Position || (last_ == 0 && stride.op == Op::Mul);
  }

  [[nodiscard]] bool mayOverlap(const SweepOperand& operand) const {
    return std::ranges::any_of(overlaps_, [&](const auto& pair) {
      return &sweep_.operands[pair.first] == &operand || &sweep_.operands[pair.second] == &operand;
    });
  }

  [[nodiscard]] bool mustBeDense(const SweepOperand& operand) const {
    return !staysAlongRows(operand) && !isStrided(operand) && fixedStepOf(operand) == 0;
  }

  [[nodiscard]] std::int64_t longestSum() const {
    std::int64_t longest = runtime::kMostTileElements;
    for (const SweepOperand& operand : sweep_.operands) {
      if (operand.role == Role::Fold && operand.combine == Combine::Add &&
          operand.element.number == runtime::Number::Float &&
          (!operand.isLoose || cost_.mayRaise)) {
        longest = std::min<std::int64_t>(
            longest, cost_.mayRaise ? kLongestScalarSum : kBytesOfSum / operand.element.partBytes);
      }
    }
    return longest;
  }

  [[nodiscard]] bool stopsEarly() const {
    const auto isOutput = [](const SweepOperand& operand) { return isWritten(operand.role); };
    const SweepOperand& flag = sweep_.operands[0];
    return std::ranges::count_if(sweep_.operands, isOutput) == 1 && flag.role == Role::Fold &&
           flag.isFlag && !cost_.mayRaise && !cost_.hasEffects &&
           (flag.combine == Combine::And || flag.combine == Combine::Or) &&
           std::ranges::all_of(flag.shape, [&](ValueId n) { return b_.fn.intValue(n) == 1; });
  }

  [[nodiscard]] std::uint8_t maskNumber() const {
    const auto mask = std::ranges::find(sweep_.operands, true, &SweepOperand::isMask);
    return mask != sweep_.operands.end()
               ? static_cast<std::uint8_t>(mask - sweep_.operands.begin() + 1)
               : 0;
  }

  [[nodiscard]] DetailPtr makePlan() const {
    constexpr std::int64_t kMost = std::numeric_limits<std::uint16_t>::max();
    const auto narrowed = [&](std::int64_t value) {
      return static_cast<std::uint16_t>(std::min(value, kMost));
    };
    const runtime::SweepPlan plan{
        .cost = narrowed(cost_.instructions + (2 * std::ssize(sweep_.operands))),
        .longestSum = narrowed(longestSum()),
        .rank = static_cast<std::uint8_t>(sweep_.rank()),
        .operandCount = static_cast<std::uint8_t>(sweep_.operands.size()),
        .captureCount = static_cast<std::uint8_t>(passedCaptures().size()),
        .isOrdered = sweep_.isOrdered,
        .isParallel = sweep_.isParallel && (!sweep_.isOrdered || sweep_.has(Role::Search)),
        .stopsEarly = stopsEarly(),
        .hasRolls = sweep_.hasRolls(),
        .mask = maskNumber()};
    static_assert(std::has_unique_object_representations_v<runtime::SweepPlan> &&
                  std::has_unique_object_representations_v<runtime::OperandPlan>);
    auto blob = std::make_shared<BlobDetail>();
    blob->bytes.append(reinterpret_cast<const char*>(&plan), sizeof plan);
    for (const SweepOperand& operand : sweep_.operands) {
      // What a mask leaves out must keep its value, also in a buffer.
      const bool isPartial = sweep_.mask && operand.role == Role::Write;
      const runtime::OperandPlan entry{.role = isPartial ? Role::Update : operand.role,
                                       .element = operand.element,
                                       .combine = operand.combine,
                                       .isUniform = staysAlongRows(operand),
                                       .mayOverlap = mayOverlap(operand),
                                       .isStrided = isStrided(operand),
                                       .step = fixedStepOf(operand)};
      blob->bytes.append(reinterpret_cast<const char*>(&entry), sizeof entry);
    }
    return blob;
  }

  /// Whether the tile function can do it all in one call.
  ValueId emitDirectTest() {
    const auto isOpaque = [&](const auto& pair) {
      return sweep_.operands[pair.first].role != Role::Write ||
             isTable(sweep_.operands[pair.second].role) || isStrided(sweep_.operands[pair.first]) ||
             isStrided(sweep_.operands[pair.second]);
    };
    if (last_ > 0 || sweep_.has(Role::Search) || sweep_.hasRolls() ||
        std::ranges::any_of(overlaps_, isOpaque)) {
      return b_.boolean(false);
    }
    // Threads may pay for a few thousand elements.
    constexpr std::int64_t kLongestSerial = 1024;
    const ValueId length = sweep_.extents[0];
    const std::int64_t longest =
        std::min(longestSum(), sweep_.isParallel || stopsEarly() ? kLongestSerial : longestSum());
    ValueId fits = b_.binary(Op::ULt, b_.sub(length, b_.i64(1)), b_.i64(longest));
    const auto require = [&](ValueId condition) { fits = b_.binary(Op::And, fits, condition); };
    for (const SweepOperand& operand : sweep_.operands) {
      if (mustBeDense(operand)) {
        require(b_.binary(Op::Eq, operand.strides[0], b_.i64(operand.element.bytes())));
        if (!isSameExtent(b_.fn, operand.shape[0], length)) {
          require(b_.binary(Op::Eq, operand.shape[0], length));
        }
      }
    }
    for (const auto& [output, input] : overlaps_) {
      // An input that stays is loaded ahead of the loop.
      if (!staysAlongRows(sweep_.operands[input])) {
        require(emitApartOrSame(sweep_.operands[output], sweep_.operands[input], length));
      }
    }
    return fits;
  }

  ValueId emitApartOrSame(const SweepOperand& output, const SweepOperand& input, ValueId length) {
    const ValueId written = b_.convert(Op::Bitcast, output.data, Type::I64);
    const ValueId read = b_.convert(Op::Bitcast, input.data, Type::I64);
    const auto endsBefore = [&](const SweepOperand& operand, ValueId start, ValueId other) {
      return b_.binary(Op::ULe, b_.mul(length, b_.i64(operand.element.bytes())),
                       b_.sub(other, start));
    };
    const ValueId writtenIsClear = endsBefore(output, written, read);
    const ValueId isApart = b_.binary(Op::And, writtenIsClear, endsBefore(input, read, written));
    return output.element.bytes() == input.element.bytes()
               ? b_.binary(Op::Or, isApart, b_.binary(Op::Eq, written, read))
               : isApart;
  }

  [[nodiscard]] Function makeTile() const {
    Function tile;
    tile.name = b_.fn.name;
    tile.linkage = Linkage::ParallelBody;
    Builder b(tile, tile.addBlock());
    const auto addWords = [&](const auto& typeOf) {
      Values words;
      for (const SweepOperand& operand : sweep_.operands) {
        words.push_back(tile.addParam(0, typeOf(operand)));
      }
      return words;
    };
    const ValueId rows = tile.addParam(0, Type::I64);
    Row row{.length = tile.addParam(0, Type::I64),
            .owners = Values(sweep_.operands.size(), b.zero(Type::Ref)),
            .addresses = addWords([&](const SweepOperand& o) { return b_.typeOf(o.data); })};
    for (const ValueId capture : sweep_.captures) {
      const Instr& source = b_.fn[capture];
      row.captures.push_back(source.op == Op::Const ? tile.constant(source.type, source.imm)
                                                    : tile.addParam(0, source.type));
    }
    const auto word = [](const SweepOperand&) { return Type::I64; };
    row.steps = addWords(word);
    for (std::size_t i = 0; i < row.steps.size(); ++i) {
      const SweepOperand& operand = sweep_.operands[i];
      if (staysAlongRows(operand)) {
        row.steps[i] = kNone;
      } else if (mustBeDense(operand)) {
        row.steps[i] = b.i64(operand.element.bytes());
      } else if (const std::uint8_t step = fixedStepOf(operand); step != 0) {
        row.steps[i] = b.i64(step);
      }
    }
    row.length = b.binary(Op::SMax, row.length, b.i64(1));
    row.isShort = true;
    row.hints = BoundedLoop | (cost_.hasEffects ? 0 : Independent);
    last_ == 0 ? emitRow(b, sweep_, row) : emitRows(b, row, rows, addWords(word));
    b.terminate(Op::Return);
    return tile;
  }

  void emitRows(Builder& b, const Row& first, ValueId count, const Values& strides) const {
    const BlockId header = b.loop(count, [&](ValueId index) {
      Row row = first;
      for (std::size_t i = 0; i < strides.size(); ++i) {
        row.addresses[i] = advance(b, first.addresses[i], index, strides[i]);
      }
      emitRow(b, sweep_, row);
    });
    b.fn.blocks[header].hints = BoundedLoop | Cold;
  }

  Builder& b_;
  Sweep sweep_;
  const Overlaps& overlaps_;
  KernelCost cost_;
  int last_;
  bool needsTile_;
};

} // namespace

void emitLaunch(Builder& b, const Sweep& sweep, const Overlaps& overlaps, bool isHot,
                std::vector<Function>& tiles, std::size_t firstTile) {
  Launcher(b, sweep, overlaps).run(isHot, tiles, firstTile);
}

} // namespace mulga::passes
