// Answers inference's questions about Python objects. What needs the library is in mulga/_host.py.
#pragma once

#include "python/api.h"

#include <unordered_map>

namespace mulga::python {

/// For one compilation, during which it remembers its answers.
class PythonHost final : public infer::Host {
public:
  /// While a decorator runs, the function's name is not yet bound to its result. `dispatcher`, if
  /// given, stands in for it.
  explicit PythonHost(nb::handle dispatcher = {}) : beingDecorated_(dispatcher) {}

  infer::CodePtr codeOf(const infer::Object& function) override;
  int lineOf(const infer::Code& code, int offset) override;
  infer::Constant constantOf(const infer::Code& code, int index) override;
  infer::Constant builtin(std::string_view name) override;
  infer::Constant global(const infer::Object& function, const std::string& name) override;
  infer::Constant freeVariable(const infer::Object& function, int index,
                               const std::string& name) override;
  std::optional<infer::Constant> defaultOf(const infer::Object& function, const infer::Code& code,
                                           int parameter) override;
  infer::Constant attribute(const infer::TypeRef& owner, const std::string& name) override;
  infer::Constant evaluate(const infer::Object& function,
                           const std::vector<infer::Constant>& arguments) override;
  infer::Constant typeObject(const infer::TypeRef& type) override;
  infer::TypeRef asType(const infer::Object& typeObject) override;
  infer::TypeRef asDType(const infer::TypeRef& value) override;
  infer::Callee classify(const infer::Object& object) override;
  infer::Object operatorFunction(std::string_view name) override;
  infer::Object arithmeticFunction(std::string_view name) override;
  infer::Object resolveCall(const infer::Object& target, const infer::CallTypes& call) override;
  infer::Object resolveMethod(const std::string& name, const infer::CallTypes& call) override;
  infer::Object resolveAttribute(const infer::TypeRef& owner, const std::string& name) override;
  bool hasMethod(const infer::TypeRef& owner, const std::string& name) override;

private:
  struct Resolution {
    infer::Object target;
    infer::CallTypes call;
    infer::Object implementation;
  };

  infer::Constant freezeOnce(nb::handle object);
  [[nodiscard]] bool isOwnName(const infer::Object& function, const std::string& name) const;

  nb::handle beingDecorated_;
  std::unordered_map<PyObject*, infer::CodePtr> codes_;
  /// Objects that are only known by identity, which their constants keep alive.
  std::unordered_map<PyObject*, infer::Constant> objects_;
  std::unordered_map<const void*, std::pair<infer::Object, infer::Callee>> callees_;
  std::unordered_multimap<const void*, Resolution> resolutions_;
};

/// A borrowed reference to the parameter's default, or null.
PyObject* defaultValue(PyObject* function, const infer::Code& code, int parameter);

} // namespace mulga::python
