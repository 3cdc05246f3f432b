"""Arrays in, estimates out. Intervals are 95% and seeded, and an undefined statistic is unknown, never NaN."""

from lowmark.stats.alternative_annotator import AltTest, alt_test
from lowmark.stats.cohen import kappa, kappa_difference, qwk
from lowmark.stats.coincidence import alpha
from lowmark.stats.correlation import auc, kendall, pearson, spearman
from lowmark.stats.estimate import Estimate
from lowmark.stats.fleiss import fleiss_kappa, gwet_ac1, gwet_ac1_se
from lowmark.stats.intraclass import icc
from lowmark.stats.means import mean, quantile, ratio, share, standardised
from lowmark.stats.paired import cohens_h, holm, mcnemar, sign_flip
from lowmark.stats.ppi import labels_needed, ppi_mean

__all__ = [
    "AltTest",
    "Estimate",
    "alpha",
    "alt_test",
    "auc",
    "cohens_h",
    "fleiss_kappa",
    "gwet_ac1",
    "gwet_ac1_se",
    "holm",
    "icc",
    "kappa",
    "kappa_difference",
    "kendall",
    "labels_needed",
    "mcnemar",
    "mean",
    "pearson",
    "ppi_mean",
    "quantile",
    "qwk",
    "ratio",
    "share",
    "sign_flip",
    "spearman",
    "standardised",
]
