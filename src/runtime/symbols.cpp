#include "runtime/symbols.h"

#include "runtime/adoption.h"
#include "runtime/binning.h"
#include "runtime/cells.h"
#include "runtime/clocks.h"
#include "runtime/cold_calls.h"
#include "runtime/context.h"
#include "runtime/convolution.h"
#include "runtime/device_steps.h"
#include "runtime/distinct.h"
#include "runtime/foreign_calls.h"
#include "runtime/foreign_loops.h"
#include "runtime/half.h"
#include "runtime/kernel_blocks.h"
#include "runtime/kernel_math.h"

#include "runtime/lists.h"
#include "runtime/memory.h"
#include "runtime/parallel.h"
#include "runtime/quantiles.h"
#include "runtime/random.h"
#include "runtime/random_counts.h"
#include "runtime/random_generator_draws.h"
#include "runtime/random_integers.h"
#include "runtime/random_reals.h"
#include "runtime/random_variates.h"
#include "runtime/rounding.h"
#include "runtime/searching.h"
#include "runtime/sorting.h"
#include "runtime/sweep.h"
#include "runtime/tables.h"
#include "runtime/text.h"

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
      {"mulga_block_access", mulga_block_access},
      {"mulga_block_lives", mulga_block_lives},
      {"mulga_block_meet", mulga_block_meet},
      {"mulga_block_next", mulga_block_next},
      {"mulga_block_open", mulga_block_open},
      {"mulga_block_order", mulga_block_order},
      {"mulga_grid_next_round", mulga_grid_next_round},
      {"mulga_grid_start", mulga_grid_start},
      {"mulga_kernel_math_directed", mulga_kernel_math_directed},
      {"mulga_kernel_math_erfcinv", mulga_kernel_math_erfcinv},
      {"mulga_kernel_math_erfcx", mulga_kernel_math_erfcx},
      {"mulga_kernel_math_erfinv", mulga_kernel_math_erfinv},
      {"mulga_kernel_math_in", mulga_kernel_math_in},
      {"mulga_kernel_math_jn", mulga_kernel_math_jn},
      {"mulga_kernel_math_yn", mulga_kernel_math_yn},
      {"mulga_cold_poll", mulga_cold_poll},
      {"mulga_cold_random_refill", mulga_cold_random_refill},
      {"mulga_copy_bytes", mulga_copy_bytes},
      {"mulga_copy_strided", mulga_copy_strided},
      {"mulga_device_step", mulga_device_step},
      {"mulga_get_chunk_size", mulga_get_chunk_size},
      {"mulga_error_task", mulga_error_task},
      {"mulga_foreign_owner", mulga_foreign_owner},
      {"mulga_interpret", mulga_interpret},
      {"mulga_get_num_threads", mulga_get_num_threads},
      {"mulga_matmul", mulga_matmul},
      {"mulga_adopt", mulga_adopt},
      {"mulga_cell_start", mulga_cell_start},
      {"mulga_list_move_tail", mulga_list_move_tail},
      {"mulga_list_permute", mulga_list_permute},
      {"mulga_list_remove", mulga_list_remove},
      {"mulga_list_reserve", mulga_list_reserve},
      {"mulga_list_reverse", mulga_list_reverse},
      {"mulga_list_shorten", mulga_list_shorten},
      {"mulga_list_sort", mulga_list_sort},
      {"mulga_list_start", mulga_list_start},
      {"mulga_table_add", mulga_table_add},
      {"mulga_table_add_hashed", mulga_table_add_hashed},
      {"mulga_table_clear", mulga_table_clear},
      {"mulga_table_copy", mulga_table_copy},
      {"mulga_table_find", mulga_table_find},
      {"mulga_table_remove", mulga_table_remove},
      {"mulga_table_start", mulga_table_start},
      {"mulga_may_overlap", mulga_may_overlap},
      {"mulga_parallel", mulga_parallel},

      {"mulga_print", mulga_print},

      // A sampler's letters are the types of its result and its parameters.
      {"mulga_generator_draw_d", generator::draw<double>},
      {"mulga_generator_draw_dd", generator::draw<double, double>},
      {"mulga_generator_draw_ddd", generator::draw<double, double, double>},
      {"mulga_generator_draw_dddd", generator::draw<double, double, double, double>},
      {"mulga_generator_draw_f", generator::draw<float>},
      {"mulga_generator_draw_ff", generator::draw<float, float>},
      {"mulga_generator_draw_ld", generator::draw<std::int64_t, double>},
      {"mulga_generator_draw_ldd", generator::draw<std::int64_t, double, double>},
      {"mulga_generator_draw_ldl", generator::binomial},
      {"mulga_generator_draw_ll", generator::draw<std::int64_t, std::int64_t>},
      {"mulga_generator_draw_llll",
       generator::draw<std::int64_t, std::int64_t, std::int64_t, std::int64_t>},
      {"mulga_generator_entropy", mulga_generator_entropy},
      {"mulga_generator_fill_by", generator::fillBy},
      {"mulga_generator_fill_d", generator::fill<double>},
      {"mulga_generator_fill_dd", generator::fill<double, double>},
      {"mulga_generator_fill_ddd", generator::fill<double, double, double>},
      {"mulga_generator_fill_dddd", generator::fill<double, double, double, double>},
      {"mulga_generator_fill_ff", generator::fill<float, float>},
      {"mulga_generator_fill_integers", generator::fillIntegers},
      {"mulga_generator_fill_ld", generator::fill<std::int64_t, double>},
      {"mulga_generator_fill_ldd", generator::fill<std::int64_t, double, double>},
      {"mulga_generator_fill_ldl", generator::fillBinomial},
      {"mulga_generator_fill_llll",
       generator::fill<std::int64_t, std::int64_t, std::int64_t, std::int64_t>},
      {"mulga_generator_fill_units", generator::fillUnits},
      {"mulga_generator_replace_by_integers", generator::replaceByIntegers},
      {"mulga_generator_shuffle", generator::shuffle},
      {"mulga_generator_start", mulga_generator_start},
      {"mulga_generator_up_to", generator::upTo},
      {"mulga_convolve", convolve},
      {"mulga_count_bins", countBins},
      {"mulga_count_marked", countMarked},
      {"mulga_direction", direction},
      {"mulga_find_extent", findExtent},
      {"mulga_find_marked", findMarked},
      {"mulga_find_runs", findRuns},
      {"mulga_greatest_bin", greatestBin},
      {"mulga_histogram", histogram},
      {"mulga_histogram2d", histogram2d},
      {"mulga_interpolate", interpolate},
      {"mulga_interpolate_one", interpolateOne},
      {"mulga_keep_marked", keepMarked},
      {"mulga_mark_members", markMembers},
      {"mulga_partition_lanes", partitionLanes},
      {"mulga_quantiles", quantiles},
      {"mulga_search_sorted", searchSorted},
      {"mulga_sort_lanes", sortLanes},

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
      {"mulga_reuse", mulga_reuse},
      {"mulga_read_clock", mulga_read_clock},
      {"mulga_round_decimal", mulga_round_decimal},
      {"mulga_run_loop", mulga_run_loop},
      {"mulga_run_loop_once", mulga_run_loop_once},
      {"mulga_set_chunk_size", mulga_set_chunk_size},
      {"mulga_set_num_threads", mulga_set_num_threads},
      {"mulga_sweep", mulga_sweep},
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
  return findTextSymbol(name);
}

} // namespace mulga::runtime
