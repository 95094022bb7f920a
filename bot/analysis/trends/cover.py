"""Weighted set cover with prerequisites, by simulated annealing over greedy repairs.

Sets of items and of demands are ints, as in `Matrix`.
"""

from collections.abc import Iterable, Sequence
from functools import cache
from math import log
from random import Random

from bot.analysis.conditions.formulas import indexes, union

_MOST_ROUNDS, _ROUNDS_FOR_AN_ITEM = 2_500, 25
_MOST_WORK = 1_500_000  # Items looked at. It bounds the time for a very large matrix.
_MOST_REMOVED = 6
_NOISE = 0.3
_FIRST_TEMPERATURE = 0.2  # Times the mean cost of a chosen item.


def cheapest_cover(costs: Sequence[float], demands: Iterable[int], needs: Sequence[int]) -> int:
    """The cheapest items found that hold one item of each demand, and all that they need. It is seeded."""
    return _Search(costs, sorted(set(demands), key=lambda demand: (demand.bit_count(), demand)), needs).best()


class _Search:
    def __init__(self, costs: Sequence[float], demands: Sequence[int], needs: Sequence[int]) -> None:
        self._costs, self._random, self._work = costs, Random(0), 0
        self._with_needs = [_closure(item, needs) for item in range(len(costs))]
        self._forced = union(self._with_needs[d.bit_length() - 1] for d in demands if d.bit_count() == 1)
        self._demands = [demand for demand in demands if not demand & self._forced]
        self._options = [list(indexes(demand)) for demand in self._demands]
        self._demands_of: list[list[int]] = [[] for _ in costs]
        self._needed_by = [0] * len(costs)
        for number, options in enumerate(self._options):
            for item in options:
                self._demands_of[item].append(number)
        for item, closure in enumerate(self._with_needs):
            for needed in indexes(closure & ~(1 << item)):
                self._needed_by[needed] |= 1 << item
        met = [union(1 << number for number in numbers) for numbers in self._demands_of]
        self._meets = [union(met[each] for each in indexes(closure)) for closure in self._with_needs]
        self._cached_cost = cache(self._cost)

    def best(self) -> int:
        best = chosen = self._repaired(self._forced, (1 << len(self._demands)) - 1)
        least = cost = self._cost(chosen & ~self._forced)
        rounds = min(_MOST_ROUNDS, _ROUNDS_FOR_AN_ITEM * len(self._costs)) if self._demands else 0
        for number in range(rounds):
            if (left := 1 - max(number / rounds, self._work / _MOST_WORK)) <= 0:
                break
            free = list(indexes(chosen & ~self._forced))
            other = self._without(chosen, free)
            temperature = _FIRST_TEMPERATURE * left * cost / len(free)
            other_cost = self._cost(other & ~self._forced)
            if other_cost <= cost - temperature * log(1 - self._random.random()):
                chosen, cost = other, other_cost
            if cost < least:
                best, least = chosen, cost
        return best

    def _without(self, chosen: int, free: Sequence[int]) -> int:
        """Another cover, without a few of the free items. The first may not return, so that it differs."""
        some = self._random.sample(free, self._random.randint(1, min(_MOST_REMOVED, len(free))))
        removed = chosen & union(1 << item | self._needed_by[item] for item in some)
        rest = chosen & ~removed
        touched = (number for item in indexes(removed) for number in self._demands_of[item])
        return self._repaired(rest, union(1 << n for n in touched if not self._demands[n] & rest), some[0])

    def _repaired(self, chosen: int, unmet: int, banned: int | None = None) -> int:
        """Meets the demands with the fewest options first, and then drops what has become needless."""
        while unmet:
            options = [item for item in self._options[next(indexes(unmet))] if item != banned]
            self._work += len(options)
            prices = [self._price(item, chosen, unmet) for item in options]
            item = options[prices.index(min(prices))]
            chosen, unmet = chosen | self._with_needs[item], unmet & ~self._meets[item]
        free = sorted(indexes(chosen & ~self._forced), key=self._costs.__getitem__, reverse=True)
        self._work += len(free)
        for _ in range(2 if any(self._needed_by[item] for item in free) else 1):  # A drop frees its needs.
            for item in free:
                rest = chosen & ~(1 << item)
                if not self._needed_by[item] & rest and self._are_met(self._demands_of[item], rest):
                    chosen = rest
        return chosen

    def _price(self, item: int, chosen: int, unmet: int) -> float:
        """Its cost for each unmet demand that it meets, with a little noise so that repairs differ."""
        cost = self._cached_cost(self._with_needs[item] & ~chosen) * (1 + _NOISE * self._random.random())
        return cost / (self._meets[item] & unmet).bit_count()

    def _are_met(self, demands: Iterable[int], chosen: int) -> bool:
        return all(self._demands[number] & chosen for number in demands)

    def _cost(self, items: int) -> float:
        return sum(map(self._costs.__getitem__, indexes(items)))


def _closure(item: int, needs: Sequence[int]) -> int:
    found = new = 1 << item
    while new := union(needs[each] for each in indexes(new)) & ~found:
        found |= new
    return found
