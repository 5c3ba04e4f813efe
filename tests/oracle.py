"""A naive learner, written straight from docs/rules.md, that shares no code with purtree.

It lists every split and scores each with Fractions or, for logarithms and roots, with 120-digit
arithmetic. On tables as small as the tests', unequal scores differ by far more than 10^-90.
"""

import hashlib
import itertools
import math
from fractions import Fraction
from functools import cache, cached_property, cmp_to_key
from typing import NamedTuple

import mpmath

import purtree as pt

mp = mpmath.mp.clone()
mp.dps = 120
EQUAL_WITHIN = mp.mpf(10) ** -90


def real(x):
    return mp.mpf(x.numerator) / x.denominator if isinstance(x, int | Fraction) else x


def compare(a, b):
    difference = real(a) - real(b)
    return 0 if abs(difference) < EQUAL_WITHIN else 1 if difference > 0 else -1


def best_of(items, score):
    scores = [score(item) for item in items]
    top = max(scores, key=cmp_to_key(compare))
    return [item for item, value in zip(items, scores, strict=True) if compare(value, top) == 0]


class Row(NamedTuple):
    cells: dict
    weight: Fraction
    part: Fraction = Fraction(1)


class Split(NamedTuple):
    question: tuple
    branches: list
    missing: object = None
    shared: tuple = ()


def weight(rows):
    return sum((row.weight * row.part for row in rows), Fraction(0))


@cache
def log2(x):
    return mp.log(real(x), 2)


def entropy(sizes):
    return -sum(real(size / sum(sizes)) * log2(size / sum(sizes)) for size in sizes if size)


def mean(numbers):
    return Fraction(sum(numbers), len(numbers))


def exact(cell):
    return cell if cell is None or isinstance(cell, str) else Fraction(str(cell))


class Oracle:
    """`data` maps names to lists; "y" is the target and "w", if it is there, the weight."""

    def __init__(self, recipe, data):
        self.recipe = recipe
        self.features = [name for name in data if name not in ("y", "w")]
        cells = [
            dict(zip(data, map(exact, row), strict=True))
            for row in zip(*data.values(), strict=True)
        ]
        self.rows = [Row(c, c.get("w", Fraction(1))) for c in cells if c.get("w", 1)]
        if recipe.missing == "surrogates":
            known = [r for r in self.rows if any(r.cells[f] is not None for f in self.features)]
            self.rows = known or self.rows
        self.regression = recipe.criterion in ("variance", "sd_reduction")
        self.labels = self.values("y", self.rows)

    def values(self, name, rows):
        return sorted({row.cells[name] for row in rows} - {None})

    def numeric(self, name):
        return any(not isinstance(value, str) for value in self.values(name, self.rows))

    def sums(self, rows):
        if self.regression:
            return tuple(sum(weight([r]) * r.cells["y"] ** k for r in rows) for k in range(3))
        return tuple(weight([r for r in rows if r.cells["y"] == y]) for y in self.labels)

    @cached_property
    def prior_weights(self):
        priors, sizes = self.recipe.priors, self.sums(self.rows)
        pairs = zip(self.labels, sizes, strict=True)
        return [priors[y] * sum(sizes) / n if priors else 1 for y, n in pairs]

    def cost(self, truth, guess):
        return (self.recipe.costs or {}).get((truth, guess), int(truth != guess))

    def risk(self, rows, guess):
        each = zip(self.labels, self.sums(rows), self.prior_weights, strict=True)
        return sum(n * w * self.cost(y, guess) for y, n, w in each)

    def altered(self, rows):
        """The weight of each class, as splits are scored."""
        if not (self.recipe.priors or self.recipe.costs):
            return self.sums(rows)
        each = zip(self.labels, self.sums(rows), self.prior_weights, strict=True)
        return [
            n * w * mean([self.cost(y, j) for j in self.labels if j != y] or [1])
            for y, n, w in each
        ]

    def size(self, rows):
        plain = not (self.recipe.priors or self.recipe.costs)
        return weight(rows) if plain else sum(self.altered(rows))

    def prediction(self, rows):
        if self.regression:
            return self.sums(rows)[1] / weight(rows)
        return min(self.labels, key=lambda guess: self.risk(rows, guess))

    def impurity(self, rows):
        criterion, n = self.recipe.criterion, weight(rows)
        if self.regression:
            mean = self.prediction(rows)
            variance = sum(weight([row]) * (row.cells["y"] - mean) ** 2 for row in rows) / n
            return real(variance) if criterion == "variance" else mp.sqrt(real(variance))
        counts = self.altered(rows)
        if criterion == "gini":
            return real(1 - sum((count / sum(counts)) ** 2 for count in counts))
        if criterion == "error":
            return real(1 - max(counts) / sum(counts))
        return entropy(counts)

    def gain(self, split):
        known = [row for branch in split.branches for row in branch]
        n = self.size(known)
        if self.recipe.criterion == "chi_square":
            cells = [
                (count, self.size(branch) * in_class / n)
                for branch in split.branches
                for count, in_class in zip(self.altered(branch), self.altered(known), strict=True)
            ]
            return real(sum((count - due) ** 2 / due for count, due in cells if due))
        after = sum(real(self.size(b) / n) * self.impurity(b) for b in split.branches if b)
        return (self.impurity(known) - after) * real(n / (n + self.size(split.shared)))

    def score(self, split, penalty=0):
        gain = self.gain(split) - penalty
        if self.recipe.criterion != "gain_ratio":
            return gain
        return gain / entropy([*map(self.size, split.branches), self.size(split.shared)])

    def two_way(self, name, known):
        """Each binary question, with a test for its yes side."""
        values = self.values(name, known)
        if self.numeric(name):
            for low, high in itertools.pairwise(values):
                if high - low <= self.recipe.value_tolerance:
                    continue
                middle = (low + high) / 2
                reach = middle + self.recipe.midpoint_tolerance
                below = max(v for v in self.values(name, self.rows) if v <= reach and v < high)
                cut = {"midpoint": middle, "observed": low, "training": below}
                yield ("AtMost", name, cut[self.recipe.thresholds]), lambda v, low=low: v <= low
            return
        if self.recipe.splits == "one_vs_rest":
            subsets = [(v,) for v in values[: len(values) if len(values) > 2 else len(values) - 1]]
        else:
            sizes = range(1, len(values))
            subsets = [
                s for k in sizes for s in itertools.combinations(values, k) if values[0] in s
            ]
        for subset in subsets:
            others = tuple(value for value in values if value not in subset)
            yield ("OneOf", name, subset, others), subset.__contains__

    def splits(self, name, rows):
        known = [row for row in rows if row.cells[name] is not None]
        lacking = [row for row in rows if row.cells[name] is None]
        routed = lacking if self.recipe.missing == "route" else []
        aside = "shared" if self.recipe.missing == "fractional" else "surrogates"
        sharing = (aside, lacking) if lacking and not routed else ()
        if self.recipe.splits == "multiway" and not self.numeric(name):
            values = self.values(name, self.rows if self.recipe.empty_branches else known)
            question = "Which", name, tuple(values)
            branches = [[row for row in known if row.cells[name] == value] for value in values]
            if routed:
                yield Split(question, [*branches, routed], len(values))
            else:
                yield Split(question, branches, *sharing)
            return
        for question, is_yes in self.two_way(name, known):
            yes = [row for row in known if is_yes(row.cells[name])]
            no = [row for row in known if not is_yes(row.cells[name])]
            if routed:
                yield Split(question, [yes, no + routed], 1)
                yield Split(question, [yes + routed, no], 0)
            else:
                yield Split(question, [yes, no], *sharing)
        if routed:
            yield Split(("IsMissing", name), [routed, known], 0)

    def legal_splits(self, name, rows):
        recipe = self.recipe
        least = recipe.min_samples_leaf
        if self.numeric(name) and recipe.min_threshold_share:
            known = weight([row for row in rows if row.cells[name] is not None])
            least = max(least, min(25, recipe.min_threshold_share * known / len(self.labels)))

        def legal(split):
            sizes = [weight(branch) for branch in split.branches if branch]
            heavy = sum(size >= recipe.min_samples_branch for size in sizes)
            return heavy >= 2 and min(sizes) >= least

        return list(filter(legal, self.splits(name, rows)))

    def drawn(self, usable, path):
        count = self.recipe.max_features
        if count in (None, "all"):
            return usable
        pool, count = list(usable), math.isqrt(len(self.features)) if count == "sqrt" else count
        for i in range(min(count, len(pool))):
            text = "/".join(map(str, [self.recipe.seed, "features", *path, i // 4]))
            word = hashlib.sha256(text.encode()).digest()[i % 4 * 8 :][:8]
            j = i + int.from_bytes(word, "big") % (len(pool) - i)
            pool[i], pool[j] = pool[j], pool[i]
        return [name for name in usable if name in pool[:count]]

    def search(self, rows, path):
        """Each usable feature's best splits, the features that win, and whether they may."""
        recipe = self.recipe
        legal = {name: self.legal_splits(name, rows) for name in self.features}
        best, penalty = {}, {}
        for name in self.drawn([name for name in self.features if legal[name]], path):
            numeric = self.numeric(name)
            by_gain = numeric and recipe.thresholds_by_gain
            best[name] = best_of(legal[name], self.gain if by_gain else self.score)
            if numeric and recipe.threshold_penalty:
                penalty[name] = log2(len(legal[name])) / real(weight(rows))
        if not best:
            return {}, [], False
        net = {name: self.gain(best[name][0]) - penalty.get(name, 0) for name in best}
        allowed = [name for name in best if name not in penalty or compare(net[name], 0) > 0]
        if recipe.average_gain:
            limit = Fraction(3, 10) * weight(self.rows)
            modest = [
                name
                for name in self.features
                if self.numeric(name) or len(self.values(name, self.rows)) < limit
            ]
            gains = [net[name] for name in allowed if name in (modest or self.features)]
            least = gains and real(sum(gains) / len(gains)) - real(recipe.gain_tolerance)
            allowed = [n for n in allowed if gains and compare(net[n], least) >= 0]
        rivals = allowed or list(best)
        winners = best_of(rivals, lambda name: self.score(best[name][0], penalty.get(name, 0)))
        return best, winners, bool(allowed)

    def stop(self, rows, path):
        recipe = self.recipe
        if len(self.values("y", rows)) == 1:
            return "pure"
        if len(path) == recipe.max_depth:
            return "max_depth"
        if weight(rows) < recipe.min_samples_split:
            return "min_samples_split"
        if recipe.min_cv:
            n, total, squares = self.sums(rows)
            if squares / n - (total / n) ** 2 < (recipe.min_cv * total / n) ** 2:
                return "min_cv"
        return None

    def decline(self, split, rows, allowed):
        recipe, gain = self.recipe, self.gain(split)
        needs_gain = recipe.require_gain or recipe.criterion == "error"
        if not allowed or (needs_gain and compare(gain, 0) == 0):
            return "no_gain"
        share = real(self.size(rows) / self.size(self.rows))
        if compare(gain * share, recipe.min_impurity_decrease) < 0:
            return "min_impurity_decrease"
        return None

    def stand_ins(self, split, name):
        """Each way that a feature can stand in: from its values to the sides, 0 and 1."""
        rows = [*split.branches[0], *split.branches[1], *split.shared]
        sides = [[row for row in side if row.cells[name] is not None] for side in split.branches]
        values = self.values(name, rows)
        if self.numeric(name):
            for low in values[:-1]:
                parts = (
                    [r for r in sides[0] + sides[1] if (r.cells[name] > low) == k] for k in (0, 1)
                )
                if all(sum(max(row.weight, 1) for row in part) >= 2 for part in parts):
                    yield from ({v: int((v > low) != flip) for v in values} for flip in (0, 1))
            return

        def level(rows):
            if self.regression:
                return self.prediction(rows)
            return sum(i * n for i, n in enumerate(self.altered(rows))) / sum(self.altered(rows))

        def rank(value, k):
            own = [row for row in sides[k] if row.cells[name] == value]
            return weight(own), weight(sides[k]), level(split.branches[k]), k

        yield {v: max(rank(v, 0), rank(v, 1))[-1] for v in self.values(name, sides[0] + sides[1])}

    def by_surrogates(self, split):
        def agreeing(offer):
            name, way = offer
            return sum(
                weight([r for r in split.branches[k] if way.get(r.cells[name]) == k])
                for k in (0, 1)
            )

        sizes = [*map(weight, split.branches)]
        offers = (
            [(n, w) for w in self.stand_ins(split, n)]
            for n in self.features
            if n != split.question[1]
        )
        best = sorted((max(o, key=agreeing) for o in offers if o), key=agreeing, reverse=True)
        kept = [offer for offer in best if agreeing(offer) > max(sizes)][:5]
        children = [list(branch) for branch in split.branches]
        for row in split.shared:
            ways = [way[row.cells[name]] for name, way in kept if row.cells[name] in way]
            if ways or sizes[0] != sizes[1]:
                children[ways[0] if ways else sizes.index(max(sizes))].append(row)
        return children

    def children(self, split):
        if not split.shared:
            return split.branches
        if split.missing == "surrogates":
            return self.by_surrogates(split)
        known, limit = sum(map(weight, split.branches)), 10**self.recipe.weight_digits
        children = []
        for branch in split.branches:
            share = weight(branch) / known
            rows = branch + [row._replace(part=row.part * share) for row in split.shared if share]
            if math.lcm(*(row.part.denominator for row in rows)) > limit:
                units = [max(1, math.floor(row.part * limit + Fraction(1, 2))) for row in rows]
                rows = [
                    r._replace(part=Fraction(u, limit)) for r, u in zip(rows, units, strict=True)
                ]
            children.append(rows)
        return children

    def collapses(self, rows, split, children_are_leaves):
        if not (self.recipe.collapse and children_are_leaves):
            return False
        own = self.prediction(rows)
        return all(
            self.risk(c, own) == self.risk(c, self.prediction(c)) for c in self.children(split)
        )

    def grow(self, rows=None, path=(), parent=None):
        """The tree with its trail, as `outline` writes it."""
        rows = self.rows if rows is None else rows
        if not rows:
            return "leaf", self.prediction(parent), self.sums(rows), "empty", None
        leaf = "leaf", self.prediction(rows), self.sums(rows)
        if reason := self.stop(rows, path):
            return *leaf, reason, None
        best, winners, allowed = self.search(rows, path)
        if not best:
            return *leaf, "no_split", None
        candidates = [
            (s[0].question, [self.sums(b) for b in s[0].branches], s[0].missing, len(s))
            for s in best.values()
        ]
        split, trail = best[winners[0]][0], (winners, candidates)
        if reason := self.decline(split, rows, allowed):
            return *leaf, reason, trail
        children = [self.grow(c, (*path, i), rows) for i, c in enumerate(self.children(split))]
        if self.collapses(rows, split, all(child[0] == "leaf" for child in children)):
            return *leaf, "collapsed", trail
        return "branch", self.sums(rows), trail, children

    def shapes(self, rows=None, path=()):
        """Every tree that the ties allow, as `shape` writes it."""
        rows = self.rows if rows is None else rows
        if not rows or self.stop(rows, path):
            return [None]
        best, winners, allowed = self.search(rows, path)
        splits = [split for name in winners for split in best[name]]
        found = [None] if not splits or self.decline(splits[0], rows, allowed) else []
        for split in splits:
            if not self.decline(split, rows, allowed):
                options = [self.shapes(c, (*path, i)) for i, c in enumerate(self.children(split))]
                for children in itertools.product(*options):
                    collapses = self.collapses(rows, split, not any(children))
                    found.append(None if collapses else (split.question, split.missing, children))
        return list(dict.fromkeys(found))


def asked(question):
    match question:
        case pt.AtMost(feature, threshold):
            return "AtMost", feature, Fraction(threshold.p, threshold.q)
        case pt.OneOf(feature, values, others):
            return "OneOf", feature, values, others
        case pt.Which(feature, values):
            return "Which", feature, values
    return "IsMissing", question.feature


def outline(tree):
    """A purtree tree, with its whole trail, in the form that `Oracle.grow` gives."""

    def trail(decision):
        return decision and (
            [c.question.feature for c in (decision.chosen, *decision.ties)],
            [
                (asked(c.question), [t.sums for t in c.tallies], c.missing, c.multiplicity)
                for c in decision.candidates
            ],
        )

    return pt.fold(
        lambda leaf: ("leaf", leaf.value, leaf.tally.sums, leaf.reason, trail(leaf.decision)),
        lambda node, children: ("branch", node.tally.sums, trail(node.decision), list(children)),
        tree,
    )


def shape(tree):
    """A purtree tree's questions alone, in the form that `Oracle.shapes` gives."""

    def on_branch(node, children):
        return asked(node.decision.chosen.question), node.decision.chosen.missing, children

    return pt.fold(lambda _: None, on_branch, tree)
