// Specialises Python functions for argument types.
#pragma once

#include "infer/host.h"

#include <functional>
#include <map>

namespace mulga::infer {

struct Options {
  bool checksBounds = true;
  /// The "python" error model.
  bool checksDivision = true;
  bool isParallel = false;
  std::uint16_t fastMath = 0;
  bool isAlwaysInlined = false;
  /// Declared types of variables.
  std::map<std::string, TypeRef> locals;
};

/// A function's typed IR for one list of argument types.
struct Specialization {
  Types arguments;
  /// Null if the function never returns.
  TypeRef result;
  std::shared_ptr<ir::Function> function;
  CodePtr code;
  /// The type that each assignment gives its variable, by bytecode offset and variable.
  std::map<std::pair<int, int>, TypeRef> assignments;
};
using SpecializationPtr = std::shared_ptr<const Specialization>;

/// The globals, cells and attributes that have been read, by their owner's identity and their name.
struct FrozenValues {
  std::map<std::pair<const void*, std::string>, Constant> values;
  /// Owners that nothing else keeps, so that their identities are not reused.
  std::vector<Object> owners;
};

struct Signature {
  Types arguments;
  /// Null if it is to be inferred.
  TypeRef result;
  /// Shared by all the specialisations made for this signature, so that they see the globals as
  /// they were when it was declared.
  std::shared_ptr<FrozenValues> frozen = std::make_shared<FrozenValues>();
};

/// The compiler's side of a decorated function. Its user must hold the GIL.
class JitFunction {
public:
  Options options;
  std::vector<Signature> signatures;
  /// Whether only the declared signatures may be used.
  bool isClosed = false;
  std::vector<SpecializationPtr> specializations;

  /// The declared signature that a call with these types uses, if any.
  [[nodiscard]] std::optional<Signature> chooseSignature(const Types& arguments) const;
  [[nodiscard]] SpecializationPtr find(const Types& arguments) const;
};

/// One top-level request to compile. Nothing is published until it is complete, so those on several
/// threads need no lock.
class Compilation {
public:
  explicit Compilation(Host& host) : host(host) {}

  Host& host;

  /// Returns the specialisation that a call with these types uses, whose `arguments` may differ if
  /// there are declared signatures. Null if those are closed and none fits.
  SpecializationPtr specialize(const Object& function, JitFunction& jitted, const Types& arguments);
  /// Declares a signature, and types the function for it.
  SpecializationPtr declare(const Object& function, JitFunction& jitted,
                            const Signature& signature);

  /// The record of an undecorated function, which takes its caller's options.
  JitFunction& plainFunction(const Object& function, const Options& callerOptions);
  /// Whether a call of this specialisation is recursive.
  [[nodiscard]] bool isInProgress(const Specialization& specialization) const;
  /// Reads a function's global or free variable only once.
  Constant frozen(const Object& owner, const std::string& name,
                  const std::function<Constant()>& read);
  Constant frozenAttribute(const TypeRef& owner, const std::string& name);

private:
  struct Finished {
    Object function;
    JitFunction* jitted;
    std::shared_ptr<Specialization> specialization;
  };
  struct Attempt : Finished {
    bool isRecursive = false;
    /// The outermost attempt whose provisional result this one has used.
    std::size_t dependsOn;
  };
  struct PlainFunction {
    Object function;
    JitFunction record;
  };

  SpecializationPtr findOrInfer(const Object& function, JitFunction& jitted,
                                const Signature& signature);
  SpecializationPtr findUnpublished(const JitFunction& jitted, const Types& arguments);
  void inferUntilStable(const Signature& signature);
  SpecializationPtr finishAttempt(std::size_t firstProvisional);

  std::vector<Attempt> attempts_;
  /// Finished, but typed with the provisional result of an attempt.
  std::vector<Attempt> provisional_;
  std::vector<std::unique_ptr<PlainFunction>> plainFunctions_;
  std::shared_ptr<FrozenValues> frozen_ = std::make_shared<FrozenValues>();
};

/// Wraps a specialisation in an entry point that takes the leaves of `arguments` and converts them.
std::shared_ptr<ir::Function>
makeEntry(Compilation& compilation, const Specialization& specialization, const Types& arguments);

} // namespace mulga::infer
