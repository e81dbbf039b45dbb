#include "infer/merge.h"

#include "infer/convert.h"
#include "infer/promotion.h"

#include <algorithm>

namespace mulga::infer {

Values mergePaths(Emitter& e, std::vector<Path> paths, const Types& types) {
  for (Path& path : paths) {
    e.b.block = path.block;
    for (std::size_t i = 0; i < types.size(); ++i) {
      if (path.values[i].type != types[i]) {
        path.values[i] = convert(e, path.values[i], types[i]);
      }
    }
    path.block = e.b.block;
  }
  if (paths.size() == 1) {
    return std::move(paths[0].values);
  }

  const ir::BlockId meeting = e.b.fn.addBlock();
  Values merged = paths[0].values;
  std::vector<ir::Values> arguments(paths.size());
  for (std::size_t i = 0; i < merged.size(); ++i) {
    for (std::size_t j = 0; j < merged[i].leaves.size(); ++j) {
      ir::ValueId& leaf = merged[i].leaves[j];
      const auto agrees = [&](const Path& path) { return path.values[i].leaves[j] == leaf; };
      if (!std::ranges::all_of(paths, agrees)) {
        for (std::size_t p = 0; p < paths.size(); ++p) {
          arguments[p].push_back(paths[p].values[i].leaves[j]);
        }
        leaf = e.b.fn.addParam(meeting, types[i]->leaves[j]);
      }
    }
  }
  for (std::size_t p = 0; p < paths.size(); ++p) {
    e.b.block = paths[p].block;
    e.b.jump(meeting, std::move(arguments[p]));
  }
  e.b.block = meeting;
  return merged;
}

Value choose(Emitter& e, ir::ValueId condition, const std::function<Value()>& ifTrue,
             const std::function<Value()>& ifFalse) {
  if (const auto known = e.b.fn.intValue(condition)) {
    return *known != 0 ? ifTrue() : ifFalse();
  }
  std::vector<Path> paths;
  const auto follow = [&](ir::BlockId block, const std::function<Value()>& compute) {
    e.b.block = block;
    try {
      Value result = compute();
      paths.push_back({.block = e.b.block, .values = {std::move(result)}});
    } catch (const DeadEnd&) { // NOLINT(bugprone-empty-catch): the other path may go on
    }
  };
  const auto [trueBlock, falseBlock] = e.b.branch(condition);
  follow(trueBlock, ifTrue);
  follow(falseBlock, ifFalse);
  if (paths.empty()) {
    throw DeadEnd();
  }
  const TypeRef& first = paths.front().values[0].type;
  const TypeRef& last = paths.back().values[0].type;
  const TypeRef type = join(first, last);
  if (!type) {
    throw TypingFailure("the result would be either " + nameOf(*first) + " or " + nameOf(*last),
                        "test for None first");
  }
  return mergePaths(e, std::move(paths), {type})[0];
}

} // namespace mulga::infer
