#include "runtime/quantiles.h"

#include "runtime/sorters.h"

#include <cmath>
#include <numeric>

namespace mulga::runtime {
namespace {

using std::int64_t;
using enum QuantileMethod;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// Up to this length, and from this many ranks on, one sort beats the selections.
constexpr int64_t kShortRun = 64;
constexpr int64_t kManyRanks = 32;

/// A quantile lies `weight` of the way from the element of rank `low` to that of rank `high`.
struct Place {
  int64_t low;
  int64_t high;
  double weight;
};

/// Hyndman and Fan's continuous estimators. Rounding decides the rank, so the order of the
/// operations here and below is the one that NumPy documents.
template <typename Real>
Real plottingPosition(Real n, Real q, double alpha, double beta) {
  return (n * q) + (static_cast<Real>(alpha) + (q * static_cast<Real>(1 - alpha - beta))) - 1;
}

/// The quantile's rank, with a fraction. It may lie outside the data.
template <typename Real>
Real positionOf(QuantileMethod method, int64_t count, Real q) {
  const auto n = static_cast<Real>(count);
  const Real linear = static_cast<Real>(count - 1) * q;
  const Real stepped = (n * q) - 1;
  const Real half = 0.5;
  switch (method) {
  case InvertedCdf: return std::ceil(stepped);
  case ClosestObservation: {
    const Real position = stepped - half;
    const bool isEven = std::fmod(position, 2) == 0;
    return std::ceil(position) + static_cast<Real>(isEven);
  }
  case Lower: return std::floor(linear);
  case Higher: return std::ceil(linear);
  case Nearest: return std::nearbyint(linear);
  case AveragedInvertedCdf: return stepped;
  case InterpolatedInvertedCdf: return plottingPosition(n, q, 0, 1);
  case Hazen: return plottingPosition(n, q, 0.5, 0.5);
  case Weibull: return plottingPosition(n, q, 0, 0);
  case MedianUnbiased: return plottingPosition(n, q, 1 / 3.0, 1 / 3.0);
  case NormalUnbiased: return plottingPosition(n, q, 3 / 8.0, 3 / 8.0);
  case Midpoint: return half * (std::floor(linear) + std::ceil(linear));
  default: return linear;
  }
}

struct Request {
  const Sorters& sorters;
  std::span<const double> fractions;
  QuantileMethod method;
  int64_t options;

  bool picks() const { return method <= Nearest; }

  Place place(int64_t count, double q) const {
    if (method == Median) {
      return {(count - 1) / 2, count / 2, 0.5};
    }
    const double position = (options & kSinglePrecision) != 0
                                ? positionOf(method, count, static_cast<float>(q))
                                : positionOf(method, count, q);
    if (position < 0 || position >= count - 1) {
      const int64_t end = position < 0 ? 0 : count - 1;
      return {end, end, 0};
    }
    const auto low = static_cast<int64_t>(position);
    const double weight = position - low;
    if (method == AveragedInvertedCdf) {
      return {low, low + 1, weight == 0 ? 0.5 : 1};
    }
    return {low, picks() ? low : low + 1, weight};
  }

  double blend(double low, double high, const Place& place) const {
    if (method == Median) {
      return place.low == place.high ? low : (low + high) / 2;
    }
    const double gap = high - low;
    return place.weight < 0.5 ? low + (gap * place.weight) : high - (gap * (1 - place.weight));
  }

  template <typename T>
  void store(void* results, int64_t index, T low, T high, const Place& place) const {
    if (picks()) {
      static_cast<T*>(results)[index] = low;
    } else if constexpr (kIsReal<T>) {
      static_cast<double*>(results)[index] =
          blend(static_cast<double>(low), static_cast<double>(high), place);
    } else if constexpr (std::is_same_v<T, Time>) {
      const auto sum = static_cast<__int128>(low.ticks) + high.ticks;
      static_cast<Time*>(results)[index] = {static_cast<int64_t>(sum / 2)};
    } else {
      static_cast<Complex<double>*>(results)[index] = {blend(low.real, high.real, place),
                                                       blend(low.imag, high.imag, place)};
    }
  }

  template <typename T>
  void storeNan(void* results, int64_t index) const {
    if constexpr (kIsReal<T>) {
      static_cast<double*>(results)[index] = kNan;
    } else if constexpr (std::is_same_v<T, Time>) {
      static_cast<Time*>(results)[index] = {std::numeric_limits<int64_t>::min()};
    } else {
      static_cast<Complex<double>*>(results)[index] = {kNan, kNan};
    }
  }
};

/// Copies a lane's numbers, and counts them. `nan` receives one of its NaNs, if there are any.
template <typename T>
int64_t gather(const T* lane, int64_t count, int64_t step, T* to, T& nan) {
  int64_t nans = 0;
  for (int64_t i = 0; i < count; ++i) {
    const T x = lane[i * step];
    to[i] = x;
    nans += isNan(x);
  }
  if (nans == 0) {
    return count;
  }
  const int64_t numbers = moveToFront(to, count, [](T x) { return !isNan(x); });
  nan = to[numbers];
  return numbers;
}

/// Swaps the greatest of some numbers to the end, or the least to the front.
template <bool Greatest, typename T>
void placeExtreme(T* data, int64_t count) {
  T* best = data;
  T value = *data;
  for (T* x = data + 1; x < data + count; ++x) {
    if (Greatest ? precedes(value, *x) : precedes(*x, value)) [[unlikely]] {
      best = x;
      value = *x;
    }
  }
  std::swap(*best, data[Greatest ? count - 1 : 0]);
}

template <typename T>
void placeRanks(const Sorters& sorters, T* data, int64_t count, std::span<const int64_t> ranks) {
  const bool sortsQuickly = sorters.select != nullptr || count <= kNetworkLength;
  if (sortsQuickly && (count <= kShortRun || std::ssize(ranks) >= kManyRanks)) {
    sortRun(sorters, data, count, false);
    return;
  }
  selectRanks(ranks, 0, count, [&](int64_t begin, int64_t length, int64_t rank) {
    if (rank == 0) {
      placeExtreme<false>(data + begin, length);
    } else if (rank == length - 1) {
      placeExtreme<true>(data + begin, length);
    } else {
      selectRank(sorters, data + begin, length, rank);
    }
  });
}

template <typename T>
int64_t plainQuantiles(const Request& request, const T* data, int64_t outer, int64_t count,
                       int64_t inner, void* results) {
  const int64_t wanted = std::ssize(request.fractions);
  const bool isInPlace = (request.options & kOwnsData) != 0 && inner == 1;
  const Scratch<T> copy(isInPlace ? 1 : count);
  const Scratch<Place> places(wanted);
  const Scratch<int64_t> rankSpace(2 * wanted);
  if (!copy || !places || !rankSpace) {
    return kNoMemory;
  }
  std::span<const int64_t> ranks;
  int64_t plannedCount = 0;
  const int64_t lanes = outer * inner;
  for (int64_t lane = 0; lane < lanes; ++lane) {
    T nan{};
    const T* first = data + (lane * count) - (inner > 1 ? lane % inner * (count - 1) : 0);
    T* values = isInPlace ? const_cast<T*>(first) : copy.get();
    const int64_t numbers = gather(first, count, inner, values, nan);
    const bool isDefined = numbers > 0 && (numbers == count || (request.options & kSkipsNan) != 0);
    if (isDefined && numbers != plannedCount) {
      for (int64_t k = 0; k < wanted; ++k) {
        places[k] = request.place(numbers, request.fractions[k]);
        rankSpace[2 * k] = places[k].low;
        rankSpace[(2 * k) + 1] = places[k].high;
      }
      ranks = distinctRanks(rankSpace.get(), 2 * wanted);
      plannedCount = numbers;
    }
    if (isDefined) {
      placeRanks(request.sorters, values, numbers, ranks);
    }
    for (int64_t k = 0; k < wanted; ++k) {
      const int64_t index = (k * lanes) + lane;
      if (isDefined) {
        request.store(results, index, values[places[k].low], values[places[k].high], places[k]);
      } else if (count > 0) {
        request.store(results, index, nan, nan, Place{});
      } else {
        request.storeNan<T>(results, index);
      }
    }
  }
  return 0;
}

/// Fills `shares` with the part of the total weight that each element in `order` completes.
bool accumulateShares(const double* weights, int64_t step, const int64_t* order, int64_t count,
                      bool isSingle, double* shares) {
  double total = 0;
  for (int64_t i = 0; i < count; ++i) {
    total += weights[order[i] * step];
    shares[i] = total;
  }
  for (int64_t i = 0; i < count; ++i) {
    const double share = isSingle ? static_cast<float>(shares[i] / total) : shares[i] / total;
    // Leading elements without weight are not even the quantile 0.
    shares[i] = share == 0 ? -1 : share;
  }
  return total > 0 && std::isfinite(total);
}

template <typename T>
int64_t weightedQuantiles(const Request& request, const T* data, const double* weights,
                          int64_t outer, int64_t count, int64_t inner, T* results) {
  const Scratch<T> values(count);
  const Scratch<int64_t> order(count);
  const Scratch<double> shares(count);
  if (!values || !order || !shares) {
    return kNoMemory;
  }
  const bool isSingle = (request.options & kSinglePrecision) != 0;
  for (int64_t lane = 0; lane < outer * inner; ++lane) {
    const int64_t first = (lane / inner * count * inner) + (lane % inner);
    int64_t used = 0;
    for (int64_t i = 0; i < count; ++i) {
      values[i] = data[first + (i * inner)];
      order[i] = i;
      used += (request.options & kSkipsNan) == 0 || !isNan(values[i]);
    }
    request.sorters.argsort[0](values.get(), order.get(), count, nullptr);
    if (used > 0 &&
        !accumulateShares(weights + first, inner, order.get(), used, isSingle, shares.get())) {
      return kBadValue;
    }
    const int64_t last = std::max<int64_t>(used - 1, 0);
    for (int64_t k = 0; k < std::ssize(request.fractions); ++k) {
      const double* found = std::lower_bound(&shares[0], &shares[last], request.fractions[k]);
      const int64_t rank = isNan(values[order[last]]) ? last : found - shares.get();
      results[(k * outer * inner) + lane] = values[order[rank]];
    }
  }
  return 0;
}

} // namespace

int64_t quantiles(Context*, Element element, const void* data, const double* weights, int64_t outer,
                  int64_t count, int64_t inner, const double* fractions, int64_t fractionCount,
                  QuantileMethod method, int64_t options, void* results) {
  static constexpr double kMiddle = 0.5;
  const auto wanted =
      method == Median ? std::span(&kMiddle, 1) : std::span(fractions, fractionCount);
  const Request request{sortersOf(element), wanted, method, options};
  return withElement(element, [&]<typename T>(T) {
    const auto* source = static_cast<const T*>(data);
    if (weights != nullptr) {
      return weightedQuantiles(request, source, weights, outer, count, inner,
                               static_cast<T*>(results));
    }
    return plainQuantiles(request, source, outer, count, inner, results);
  });
}

} // namespace mulga::runtime
