// Recursion: a call of a function that is still being typed uses its result type so far, or ends
// the path if there is none yet. The function is then typed again until that type stops changing.
#include "infer/specialize.h"

#include "infer/calls.h"
#include "infer/closures.h"
#include "infer/convert.h"
#include "infer/coroutines.h"
#include "infer/grafting.h"
#include "infer/promotion.h"
#include "infer/texts.h"
#include "infer/walker.h"
#include "ir/edit.h"

#include <algorithm>

namespace mulga::infer {
namespace {

/// Deeper than this, a chain of calls is taken to be making new types without end.
constexpr std::size_t kMaxCallDepth = 100;
constexpr int kMaxRecursionRounds = 16;

Values addParameters(Emitter& e, const Types& types) {
  Values values;
  for (const TypeRef& type : types) {
    values.push_back(addParameter(e, 0, type));
  }
  return values;
}

/// Types the body once. Its result is at least as general as the one it had.
void inferBody(Compilation& compilation, const Object& function, const Options& options,
               const TypeRef& declaredResult, Origins& origins, Specialization& specialization) {
  ir::Function& fn = *specialization.function;
  fn.clear();
  specialization.assignments.clear();
  Emitter e(compilation, options, fn);
  e.origins = &origins;
  if (isGenerator(*specialization.code)) {
    inferGenerator(e, function, specialization, declaredResult);
    fn.results = specialization.result->leaves;
    return;
  }
  Values arguments = addParameters(e, specialization.arguments);
  const Activation activation = activate(e, function, specialization, arguments);
  const ResultRule rule{.declared = declaredResult, .atLeast = specialization.result};
  if (const auto result = walk(e, activation, arguments, rule)) {
    e.b.terminate(ir::Op::Return, result->leaves);
    specialization.result = generalize(result->type, Mark::Weak);
  }
  fn.results = specialization.result ? specialization.result->leaves : std::vector<ir::Type>{};
}

Types refineAll(const Types& actual, const Types& declared) {
  Types refined;
  for (std::size_t i = 0; i < actual.size(); ++i) {
    refined.push_back(refineDeclared(actual[i], declared[i]));
  }
  return refined;
}

} // namespace

std::optional<Signature> JitFunction::chooseSignature(const Types& arguments) const {
  const TypeRef actual = makeType(Kind::Tuple, arguments);
  std::optional<Signature> best;
  std::int64_t bestCost = 0;
  for (const Signature& signature : signatures) {
    const auto cost = conversionCost(*actual, *makeType(Kind::Tuple, signature.arguments));
    // While it can still compile, a function makes a new specialisation instead of converting.
    const bool isUsable = cost && (isClosed || *cost < kLeastScalarConversionCost);
    if (isUsable && (!best || *cost < bestCost)) {
      best = signature;
      bestCost = *cost;
    }
  }
  return best;
}

SpecializationPtr JitFunction::find(const Types& arguments) const {
  const auto found = std::ranges::find_if(specializations, [&](const SpecializationPtr& candidate) {
    return equal(candidate->arguments, arguments);
  });
  return found != specializations.end() ? *found : nullptr;
}

SpecializationPtr Compilation::specialize(const Object& function, JitFunction& jitted,
                                          const Types& arguments) {
  if (auto signature = jitted.chooseSignature(arguments)) {
    signature->arguments = refineAll(arguments, signature->arguments);
    return findOrInfer(function, jitted, *signature);
  }
  if (jitted.isClosed) {
    return nullptr;
  }
  // A recursion may make a new constant string for each call.
  Types general = arguments;
  for (const Attempt& attempt : attempts_) {
    for (std::size_t i = 0; attempt.jitted == &jitted && i < general.size(); ++i) {
      if (!equal(*general[i], *attempt.specialization->arguments[i])) {
        general[i] = withTexts(general[i]);
      }
    }
  }
  return findOrInfer(function, jitted, {.arguments = general, .frozen = frozen_});
}

SpecializationPtr Compilation::declare(const Object& function, JitFunction& jitted,
                                       const Signature& signature) {
  // Listed first, so that a recursive call can use it.
  jitted.signatures.push_back(signature);
  try {
    return findOrInfer(function, jitted, signature);
  } catch (...) {
    std::erase_if(jitted.signatures,
                  [&](const Signature& other) { return other.frozen == signature.frozen; });
    throw;
  }
}

SpecializationPtr Compilation::findOrInfer(const Object& function, JitFunction& jitted,
                                           const Signature& signature) {
  if (SpecializationPtr known = jitted.find(signature.arguments)) {
    return known;
  }
  if (SpecializationPtr known = findUnpublished(jitted, signature.arguments)) {
    return known;
  }
  if (attempts_.size() >= kMaxCallDepth) {
    throw TypingFailure("calls nest more than " + std::to_string(kMaxCallDepth) +
                            " deep while compiling " + function->name,
                        "a recursive call must not make a new type each time, such as a longer "
                        "tuple");
  }

  auto specialization = std::make_shared<Specialization>();
  specialization->arguments = signature.arguments;
  specialization->result = signature.result;
  specialization->code = host.codeOf(function);
  specialization->function = std::make_shared<ir::Function>();
  specialization->function->name = specialization->code->name;
  specialization->function->isAlwaysInlined = jitted.options.isAlwaysInlined;

  const std::size_t firstProvisional = provisional_.size();
  const std::shared_ptr<FrozenValues> outerFrozen = std::exchange(frozen_, signature.frozen);
  attempts_.push_back({{function, &jitted, specialization}, false, attempts_.size()});
  try {
    inferUntilStable(signature);
  } catch (...) {
    frozen_ = outerFrozen;
    attempts_.pop_back();
    provisional_.resize(firstProvisional);
    specialization->function->clear();
    throw;
  }
  frozen_ = outerFrozen;
  return finishAttempt(firstProvisional);
}

SpecializationPtr Compilation::findUnpublished(const JitFunction& jitted, const Types& arguments) {
  for (std::vector<Attempt>* list : {&attempts_, &provisional_}) {
    for (Attempt& attempt : *list) {
      if (attempt.jitted == &jitted && equal(attempt.specialization->arguments, arguments)) {
        attempt.isRecursive = true;
        attempts_.back().dependsOn = std::min(attempts_.back().dependsOn, attempt.dependsOn);
        return attempt.specialization;
      }
    }
  }
  return nullptr;
}

void Compilation::inferUntilStable(const Signature& signature) {
  const Finished current = attempts_.back();
  Specialization& specialization = *current.specialization;
  const std::size_t firstProvisional = provisional_.size();
  const auto origins = std::make_shared<Origins>();
  origins->settle([&] {
    specialization.result = signature.result;
    for (int round = 0; round < kMaxRecursionRounds; ++round) {
      provisional_.resize(firstProvisional);
      const TypeRef assumed = specialization.result;
      inferBody(*this, current.function, current.jitted->options, signature.result, *origins,
                specialization);
      const TypeRef& found = specialization.result;
      const bool isStable = assumed && found ? equal(*assumed, *found) : assumed == found;
      if (isStable || !attempts_.back().isRecursive) {
        return;
      }
    }
    throw TypingFailure("the result type of the recursive function " + current.function->name +
                            " keeps changing",
                        "declare a signature with its result type");
  });
  ir::compact(*specialization.function);
  graftGenerators(*specialization.function);
  // Later callers have nothing to do with the lists that this one passed.
  specialization.result = specialization.result ? withoutOrigins(specialization.result) : nullptr;
}

SpecializationPtr Compilation::finishAttempt(std::size_t firstProvisional) {
  const Attempt attempt = attempts_.back();
  attempts_.pop_back();
  provisional_.push_back(attempt);
  if (attempt.dependsOn < attempts_.size()) {
    attempts_.back().dependsOn = std::min(attempts_.back().dependsOn, attempt.dependsOn);
    return attempt.specialization;
  }
  for (std::size_t i = firstProvisional; i < provisional_.size(); ++i) {
    const Finished& finished = provisional_[i];
    // Another thread may have got there first.
    if (!finished.jitted->find(finished.specialization->arguments)) {
      finished.jitted->specializations.push_back(finished.specialization);
    }
  }
  provisional_.resize(firstProvisional);
  return attempt.specialization;
}

JitFunction& Compilation::plainFunction(const Object& function, const Options& callerOptions) {
  const auto inherited = [](const Options& options) {
    return std::tuple(options.checksBounds, options.checksDivision, options.fastMath);
  };
  for (const auto& plain : plainFunctions_) {
    if (plain->function->identity == function->identity &&
        inherited(plain->record.options) == inherited(callerOptions)) {
      return plain->record;
    }
  }
  auto& plain = plainFunctions_.emplace_back(std::make_unique<PlainFunction>());
  plain->function = function;
  plain->record.options = {.checksBounds = callerOptions.checksBounds,
                           .checksDivision = callerOptions.checksDivision,
                           .fastMath = callerOptions.fastMath};
  return plain->record;
}

bool Compilation::isInProgress(const Specialization& specialization) const {
  return std::ranges::any_of(attempts_, [&](const Attempt& attempt) {
    return attempt.specialization.get() == &specialization;
  });
}

Constant Compilation::frozen(const Object& owner, const std::string& name,
                             const std::function<Constant()>& read) {
  const std::pair key(owner->identity, name);
  if (const auto known = frozen_->values.find(key); known != frozen_->values.end()) {
    return known->second;
  }
  return frozen_->values.emplace(key, read()).first->second;
}

Constant Compilation::frozenAttribute(const TypeRef& owner, const std::string& name) {
  return frozen(owner->object, "." + name, [&] {
    frozen_->owners.push_back(owner->object);
    return host.attribute(owner, name);
  });
}

std::shared_ptr<ir::Function>
makeEntry(Compilation& compilation, const Specialization& specialization, const Types& arguments) {
  auto entry = std::make_shared<ir::Function>();
  entry->name = specialization.function->name;
  entry->linkage = ir::Linkage::Entry;
  entry->results = specialization.function->results;
  const Options options;
  Emitter e(compilation, options, *entry);
  try {
    const Value result = callSpecialization(e, specialization, addParameters(e, arguments));
    e.b.terminate(ir::Op::Return, result.leaves);
  } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): the block has its terminator
  }
  return entry;
}

} // namespace mulga::infer
