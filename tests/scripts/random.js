/** Repeatable numbers in [0, 1). */
export function randomNumbers(seed) {
  let state = seed * 7919;
  return () => {
    state = (state * 48271) % 2147483647;
    return state / 2147483647;
  };
}
