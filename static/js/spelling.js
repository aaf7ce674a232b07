/**
 * Returns a text without what people vary when they type it: letter case, accents and punctuation.
 * @param {string} text
 */
export function folded(text) {
  const unaccented = text
    .toLowerCase()
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "");
  return unaccented.replace(/[^\p{L}\p{M}\p{N}]+/gu, " ").trim();
}

/**
 * Counts the insertions, deletions, replacements and swaps between two texts. It stops once they exceed the limit.
 * @param {string} a
 * @param {string} b
 * @param {number} limit
 */
function editDistance(a, b, limit) {
  if (Math.abs(a.length - b.length) > limit) return Infinity;
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  let earlier = previous;
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      const swap = a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1] ? earlier[j - 2] + 1 : Infinity;
      row[j] = Math.min(previous[j] + 1, row[j - 1] + 1, previous[j - 1] + Number(a[i - 1] !== b[j - 1]), swap);
    }
    if (Math.min(...row) > limit) return Infinity;
    [earlier, previous] = [previous, row];
  }
  return previous[b.length];
}

/**
 * Returns the spelling that a text is most likely a slip for, or else the shortest that contains it, if any does.
 * @param {string} text
 * @param {string[]} spellings They are folded.
 */
export function nearest(text, spellings) {
  const wanted = folded(text);
  let limit = Math.min(2, Math.floor(wanted.length / 3));
  let best;
  for (const spelling of spellings) {
    const distance = editDistance(wanted, spelling, limit);
    if (distance <= limit) [best, limit] = [spelling, distance - 1];
  }
  return best ?? spellings.filter((each) => wanted && each.includes(wanted)).sort((a, b) => a.length - b.length)[0];
}
