// Reads the declarations of every text first, and the bodies and initial values afterwards, so
// that each can use the others' names.

#include "error.h"
#include "ptx/parser.h"

#include <algorithm>
#include <cstring>
#include <set>

namespace mock::ptx {
namespace {

constexpr uint64_t kMostStaticShared = 48 * 1024;
constexpr uint64_t kMostConstant = 64 * 1024;
constexpr uint64_t kMostParameterBytes = 4096;

class Unit {
public:
  Unit(std::string_view text, Program& program, const Target& target, AddressSpace& memory)
      : tokens_(text), program_(program), target_(target), memory_(memory) {}

  void declare(Symbols& exported) {
    namingTheLine([&] {
      parseHeader();
      while (!tokens_.atEnd()) {
        parseDeclaration(exported);
      }
    });
  }

  void define(const Symbols& exported) {
    for (std::string_view name : imports_) {
      resolve(name, exported);
    }
    namingTheLine([&] {
      for (const auto& [position, variable, element] : initializers_) {
        tokens_.position = position;
        initialize(*variable, element);
      }
      for (const auto& [position, function] : bodies_) {
        tokens_.position = position;
        parseBody(tokens_, symbols_, program_, *function);
      }
    });
  }

private:
  void namingTheLine(const auto& work) {
    try {
      work();
    } catch (const Error& error) {
      fail(error.code, "line " + std::to_string(tokens_.line()) + "; error: " + error.what());
    }
  }

  void parseHeader() {
    tokens_.expect(".version");
    const std::string version(tokens_.next());
    if (std::strtod(version.c_str(), nullptr) * 10 > target_.newestVersion + 0.5) {
      fail(CUDA_ERROR_UNSUPPORTED_PTX_VERSION, "Unsupported .version " + version);
    }
    tokens_.expect(".target");
    const std::string name(tokens_.next());
    program_.target = name.starts_with("sm_") ? std::strtol(&name[3], nullptr, 10) : 0;
    if (program_.target == 0 || program_.target > target_.capability) {
      reject("the device can't run code for", name);
    }
    tokens_.skipLine();
    tokens_.expect(".address_size");
    tokens_.expect("64");
  }

  void parseDeclaration(Symbols& exported) {
    const bool external = tokens_.accept(".extern");
    const bool weak = tokens_.accept(".weak") || tokens_.accept(".common");
    const bool visible = tokens_.accept(".visible") || weak;
    const std::string_view word = tokens_.next();
    std::string_view defined;
    if (word == ".file") {
      tokens_.skipLine();
    } else if (word == ".section") {
      tokens_.next();
      tokens_.skipBraces();
    } else if (word == ".entry" || word == ".func") {
      defined = parseFunction(word == ".entry");
    } else if (word == ".shared") {
      parseShared(external);
    } else if (word == ".global" || word == ".const") {
      defined = parseGlobal(word == ".global" ? Space::Global : Space::Constant, external);
    } else {
      reject("unknown directive", word);
    }
    if (visible && !defined.empty() && !exported.emplace(defined, symbols_[defined]).second &&
        !weak) {
      reject("multiple definition of", defined);
    }
  }

  std::string_view keep(const std::string& name) { return names_.emplace_back(name); }

  void parseShared(bool external) {
    Variable variable = parseVariable(tokens_, Space::Shared);
    tokens_.expect(";");
    variable.dynamic = external;
    symbols_[keep(variable.name)].shared = program_.shared.size();
    program_.shared.push_back(variable);
  }

  std::string_view parseGlobal(Space space, bool external) {
    Type element;
    const Variable declared = parseVariable(tokens_, space, &element);
    if (external) {
      tokens_.expect(";");
      imports_.push_back(keep(declared.name));
      return {};
    }
    Variable& variable = program_.globals.emplace_back(declared);
    const auto kindIfGlobal = variable.managed ? Allocation::Managed : Allocation::Variable;
    const auto kind = space == Space::Global ? kindIfGlobal : Allocation::Constant;
    const Allocation& allocation =
        memory_.allocate(kind, target_.device, std::max<uint64_t>(variable.size, 1));
    std::memset(allocation.bytes, 0, allocation.size);
    variable.address = allocation.address + (space == Space::Global ? 0 : kConstantShift);
    if (tokens_.accept("=")) {
      initializers_.emplace_back(tokens_.position, &variable, element);
      while (tokens_.peek() != ";") {
        tokens_.next();
      }
    }
    tokens_.expect(";");
    symbols_[variable.name].variable = &variable;
    return variable.name;
  }

  void initialize(const Variable& variable, Type element) {
    const Allocation& allocation = *memory_.find(variable.address % kConstantShift);
    tokens_.accept("{");
    uint64_t offset = 0;
    do {
      const Word value = tokens_.atLiteral() ? tokens_.literal().value : parseAddress();
      if (offset + element.bytes() > variable.size) {
        reject("too many values for", variable.name);
      }
      std::memcpy(allocation.bytes + offset, &value, element.bytes());
      offset += element.bytes();
    } while (tokens_.accept(","));
    tokens_.accept("}");
    tokens_.expect(";");
  }

  Word parseAddress() {
    const bool generic = tokens_.accept("generic") && tokens_.accept("(");
    const std::string_view name = tokens_.next();
    const Variable* variable = symbols_.contains(name) ? symbols_[name].variable : nullptr;
    if (!variable) {
      reject("can't take the address of", name);
    }
    if (generic) {
      tokens_.expect(")");
    }
    return (generic ? variable->address % kConstantShift : variable->address) +
           tokens_.optionalOffset();
  }

  std::vector<Variable> parseParameters(Space space, uint64_t& used) {
    std::vector<Variable> parameters;
    if (!tokens_.accept("(") || tokens_.accept(")")) {
      return parameters;
    }
    do {
      tokens_.expect(".param");
      place(parameters.emplace_back(parseVariable(tokens_, space)), used);
    } while (tokens_.accept(","));
    tokens_.expect(")");
    return parameters;
  }

  Dim3 parseDim3() {
    Dim3 sizes{1, 1, 1};
    size_t axis = 0;
    do {
      sizes[axis++] = tokens_.integer();
    } while (axis < 3 && tokens_.accept(","));
    return sizes;
  }

  void parseTuning(Function& function) {
    while (tokens_.peek().starts_with('.')) {
      const std::string_view word = tokens_.next();
      if (word == ".maxntid") {
        const Dim3 sizes = parseDim3();
        function.maxThreads = std::min(function.maxThreads, sizes[0] * sizes[1] * sizes[2]);
      } else if (word == ".reqntid") {
        function.requiredBlock = parseDim3();
      } else if (word == ".maxnreg") {
        function.maxRegisters = tokens_.integer();
      } else if (word == ".minnctapersm" || word == ".maxclusterrank") {
        tokens_.integer();
      } else if (word != ".noreturn") {
        reject("unknown directive", word);
      }
    }
  }

  std::string_view parseFunction(bool isKernel) {
    Function parsed;
    parsed.isKernel = isKernel;
    parsed.results = parseParameters(Space::Local, parsed.frameBytes);
    parsed.name = tokens_.next();
    parsed.parameters = isKernel ? parseParameters(Space::Parameter, parsed.parameterBytes)
                                 : parseParameters(Space::Local, parsed.frameBytes);
    if (parsed.parameterBytes > kMostParameterBytes) {
      reject("too much parameter space in", parsed.name);
    }
    parseTuning(parsed);
    if (tokens_.accept(";")) {
      parsed.isBuiltIn = parsed.name == "vprintf" || parsed.name == "__assertfail";
      if (!parsed.isBuiltIn) {
        imports_.push_back(keep(parsed.name));
        return {};
      }
    }
    Function& function = program_.functions.emplace_back(std::move(parsed));
    symbols_[function.name].function = &function;
    if (!function.isBuiltIn) {
      bodies_.emplace_back(tokens_.position, &function);
      tokens_.skipBraces();
    }
    return function.name;
  }

  void resolve(std::string_view name, const Symbols& exported) {
    if (symbols_.contains(name)) {
      return;
    }
    if (!exported.contains(name)) {
      reject("Unresolved extern", name);
    }
    symbols_[name] = exported.at(name);
  }

  Tokens tokens_;
  Program& program_;
  const Target& target_;
  AddressSpace& memory_;
  Symbols symbols_;
  std::deque<std::string> names_;
  std::vector<std::string_view> imports_;
  std::vector<std::tuple<size_t, const Variable*, Type>> initializers_;
  std::vector<std::pair<size_t, Function*>> bodies_;
};

void findShared(const Function& function, std::set<const Function*>& seen,
                std::set<uint64_t>& used) {
  if (!seen.insert(&function).second) {
    return;
  }
  for (const Binding& binding : function.bindings) {
    if (binding.kind == Binding::SharedAddress) {
      used.insert(binding.value);
    }
  }
  for (const Call& call : function.calls) {
    findShared(*call.callee, seen, used);
  }
}

/// All dynamic arrays start at one address, after the static ones.
void layOutShared(const Program& program, Function& kernel) {
  std::set<const Function*> seen;
  std::set<uint64_t> used;
  findShared(kernel, seen, used);
  std::vector<Variable> variables = program.shared;
  uint64_t alignment = 1;
  for (const uint64_t index : used) {
    if (variables[index].dynamic) {
      alignment = std::max(alignment, variables[index].alignment);
    } else {
      place(variables[index], kernel.staticSharedBytes);
    }
  }
  if (kernel.staticSharedBytes > kMostStaticShared) {
    reject("too much shared data in", kernel.name);
  }
  kernel.dynamicSharedStart = alignUp(kernel.staticSharedBytes, alignment);
  for (const Variable& variable : variables) {
    kernel.sharedAddresses.push_back(variable.dynamic ? kernel.dynamicSharedStart
                                                      : variable.address);
  }
}

} // namespace

Variable parseVariable(Tokens& tokens, Space space, Type* element) {
  Variable variable{.space = space};
  bool describesPointee = false;
  while (tokens.peek().starts_with('.')) {
    const std::string_view word = tokens.next();
    if (const std::optional<Type> type = typeNamed(word)) {
      variable.size = type->bytes();
      variable.alignment = std::max(variable.alignment, variable.size);
      if (element) {
        *element = *type;
      }
    } else if (word == ".align") {
      const Word alignment = tokens.integer();
      variable.alignment = std::max(variable.alignment, describesPointee ? 1 : alignment);
    } else if (word == ".attribute") {
      for (const char* part : {"(", ".managed", ")"}) {
        tokens.expect(part);
      }
      variable.managed = true;
    } else if (word == ".ptr" || (describesPointee && word == ".global")) {
      describesPointee = true;
    } else {
      reject("unknown attribute", word);
    }
  }
  variable.name = tokens.next();
  while (tokens.accept("[")) {
    variable.size *= tokens.atLiteral() ? tokens.integer() : 0;
    tokens.expect("]");
  }
  return variable;
}

void place(Variable& variable, uint64_t& used) {
  variable.address = alignUp(used, variable.alignment);
  used = variable.address + variable.size;
}

void load(Program& program, const std::vector<std::string>& texts, const Target& target,
          AddressSpace& memory) {
  Symbols exported;
  std::deque<Unit> units;
  for (const std::string& text : texts) {
    units.emplace_back(text, program, target, memory).declare(exported);
  }
  for (Unit& unit : units) {
    unit.define(exported);
  }
  for (const Variable& variable : program.globals) {
    program.constantBytes += variable.space == Space::Constant ? variable.size : 0;
  }
  if (program.constantBytes > kMostConstant) {
    reject("too much constant data");
  }
  for (Function& function : program.functions) {
    if (function.isKernel) {
      layOutShared(program, function);
    }
  }
}

} // namespace mock::ptx
