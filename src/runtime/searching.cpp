#include "runtime/searching.h"

#include "runtime/bisection.h"

namespace mulga::runtime {
namespace {

using std::int64_t;

template <bool Right, typename T>
bool isBefore(T element, T key) {
  return Right ? !precedes(key, element) : precedes(element, key);
}

template <bool Right, typename T>
void searchPlain(const T* sorted, int64_t length, const T* keys, int64_t count,
                 int64_t* positions) {
  const auto exact = [sorted](int64_t i, T key) { return isBefore<Right>(sorted[i], key); };
  if constexpr (std::is_floating_point_v<T>) {
    // One comparison is enough for every key but NaN.
    bisectBlock(keys, count, positions, length,
                [sorted](int64_t i, T key) { return Right ? sorted[i] <= key : sorted[i] < key; });
    for (int64_t i = 0; i < count; ++i) {
      if (isNan(keys[i])) {
        bisectTogether<1>(keys + i, positions + i, 0, length, exact);
      }
    }
  } else {
    bisectBlock(keys, count, positions, length, exact);
  }
}

template <typename T>
bool searchThrough(const int64_t* sorter, const T* values, int64_t length, const T* keys,
                   int64_t count, bool right, int64_t* positions) {
  bool isValid = true;
  bisectBlock(keys, count, positions, length, [&](int64_t i, T key) {
    const int64_t index = sorter[i];
    if (index < 0 || index >= length) {
      isValid = false;
      return false;
    }
    return right ? isBefore<true>(values[index], key) : isBefore<false>(values[index], key);
  });
  return isValid;
}

struct Curve {
  const double* xp;
  const double* fp;
  int64_t length;
  int64_t step;
  double left;
  double right;

  /// `position` is the number of points at or before `x`.
  double at(double x, int64_t position) const {
    if (position == 0) {
      // As in NumPy, a curve of one point gives its value for NaN.
      return !isNan(x) ? left : length == 1 ? fp[0] : x;
    }
    const double x0 = xp[position - 1];
    const double y0 = fp[(position - 1) * step];
    if (position == length) {
      return x > x0 ? right : y0;
    }
    const double x1 = xp[position];
    const double y1 = fp[position * step];
    const double slope = (y1 - y0) / (x1 - x0);
    const double y = (slope * (x - x0)) + y0;
    if (!isNan(y) || x == x0) [[likely]] {
      return isNan(y) ? y0 : y;
    }
    // An infinity at one end may still leave a value when approached from the other.
    const double fromAbove = (slope * (x - x1)) + y1;
    return isNan(fromAbove) && y0 == y1 ? y0 : fromAbove;
  }
};

} // namespace

int64_t searchSorted(Context*, Element element, const void* sorted, int64_t length,
                     const int64_t* sorter, const void* keys, int64_t count, int64_t right,
                     int64_t* positions) {
  return withElement(element, [&]<typename T>(T) {
    const auto* values = static_cast<const T*>(sorted);
    for (int64_t start = 0; start < count; start += kKeyBlock) {
      const T* block = static_cast<const T*>(keys) + start;
      const int64_t size = std::min(kKeyBlock, count - start);
      if (sorter == nullptr) {
        const auto search = right != 0 ? searchPlain<true, T> : searchPlain<false, T>;
        search(values, length, block, size, positions + start);
      } else if (!searchThrough(sorter, values, length, block, size, right, positions + start)) {
        return kBadValue;
      }
    }
    return int64_t{0};
  });
}

int64_t direction(Context*, const double* values, int64_t count) {
  const double* end = values + count;
  const double* change = std::adjacent_find(values, end, std::not_equal_to());
  if (change == end) {
    return 1;
  }
  if (change[0] < change[1]) {
    return std::is_sorted(change, end) ? 1 : 0;
  }
  return std::is_sorted(change, end, std::greater()) ? -1 : 0;
}

void interpolate(Context*, const double* x, int64_t count, const double* xp, const double* fp,
                 int64_t length, int64_t step, double left, double right, double* results) {
  const Curve curve{xp, fp, length, step, left, right};
  Locator locator(xp, length, count);
  int64_t positions[kKeyBlock];
  for (int64_t start = 0; start < count; start += kKeyBlock) {
    const int64_t size = std::min(kKeyBlock, count - start);
    locator.locate(x + start, size, positions);
    for (int64_t i = 0; i < size; ++i) {
      results[(start + i) * step] = curve.at(x[start + i], positions[i]);
    }
  }
}

double interpolateOne(Context*, double x, const double* xp, const double* fp, int64_t length,
                      int64_t step, double left, double right) {
  int64_t position = 0;
  bisectTogether<1>(&x, &position, 0, length, [xp](int64_t i, double key) { return xp[i] <= key; });
  return Curve{xp, fp, length, step, left, right}.at(x, position);
}

} // namespace mulga::runtime
