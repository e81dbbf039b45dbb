// Translates CPython's bytecode. Opcodes are matched by name, so only those whose meaning differs
// between versions mention a version.
#include "frontend/bytecode.h"
#include "frontend/handlers.h"
#include "frontend/inner_functions.h"
#include "frontend/unrotate.h"

#include "frontend/unsupported.h"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>
#include <utility>

namespace mulga::frontend {
namespace {

using enum Opcode;

/// One of CPython's instructions, with its prefixes and inline caches absorbed.
struct Raw {
  std::string_view name;
  int arg = 0;
  /// Where its first prefix is, which is where jumps to it go.
  int start = 0;
  int offset = 0;
  int end = 0;
};

std::vector<Raw> split(const Dialect& dialect, std::string_view code) {
  std::vector<Raw> raws;
  unsigned extension = 0;
  int start = 0;
  for (int offset = 0; offset + 1 < static_cast<int>(code.size()); offset += 2) {
    const std::string_view name = dialect.opcodeNames[static_cast<unsigned char>(code[offset])];
    const unsigned arg = extension | static_cast<unsigned char>(code[offset + 1]);
    if (name == "EXTENDED_ARG") {
      extension = arg << 8;
      continue;
    }
    if (name != "CACHE") {
      raws.push_back(
          {.name = name, .arg = static_cast<int>(arg), .start = start, .offset = offset});
    }
    if (!raws.empty()) {
      raws.back().end = offset + 2;
    }
    extension = 0;
    start = offset + 2;
  }
  return raws;
}

int targetOffset(const Raw& jump) {
  const bool isBackward = jump.name.find("BACKWARD") != std::string_view::npos;
  return jump.end + (2 * (isBackward ? -jump.arg : jump.arg));
}

/// Opcodes that become one neutral instruction with the same argument.
const std::unordered_map<std::string_view, Opcode>& directOpcodes() {
  static const std::unordered_map<std::string_view, Opcode> table = {
      {"NOP", Nop},
      {"PRECALL", Nop},
      {"NOT_TAKEN", Nop},
      {"COPY_FREE_VARS", Nop},
      {"END_SEND", Nop},
      {"CLEANUP_THROW", Nop}, // in a handler, `yield from` ends by running through it
      {"POP_TOP", Pop},
      {"POP_ITER", Pop},
      {"COPY", Copy},
      {"SWAP", Swap},
      {"PUSH_NULL", PushNull},
      {"LOAD_SMALL_INT", LoadInteger},
      {"LOAD_DEREF", LoadVariable},
      {"STORE_FAST", StoreVariable},
      {"DELETE_FAST", DeleteVariable},
      {"LOAD_CLOSURE", PeekVariable},
      {"SET_FUNCTION_ATTRIBUTE", Nop},
      {"UNARY_NOT", Not},
      {"TO_BOOL", ToBool},
      {"BINARY_SUBSCR", LoadItem},
      {"STORE_SUBSCR", StoreItem},
      {"DELETE_SUBSCR", DeleteItem},
      {"BUILD_SLICE", BuildSlice},
      {"BUILD_TUPLE", BuildTuple},
      {"BUILD_LIST", BuildList},
      {"BUILD_STRING", BuildString},
      {"LIST_APPEND", ListAppend},
      {"LIST_EXTEND", ListExtend},
      {"LIST_TO_TUPLE", ListToTuple},
      {"BUILD_MAP", BuildDict},
      {"BUILD_CONST_KEY_MAP", BuildKeyedDict},
      {"BUILD_SET", BuildSet},
      {"MAP_ADD", DictAdd},
      {"SET_ADD", SetAdd},
      {"DICT_UPDATE", Update},
      {"SET_UPDATE", Update},
      {"UNPACK_SEQUENCE", Unpack},
      {"UNPACK_EX", UnpackStar},
      {"CONVERT_VALUE", Convert},
      {"CALL_KW", CallKeywords},
      {"GET_ITER", GetIterator},
      {"RETURN_VALUE", Return},
      {"RAISE_VARARGS", Raise},
      {"RERAISE", Reraise},
      {"POP_EXCEPT", Pop},
      {"IMPORT_NAME", Import},
      {"MATCH_SEQUENCE", MatchSequence},
      {"MATCH_CLASS", MatchClass},
      {"GET_LEN", GetLength},
  };
  return table;
}

class Decoder {
public:
  Decoder(int version, std::vector<Raw> raws) : version_(version), raws_(std::move(raws)) {}

  std::vector<Instruction> run(std::string_view exceptionTable) {
    const HandlerTable handlers(exceptionTable, [&](int offset) {
      const std::size_t index = indexAt(offset);
      return index < raws_.size() ? raws_[index].name : std::string_view();
    });
    // Nothing jumps to this one, so the entry is never a loop's header.
    emit(Nop);
    std::vector<int> firstEmitted;
    for (const Raw& raw : raws_) {
      previous_ = std::exchange(raw_, raw);
      firstEmitted.push_back(static_cast<int>(out_.size()));
      handler_ = handlers.at(raw.start);
      translate();
    }
    firstEmitted.push_back(static_cast<int>(out_.size()));
    unsupported("", raw_.offset);
    for (Instruction& instruction : out_) {
      if (isJump(instruction.opcode)) {
        instruction.arg = firstEmitted[std::min<std::size_t>(instruction.arg, raws_.size())];
      }
      if (int& target = instruction.handler.target; target >= 0) {
        target = firstEmitted[indexAt(target)];
      }
    }
    return std::move(out_);
  }

private:
  void emit(Opcode opcode, int arg = 0, std::string_view text = {}) {
    out_.push_back(
        {.opcode = opcode, .arg = arg, .offset = raw_.offset, .text = text, .handler = handler_});
  }
  void emit(Opcode opcode, Operator op) { emit(opcode, static_cast<int>(op)); }
  void unsupported(std::string_view name, int offset) {
    const auto [message, hint] = explainUnsupported(name);
    emit(Unsupported, 0, message);
    out_.back().offset = offset;
    out_.back().hint = hint;
  }
  /// The index in `raws_` of the instruction that starts there.
  [[nodiscard]] int indexAt(int offset) const {
    return static_cast<int>(std::ranges::lower_bound(raws_, offset, {}, &Raw::start) -
                            raws_.begin());
  }
  [[nodiscard]] bool is(std::string_view name) const { return raw_.name == name; }
  [[nodiscard]] bool mentions(std::string_view fragment) const {
    return raw_.name.find(fragment) != std::string_view::npos;
  }

  void translate() {
    if (translateStatement() || translateKeywords()) {
      return;
    }
    if (const auto direct = directOpcodes().find(raw_.name); direct != directOpcodes().end()) {
      emit(direct->second, raw_.arg);
    } else if (!translateGenerator() && !translateVariable() && !translateLoad() &&
               !translateOperator() && !translateCall() && !translateFormat() &&
               !translateControl()) {
      unsupported(raw_.name, raw_.offset);
    }
  }

  /// `a.shape = ...` changes the type of `a`, so the variable is assigned too.
  void storeAttribute() {
    const Instruction owner = out_.back();
    const bool isJumpedTo = std::ranges::any_of(raws_, [&](const Raw& raw) {
      return raw.name.find("JUMP") != std::string_view::npos && targetOffset(raw) == raw_.start;
    });
    if (owner.opcode != LoadVariable || previous_.name == "LOAD_DEREF" || isJumpedTo) {
      emit(StoreAttribute, raw_.arg);
      return;
    }
    emit(StoreAttribute, raw_.arg, "variable");
    emit(StoreVariable, owner.arg);
  }

  /// The instruction that is so many after this one, or before it.
  [[nodiscard]] const Raw& neighbour(int distance) const {
    const auto own = std::ranges::lower_bound(raws_, raw_.start, {}, &Raw::start) - raws_.begin();
    return raws_[std::clamp(own + distance, std::ptrdiff_t{0}, std::ssize(raws_) - 1)];
  }

  [[nodiscard]] LastDict lastDict() const {
    LastDict dict;
    for (const Raw& raw : raws_) {
      if (raw.start < raw_.start && raw.name.starts_with("BUILD_") && raw.name.ends_with("_MAP")) {
        dict = {.offset = raw.offset, .count = raw.arg, .hasConstantKeys = raw.name != "BUILD_MAP"};
      }
    }
    return dict;
  }

  /// From 3.13 on, a function is made bare and then given its parts one by one.
  void translateFunction() {
    int flags = version_ >= 13 ? 0 : raw_.arg;
    for (int ahead = 1; neighbour(ahead).name == "SET_FUNCTION_ATTRIBUTE"; ++ahead) {
      flags |= neighbour(ahead).arg;
    }
    const std::vector<FunctionPart> parts = rewriteFunctionParts(out_, flags, lastDict());
    emit(MakeFunction);
    for (const FunctionPart part : parts) {
      emit(SetFunctionPart, static_cast<int>(part));
    }
  }

  /// `yield from` becomes a loop, under which the iterable stays for its return value. CPython has
  /// GET_YIELD_FROM_ITER, LOAD_CONST, SEND, YIELD_VALUE, RESUME and a jump back to the SEND.
  bool translateGenerator() {
    if (is("RETURN_GENERATOR")) {
      emit(StartGenerator);
    } else if (is("GET_YIELD_FROM_ITER")) {
      emit(Copy, 1);
      emit(GetIterator);
    } else if (is("LOAD_CONST")) {
      emit(previous_.name == "GET_YIELD_FROM_ITER" ? Nop : LoadConstant, raw_.arg);
    } else if (is("SEND")) {
      emit(ForIterator, static_cast<int>(&neighbour(3) - raws_.data()));
    } else if (is("YIELD_VALUE")) {
      emit(Yield);
    } else if (is("RESUME") && previous_.name == "YIELD_VALUE" && neighbour(-2).name == "SEND") {
      emit(Pop);
      emit(Jump, static_cast<int>(&neighbour(-2) - raws_.data()));
    } else if (is("RESUME")) {
      hasStarted_ = true;
    } else if (is("JUMP_BACKWARD_NO_INTERRUPT") && neighbour(-3).name == "SEND") {
      emit(DelegateResult);
    } else {
      return false;
    }
    return true;
  }

  bool translateVariable() {
    if (is("MAKE_CELL")) {
      emit(MakeCell, raw_.arg, hasStarted_ ? "" : "argument");
    } else if (is("STORE_DEREF") || is("DELETE_DEREF")) {
      emit(is("STORE_DEREF") ? StoreVariable : DeleteVariable, raw_.arg, "captured");
    } else if (is("LOAD_FAST_AND_CLEAR")) {
      emit(PeekVariable, raw_.arg, "clear");
    } else if (is("MAKE_FUNCTION")) {
      translateFunction();
    } else if (is("STORE_ATTR")) {
      storeAttribute();
    } else if (is("LOAD_FAST") || is("LOAD_FAST_CHECK") || is("LOAD_FAST_BORROW")) {
      emit(LoadVariable, raw_.arg);
    } else if (mentions("_LOAD_FAST") || mentions("_STORE_FAST")) {
      const auto access = [&](bool loads, int variable) {
        emit(loads ? LoadVariable : StoreVariable, variable);
      };
      access(raw_.name.starts_with("LOAD"), raw_.arg >> 4);
      access(mentions("_LOAD_FAST"), raw_.arg & 15);
    } else {
      return false;
    }
    return true;
  }

  bool translateLoad() {
    static constexpr std::array<std::string_view, 5> kCommonConstants = {
        "AssertionError", "NotImplementedError", "tuple", "all", "any"};
    const int arg = raw_.arg;
    if (is("LOAD_GLOBAL") && version_ <= 12) {
      // The null goes first, since the callee may be an attribute of this global.
      emit((arg & 1) != 0 ? PushNull : Nop);
      emit(LoadGlobal, arg >> 1);
    } else if (is("LOAD_GLOBAL") || (is("LOAD_ATTR") && version_ >= 12)) {
      emit(is("LOAD_GLOBAL") ? LoadGlobal : LoadAttribute, arg >> 1);
      emit((arg & 1) != 0 ? PushNull : Nop);
    } else if (is("LOAD_ATTR") || is("LOAD_METHOD")) {
      emit(LoadAttribute, arg);
      emit(is("LOAD_METHOD") ? PushNull : Nop);
    } else if (is("LOAD_ASSERTION_ERROR")) {
      emit(LoadBuiltin, 0, kCommonConstants[0]);
    } else if (is("LOAD_COMMON_CONSTANT") && neighbour(1).name == "IS_OP") {
      // This turns down the copy of `any`, `all` or `tuple` that 3.14 writes out for a generator.
      emit(LoadNone);
    } else if (is("LOAD_COMMON_CONSTANT") && arg < static_cast<int>(kCommonConstants.size())) {
      emit(LoadBuiltin, 0, kCommonConstants[arg]);
    } else {
      return false;
    }
    return true;
  }

  void translateBinary() {
    constexpr int kPlainOperators = static_cast<int>(Operator::Xor) + 1;
    if (raw_.arg < kPlainOperators) {
      emit(Binary, raw_.arg);
    } else if (raw_.arg < 2 * kPlainOperators) {
      emit(InPlace, raw_.arg - kPlainOperators);
    } else {
      emit(LoadItem);
    }
  }

  void translateComparison() {
    constexpr int kCoercesToBool = 16;
    int shift = 0;
    if (version_ >= 12) {
      shift = version_ == 12 ? 4 : 5;
    }
    emit(Binary, static_cast<int>(Operator::Less) + (raw_.arg >> shift));
    emit(version_ >= 13 && (raw_.arg & kCoercesToBool) != 0 ? ToBool : Nop);
  }

  bool translateOperator() {
    constexpr int kIntrinsicPositive = 5;
    constexpr int kIntrinsicListToTuple = 6;
    if (is("BINARY_OP")) {
      translateBinary();
    } else if (is("COMPARE_OP")) {
      translateComparison();
    } else if (is("IS_OP") || is("CONTAINS_OP")) {
      emit(is("IS_OP") ? Is : Contains);
      emit(raw_.arg != 0 ? Not : Nop);
    } else if (is("UNARY_NEGATIVE") || is("UNARY_INVERT")) {
      emit(Unary, is("UNARY_INVERT") ? Operator::Invert : Operator::Negate);
    } else if (is("UNARY_POSITIVE") || (is("CALL_INTRINSIC_1") && raw_.arg == kIntrinsicPositive)) {
      emit(Unary, Operator::Positive);
    } else if (is("CALL_INTRINSIC_1") && raw_.arg == kIntrinsicListToTuple) {
      emit(ListToTuple);
    } else if (is("BINARY_SLICE") || is("STORE_SLICE")) {
      emit(BuildSlice, 2);
      emit(is("STORE_SLICE") ? StoreItem : LoadItem);
    } else {
      return false;
    }
    return true;
  }

  bool translateCall() {
    if (is("KW_NAMES")) {
      emit(LoadConstant, raw_.arg);
      hasKeywordNames_ = true;
    } else if (is("CALL")) {
      emit(hasKeywordNames_ ? CallKeywords : Call, raw_.arg);
      hasKeywordNames_ = false;
    } else if (is("CALL_FUNCTION_EX")) {
      // From 3.14 on, the slot for keywords is always there, and may be null.
      emit(CallStar, version_ >= 14 ? 1 : raw_.arg);
    } else {
      return false;
    }
    return true;
  }

  /// `try`, `with` and `import`.
  bool translateStatement() {
    if (is("PUSH_EXC_INFO")) {
      // In place of the exception that was being handled, the stack keeps the one that now is.
      emit(Copy, 1);
    } else if (is("CHECK_EXC_MATCH")) {
      emit(Nop);
    } else if (previous_.name == "CHECK_EXC_MATCH" && mentions("_IF_FALSE")) {
      emit(JumpUnlessCaught, jumpTarget());
    } else if (is("BEFORE_WITH")) {
      emit(CheckContext);
      emit(Copy, 1);
      emit(LoadSpecial, 0, "__exit__");
      emit(Swap, 2);
      emit(LoadSpecial, 0, "__enter__");
      emit(PushNull);
      emit(Call);
    } else if (is("LOAD_SPECIAL") && raw_.arg <= 1) {
      emit(CheckContext);
      emit(LoadSpecial, 0, raw_.arg == 0 ? "__enter__" : "__exit__");
      emit(PushNull);
    } else if (is("WITH_EXCEPT_START")) {
      emit(ExitContext, version_ >= 14 ? 5 : 4);
    } else if (is("IMPORT_FROM")) {
      emit(Copy, 1);
      emit(LoadAttribute, raw_.arg);
    } else {
      return false;
    }
    return true;
  }

  static bool buildsMap(const Raw& raw) {
    return raw.name == "BUILD_MAP" || raw.name == "BUILD_CONST_KEY_MAP";
  }

  /// Whether the instruction builds a dict only to pass it to a call as keywords.
  [[nodiscard]] bool buildsKeywords(std::size_t index) const {
    if (!buildsMap(raws_[index]) || index + 2 >= raws_.size()) {
      return false;
    }
    if (raws_[index + 1].name == "CALL_FUNCTION_EX") {
      return version_ >= 14 || raws_[index + 1].arg == 1;
    }
    // The first dict takes in those that follow it.
    const auto next = std::find_if(raws_.begin() + static_cast<std::ptrdiff_t>(index) + 1,
                                   raws_.end() - 1, buildsMap);
    return raws_[index + 1].name == "DICT_MERGE" ||
           (next != raws_.end() - 1 && (next + 1)->name == "DICT_MERGE");
  }

  bool translateKeywords() {
    if (buildsMap(raw_) && buildsKeywords(indexAt(raw_.start))) {
      emit(BuildTuple, is("BUILD_MAP") ? 2 * raw_.arg : raw_.arg + 1);
      emit(LoadInteger, is("BUILD_MAP") ? 0 : 1);
      emit(BuildTuple, 2);
    } else if (is("DICT_MERGE") && buildsMap(previous_)) {
      emit(Binary, Operator::Add);
    } else {
      return false;
    }
    return true;
  }

  bool translateFormat() {
    if (is("FORMAT_VALUE")) {
      const bool hasSpec = (raw_.arg & 4) != 0;
      if (const int conversion = raw_.arg & 3; conversion != 0) {
        emit(Swap, hasSpec ? 2 : 1);
        emit(Convert, conversion);
        emit(Swap, hasSpec ? 2 : 1);
      }
      emit(Format, hasSpec ? 1 : 0);
    } else if (is("FORMAT_SIMPLE") || is("FORMAT_WITH_SPEC")) {
      emit(Format, is("FORMAT_WITH_SPEC") ? 1 : 0);
    } else {
      return false;
    }
    return true;
  }

  /// The index in `raws_` of the jump's target.
  [[nodiscard]] int jumpTarget() const { return indexAt(targetOffset(raw_)); }

  void translateJump() {
    if (mentions("_NONE")) {
      emit(LoadNone);
      emit(Is);
      emit(mentions("NOT_NONE") ? JumpIfFalse : JumpIfTrue, jumpTarget());
    } else if (mentions("_IF_")) {
      const bool keepsOperand = mentions("_OR_POP");
      emit(keepsOperand ? Copy : Nop, 1);
      emit(mentions("TRUE") ? JumpIfTrue : JumpIfFalse, jumpTarget());
      emit(keepsOperand ? Pop : Nop);
    } else {
      emit(Jump, jumpTarget());
    }
  }

  bool translateControl() {
    if (mentions("JUMP")) {
      translateJump();
    } else if (is("FOR_ITER")) {
      // Its target is clean-up code that only generators run: one instruction in 3.12, then two.
      emit(ForIterator, jumpTarget() + std::min(version_ - 11, 2));
    } else if (is("RETURN_CONST")) {
      emit(LoadConstant, raw_.arg);
      emit(Return);
    } else {
      return false;
    }
    return true;
  }

  int version_;
  std::vector<Raw> raws_;
  Raw raw_;
  Raw previous_;
  Handler handler_;
  std::vector<Instruction> out_;
  bool hasStarted_ = false;
  bool hasKeywordNames_ = false;
};

} // namespace

std::vector<Instruction> decode(const Dialect& dialect, std::string_view code,
                                std::string_view exceptionTable) {
  std::vector<Instruction> instructions =
      Decoder(dialect.minorVersion, split(dialect, code)).run(exceptionTable);
  unrotateLoops(instructions);
  return instructions;
}

} // namespace mulga::frontend
