#include "python/functions.h"

#include "python/structs.h"
#include "python/unbox.h"

#include <algorithm>

namespace mulga::python {
namespace {

using namespace infer;
using runtime::Word;

PyObject* boxChoice(const Type& choice, const Word* words, Boxing boxing) {
  const Word which = *words++;
  for (Word i = 0; i < which; ++i) {
    words += choice.items[i]->leaves.size();
  }
  return box(*choice.items[which], words, boxing);
}

Word* unboxChoice(const Type& choice, PyObject* object, Word* words) {
  Word* const end = std::fill_n(words, choice.leaves.size(), 0);
  Word* place = words + 1;
  for (const TypeRef& function : choice.items) {
    if (unbox(*function, object, place) != nullptr) {
      return end;
    }
    ++*words;
    place += function->leaves.size();
  }
  return nullptr;
}

} // namespace

PyObject* boxFunction(const Type& type, const Word* words, Boxing boxing) {
  if (type.is(Kind::Choice)) {
    return boxChoice(type, words, boxing);
  }
  try {
    const nb::object handleClass =
        packageAttribute("mulga._closures", type.is(Kind::Closure) ? "Closure" : "Generator");
    return makeHandle(reinterpret_cast<PyTypeObject*>(handleClass.ptr()), type, words);
  } catch (nb::python_error& error) {
    error.restore();
    return nullptr;
  }
}

Word* unboxFunction(const Type& type, PyObject* object, Word* words) {
  if (type.is(Kind::Choice)) {
    return unboxChoice(type, object, words);
  }
  const Held* held = asHandle(object);
  const bool fits = held != nullptr && held->type && equal(*held->type, type);
  return fits ? std::ranges::copy(held->words, words).out : nullptr;
}

} // namespace mulga::python
