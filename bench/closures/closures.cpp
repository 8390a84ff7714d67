// The generic workloads of closures.c0n as C++ templates with lambdas, and with no bounds checks.

#include <chrono>
#include <cstdio>
#include <vector>

namespace {

using Ints = std::vector<int>;

template <class T, class Function>
auto map(const std::vector<T>& xs, Function f) {
  std::vector<decltype(f(xs[0]))> ys(xs.size());
  for (size_t i = 0; i < xs.size(); ++i) ys[i] = f(xs[i]);
  return ys;
}

template <class T, class Predicate>
std::vector<T> filter(const std::vector<T>& xs, Predicate keep) {
  std::vector<T> kept(xs.size());
  size_t count = 0;
  for (T x : xs)
    if (keep(x)) kept[count++] = x;
  return {kept.data(), kept.data() + count};
}

template <class T, class U, class Function>
U fold(const std::vector<T>& xs, U total, Function f) {
  for (T x : xs) total = f(total, x);
  return total;
}

template <class T, class Less>
void sort(T* xs, T* spare, long lo, long hi, Less less) {
  if (hi - lo < 2) return;
  long mid = lo + (hi - lo) / 2;
  sort(xs, spare, lo, mid, less);
  sort(xs, spare, mid, hi, less);
  for (long i = lo, j = mid, k = lo; k < hi; ++k)
    spare[k] = j == hi || (i < mid && !less(xs[j], xs[i])) ? xs[i++] : xs[j++];
  for (long k = lo; k < hi; ++k) xs[k] = spare[k];
}

int map_generic(const Ints& xs, int a, int b) {
  Ints scaled = map(xs, [=](int x) { return x * a + b; });
  return map(scaled, [=](int x) { return (x >> 3) ^ b; })[a];
}

int filter_generic(const Ints& xs, int a, int b) {
  Ints large = filter(xs, [=](int x) { return x > b; });
  return filter(large, [=](int x) { return ((x >> 9) & 63) != a; })[a];
}

int fold_generic(const Ints& xs, int a, int b) {
  int sum = fold(xs, 0, [=](int total, int x) { return total + (x ^ a); });
  return fold(xs, sum, [=](int total, int x) { return x > b ? total + 1 : total; });
}

int sort_generic(const Ints& xs, int a, int b) {
  Ints ys = xs;
  Ints spare(xs.size());
  sort(ys.data(), spare.data(), 0, std::ssize(ys), [=](int x, int y) { return (x ^ b) < (y ^ b); });
  sort(ys.data(), spare.data(), 0, std::ssize(ys), [=](int x, int y) { return x * a > y * a; });
  return ys[a];
}

void measure(const char* name, int rounds, int (*work)(const Ints&, int, int)) {
  auto rand = [seed = 1]() mutable { return seed = seed * 1664525 + 1013904223; };
  Ints xs(50000);
  for (int& x : xs) x = rand();
  int sum = 0;
  for (int round = 0; round < rounds / 4; ++round) sum += work(xs, round % 50 + 3, round);
  auto start = std::chrono::steady_clock::now();
  for (int round = 0; round < rounds; ++round) sum = sum * 31 + work(xs, round % 50 + 3, rand() >> 2);
  std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
  std::printf("%s %ld %d\n", name, taken.count(), sum);
}

}  // namespace

int main() {
  measure("map generic", 3000, map_generic);
  measure("filter generic", 300, filter_generic);
  measure("fold generic", 5000, fold_generic);
  measure("sort generic", 8, sort_generic);
}
