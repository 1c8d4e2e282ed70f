"""The constants of the steady model, each with its reason. docs/steady.md has the equations.

A pair (a, b) that depends on the number of genes n says so.
"""

# Which genes are fitted

FEWEST_GENES = 20
# A whole transcriptome is fitted as it is: any choice among its genes would move with rounding.
MOST_GENES = 65_000
MOST_VALUES = 12_000_000
MOST_GENE_PAIRS = 400_000  # genes times pairs of groups
# Past those limits, this range of genes keeps the sampling error far below any real noise.
THINNED_GENES = (4_000, 20_000)
PLENTY_OF_GENES = 100  # while this many sound genes remain, faulty ones are left out
TOLERATED_AT_LIMIT = 0.05  # the share of a gene's values that may lie on a floor or a ceiling
FEW_CONTROLS = 0.1  # a smaller share, all at one end of the range, would bend the curve there
SURELY_EXPRESSED = 0.6  # the quantile of the levels above which few genes are silent
QUIETEST = 0.1  # below it, a gene counts by the square of its relative variance, down to this

# The curves

KNOTS = (4, 9)
DEVIATIONS_PER_KNOT = 4.5  # a bend narrower than the values' own scatter can only be biology
LEAST_RANGE = 1.5  # log2; levels closer than this, as of log ratios, support only offsets
# The least and the greatest prior SD of a curve's slope and of its bend, in log2, and how many.
SLOPE_SDS, BEND_SDS = (1e-3, 1, 7), (1e-3, 3, 11)
# Of shown against true level. Undoing a flatter curve only magnifies noise, and undoing a steeper
# one flattens real changes.
SLOPES = (2 / 3, 2.0)
SHAPE_GENES = 150  # the shape of the all-gene curve weighs as much in the prior as so many genes
UNRELATED = (0.05, 0.2)  # a sample with so little of its variance in common has failed
WILD = 20  # a gene with this many times the usual variance counts half within its group

# Noise and shared factors

LEAST_VARIANCE = 1e-5  # no measurement is finer; only copies of a sample look so
MOST_FACTORS = 12
MOST_SHARED = 6  # the leading factors that are no part of a gene's own noise; a third of the df
# By chance, groups of patients differ along a factor by a t of up to about a + b / df. A larger
# difference, as in tumour purity, is part of the change, and is not regressed out.
CHANCE_LIMIT = (2.4, 8.0)
CHANCE_STEEPNESS = 16

# The ladder of effects, in units of the study's mean absolute difference

CENTRED_SDS = (0.0, 0.2, 0.5, 1.2, 3.0, 8.0)
# One-sided rungs, up and down, with their SD as a share of their mean. Small changes go either way
# alike, so none lies below one unit.
BROAD_MEANS, BROAD_SD = (1.0, 2.0, 4.0), 0.6  # the flanks of a hump
NARROW_MEANS, NARROW_SD = (1.4, 2.0, 2.8), 0.3  # sets of genes that moved together
REACH_SD = 0.1  # the prior on a common log factor for the narrow ones: enough to close their gaps
TAIL_DF = 15  # every rung is a t, since variances are estimates; one less than a power of two
LARGEST_SIZE = 6  # in units; a larger difference counts for less in least squares
LEAST_NOISE = 0.05  # in units; a finer peak is an artefact, such as the edge of a mixture
UNREPLICATED_NOISE = 0.5  # in units, where no replicate shows the noise
LEVEL_TRAITS = 4  # columns of the spline along which the size of effects may vary
VARIABILITY_SD = 1 / 3  # of genes' log SDs; it puts that trait on the scale of the others
STRETCH_SDS = (0.5, 0.3)  # priors on how the centred and the one-sided rungs vary with a trait
# Bright genes may change more often. A free tilt would also let a curve climb a hump's flank, so
# its prior weighs as much against any study as against one of this many genes.
TILT_SD, TILT_GENES = 0.3, 300

# The priors that put zero where effects pile up

PSEUDO_GENES = 0.5  # on each rung, so that no share is exactly zero
PILE_UP = (6, 0.012)  # a + b n genes are known to be unchanged: without them, any edge would do
# A small minority at an edge is no anchor: each gene costs (this / the centred share)^3 nats.
MINORITY = 0.05
PILE_WIDTH = 0.1  # in units; how nearly unchanged
# A one-sided change costs a + b / sqrt(n) nats. The second term outweighs chance skewness.
LOPSIDED_COST = (0.005, 1.0)
EXPECTED_GAIN = 0.02  # in place of that cost, for a change that goes the way the user expects
# The anchored curve and the balanced one are equally likely at a gain of a + b n nats: what
# the one-sided rungs gain by chance, and how skewed a real hump is where its changes are balanced.
GAIN_NEEDED = (5, 0.003)
# For each gene and squared unit between the two curves, up to one. A real hump has flanks that fit
# it a little better than its middle, and a few genes more or fewer decide which.
DEPARTURE_COST = 0.025
GAIN_STEEPNESS = 4

# The fit

TOLERANCE = 1e-4  # nats for each gene that a Newton step still promises
CURVE_TOLERANCE = 0.002  # in units; the last fit also goes on while a step moves the curve further
LEAST_GAIN = 1e-3  # nats; a step that promises less ends any fit
# A change of gradient that lies across the step teaches little, and would magnify rounding errors.
CURVATURE_DAMPING = 0.1
CURVATURE_MEMORY = 0.7  # what the last step taught of the curvature fades as the fit moves on
MOST_STEPS = 200
# A long climb can magnify a sum's last digits a billion times, and those depend on threads and on
# the order of the samples. So a fit's input is rounded, far below any noise.
DECIMALS = 7
SEARCH_GENES = 2_000  # enough to find the possible anchors
STIFF_CURVE = (0.3, 0.1)  # prior SDs of slope and bend under which they are sought
SURROUNDINGS = 0.5  # in units; a peak is what stands out from the density smoothed so far
MOST_PEAKS = 3
LOWEST_PEAK = 0.2  # of the highest; nothing lower is a possible anchor, whatever is expected
FLANK = 0.7  # in units; one more search starts so far down the highest peak's steep side
CLEAR_CHANGE = 2.0  # SDs; a smaller difference is mostly noise, and hardly moves a gene's level
ENTROPY_ERROR = (0.025, 10)  # a + b / n nats between two sides' levels say nothing

# Doubt

# Genes are not independent, and no ladder is exact: anchors are compared as if on this many.
INDEPENDENT_GENES = 100
PEAK_SIDE = 2.0  # a narrow peak stands out from what lies this many SDs of its noise away
LEAST_PEAK = 0.4  # a rival that stands out less, as a share of the chosen peak, counts for less
HEIGHT_POWER = 5.6  # a peak three quarters as high as the chosen one is a fifth as plausible
WIDTH_POWER = 3  # an anchor twice as wide as the chosen one is an eighth as plausible
LEAST_ODDS = 0.005  # a less plausible anchor is dropped
UNLIKELY_ODDS = 0.04  # below this, an anchor soon adds nothing to the error
AMBIGUOUS_ODDS = 0.2  # a distinct anchor this plausible stops the run
AMBIGUOUS_SHIFT = 0.5  # log2; if it is nearer than this, it only widens the error
DISTINCT = 3.5  # widths between two anchors that cannot be averaged
VALLEY = 0.9  # nor can two with fewer genes than this between them, as a share of the lower one
# An anchor's error in widths of its hump: where changes are balanced, and per lopsided share. Set
# so that two errors cover the truth in nine of ten studies with real sizes of change.
ROUGHNESS = (0.08, 0.65)
ROUGH_ERROR = 0.01  # log2; with more of that error, an anchor is rough
CONTRARY_SHARE = 0.1  # with this surplus of genes going the other way, an anchor is unexpected
MAIN_SHARE = 0.5  # a contrast rests on the anchors that make up this much of it
STEADY_CHANGE = 0.2  # log2; a gene that changed by less, which is 15%, counts as steady

# Several groups

ALL_PAIRS = 5  # with more groups, each is paired with the central one and with its nearest
PAIR_ERROR = 0.1  # in its units; a pair that the others contradict by this counts half
# Past these quantiles of some group's levels, a pair may hold only genes that another group shows
# to have moved there, by over so many log2. A curve would follow them.
COMMON_LEVELS, MOVED = (0.06, 0.99), 0.5
EXPECTED_WEIGHT = 100  # of a pair whose direction the user gave, against the others

# Patterns without a label

MOST_HIDDEN = 3
QUIET_POWER = 0.75  # of their noise, by which genes are scaled: a weak change shows in quiet ones
SPLIT_EVIDENCE = 1 / 3  # nats per degree of freedom that a real split gives; few samples give few
SPLIT_FACTORS = 5  # the leading factors in which a split of the samples is sought
SPLIT_CHANCE = 0.001  # needed of a split, where labels or another split give an anchor already
# A pattern's shift, in its errors: the least that a clean split needs; where it begins to make up
# for a doubtful split; and where it needs none. The factors of like patients reach about nine.
HIDDEN_ERRORS = (1.5, 7.0, 13.0)
HIDDEN_STEEPNESS = 8
LEAST_ADOPTED = 0.02

# Controls

FEWEST_CONTROLS = 3
CONTROL_DEVIATIONS = 4.0  # a control that differs so much more than the others has changed
RIVAL_CAMP = 0.75  # a second camp of controls, with this share of the first, stops the run
CONTROL_ROUNDS = 12  # of reweighing, which settles within about five
CONTROL_STRAY = 6.0  # one that strays this many times as far as the median one has no say

# New samples

FROZEN_GENES = 5_000
LEAST_WEIGHT = 0.002  # among many unlike groups, no gene may be steady throughout
NEW_CHANGES = 0.2  # one sample's own biology always looks like a smaller lopsided share
