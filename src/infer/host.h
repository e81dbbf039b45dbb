// All that inference needs from the Python interpreter.
#pragma once

#include "frontend/flow.h"
#include "infer/type.h"

namespace mulga::infer {

class JitFunction;

/// A Python value, frozen.
struct Constant {
  TypeRef type;
  /// One for each leaf, as `ir::Function::constant` takes it.
  std::vector<std::int64_t> bits;
  /// The data of each array, in order.
  std::vector<std::shared_ptr<const ir::BlobDetail>> blobs;
};

/// A code object. The host derives from it to keep the original.
struct Code : ir::Detail {
  explicit Code(frontend::Flow flow) : flow(std::move(flow)) {}

  frontend::Flow flow;
  /// Globals and attributes.
  std::vector<std::string> names;
  /// Parameters, other locals, cells, and from `firstFreeVariable` on the closure's variables.
  std::vector<std::string> variables;
  int firstFreeVariable = 0;
  int positionalOnlyCount = 0;
  int positionalCount = 0;
  int keywordOnlyCount = 0;
  bool hasStarArgs = false;
  bool hasStarKeywords = false;

  [[nodiscard]] int parameterCount() const {
    return positionalCount + keywordOnlyCount + (hasStarArgs ? 1 : 0);
  }
};
using CodePtr = std::shared_ptr<const Code>;

/// What calling an object means.
struct Callee {
  enum class Kind : std::uint8_t {
    Unknown,
    /// `function`, compiled with the options and signatures of `jitted`.
    Jitted,
    /// An undecorated `function`.
    Plain,
    /// A `function` of the library, to be inlined.
    Library,
    /// The library's intrinsic `name`.
    Intrinsic,
    /// The function `name` of the `operator` module.
    Operator,
    /// A scalar type.
    Cast,
    ExceptionClass,
    /// The library has overloads for it.
    Overloaded,
  };

  Kind kind = Kind::Unknown;
  Object function;
  JitFunction* jitted = nullptr;
  std::string name;
};

/// The types in a call. The last of them belong to the keywords.
struct CallTypes {
  Types types;
  std::vector<std::string> keywords;
};

/// Any method may throw `TypingFailure`, and may let other Python threads run.
class Host {
public:
  Host() = default;
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  virtual ~Host() = default;

  virtual CodePtr codeOf(const Object& function) = 0;
  virtual int lineOf(const Code& code, int offset) = 0;
  virtual Constant constantOf(const Code& code, int index) = 0;
  virtual Constant builtin(std::string_view name) = 0;
  virtual Constant global(const Object& function, const std::string& name) = 0;
  virtual Constant freeVariable(const Object& function, int index, const std::string& name) = 0;
  virtual std::optional<Constant> defaultOf(const Object& function, const Code& code,
                                            int parameter) = 0;

  /// An attribute of a value that has no leaves.
  virtual Constant attribute(const TypeRef& owner, const std::string& name) = 0;
  virtual Constant evaluate(const Object& function, const std::vector<Constant>& arguments) = 0;
  /// The `mulga.types` object for a type.
  virtual Constant typeObject(const TypeRef& type) = 0;
  /// The type that a `mulga.types` object stands for.
  virtual TypeRef asType(const Object& typeObject) = 0;
  /// The dtype that a compile-time value stands for, or null.
  virtual TypeRef asDType(const TypeRef& value) = 0;

  virtual Callee classify(const Object& object) = 0;
  virtual Object operatorFunction(std::string_view name) = 0;
  /// A function of the library's arithmetic module, or as `module.name` of another.
  virtual Object arithmeticFunction(std::string_view name) = 0;

  // These give the library function that implements the operation, or null.
  virtual Object resolveCall(const Object& target, const CallTypes& call) = 0;
  virtual Object resolveMethod(const std::string& name, const CallTypes& call) = 0;
  virtual Object resolveAttribute(const TypeRef& owner, const std::string& name) = 0;
  virtual bool hasMethod(const TypeRef& owner, const std::string& name) = 0;
};

} // namespace mulga::infer
