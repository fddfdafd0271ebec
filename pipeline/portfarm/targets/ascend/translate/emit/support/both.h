// As fminf, it passes over a NaN.
template <class T>
EITHER T Least(T a, T b) {
  return a < b || b != b ? a : b;
}


// As fmaxf, it passes over a NaN.
template <class T>
EITHER T Greatest(T a, T b) {
  return a > b || b != b ? a : b;
}


// A divisor can be zero only where the kernel does not come to use the quotient.
EITHER int64_t Quotient(int64_t a, int64_t b) { return b == 0 ? 0 : a / b; }


template <class Narrow>
EITHER int64_t Wrapped(int64_t value) {
  return static_cast<Narrow>(value);
}


EITHER int64_t Truncated(float value) {
  return value != value ? 0 : static_cast<int64_t>(Greatest(-9.0e18f, Least(value, 9.0e18f)));
}
