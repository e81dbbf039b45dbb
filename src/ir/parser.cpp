#include "ir/text.h"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <stdexcept>
#include <unordered_map>

namespace mulga::ir {
namespace {

class Parser {
public:
  explicit Parser(std::string_view text) : rest_(text) {}

  Module run() {
    Module module;
    skipLineEnds();
    while (!rest_.empty()) {
      module.functions.push_back(function());
      skipLineEnds();
    }
    return module;
  }

private:
  [[noreturn]] void fail(const std::string& expected) const {
    throw std::invalid_argument("expected " + expected + " at '" +
                                std::string(rest_.substr(0, rest_.find('\n'))) + "'");
  }

  std::string_view take(std::size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool startsWith(std::string_view token) {
    take(rest_.find_first_not_of(' '));
    if (rest_.starts_with(';')) {
      take(rest_.find('\n'));
    }
    return rest_.starts_with(token);
  }

  bool accept(std::string_view token) { return startsWith(token) && !take(token.size()).empty(); }

  void expect(std::string_view token) {
    if (!accept(token)) {
      fail("'" + std::string(token) + "'");
    }
  }

  void skipLineEnds() {
    while (accept("\n")) {
    }
  }

  std::string_view word() {
    startsWith("");
    return take(rest_.find_first_of(" \n,.:;()[]"));
  }

  template <typename Number>
  Number number() {
    startsWith("");
    Number value{};
    const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), value);
    if (error != std::errc()) {
      fail("a number");
    }
    take(end - rest_.begin());
    return value;
  }

  template <typename Value>
  Value require(const std::optional<Value>& value, const char* what) const {
    if (!value) {
      fail(what);
    }
    return *value;
  }

  template <typename Names>
  int oneOf(const Names& names, const char* what) {
    const auto found = std::ranges::find(names, word());
    if (found == names.end()) {
      fail(what);
    }
    return static_cast<int>(found - names.begin());
  }

  std::string quoted() {
    expect("\"");
    std::string text(take(rest_.find('"')));
    expect("\"");
    return text;
  }

  Type type() { return require(typeNamed(word()), "a type"); }

  /// A name may be used before it is defined, so its id is reserved on first sight.
  ValueId namedValue() {
    expect("%");
    const auto [entry, isNew] = values_.try_emplace(word(), kNone);
    if (isNew) {
      entry->second = fn_.addValue({.op = Op::Param});
    }
    return entry->second;
  }

  BlockId namedBlock() {
    const auto [entry, isNew] = blocks_.try_emplace(word(), kNone);
    if (isNew) {
      entry->second = fn_.addBlock();
    }
    return entry->second;
  }

  ValueId operand() {
    if (startsWith("%")) {
      return namedValue();
    }
    const Type constantType = type();
    if (isFloat(constantType) && !accept("#")) {
      return fn_.floatConstant(constantType, number<double>());
    }
    return fn_.constant(constantType, number<std::int64_t>());
  }

  Values operands() {
    Values values = {operand()};
    while (accept(",")) {
      values.push_back(operand());
    }
    return values;
  }

  void attributes(Instr& instr) {
    while (accept(".")) {
      instr.flags |= require(flagNamed(word()), "a flag");
    }
    if (accept("#")) {
      instr.imm = number<std::int64_t>();
    }
    if (accept("@")) {
      instr.site = number<std::int32_t>();
    }
    if (startsWith("\"")) {
      instr.detail = std::make_shared<Detail>(quoted());
    }
  }

  /// Returns false after the block's terminator.
  bool instruction(BlockId block) {
    Instr instr{.block = block};
    const bool isNamed = startsWith("%");
    const ValueId id = isNamed ? namedValue() : fn_.addValue({});
    if (isNamed) {
      expect(":");
      instr.type = type();
      expect("=");
    }
    instr.op = require(opNamed(word()), "an operation");
    attributes(instr);
    if (!startsWith("\n") && !startsWith("[") && !startsWith("->")) {
      instr.args = operands();
    }
    if (accept("[")) {
      instr.cleanup = operands();
      expect("]");
    }
    while (accept("->") || accept(",")) {
      const BlockId successor = namedBlock();
      fn_.blocks[block].successors.push_back(successor);
    }
    skipLineEnds();
    fn_[id] = std::move(instr);
    fn_.blocks[block].instrs.push_back(id);
    return !has(fn_[id].op, Terminates);
  }

  void block() {
    const BlockId id = namedBlock();
    while (accept("(") || accept(",")) {
      const ValueId param = namedValue();
      expect(":");
      fn_[param] = {.op = Op::Param, .type = type(), .block = id};
      fn_.blocks[id].params.push_back(param);
      accept(")");
    }
    while (!accept(":")) {
      fn_.blocks[id].hints |= 1 << oneOf(kHintNames, "a hint");
    }
    skipLineEnds();
    while (instruction(id)) {
    }
  }

  /// Numbers the blocks in the order of their labels, which are the lines that are not indented.
  void declareBlocks() {
    const std::string_view body = rest_;
    while (!rest_.empty() && !rest_.starts_with('}')) {
      if (std::isalpha(static_cast<unsigned char>(rest_.front())) != 0) {
        namedBlock();
      }
      take(rest_.find('\n'));
      take(1);
    }
    rest_ = body;
  }

  Function function() {
    fn_ = {};
    values_.clear();
    blocks_.clear();
    expect("fn");
    fn_.name = quoted();
    fn_.linkage = static_cast<Linkage>(oneOf(kLinkageNames, "a linkage"));
    expect("->");
    expect("(");
    while (!accept(")")) {
      fn_.results.push_back(type());
      accept(",");
    }
    expect("{");
    skipLineEnds();
    declareBlocks();
    while (!accept("}")) {
      block();
    }
    return std::move(fn_);
  }

  std::string_view rest_;
  Function fn_;
  std::unordered_map<std::string_view, ValueId> values_;
  std::unordered_map<std::string_view, BlockId> blocks_;
};

} // namespace

Module parse(std::string_view text) {
  return Parser(text).run();
}

} // namespace mulga::ir
