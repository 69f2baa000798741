import { uniformFloat64 } from 'pure-rand/distribution/uniformFloat64';
import { mersenne } from 'pure-rand/generator/mersenne';

export function seeded(seed) {
  const generator = mersenne(seed);
  const next = () => uniformFloat64(generator);
  return {
    chance: (share) => next() < share,
    between: (low, high) => Math.floor(low + next() * (high - low + 1)),
    pick: (items) => items[Math.floor(next() * items.length)],
  };
}
