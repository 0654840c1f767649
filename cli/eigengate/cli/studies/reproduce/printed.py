"""What the thesis prints in chapter 4, misprints included."""

COMPRESSED_PICTURE = "s35/5.pgm"
# The 247th picture, in numeric order.
KNOWN_PICTURE = "s25/7.pgm"
YALE_POSITION = 50
NMF_RANK = 400

# Rank -> compression ratio and MSE, of grey levels from 0 to 255.
TABLE_4_1 = {
    10: (5.03, 96.89),
    15: (3.53, 53.69),
    20: (2.51, 32.02),
    25: (2.01, 19.90),
    30: (1.68, 12.78),
    35: (1.44, 8.55),
    40: (1.26, 5.74),
}
# Rank -> MSE, of grey levels from 0 to 1.
TABLE_4_2 = {
    5: 0.0040,
    10: 0.0032,
    15: 0.0087,
    20: 0.0182,
    25: 0.0167,
    30: 0.0417,
    35: 0.0365,
    40: 0.0771,
    45: 0.0373,
    50: 0.0920,
    55: 0.2609,
    60: 0.274,
}
# Method -> seconds for the enrolled picture and for the stranger.
TRIAL_SECONDS = {"svd": (21.08, 38.25), "nmf": (5.40, 2.35)}
