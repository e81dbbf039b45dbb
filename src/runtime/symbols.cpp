#include "runtime/symbols.h"

#include "runtime/cold_calls.h"
#include "runtime/context.h"
#include "runtime/foreign_loops.h"
#include "runtime/half.h"

#include "runtime/memory.h"
#include "runtime/parallel.h"
#include "runtime/random.h"
#include "runtime/random_counts.h"
#include "runtime/random_integers.h"
#include "runtime/random_reals.h"
#include "runtime/random_variates.h"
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
      {"mulga_matmul", mulga_matmul},
      {"mulga_parallel", mulga_parallel},

      {"mulga_print", mulga_print},

      {"mulga_random_beta", sample::beta},
      {"mulga_random_binomial", sample::binomial},
      {"mulga_random_bits", sample::bits},
      {"mulga_random_cauchy", sample::cauchy},
      {"mulga_random_chi_square", sample::chiSquare},
      {"mulga_random_exponential", sample::exponential},
      {"mulga_random_fisher", sample::fisher},
      {"mulga_random_gamma", sample::gamma},
      {"mulga_random_gamma_variate", sample::gammaVariate},
      {"mulga_random_gauss", sample::gauss},
      {"mulga_random_geometric", sample::geometric},
      {"mulga_random_gumbel", sample::gumbel},
      {"mulga_random_hypergeometric", sample::hypergeometric},
      {"mulga_random_laplace", sample::laplace},
      {"mulga_random_log_series", sample::logSeries},
      {"mulga_random_logistic", sample::logistic},
      {"mulga_random_lognormal", sample::lognormal},
      {"mulga_random_negative_binomial", sample::negativeBinomial},
      {"mulga_random_noncentral_chi_square", sample::noncentralChiSquare},
      {"mulga_random_noncentral_fisher", sample::noncentralFisher},
      {"mulga_random_normal", sample::normal},
      {"mulga_random_normal_variate", sample::normalVariate},
      {"mulga_random_numpy_up_to", sample::numpyUpTo},
      {"mulga_random_pareto", sample::pareto},
      {"mulga_random_poisson", sample::poisson},
      {"mulga_random_power", sample::power},
      {"mulga_random_python_up_to", sample::pythonUpTo},
      {"mulga_random_rayleigh", sample::rayleigh},
      {"mulga_random_seed", mulga_random_seed},
      {"mulga_random_student", sample::student},
      {"mulga_random_triangular", sample::triangular},
      {"mulga_random_von_mises", sample::vonMises},
      {"mulga_random_von_mises_variate", sample::vonMisesVariate},
      {"mulga_random_wald", sample::wald},
      {"mulga_random_weibull", sample::weibull},
      {"mulga_random_zipf_attempt", sample::zipfAttempt},
      {"mulga_release", mulga_release},
      {"mulga_retain", mulga_retain},
      {"mulga_round_decimal", mulga_round_decimal},
      {"mulga_run_loop", mulga_run_loop},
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
