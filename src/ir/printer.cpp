#include "ir/text.h"

#include <bit>
#include <charconv>
#include <cmath>

namespace mulga::ir {
namespace {

class Printer {
public:
  explicit Printer(const Function& fn) : fn_(fn), numbers_(fn.values.size(), kNone) {
    int next = 0;
    for (const Block& block : fn.blocks) {
      for (const ValueId id : block.params) {
        numbers_[id] = next++;
      }
      for (const ValueId id : block.instrs) {
        numbers_[id] = hasName(fn[id]) ? next++ : kNone;
      }
    }
  }

  std::string run() {
    out_ += "fn ";
    quoted(fn_.name);
    out_ += ' ';
    out_ += kLinkageNames[static_cast<int>(fn_.linkage)];
    out_ += " -> (";
    list(fn_.results, [&](Type type) { out_ += nameOf(type); });
    out_ += ") {\n";
    for (BlockId id = 0; id < static_cast<BlockId>(fn_.blocks.size()); ++id) {
      block(id);
    }
    out_ += "}\n";
    return std::move(out_);
  }

private:
  static bool hasName(const Instr& instr) {
    return instr.type != Type::Void || instr.op == Op::Call || instr.op == Op::Sweep ||
           instr.op == Op::Interpret;
  }

  template <typename Items, typename PrintItem>
  void list(const Items& items, PrintItem&& printItem) {
    const char* separator = "";
    for (const auto& item : items) {
      out_ += separator;
      printItem(item);
      separator = ", ";
    }
  }

  /// Names come from users, so nothing in one may end the quotation or the line.
  void quoted(std::string_view text) {
    out_ += '"';
    for (const char c : text) {
      out_ += c == '"' || c == '\n' ? '?' : c;
    }
    out_ += '"';
  }

  void constant(const Instr& instr) {
    out_ += nameOf(instr.type);
    out_ += ' ';
    const auto real = std::bit_cast<double>(instr.imm);
    if (!isFloat(instr.type)) {
      out_ += std::to_string(instr.imm);
    } else if (std::isnan(real)) {
      out_ += '#' + std::to_string(instr.imm);
    } else {
      std::array<char, 32> digits{};
      out_.append(digits.data(), std::to_chars(digits.begin(), digits.end(), real).ptr);
    }
  }

  void operand(ValueId id) {
    if (fn_[id].op == Op::Const) {
      constant(fn_[id]);
    } else {
      out_ += '%' + std::to_string(numbers_[id]);
    }
  }

  void definition(ValueId id) {
    operand(id);
    out_ += ": ";
    out_ += nameOf(fn_[id].type);
  }

  void block(BlockId id) {
    const Block& block = fn_.blocks[id];
    out_ += 'b' + std::to_string(id);
    if (!block.params.empty()) {
      out_ += '(';
      list(block.params, [&](ValueId param) { definition(param); });
      out_ += ')';
    }
    for (int bit = 0; bit < kHintCount; ++bit) {
      if ((block.hints >> bit & 1) != 0) {
        out_ += ' ';
        out_ += kHintNames[bit];
      }
    }
    out_ += ":\n";
    for (const ValueId instr : block.instrs) {
      instruction(instr, block);
    }
  }

  void attributes(const Instr& instr) {
    for (int bit = 0; bit < kFlagCount; ++bit) {
      if ((instr.flags >> bit & 1) != 0) {
        out_ += '.';
        out_ += flagName(bit);
      }
    }
    if (instr.imm != 0) {
      out_ += " #" + std::to_string(instr.imm);
    }
    if (instr.site != kNone) {
      out_ += " @" + std::to_string(instr.site);
    }
    if (instr.detail && !instr.detail->name.empty()) {
      out_ += ' ';
      quoted(instr.detail->name);
    }
  }

  void instruction(ValueId id, const Block& block) {
    const Instr& instr = fn_[id];
    out_ += "  ";
    if (hasName(instr)) {
      definition(id);
      out_ += " = ";
    }
    out_ += infoOf(instr.op).name;
    attributes(instr);
    if (!instr.args.empty()) {
      out_ += ' ';
      list(instr.args, [&](ValueId arg) { operand(arg); });
    }
    if (!instr.cleanup.empty()) {
      out_ += " [";
      list(instr.cleanup, [&](ValueId arg) { operand(arg); });
      out_ += ']';
    }
    if (has(instr.op, Terminates) && !block.successors.empty()) {
      out_ += " -> ";
      list(block.successors, [&](BlockId target) { out_ += 'b' + std::to_string(target); });
    }
    out_ += '\n';
  }

  const Function& fn_;
  std::vector<int> numbers_;
  std::string out_;
};

} // namespace

std::string print(const Function& fn) {
  return Printer(fn).run();
}

std::string print(const Module& module) {
  std::string text;
  for (const Function& fn : module.functions) {
    text += print(fn);
  }
  return text;
}

} // namespace mulga::ir
