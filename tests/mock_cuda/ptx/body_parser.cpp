// Reads a function's body, and gives a slot to everything that an instruction can name.

#include "ptx/parser.h"
#include "ptx/statement.h"

#include <map>

namespace mock::ptx {
namespace {

constexpr std::pair<std::string_view, Binding::Kind> kSpecialRegisters[] = {
    {"%tid", Binding::ThreadIndex},
    {"%ntid", Binding::BlockSize},
    {"%ctaid", Binding::BlockIndex},
    {"%nctaid", Binding::GridSize},
    {"%laneid", Binding::Lane},
    {"%warpid", Binding::Warp},
    {"%lanemask_lt", Binding::LanesBelow},
    {"%lanemask_le", Binding::LanesUpTo},
    {"%lanemask_gt", Binding::LanesAbove},
    {"%lanemask_ge", Binding::LanesFrom},
    {"%lanemask_eq", Binding::OwnLane},
    {"%dynamic_smem_size", Binding::DynamicSharedBytes},
};

class BodyParser {
public:
  BodyParser(Tokens& tokens, const Symbols& symbols, Program& program, Function& function)
      : tokens_(tokens), symbols_(symbols), program_(program), function_(function) {}

  void parse() {
    scopes_.emplace_back();
    for (const auto* list : {&function_.parameters, &function_.results}) {
      for (const Variable& variable : *list) {
        scopes_.back()[variable.name] = symbolFor(variable);
      }
    }
    tokens_.expect("{");
    parseScope();
    Statement last{.function = function_, .opcode = "ret"};
    emit(last);
  }

private:
  Slot newSlot(Word value) {
    function_.registers.push_back(value);
    return function_.registers.size() - 1;
  }

  Slot constant(Word value) {
    const auto [entry, isNew] = constants_.try_emplace(value);
    return isNew ? entry->second = newSlot(value) : entry->second;
  }

  Slot bound(Binding::Kind kind, uint64_t value) {
    for (const Binding& binding : function_.bindings) {
      if (binding.kind == kind && binding.value == value) {
        return binding.slot;
      }
    }
    return function_.bindings.emplace_back(Binding{newSlot(0), kind, value}).slot;
  }

  Operand symbolFor(const Variable& variable) {
    const Slot slot = variable.space == Space::Local
                          ? bound(Binding::LocalAddress, variable.address)
                          : constant(variable.address);
    return {.kind = Operand::Symbol, .slot = slot, .named = variable};
  }

  Operand sharedSymbol(size_t index) {
    return {.kind = Operand::Symbol,
            .slot = bound(Binding::SharedAddress, index),
            .named = program_.shared[index]};
  }

  void declareLabels() {
    int depth = 0;
    for (size_t ahead = 0; depth >= 0 && !tokens_.peek(ahead).empty(); ++ahead) {
      const std::string_view token = tokens_.peek(ahead);
      depth += static_cast<int>(token == "{") - static_cast<int>(token == "}");
      if (depth == 0 && tokens_.peek(ahead + 1) == ":") {
        scopes_.back()[std::string(token)] = {.kind = Operand::Label, .slot = newSlot(0)};
      }
    }
  }

  void parseScope() {
    scopes_.emplace_back();
    declareLabels();
    while (!tokens_.accept("}")) {
      if (tokens_.accept("{")) {
        parseScope();
      } else if (tokens_.peek(1) == ":") {
        parseLabel();
      } else if (tokens_.peek().starts_with('.')) {
        parseDirective();
      } else if (!tokens_.accept(";")) {
        parseInstruction();
      }
    }
    scopes_.pop_back();
  }

  void parseLabel() {
    Operand& label = scopes_.back()[std::string(tokens_.next())];
    tokens_.expect(":");
    function_.registers[label.slot] = function_.code.size();
    if (tokens_.accept(".branchtargets")) {
      label = {.kind = Operand::JumpTable,
               .offset = static_cast<int64_t>(function_.jumpTables.size())};
      std::vector<Slot>& targets = function_.jumpTables.emplace_back();
      do {
        targets.push_back(lookUp(tokens_.next()).slot);
      } while (tokens_.accept(","));
    }
  }

  void parseDirective() {
    const std::string_view word = tokens_.next();
    if (word == ".loc") {
      tokens_.skipLine();
      return;
    }
    if (word == ".pragma") {
      tokens_.next();
    } else if (word == ".reg") {
      parseRegisters();
    } else if (word == ".local" || word == ".param") {
      Variable variable = parseVariable(tokens_, Space::Local);
      place(variable, function_.frameBytes);
      scopes_.back()[variable.name] = symbolFor(variable);
    } else if (word == ".shared") {
      const Variable& variable =
          program_.shared.emplace_back(parseVariable(tokens_, Space::Shared));
      scopes_.back()[variable.name] = sharedSymbol(program_.shared.size() - 1);
    } else {
      reject("unknown directive", word);
    }
    tokens_.expect(";");
  }

  void parseRegisters() {
    if (const std::string_view word = tokens_.next(); !typeNamed(word)) {
      reject("unknown type of register", word);
    }
    do {
      const std::string name(tokens_.next());
      if (tokens_.accept("<")) {
        for (Word count = tokens_.integer(); count-- > 0;) {
          scopes_.back()[name + std::to_string(count)] = {.slot = newSlot(kPoisonWord)};
        }
        tokens_.expect(">");
      } else {
        scopes_.back()[name] = {.slot = newSlot(kPoisonWord)};
      }
    } while (tokens_.accept(","));
  }

  Operand lookUp(std::string_view name) {
    const std::string key(name);
    for (size_t depth = scopes_.size(); depth-- > 0;) {
      if (auto found = scopes_[depth].find(key); found != scopes_[depth].end()) {
        return found->second;
      }
    }
    if (auto found = symbols_.find(name); found != symbols_.end()) {
      const Symbol& symbol = found->second;
      if (symbol.function) {
        return {.kind = Operand::Callee, .callee = symbol.function};
      }
      return symbol.shared ? sharedSymbol(*symbol.shared) : symbolFor(*symbol.variable);
    }
    return predefined(name);
  }

  Operand predefined(std::string_view name) {
    if (name == "_") {
      return {};
    }
    if (name == "%clock" || name == "%clock64" || name == "%globaltimer") {
      return {.kind = Operand::Clock};
    }
    if (name == "WARP_SZ") {
      return {.kind = Operand::Constant, .slot = constant(32)};
    }
    for (const auto& [special, kind] : kSpecialRegisters) {
      if (special == name) {
        return {.kind = Operand::Constant,
                .slot = bound(kind, kind <= Binding::GridSize ? parseAxis() : 0)};
      }
    }
    reject("unknown name", name);
  }

  uint64_t parseAxis() {
    const std::string_view axis = tokens_.next();
    if (axis != ".x" && axis != ".y" && axis != ".z") {
      reject("unknown axis", axis);
    }
    return axis[1] - 'x';
  }

  std::vector<Operand> parseOperands(std::string_view closing) {
    std::vector<Operand> operands;
    while (!tokens_.accept(closing)) {
      if (!operands.empty()) {
        tokens_.expect(",");
      }
      operands.push_back(parseOperand());
    }
    return operands;
  }

  Operand parseOperand() {
    if (tokens_.atLiteral()) {
      const Literal literal = tokens_.literal();
      return {.kind = Operand::Constant,
              .slot = constant(literal.value),
              .floatBits = literal.floatBits};
    }
    const std::string_view token = tokens_.next();
    if (token == "{" || token == "(") {
      return {.kind = Operand::Group, .elements = parseOperands(token == "{" ? "}" : ")")};
    }
    if (token == "[") {
      Operand address = parseOperand();
      address.kind = Operand::Address;
      tokens_.expect("]");
      return address;
    }
    if (token == "!") {
      return negation(parseOperand());
    }
    Operand operand = lookUp(token);
    operand.offset += tokens_.optionalOffset();
    if (tokens_.accept("|")) {
      return {.kind = Operand::Group, .elements = {operand, parseOperand()}};
    }
    return operand;
  }

  /// An instruction of its own computes `!p`, so that no decoder has to know of it.
  Operand negation(const Operand& predicate) {
    Operand result{.slot = newSlot(kPoisonWord)};
    Statement statement{function_, {}, "not", {".pred"}, {result, predicate}};
    emit(statement);
    return result;
  }

  void parseInstruction() {
    Statement statement{.function = function_};
    if (tokens_.accept("@")) {
      statement.instruction.guardNegated = tokens_.accept("!");
      statement.instruction.guard = lookUp(tokens_.next()).slot;
    }
    statement.opcode = tokens_.next();
    while (tokens_.peek().starts_with('.')) {
      statement.modifiers.push_back(tokens_.next());
    }
    statement.operands = parseOperands(";");
    emit(statement);
  }

  void emit(Statement& statement) {
    statement.instruction.line = tokens_.line();
    decode(statement);
    function_.code.push_back(statement.instruction);
  }

  Tokens& tokens_;
  const Symbols& symbols_;
  Program& program_;
  Function& function_;
  std::deque<std::unordered_map<std::string, Operand>> scopes_;
  std::map<Word, Slot> constants_;
};

} // namespace

void parseBody(Tokens& tokens, const Symbols& symbols, Program& program, Function& function) {
  BodyParser(tokens, symbols, program, function).parse();
}

} // namespace mock::ptx
