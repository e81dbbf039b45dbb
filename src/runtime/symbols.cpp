#include "runtime/symbols.h"

#include "runtime/cold_calls.h"
#include "runtime/context.h"
#include "runtime/half.h"

#include "runtime/memory.h"
#include "runtime/parallel.h"
#include "runtime/random.h"
#include "runtime/rounding.h"

#include <cstring>

namespace mulga::runtime {
namespace {

struct Symbol {
  template <typename Function>
  Symbol(std::string_view name, Function* function)
      : name(name), address(reinterpret_cast<const void*>(function)) {}

  std::string_view name;
  const void* address;
};

} // namespace

const void* findSymbol(std::string_view name) {
  const Symbol symbols[] = {
      {"mulga_allocate", mulga_allocate},
      {"mulga_cold_poll", mulga_cold_poll},
      {"mulga_cold_random_refill", mulga_cold_random_refill},
      {"mulga_copy_bytes", mulga_copy_bytes},
      {"mulga_copy_strided", mulga_copy_strided},
      {"mulga_get_num_threads", mulga_get_num_threads},
      {"mulga_parallel", mulga_parallel},

      {"mulga_print", mulga_print},

      {"mulga_random_seed", mulga_random_seed},
      {"mulga_release", mulga_release},
      {"mulga_retain", mulga_retain},
      {"mulga_round_decimal", mulga_round_decimal},
      {"mulga_set_num_threads", mulga_set_num_threads},
      {"mulga_trace", mulga_trace},
      {"memcpy", std::memcpy},
      {"memmove", std::memmove},
      {"memset", std::memset},
      {"__extendhfsf2", halfToFloat},
      {"__truncdfhf2", doubleToHalf},
      {"__truncsfhf2", floatToHalf},
  };
  for (const Symbol& symbol : symbols) {
    if (symbol.name == name) {
      return symbol.address;
    }
  }
  return nullptr;
}

} // namespace mulga::runtime
