#include "infer/gpu_print.h"

#include "infer/failure.h"
#include "infer/sites.h"
#include "infer/value.h"
#include "ir/builder.h"
#include "ir/kernel_options.h"

namespace mulga::infer {
namespace {

using ir::Op;
using ir::ValueId;

constexpr std::size_t kMostItems = 32;

class Format {
public:
  explicit Format(ir::Builder& b) : b_(b) {}

  /// `call` is the tuple `(values, sep, end, flush)`.
  void emit(const Value& call) {
    addJoined(call.item(0).items(), textOr(call.item(1), " "));
    addText(textOr(call.item(2), "\n"));
    if (items_.size() > kMostItems) {
      throw TypingFailure("a GPU prints at most 32 numbers at once", "call print several times");
    }
    items_.insert(items_.begin(), constantText(pattern_));
    b_.emit(Op::GpuCall, ir::Type::I32, items_, 0,
            std::make_shared<ir::Detail>(std::string(ir::kGpuPrint)));
  }

private:
  [[noreturn]] static void refuse(const std::string& what) {
    throw TypingFailure("a GPU cannot print " + what, "print numbers, strings and tuples");
  }

  static std::string textOr(const Value& value, const char* fallback) {
    if (!value.is(Kind::String) && !value.is(Kind::None)) {
      refuse("with a `sep` or an `end` that is no constant string");
    }
    return value.is(Kind::String) ? value.type->text : fallback;
  }

  ValueId constantText(const std::string& text) {
    auto blob = std::make_shared<ir::BlobDetail>();
    blob->bytes = text + '\0';
    return b_.emit(Op::Blob, ir::Type::Ptr, {}, 0, std::move(blob));
  }

  void addText(std::string_view text) {
    for (const char c : text) {
      pattern_.append(c == '%' ? 2 : 1, c);
    }
  }

  void addJoined(const Values& values, const std::string& separator) {
    for (std::size_t i = 0; i < values.size(); ++i) {
      addText(i > 0 ? separator : "");
      add(values[i]);
    }
  }

  void add(const Value& value) {
    if (value.is(Kind::String) || value.is(Kind::None)) {
      addText(textOr(value, "None"));
    } else if (value.is(Kind::Scalar) && isNumeric(value.type->scalar)) {
      addNumber(value);
    } else if (value.is(Kind::Tuple)) {
      addText("(");
      addJoined(value.items(), ", ");
      addText(value.type->items.size() == 1 ? ",)" : ")");
    } else if (value.is(Kind::Format) && value.type->text == "{:{}}") {
      addFormatted(value.item(0), value.item(1));
    } else if (value.is(Kind::Format) &&
               value.type->text.find_first_not_of("{}") == std::string::npos) {
      addJoined(value.items(), "");
    } else {
      refuse(value.is(Kind::Format) ? "an f-string with !r, !s or !a" : nameOf(*value.type));
    }
  }

  void addNumber(const Value& number) {
    const Scalar scalar = number.type->scalar;
    if (scalar == Scalar::Bool) {
      pattern_ += "%s";
      items_.push_back(b_.select(number.leaf(), constantText("True"), constantText("False")));
    } else if (isIntegral(scalar)) {
      addInteger(number, "");
    } else {
      pattern_ += isComplex(scalar) ? "(%f%+fj)" : "%f";
      for (const ValueId part : number.leaves) {
        items_.push_back(b_.convert(Op::FCast, part, ir::Type::F64));
      }
    }
  }

  void addInteger(const Value& number, const std::string& width) {
    const bool hasSign = isSigned(number.type->scalar);
    pattern_ += "%" + width + (hasSign ? "lld" : "llu");
    items_.push_back(b_.convert(hasSign ? Op::SExt : Op::ZExt, number.leaf(), ir::Type::I64));
  }

  /// Takes the formats that mean the same to Python and to C, such as `5d` and `+8.3f`.
  void addFormatted(const Value& number, const Value& format) {
    const std::string spec = format.is(Kind::String) ? format.type->text : "";
    const std::size_t letter = spec.find_first_not_of("0123456789.", spec.starts_with('+') ? 1 : 0);
    const bool isPlain = !spec.empty() && letter == spec.size() - 1 && number.type->isReal();
    if (isPlain && spec.back() == 'd' && number.type->isIntegral()) {
      addInteger(number, spec.substr(0, letter));
    } else if (isPlain && std::string_view("eEfgG").find(spec.back()) != std::string_view::npos) {
      const Scalar scalar = number.type->scalar;
      const Op fromInteger = isSigned(scalar) ? Op::SIToF : Op::UIToF;
      pattern_ += "%" + spec;
      items_.push_back(
          b_.convert(isFloat(scalar) ? Op::FCast : fromInteger, number.leaf(), ir::Type::F64));
    } else {
      refuse(nameOf(*number.type) + " in the format '" + spec + "'");
    }
  }

  ir::Builder& b_;
  std::string pattern_;
  ir::Values items_;
};

void replacePrint(ir::Function& fn, ValueId id) {
  const ir::Instr print = fn[id];
  ir::Builder b(fn, print.block);
  b.location = print.location;
  try {
    Format(b).emit({static_cast<const ValueSite&>(*print.detail).type, print.args});
  } catch (TypingFailure& failure) {
    failure.locations = {print.location};
    throw;
  }
}

} // namespace

void formatPrintsForGpu(ir::Module& module) {
  for (ir::Function& fn : module.functions) {
    for (ir::Block& block : fn.blocks) {
      for (const ValueId id : std::exchange(block.instrs, {})) {
        if (fn[id].op == Op::Print) {
          replacePrint(fn, id);
        } else {
          block.instrs.push_back(id);
        }
      }
    }
  }
}

} // namespace mulga::infer
