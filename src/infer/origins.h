// How a list gets its type from the uses that come after it is made.
//
// The type of a list or a display points to its *origin*: what is known about the lists that are
// made at one place of the program. A use that needs more, such as a float in a list of ints or a
// change to a display, notes that in the origin and throws `Retype`. The function that owns the
// origin is then typed again from its start. Origins only grow more general, so this ends.
//
// Types that differ only in their origins are equal. Where two lists meet, one origin is kept;
// should it widen, the next round finds that the two differ, and widens the other.
//
// Once its function is typed, an origin is closed, and a use that needs more is an error.
#pragma once

#include "infer/type.h"

#include <exception>
#include <functional>
#include <map>

namespace mulga::infer {

class Origins;

struct Origin {
  std::weak_ptr<Origins> owner;
  /// `Unbound` until an item is stored. Each list inside it has an origin of its own.
  TypeRef item;
  /// For a display: it changes or escapes, so it must be a list in memory.
  bool isInMemory = false;
  /// A type was derived from its having no item type, as `np.array([])` is float64.
  bool isGuessed = false;
};

struct Retype : std::exception {
  explicit Retype(const Origins* owner) : owner(owner) {}

  const Origins* owner;
};

/// Names a place in a function, and in the library code that is inlined there.
using Trail = std::vector<std::intptr_t>;

/// The origins of one function, which are open while this exists.
class Origins : public std::enable_shared_from_this<Origins> {
public:
  std::shared_ptr<Origin> at(const Trail& trail);
  /// Gives each list in the type a new origin.
  TypeRef adopt(const TypeRef& type);
  /// The same, but not inside a struct: the interpreter shares those lists, so their types are
  /// final.
  TypeRef adoptArgument(const TypeRef& type);
  /// Calls `work` until it throws no `Retype` for one of these origins.
  void settle(const std::function<void()>& work);
  /// Makes room for such an item. Throws `TypingFailure` if no type holds it and the earlier ones.
  void widen(Origin& origin, const TypeRef& item);

private:
  std::map<Trail, std::shared_ptr<Origin>> origins_;
};

/// The type that lists of this origin have now.
TypeRef listTypeOf(const std::shared_ptr<Origin>& origin);
/// The type with each list as its origin has it now.
TypeRef refreshed(const TypeRef& type);
TypeRef withoutOrigins(const TypeRef& type);

/// Returns if lists of this type can hold the item. Else throws `Retype` or `TypingFailure`.
void requireRoom(const Type& list, const TypeRef& item);
/// Throws `Retype`, to make the display a list in memory that has room for `item` too, if given.
/// Throws `TypingFailure` for a frozen one.
[[noreturn]] void requireMemory(const Type& display, const TypeRef& item = nullptr);
/// Notes that what follows depends on which of the lists in the type have no item type yet.
void noteGuesses(const Type& type);

} // namespace mulga::infer
